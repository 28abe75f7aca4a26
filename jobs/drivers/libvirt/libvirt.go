// Package libvirt boots machines on hosts that run libvirt and QEMU, through libvirt's API alone.
// It keeps nothing between calls: what it must remember of a guest is in the domain's metadata.
package libvirt

import (
	"context"
	"errors"
	"fmt"
	"time"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	hostsAtOnce = 32
	// A guest is looked at every second while it is young, so that its console shows promptly.
	youth, calm models.Seconds = 30, 5
)

var errNoImage = errors.New("a machine needs an image, and this part has none")

// Driver is a site.Driver, and also a Stager, a Relayer, a Surveyor, a Mounter, a Warner and a Saver.
type Driver struct {
	Clock clockwork.Clock
	// Patience is how long a host has to accept a connection; later it may be silent three times as long. Zero is 10 s.
	Patience time.Duration
}

func (d Driver) now() models.Time { return models.Time(d.Clock.Now().Unix()) }

// slotObservation is what was seen of one slot. Its state is empty if nothing of it is at the site.
type slotObservation struct {
	models.Machine
	ready   bool
	started models.Time
}

// Start boots the slots that have never run, and migrates those that say so.
func (d Driver) Start(ctx context.Context, work site.Work) error {
	if err := work.Site.Halt(); err != nil {
		return err
	}
	if work.Image == nil {
		return errNoImage
	}
	_, err := d.eachSlot(ctx, work, func(p place) (slotObservation, error) {
		if p.slot.From != nil {
			return slotObservation{}, p.migrate()
		}
		return slotObservation{}, p.start()
	})
	return err
}

// Observe reports a machine whose host does not answer as unreachable, and so never fails.
func (d Driver) Observe(ctx context.Context, work site.Work) (models.Observation, error) {
	sightings, _ := d.eachSlot(ctx, work, func(p place) (slotObservation, error) {
		if p.slot.From != nil {
			return p.observeMigration()
		}
		return p.observe()
	})
	seen := d.summarise(sightings)
	if work.Image == nil {
		seen.Failure = errNoImage.Error()
	}
	return seen, nil
}

// Stop presses each guest's power button and returns. A later call removes the
// guest, once it is off or its grace is over.
func (d Driver) Stop(ctx context.Context, work site.Work) (models.Observation, error) {
	if err := work.Site.Halt(); err != nil {
		return models.Observation{Present: true}, err
	}
	sightings, err := d.eachSlot(ctx, work, place.stopEverywhere)
	return d.summarise(sightings), err
}

// Warn presses each guest's power button. Its grace in Stop begins only when that is first called.
func (d Driver) Warn(ctx context.Context, work site.Work) error {
	if err := work.Site.Halt(); err != nil {
		return err
	}
	_, err := d.eachSlot(ctx, work, func(p place) (slotObservation, error) {
		h, g, err := p.find()
		if err != nil || !g.running() {
			return slotObservation{}, err
		}
		return slotObservation{}, h.explain(g.host.DomainShutdownFlags(g.Domain, virt.DomainShutdownAcpiPowerBtn))
	})
	return err
}

func (d Driver) summarise(sightings []slotObservation) models.Observation {
	seen := models.Observation{Ready: true, Calm: calm}
	for _, s := range sightings {
		if s.State != "" {
			seen.Machines = append(seen.Machines, s.Machine)
		}
		seen.Present = seen.Present || s.State != "" && s.State != models.Gone
		seen.Ready = seen.Ready && s.ready
		if !s.ready || s.State == models.Migrating || d.now() < s.started+models.Time(youth) {
			seen.Calm = 0
		}
	}
	return seen
}

// eachSlot visits the hosts side by side, and the slots of a host in turn, on one connection.
func (d Driver) eachSlot(ctx context.Context, work site.Work, visit func(place) (slotObservation, error)) ([]slotObservation, error) {
	var groups [][]int
	groupOf := map[string]int{}
	for i, slot := range work.Slots {
		if _, known := groupOf[slot.Host.Name]; !known {
			groupOf[slot.Host.Name], groups = len(groups), append(groups, nil)
		}
		group := &groups[groupOf[slot.Host.Name]]
		*group = append(*group, i)
	}
	sightings, errs := make([]slotObservation, len(work.Slots)), make([]error, len(work.Slots))
	inParallel(groups, func(_ int, group []int) {
		hosts := d.connections(ctx, work.Site)
		defer hosts.close()
		for _, i := range group {
			p := placeOf(work, work.Slots[i], hosts)
			if sightings[i], errs[i] = visit(p); errs[i] != nil {
				sightings[i] = p.unreachable(errs[i])
				errs[i] = fmt.Errorf("machine %d: %w", p.slot.Rank+1, errs[i])
			}
		}
	})
	return sightings, errors.Join(errs...)
}

func inParallel[T any](items []T, visit func(int, T)) {
	var group errgroup.Group
	group.SetLimit(hostsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			visit(i, item)
			return nil
		})
	}
	_ = group.Wait()
}
