package libvirt

import (
	"errors"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/berth-portal/berth/models"
)

// stopEverywhere also sees to the host that the slot was leaving.
func (p place) stopEverywhere() (slotObservation, error) {
	if p.slot.From == nil {
		return p.stop()
	}
	there, err := p.source().stop()
	if there.State == models.Stopping {
		return there, err
	}
	here, errHere := p.stop()
	if here.State == models.Stopping || there.State == "" {
		return here, errors.Join(err, errHere)
	}
	there.Console += here.Console
	there.Console = printable([]byte(there.Console[max(0, len(there.Console)-int(models.MaxConsole)):]))
	return there, errors.Join(err, errHere)
}

func (p place) stop() (slotObservation, error) {
	h, g, err := p.find()
	if err != nil {
		return slotObservation{}, err
	}
	pool, err := h.pool()
	if err != nil {
		return slotObservation{}, h.explain(err)
	}
	if volumes, err := pool.names(p.name + "."); err != nil || g == nil && volumes == nil {
		return slotObservation{}, h.explain(err)
	}
	seen := p.sighting(models.Stopping)
	seen.Console = pool.console(p.name, models.MaxConsole)
	if waiting, err := p.askToStop(g); waiting || err != nil {
		return seen, h.explain(except(err, virt.ErrNoDomain, virt.ErrOperationInvalid))
	}
	seen.State = models.Gone
	return seen, h.explain(h.clear(p.name))
}

// askToStop presses the button at every call, since a guest that is still booting does not hear it.
func (p place) askToStop(g *guest) (waiting bool, err error) {
	if busy, err := g.busy(); err != nil {
		return false, err
	} else if busy {
		return true, g.host.DomainAbortJob(g.Domain)
	}
	since := p.now()
	if g != nil && g.tag.Stopping != 0 {
		since = models.Time(g.tag.Stopping)
	}
	if !g.running() || p.now() >= since+models.Time(p.settings().ShutdownGrace) || p.work.WantedBy != 0 && p.now() >= p.work.WantedBy {
		return false, nil
	}
	if err := g.note(func(t *tag) { t.Stopping = int64(since) }); err != nil {
		return true, err
	}
	return true, g.host.DomainShutdownFlags(g.Domain, virt.DomainShutdownAcpiPowerBtn)
}

// clear removes whatever there is of a machine, by force. The domain goes last, as it came first.
func (h *host) clear(name string) error {
	g, err := h.guest(name)
	if err != nil {
		return err
	}
	if g.active() {
		if err := except(h.DomainDestroy(g.Domain), virt.ErrNoDomain, virt.ErrOperationInvalid); err != nil {
			return err
		}
	}
	pool, err := h.pool()
	if err != nil {
		return err
	}
	// Rotated console logs are files that libvirt has not heard of.
	pool.refresh()
	volumes, err := pool.names(name + ".")
	if err != nil {
		return err
	}
	if err := pool.remove(volumes...); err != nil || g == nil {
		return err
	}
	if err := except(h.DomainUndefineFlags(g.Domain, virt.DomainUndefineManagedSave), virt.ErrNoDomain); err != nil || !g.tag.Dedicated {
		return err
	}
	return h.repin()
}
