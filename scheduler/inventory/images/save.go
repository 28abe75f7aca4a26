package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// AskSave has a worker save one of a booking's machines, counted from 1, as the next version of an image of its community, or as a new one.
func (s *Service) AskSave(ctx context.Context, actor models.Actor, b *models.Booking, number int, name string) (*models.Fetch, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	// The disk has what only its owner, and those they let in, could read.
	if err := actor.Allow(b.OwnerID == actor.ID && b.OwnedBy(actor)); err != nil {
		return nil, err
	}
	machines, err := s.store.MachinesOf(ctx, b.ID)
	switch {
	case err != nil:
		return nil, err
	case b.State != models.Active || len(machines) == 0:
		return nil, models.Conflictf("only the machines of a booking that is active can be saved")
	case b.IsSession():
		return nil, models.Conflictf("a session's machines hold its keys, which an image would give to the whole community: book a machine that runs no application or script, and save that")
	case number < 1 || number > len(machines):
		return nil, models.InvalidField("machine", "write a number from 1 to %d", len(machines))
	}
	m := machines[number-1]
	if !m.CanBeSaved() {
		return nil, models.Conflictf("machine %d is %s: save it once it is running or off", number, m.State)
	}
	spec, err := s.savedAs(ctx, actor, b, b.Parts[m.Part].Image, name)
	if err != nil {
		return nil, err
	}
	spec.Source = fmt.Sprintf("machine %d of booking %s", number, b.ID)
	fetch := &models.Fetch{Duty: models.DutySave, Image: strings.TrimSpace(name), Address: spec.Source}
	return fetch, s.enqueue(ctx, actor, fetch, fetchSpec{spec, &models.Machine{BookingID: b.ID, Name: m.Name}})
}

// savedAs hands on the terms of the image that was booted, so that saving sheds no licence.
func (s *Service) savedAs(ctx context.Context, actor models.Actor, b *models.Booking, booted, name string) (spec VersionSpec, err error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return spec, err
	}
	from := snapshot.Inventory.ImageNamed(booted)
	spec.Spec = Spec{Name: name, Community: b.Community.Name, Classes: from.Classes, Licence: from.Licence, Login: from.Login}
	image, err := spec.image(ctx, s.store, snapshot.Inventory, actor)
	switch invalid, is := errors.AsType[models.Invalid](err); {
	case is && invalid[0].Field == "name":
		return spec, models.InvalidField("image", "%s", invalid[0].Message)
	case is || errors.Is(err, models.ErrForbidden):
		return spec, models.InvalidField("image", "%.80s is not yours, or has other terms than %s: choose a new name", name, from.Name)
	case err != nil:
		return spec, err
	}
	room, err := s.roomToReceive(ctx, actor, image)
	if err != nil {
		return spec, err
	}
	return spec, room.Fit(1)
}

// Save gives the duty that copies machines into the catalogue.
func (s *Service) Save(drivers map[models.Driver]site.Driver) func(context.Context) error {
	return func(ctx context.Context) error {
		return s.carryOut(ctx, models.DutySave, func(ctx context.Context, _ *models.Fetch, spec fetchSpec, keep func(io.Reader, models.Bytes) error) error {
			at, host, m, err := s.whereIs(ctx, spec.Machine)
			if err != nil {
				return err
			}
			saver, can := drivers[at.Driver].(site.Saver)
			if !can {
				return fmt.Errorf("this worker cannot save machines with the driver %q", at.Driver)
			}
			err = saver.Save(ctx, *at, *host, *m, keep)
			if why, _ := explained(err); err != nil && why == "" && ctx.Err() == nil {
				// Trying again by itself would keep the site busy, and save a later state than was asked for.
				return models.Conflictf("%s could not save it: %.400s", at.Name, err)
			}
			return err
		})
	}
}

// whereIs reads the machine anew, since it may have been migrated while it waited.
func (s *Service) whereIs(ctx context.Context, asked *models.Machine) (*models.Site, *models.Host, *models.Machine, error) {
	b, err := s.store.BookingWithHolds(ctx, asked.BookingID)
	if err != nil {
		return nil, nil, nil, err
	}
	machines, err := s.store.MachinesOf(ctx, b.ID)
	if err != nil {
		return nil, nil, nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	if m := models.Find(machines, func(m *models.Machine) bool { return m.Name == asked.Name }); m != nil && b.State == models.Active {
		at := snapshot.Inventory.Site(b.SiteOf(m.Part))
		if host := models.Find(snapshot.Inventory.Hosts(snapshot.Inventory.HostsAt(at.ID)), func(h *models.Host) bool { return h.Name == m.Host }); host != nil {
			return at, host, m, nil
		}
	}
	return nil, nil, nil, models.Conflictf("the machine was gone before it could be saved")
}
