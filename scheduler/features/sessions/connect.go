package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// maxCompanions bounds those whom one session's owner lets connect.
const maxCompanions = 50

// Session gives how a booking's session is getting on. Only its owner, and those they
// have added, get the instructions to connect. It is nil for a booking that runs nothing.
func (s *Service) Session(ctx context.Context, actor models.Actor, b *models.Booking) (*display.SessionStatus, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if !b.IsSession() {
		return nil, nil
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	running, _ := session.New(snapshot.Inventory, b)
	running.Portal = s.Portal
	if running.Processes, err = s.Processes(ctx, actor, b.ID); err != nil {
		return nil, err
	}
	status := &display.SessionStatus{
		Workers: running.Workers(), Ready: running.ReadyWorkers(), Processes: running.Processes,
		Elastic: running.Recipe.Elastic && len(b.Placeholders()) == 0, Unguarded: running.Recipe.Unguarded, Personal: running.Recipe.IsPersonal(),
		Connects: len(running.Recipe.Connect)+len(running.Links()) > 0,
	}
	if b.Unscheduled() {
		for _, part := range b.Parts {
			status.Workers += part.Hosts + part.Instances
		}
	}
	if status.Companions, err = s.store.Companions(ctx, b.ID); err != nil {
		return nil, err
	}
	if b.IsOwnOf(actor) && !b.State.Final() {
		if status.Colleagues, err = s.colleagues(ctx, b, status.Companions); err != nil {
			return nil, err
		}
	}
	status.MayConnect = mayConnect(actor, b, status.Companions)
	if status.MayConnect {
		status.Links, status.Coming = linksOf(running)
	}
	if b.State != models.Active || !status.MayConnect {
		return status, nil
	}
	keys, err := s.store.SessionKeys(ctx, b.ID)
	if errors.Is(err, models.ErrNotFound) {
		return status, nil // It has just ended.
	}
	if err != nil {
		return nil, err
	}
	logins, err := s.store.LoginsOf(ctx, actor.ID)
	running.Keys = *keys
	status.Connect = running.Connect(logins[running.HeadSite()])
	return status, err
}

func linksOf(running *session.Session) (open, coming []string) {
	for _, link := range running.Links() {
		switch state := running.State; {
		case state == models.Active && running.PortOf(link) != 0:
			open = append(open, link.Name)
		case state != models.Active && state != models.Ending && !state.Final() && !link.OnlyShows:
			coming = append(coming, link.Name)
		}
	}
	return open, coming
}

func mayConnect(actor models.Actor, b *models.Booking, companions []models.Person) bool {
	added := slices.ContainsFunc(companions, func(p models.Person) bool { return p.ID == actor.ID })
	return actor.MayAct() == nil && models.Admission{OwnerID: b.OwnerID, CommunityID: b.CommunityID, Companion: added}.Admits(actor)
}

func (s *Service) colleagues(ctx context.Context, b *models.Booking, added []models.Person) (others []models.Person, err error) {
	members, err := s.store.Members(ctx, b.CommunityID)
	for _, member := range members {
		if member.ID != b.OwnerID && !slices.Contains(added, member.Person) {
			others = append(others, member.Person)
		}
	}
	return others, err
}

// LetConnect lets another member of its community connect to a session, or stops showing them how. Only its owner may,
// since whoever connects runs code as them.
func (s *Service) LetConnect(ctx context.Context, actor models.Actor, id, person models.ID, added bool) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Changeable(ctx, tx.Store, actor, id)
		if err != nil {
			return err
		}
		if !b.IsOwnOf(actor) {
			return fmt.Errorf("%w: only a session's owner can let others connect", models.ErrForbidden)
		}
		companions, err := tx.Companions(ctx, id)
		if err != nil {
			return err
		}
		other, err := tx.Actor(ctx, person)
		switch {
		case err != nil && !errors.Is(err, models.ErrNotFound):
			return err
		case !b.IsSession() || b.State.Final():
			return models.Conflict("this booking has no session to connect to")
		case err != nil, added && (!other.At(tx.Now).BelongsTo(b.CommunityID) || person == b.OwnerID):
			return models.InvalidField("person", "choose another member of the community")
		case added && len(companions) >= maxCompanions:
			return models.InvalidField("person", "a session can be shared with at most %d people", maxCompanions)
		case added == slices.ContainsFunc(companions, func(p models.Person) bool { return p.ID == person }):
			return nil
		}
		what := "Took %s off the session"
		if added {
			what = "Let %s connect"
		}
		if err := tx.SetCompanion(ctx, id, person, added); err != nil {
			return err
		}
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, actor, b, fmt.Sprintf(what, other.Label()), "", models.Span{}))
	})
}
