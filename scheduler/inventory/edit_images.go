package inventory

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// VersionSpec says what a file is to be in the catalogue. Of an image that exists, the name is enough.
type VersionSpec struct {
	ImageSpec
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
	stock, err := s.Stock(ctx, actor)
	if err != nil {
		return nil, err
	}
	return spec.image(ctx, s.store, stock.Inventory, actor)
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
	arrival, err := folder.Receive(ctx, content, newChecker().digest(spec.SHA256))
	if refused, is := errors.AsType[disks.Refused](err); is {
		err = models.InvalidField("file", "%s", refused)
	}
	if err != nil {
		return nil, report, err
	}
	defer arrival.Discard()
	report, err = s.write(ctx, actor, func(e *edit) error {
		image, err := spec.image(ctx, e.tx.Store, e.before, actor)
		if err != nil {
			return err
		}
		if err := s.checkRoom(ctx, e, image, arrival); err != nil {
			return err
		}
		if err := e.putImage(ctx, image); err != nil {
			return err
		}
		if version, err = e.putVersion(ctx, image, arrival, spec.Source, false); err != nil {
			return err
		}
		return arrival.Keep()
	})
	return version, report, err
}

// image gives the image, stored or new, that the actor may add the version to.
func (spec VersionSpec) image(ctx context.Context, st *store.Store, inv *models.Inventory, actor models.Actor) (*models.Image, error) {
	c := newChecker()
	image := spec.check(c)
	c.in("sha256").digest(spec.SHA256)
	if err := c.err(); err != nil {
		return nil, err
	}
	if !blank(spec.Community) {
		community, err := st.CommunityNamed(ctx, printable(strings.TrimSpace(spec.Community)))
		if errors.Is(err, models.ErrNotFound) || err == nil && !actor.Sees(community.ID) {
			return nil, models.InvalidField("community", "choose a community that you belong to")
		} else if err != nil {
			return nil, err
		}
		image.CommunityID = community.ID
	}
	switch stored := inv.ImageNamed(image.Name); {
	case stored == nil && image.CommunityID == 0 && !actor.IsOperator():
		c.in("community").fail("choose one of your communities: only operators add public images")
	case stored == nil:
		image.OwnerID = actor.ID
		checkImageIn(c, inv, &image)
		imageNames(inv).use(c.in("name"), image.Name)
	case spec.New || !stored.SeenBy(actor):
		c.in("name").fail("there is an image %s already: choose another name or, if it is yours, add a version on its page", image.Name)
	case !stored.ManagedBy(actor):
		return nil, models.ErrForbidden
	default:
		c.sameOrLeftOut(&image, stored)
		image = *stored
	}
	return &image, c.err()
}

func (c checker) sameOrLeftOut(given, stored *models.Image) {
	differs := func(key string, given, same bool) {
		if given && !same {
			c.in(key).fail("image %s has another: leave this out to add a version, or choose another name", stored.Name)
		}
	}
	differs("community", given.CommunityID != 0, given.CommunityID == stored.CommunityID)
	differs("description", given.Description != "", given.Description == stored.Description)
	differs("classes", len(given.Classes) > 0, slices.Equal(given.Classes, stored.Classes))
	differs("licence", given.Licence != "", given.Licence == stored.Licence)
	differs("login", given.Login != "", given.Login == stored.Login)
}

// ManagedImage finds an image, by its name or a version's, that the actor may change.
func ManagedImage(inv *models.Inventory, actor models.Actor, name string) (*models.Image, error) {
	image := inv.ImageNamed(name)
	if image == nil || !image.SeenBy(actor) {
		return nil, models.ErrNotFound
	}
	return image, actor.Allow(image.ManagedBy(actor))
}

// EditImage changes all of an image but whom it is open to. Bookings that were made stay as they are.
func (s *Service) EditImage(ctx context.Context, actor models.Actor, spec ImageSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, c checker) error {
		stored, err := ManagedImage(e.before, actor, spec.Name)
		if err != nil {
			return err
		}
		image := spec.check(c)
		image.CommunityID = stored.CommunityID
		if checkImageIn(c, e.before, &image); c.err() != nil {
			return c.err()
		}
		return e.putImage(ctx, &image)
	})
}

// DeleteVersion takes a version, such as "tiny@3", out of the catalogue. Workers then remove it from the hosts, and its file.
func (s *Service) DeleteVersion(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, _ checker) error {
		if _, err := ManagedImage(e.before, actor, name); err != nil {
			return err
		}
		version := e.before.VersionNamed(name)
		if version == nil {
			return models.ErrNotFound
		}
		if err := e.refuseIfVersionNeeded(ctx, version); err != nil {
			return err
		}
		e.note("Deleted image %s", version)
		e.tx.InventoryChanged()
		for i := range e.before.Sites {
			if site := &e.before.Sites[i]; site.Driver.TakesImages() {
				if err := e.tx.WakeSiteDuty(ctx, site, models.DutyStage, e.tx.Now); err != nil {
					return err
				}
			}
		}
		if err := e.tx.WakeDuty(ctx, models.DutyTidy, e.tx.Now); err != nil {
			return err
		}
		return e.tx.DeleteImageVersion(ctx, version.ID)
	})
}

func (e *edit) refuseIfVersionNeeded(ctx context.Context, version *models.ImageVersion) error {
	for _, id := range version.FrozenBy {
		contract, err := e.tx.Contract(ctx, id)
		if err != nil {
			return err
		}
		if !contract.Over(e.tx.Now) {
			return models.Conflictf("contract %s has frozen %s: unfreeze it on the contract's page, or wait until the contract is over", contract.Name, version)
		}
	}
	bookings, err := e.tx.BookingsUsing(ctx, version.ID)
	if err != nil {
		return err
	}
	queued, err := e.queuedNeeding(ctx, anyPart(func(part models.Part) bool { return part.Image == version.String() }))
	for _, b := range queued {
		bookings = append(bookings, b.ID)
	}
	if err != nil || len(bookings) == 0 {
		return err
	}
	return models.Conflictf("%s is needed by %s, of which the first is number %s: wait until they have ended, or cancel them",
		version, models.Count(len(bookings), "booking"), bookings[0])
}
