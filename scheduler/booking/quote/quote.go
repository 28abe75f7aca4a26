// Package quote decides: given a view of the calendar and a request, what would be held, moved, displaced
// and charged, or why not. An offer or a preview shows a decision, and package record stores one. Nothing here writes.
package quote

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// ErrNoRoom says that something does not fit. Explaining that takes much longer, so it is done only for someone who asked.
var ErrNoRoom = errors.New("no room")

// View is all that a decision rests on.
type View interface {
	Snapshot() *plan.Snapshot
	Now() models.Time
	TermsReader
	BookingReader
	ClusterReader
	PeopleReader
}

// PeopleReader is asked only about instruments that need training, and about bookings for someone else.
type PeopleReader interface {
	PersonHolding(ctx context.Context, email string) (*models.Person, error)
	Actor(ctx context.Context, id models.ID) (models.Actor, error)
	WhomToAsk(ctx context.Context, pool *models.Pool, now models.Time) (string, error)
}

// ClusterReader is asked only about bookings that could be on a cluster.
type ClusterReader interface {
	Clusters(ctx context.Context) (models.Clusters, error)
	MembersAt(ctx context.Context, site, community models.ID, now models.Time) ([]models.SiteLogin, error)
	CappedJobs(ctx context.Context, site models.ID, filter models.CappedJobFilter, after models.Time) ([]models.CappedJob, error)
}

// TermsReader gives what binds a member. Each call should be cheap, since a series makes them for every occurrence.
type TermsReader interface {
	Community(ctx context.Context, id models.ID) (*models.Community, error)
	CommunityNamed(ctx context.Context, name string) (*models.Community, error)
	// Contract gives a copy, which the caller may change.
	Contract(ctx context.Context, id models.ID) (*models.Contract, error)
	ContractID(ctx context.Context, name string) (models.ID, error)
	ContractIDs(ctx context.Context, community models.ID) ([]models.ID, error)
	ContractUsers(ctx context.Context, contract models.ID) ([]models.ID, error)
	QuotasOn(ctx context.Context, community, person models.ID) ([]models.Quota, error)
	LoginsOf(ctx context.Context, person models.ID) (map[models.ID]string, error)
	TrainingOf(ctx context.Context, person models.ID) (map[models.ID]models.Time, error)
}

// BookingReader is asked only about blocks, and about bookings that change, are linked to the one in hand or are in its way.
type BookingReader interface {
	Bookings(ctx context.Context, filter models.BookingFilter) ([]models.Booking, error)
	BookingWithHolds(ctx context.Context, id models.ID) (*models.Booking, error)
	PostponableBookings(ctx context.Context, after models.Time, contested models.Contested, limit int) ([]models.Booking, error)
	DependenciesOf(ctx context.Context, booking models.ID) ([]models.Dependency, error)
	DependenciesOn(ctx context.Context, bookings ...models.ID) ([]models.Dependency, error)
	Workflow(ctx context.Context, id models.ID) (*models.Workflow, error)
	SeatHolds(ctx context.Context, block, owner models.ID, now models.Time) ([]models.Hold, error)
	LastSeat(ctx context.Context, community, owner models.ID) (*models.Booking, error)
	CountMembers(ctx context.Context, community models.ID, now models.Time) (int, error)
}

// Supposing gives a view with another calendar, at another time.
func Supposing(view View, snapshot *plan.Snapshot, now models.Time) View {
	return supposed{view, snapshot, now}
}

type supposed struct {
	View
	snapshot *plan.Snapshot
	now      models.Time
}

func (s supposed) Snapshot() *plan.Snapshot { return s.snapshot }
func (s supposed) Now() models.Time         { return s.now }
