package libvirt

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// place is one slot of some work, on one host.
type place struct {
	work site.Work
	slot site.Slot
	// name is the domain's, and begins those of its volumes.
	name  string
	hosts *connections
}

func placeOf(work site.Work, slot site.Slot, hosts *connections) place {
	return place{work, slot, machineName(work.Site.Mark, work.UID, work.Part, slot.Rank), hosts}
}

// source is the place that the slot is leaving.
func (p place) source() place {
	p.slot.Host, p.slot.From = *p.slot.From, nil
	return p
}

// find gives the host, and the slot's guest if it is there.
func (p place) find() (*host, *guest, error) {
	h, err := p.hosts.get(p.slot.Host)
	if err != nil {
		return nil, nil, err
	}
	g, err := h.guest(p.name)
	return h, g, h.explain(err)
}

func (p place) settings() *models.LibvirtSettings { return &p.work.Site.Settings.Libvirt }

func (p place) now() models.Time { return p.hosts.driver.now() }

func (p place) sighting(state models.MachineState) slotObservation {
	return slotObservation{Machine: models.Machine{
		BookingID: p.work.BookingID, Part: p.work.Part, Rank: p.slot.Rank, Name: p.name, Host: p.slot.Host.Name, State: state,
	}}
}

// unreachable puts a machine where it was last known to be.
func (p place) unreachable(why error) slotObservation {
	if p.slot.From != nil {
		p = p.source()
	}
	seen := p.sighting(models.Unreachable)
	seen.Trouble = why.Error()
	return seen
}
