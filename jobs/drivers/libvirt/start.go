package libvirt

import (
	"errors"
	"fmt"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

func (p place) start() error {
	h, g, err := p.find()
	switch {
	case err != nil:
		return err
	case g == nil || g.neverRan():
		return h.explain(p.boot(h))
	case g.tag.MovingTo != "":
		return h.explain(g.stay())
	case g.running():
		return h.explain(errors.Join(g.noteStart(p.now()), h.repin()))
	default:
		return nil
	}
}

// boot defines the domain before all else, so that whatever goes wrong can be noted in it.
func (p place) boot(h *host) error {
	domain := p.domain()
	s, trouble := p.surroundings(h)
	if trouble != nil {
		return trouble
	}
	if trouble = p.equip(domain, s); trouble != nil {
		// The bare domain is never booted. It only carries the reason.
		domain = p.domain()
		domain.Devices, domain.VCPU = nil, nil
	}
	g, err := h.define(domain)
	if err != nil {
		return err
	}
	if trouble == nil {
		trouble = p.powerOn(g, s.pool)
	}
	if trouble != nil {
		return errors.Join(trouble, g.note(func(t *tag) { t.Trouble = trouble.Error() }))
	}
	return errors.Join(g.noteStart(p.now()), h.repin())
}

func (h *host) define(domain *libvirtxml.Domain) (*guest, error) {
	text, err := domain.Marshal()
	if err != nil {
		return nil, err
	}
	handle, err := h.DomainDefineXML(text)
	if err != nil {
		return nil, err
	}
	g, err := h.inspect(handle)
	if g == nil && err == nil {
		err = errors.New("the domain was removed as soon as it was defined")
	}
	return g, err
}

func (p place) powerOn(g *guest, pool *pool) error {
	if g.active() {
		// The last call of a worker that died has got there first.
		return nil
	}
	seed, err := p.seed()
	if err != nil {
		return fmt.Errorf("make the cloud-init seed: %w", err)
	}
	if err := p.makeVolumes(pool, seed); err != nil {
		return err
	}
	if err := g.host.DomainCreate(g.Domain); err != nil {
		return err
	}
	g.state = virt.DomainRunning
	return nil
}

func (p place) makeVolumes(pool *pool, seed []byte) error {
	b := p.base()
	if whole, err := pool.holds(b); err != nil {
		return err
	} else if !whole {
		return fmt.Errorf("the image %s is not on the host", &b.ImageVersion)
	}
	if err := pool.create(libvirtxml.StorageVolume{
		Name: p.name + overlayEnding, Capacity: volumeSize(b.DiskSize), Allocation: volumeSize(0), Target: volumeOf(models.QCOW2),
		BackingStore: &libvirtxml.StorageVolumeBackingStore{Path: pool.path(b.volume), Format: volumeOf(b.Format).Format},
	}); err != nil {
		return err
	}
	if err := pool.put(p.name+seedEnding, 0, seed); err != nil {
		return err
	}
	return pool.reserve(p.name+consoleEnding, padding)
}
