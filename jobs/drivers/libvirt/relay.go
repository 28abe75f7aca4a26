package libvirt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/internal/relay"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Relay has the host write the base into the pool's folder by itself, and verify it there.
func (d Driver) Relay(ctx context.Context, c site.Copy, from site.Supply) error {
	b, whole := baseOf(c.Site.Mark, c.Version), false
	transfer := relay.Transfer{Copy: c, Supply: from, Offset: b.offset}
	err := d.on(ctx, c.Site, c.Host, func(h *host) error {
		p, err := h.pool()
		if err != nil {
			return err
		}
		p.refresh()
		transfer.Path = p.path(b.volume)
		if whole, err = p.holds(b); whole || err != nil {
			return err
		}
		arrived, _ := p.size(b.volume) // There may be nothing yet.
		return errors.Join(p.remove(b.verified), p.checkRoom(b.length-arrived))
	})
	if whole || err != nil {
		return err
	}
	if err := noSpace(transfer.Send(ctx)); err != nil {
		if errors.Is(err, site.ErrNoSpace) {
			_ = d.Unstage(ctx, c, false) // Otherwise it is tidied away later.
		}
		return fmt.Errorf("%s: %w", c.Host.Name, err)
	}
	return d.on(ctx, c.Site, c.Host, func(h *host) error {
		p, err := h.pool()
		if err != nil {
			return err
		}
		// The file is no volume until libvirt has read the folder.
		if err := p.awaitRefresh(); err != nil {
			return err
		}
		if _, err := p.size(b.volume); err != nil {
			return fmt.Errorf("images.relay leads to another machine than the host's uri does: %w", err)
		}
		return p.reserve(b.verified, 0)
	})
}

// relayProblem tries the way from the worker to the host, and from there to another.
func (h *host) relayProblem(other models.Host) string {
	p, err := h.pool()
	if err == nil {
		ctx, cancel := context.WithTimeout(h.ctx, 20*time.Second)
		defer cancel()
		err = relay.Try(ctx, h.site.Settings.Images.Relay, h.name, other.Name, p.folder)
	}
	if err != nil {
		return fmt.Sprintf("It failed on the way to %s: %s. The command in images.relay must run as root on a host, with no password, both from the worker and from the other hosts.", other.Name, err)
	}
	return ""
}
