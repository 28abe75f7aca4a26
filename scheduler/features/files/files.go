// Package files lets members reach their own files and logs at sites, over SFTP that a driver provides.
// Nobody reaches another's, whatever their role. It holds no file in memory, and knows nothing of HTTP.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/jonboulle/clockwork"
	"github.com/pkg/sftp"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/scheduler/site"
)

// Service reaches files.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	servers  map[models.Driver]site.FileServer
	pool     pool
}

// New gives the service. It must be closed.
func New(st *store.Store, cal *calendar.Calendar, clock clockwork.Clock, servers map[models.Driver]site.FileServer) *Service {
	return &Service{store: st, calendar: cal, servers: servers, pool: pool{clock: clock, accounts: map[account]*connections{}}}
}

// Place is a path from the caller's home at a site or, if a booking is given, from the folder in which that runs.
type Place struct {
	Site    string
	Booking models.ID
	Path    string
}

// location is a place that the caller may reach.
type location struct {
	site   *models.Site
	member site.Member
	// root is where the path starts: a path from the home, or a whole one.
	root, path string
}

// whole is the path to give the site.
func (l location) whole() string { return cmp.Or(path.Join(l.root, l.path), ".") }

// Sites lists those at which the actor has a home.
func (s *Service) Sites(ctx context.Context, actor models.Actor) ([]models.Site, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	logins, err := s.store.LoginsOf(ctx, actor.ID)
	return slices.DeleteFunc(slices.Clone(snapshot.Inventory.Sites), func(at models.Site) bool {
		return !at.KeepsFiles() || logins[at.ID] == "" || actor.Communities() == nil
	}), err
}

// recentBookings bounds the search for runs.
const recentBookings = 200

// LocalRuns lists the actor's latest whose folders are in no home of theirs.
func (s *Service) LocalRuns(ctx context.Context, actor models.Actor) ([]models.Booking, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	bookings, err := s.store.Bookings(ctx, models.BookingFilter{
		OwnerID: actor.ID, States: []models.State{models.Active, models.Done, models.Failed}, Order: models.Latest, Limit: recentBookings,
	})
	return slices.DeleteFunc(bookings, func(b models.Booking) bool {
		at, folder := FolderOf(snapshot.Inventory, &b)
		return folder == "" || at.Driver.NeedsLogin() || !b.IsOwnOf(actor)
	}), err
}

func (s *Service) locate(ctx context.Context, actor models.Actor, place Place) (l location, err error) {
	if err := actor.MayAct(); err != nil {
		return l, err
	}
	if !actor.Known() {
		return l, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return l, err
	}
	if place.Booking != 0 {
		l.site, l.root, err = s.runFolder(ctx, actor, snapshot.Inventory, place.Booking)
	} else if l.site = snapshot.Inventory.SiteNamed(place.Site); l.site == nil {
		err = models.ErrNotFound
	}
	if err != nil {
		return l, err
	}
	if l.member, err = s.memberAt(ctx, actor, l.site); err != nil {
		return l, err
	}
	var problem string
	if l.path, problem = models.CleanPath(place.Path); problem != "" {
		return l, models.InvalidField("path", "%s", problem)
	}
	if l.isShared() && l.root == "" && !strings.HasPrefix(l.path+"/", models.InputsFolder+"/") {
		return l, fmt.Errorf("%w: %s has one account for everyone, so it shows only a run's own folder, on the booking", models.ErrForbidden, l.site.Name)
	}
	return l, nil
}

// isShared reports whether the site has one account for all members, so that only Berth keeps their files apart.
func (l location) isShared() bool { return !l.site.Driver.NeedsLogin() }

func (s *Service) memberAt(ctx context.Context, actor models.Actor, at *models.Site) (site.Member, error) {
	logins, err := s.store.LoginsOf(ctx, actor.ID)
	switch member := (site.Member{PersonID: actor.ID, Login: logins[at.ID]}); {
	case err != nil:
		return member, err
	case !at.KeepsFiles() || actor.Communities() == nil:
		return member, fmt.Errorf("%w: members have files only at Slurm sites where Berth runs their jobs, and in their runs at local sites", models.ErrForbidden)
	case at.Driver.NeedsLogin() && member.Login == "":
		return member, fmt.Errorf("%w: you have no login at %s; ask its operator for one", models.ErrForbidden, at.Name)
	default:
		return member, nil
	}
}

func (s *Service) ownBooking(ctx context.Context, actor models.Actor, id models.ID) (*models.Booking, error) {
	if err := actor.MayAct(); err != nil {
		return nil, err
	}
	b, err := booking.Visible(ctx, s.store, actor, id)
	if err == nil && !b.IsOwnOf(actor) {
		return nil, fmt.Errorf("%w: a run's files and its whole log are its owner's alone", models.ErrForbidden)
	}
	return b, err
}

func (s *Service) runFolder(ctx context.Context, actor models.Actor, inv *models.Inventory, id models.ID) (*models.Site, string, error) {
	b, err := s.ownBooking(ctx, actor, id)
	if err != nil {
		return nil, "", err
	}
	at, folder := FolderOf(inv, b)
	if folder == "" {
		return nil, "", models.Conflict("this booking has no folder of its own, since it named no inputs and no directory at a Slurm or local site")
	}
	return at, folder, nil
}

// FolderOf gives the site at which a booking runs and has files, if any, and its folder there, unless that is the home.
func FolderOf(inv *models.Inventory, b *models.Booking) (*models.Site, string) {
	running, _ := session.New(inv, b)
	for i, part := range b.Parts {
		at := inv.SiteNamed(part.Site)
		if id := b.RanAt(i); id != 0 {
			at = inv.Site(id)
		}
		if b.IsSession() && at != nil && at.KeepsFiles() && (at.Runs(b.Application) || len(b.Parts) == 1) {
			return at, running.Folder(at)
		}
	}
	return nil, ""
}

// refuseLinks keeps a path at a shared site from leading out of its folder.
func (l location) refuseLinks(client *sftp.Client) error {
	for at := l.whole(); l.isShared() && at != "."; at = path.Dir(at) {
		if info, err := client.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%w: links are not followed at %s", models.ErrForbidden, l.site.Name)
		}
	}
	return nil
}

// explain words what a site has answered. SFTP has no code of its own for most faults, a full disk among them.
func (l location) explain(err error) error {
	switch {
	case err == nil, errors.Is(err, context.Canceled), errors.Is(err, models.ErrForbidden), errors.Is(err, models.ErrBusy), errors.Is(err, models.ErrNotFound),
		errors.As(err, new(models.Conflict)), errors.As(err, new(models.Invalid)):
		return err
	case errors.Is(err, fs.ErrNotExist):
		return models.ErrNotFound
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: your login at %s may not do that", models.ErrForbidden, l.site.Name)
	case errors.As(err, new(*sftp.StatusError)):
		return models.Conflictf("%s could not do that: its disk or your quota there may be full, or a file may be where a folder should be", l.site.Name)
	}
	return models.NoAnswer(fmt.Sprintf("the files at %s cannot be reached just now (%.300s); try again, and tell its operator if that goes on", l.site.Name, err))
}
