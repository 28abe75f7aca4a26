package libvirt

import (
	"context"
	"errors"
	"io"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

// Save has QEMU copy the disk, with its base, into one file in the pool, while the guest runs on.
func (d Driver) Save(ctx context.Context, at models.Site, on models.Host, m models.Machine, keep func(io.Reader, models.Bytes) error) error {
	if err := at.Halt(); err != nil {
		return err
	}
	var refused error
	// The connection outlasts a save that is called off, so that it can put everything back.
	err := d.on(context.WithoutCancel(ctx), at, on, func(h *host) error {
		p, err := h.pool()
		if err != nil {
			return err
		}
		g, err := h.guest(m.Name)
		if g == nil {
			return errors.Join(errors.New("the machine is no longer there"), err)
		}
		name := m.Name + savedEnding
		discard := func() error { return errors.Join(p.awaitRefresh(), p.remove(name)) }
		if err := errors.Join(g.settle(ctx), discard()); err != nil {
			return err
		}
		base, _ := p.size(imageName(at.Mark, g.tag.Digest) + baseEnding)
		overlay, _ := p.size(m.Name + overlayEnding)
		if err := p.checkRoom(base + overlay); err != nil {
			return err
		}
		defer func() { _ = discard() }() // What is left goes with the machine.
		if err := errors.Join(noSpace(g.backUp(ctx, p.path(name))), p.awaitRefresh()); err != nil {
			return err
		}
		size, err := p.size(name)
		if err != nil {
			return err
		}
		refused = d.download(ctx, at, on, name, func(disk io.Reader) error { return keep(disk, size) })
		return nil
	})
	return errors.Join(err, refused)
}

// download has a connection of its own, since only closing that ends a stream that nobody reads any more.
func (d Driver) download(ctx context.Context, at models.Site, on models.Host, name string, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	from, to := io.Pipe()
	defer func() { _ = from.Close() }()
	go func() {
		_ = to.CloseWithError(d.on(ctx, at, on, func(h *host) error {
			p, err := h.pool()
			if err != nil {
				return err
			}
			return untilDone(h.ctx, func() error { return p.read(name, 0, 0, heedless{to}) })
		}))
	}()
	return read(from)
}

// heedless is a writer that never fails, which the library needs.
type heedless struct{ io.Writer }

func (w heedless) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// settle waits for a job to end, such as the copy of a worker that died.
func (g *guest) settle(ctx context.Context) error {
	for {
		if now, err := g.host.inspect(g.Domain); err != nil || now == nil {
			return errors.Join(errors.New("the machine is no longer there"), err)
		} else if busy, err := now.busy(); !busy || err != nil {
			*g = *now
			return err
		}
		if err := errors.Join(ctx.Err(), g.host.pause(200*time.Millisecond)); err != nil {
			return err
		}
	}
}

func (g *guest) backUp(ctx context.Context, file string) error {
	request, err := (&libvirtxml.DomainBackup{Push: &libvirtxml.DomainBackupPush{Disks: &libvirtxml.DomainBackupPushDisks{Disks: []libvirtxml.DomainBackupPushDisk{{
		Name: "vda", Backup: "yes", Driver: &libvirtxml.DomainBackupDiskDriver{Type: string(models.QCOW2)}, Target: fileSource(file),
	}}}}}).Marshal()
	if err != nil {
		return err
	}
	if g.tag.Off && !g.running() {
		// Only QEMU can make the copy, so it is started, and the guest never let run.
		defer func() { _ = g.host.DomainDestroy(g.Domain) }()
		if !g.active() {
			if _, err := g.host.DomainCreateWithFlags(g.Domain, uint32(virt.DomainStartPaused)); err != nil {
				return err
			}
		}
	}
	// With an agent, the guest writes out what it has in memory, and holds still while the copy's moment is fixed.
	_, _ = g.host.DomainFsfreeze(g.Domain, nil, 0)
	err = g.host.DomainBackupBegin(g.Domain, request, nil, 0)
	_, _ = g.host.DomainFsthaw(g.Domain, nil, 0)
	if err != nil {
		return err
	}
	if err := g.settle(ctx); err != nil {
		_ = g.host.DomainAbortJob(g.Domain)
		return errors.Join(err, g.settle(context.WithoutCancel(ctx)))
	}
	outcome, facts, err := g.host.DomainGetJobStats(g.Domain, virt.DomainJobStatsCompleted)
	if err != nil || outcome == int32(virt.DomainJobCompleted) {
		return err
	}
	why := "the machine was stopped"
	for _, fact := range facts {
		if text, is := fact.Value.I.(string); is && fact.Field == "errmsg" {
			why = text
		}
	}
	return errors.New("the copy was broken off: " + why)
}
