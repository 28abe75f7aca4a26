package images

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// VersionSpec says what a file is to be in the catalogue. Of an image that exists, the name is enough.
type VersionSpec struct {
	Spec
	// New refuses a name that an image has, so that nobody adds to one by accident.
	New    bool
	SHA256 string
	// Source is the file's name or address.
	Source string
}

// CheckVersion says what is wrong with a spec, before any bytes are sent for it.
func (s *Service) CheckVersion(ctx context.Context, actor models.Actor, spec VersionSpec) error {
	_, err := s.imageFor(ctx, actor, spec)
	return err
}

func (s *Service) imageFor(ctx context.Context, actor models.Actor, spec VersionSpec) (*models.Image, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return spec.image(ctx, s.store, snapshot.Inventory, actor)
}

// AddVersion streams a file into the catalogue. What is wrong with the file itself is Invalid at the field "file",
// and one for which there is no room is a Conflict. If it is the image's latest version already, it gives that, and no changes.
func (s *Service) AddVersion(ctx context.Context, actor models.Actor, spec VersionSpec, content io.Reader) (version *models.ImageVersion, report models.InventoryReport, err error) {
	image, err := s.imageFor(ctx, actor, spec)
	if err != nil {
		return nil, report, err
	}
	folder := s.disks
	if folder.Room, err = s.roomToReceive(ctx, actor, image); err != nil {
		return nil, report, err
	}
	arrival, err := folder.Receive(ctx, content, check.New().Digest(spec.SHA256))
	if refused, is := errors.AsType[disks.Refused](err); is {
		err = models.InvalidField("file", "%s", refused)
	}
	if err != nil {
		return nil, report, err
	}
	defer arrival.Discard()
	report, err = edit.Write(ctx, s.calendar, actor, func(e *edit.Edit) error {
		image, err := spec.image(ctx, e.Tx.Store, e.Before, actor)
		if err != nil {
			return err
		}
		if err := s.checkRoom(ctx, e, image, arrival); err != nil {
			return err
		}
		if err := Put(ctx, e, image); err != nil {
			return err
		}
		if version, err = PutVersion(ctx, e, image, arrival, spec.Source, false); err != nil {
			return err
		}
		return arrival.Keep()
	})
	return version, report, err
}

// image gives the image, stored or new, that the actor may add the version to.
func (spec VersionSpec) image(ctx context.Context, st *store.Store, inv *models.Inventory, actor models.Actor) (*models.Image, error) {
	c := check.New()
	image := spec.Check(c)
	c.In("sha256").Digest(spec.SHA256)
	if err := c.Err(); err != nil {
		return nil, err
	}
	if !check.Blank(spec.Community) {
		community, err := st.CommunityNamed(ctx, check.Printable(strings.TrimSpace(spec.Community)))
		if errors.Is(err, models.ErrNotFound) || err == nil && !actor.Sees(community.ID) {
			return nil, models.InvalidField("community", "choose a community that you belong to")
		} else if err != nil {
			return nil, err
		}
		image.CommunityID = community.ID
	}
	switch stored := inv.ImageNamed(image.Name); {
	case stored == nil && image.CommunityID == 0 && !actor.IsOperator():
		c.In("community").Fail("choose one of your communities: only operators add public images")
	case stored == nil:
		image.OwnerID = actor.ID
		CheckReferences(c, inv, &image)
		TakenNames(inv).Use(c.In("name"), image.Name)
	case spec.New || !stored.SeenBy(actor):
		c.In("name").Fail("there is an image %s already: choose another name or, if it is yours, add a version on its page", image.Name)
	case !stored.ManagedBy(actor):
		return nil, models.ErrForbidden
	default:
		sameOrLeftOut(c, &image, stored)
		image = *stored
	}
	return &image, c.Err()
}

func sameOrLeftOut(c check.Checker, given, stored *models.Image) {
	differs := func(key string, given, same bool) {
		if given && !same {
			c.In(key).Fail("image %s has another: leave this out to add a version, or choose another name", stored.Name)
		}
	}
	differs("community", given.CommunityID != 0, given.CommunityID == stored.CommunityID)
	differs("description", given.Description != "", given.Description == stored.Description)
	differs("classes", len(given.Classes) > 0, slices.Equal(given.Classes, stored.Classes))
	differs("licence", given.Licence != "", given.Licence == stored.Licence)
	differs("login", given.Login != "", given.Login == stored.Login)
}
