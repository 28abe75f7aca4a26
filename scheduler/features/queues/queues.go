// Package queues starts queued bookings. A pass lays them out on a copy of the calendar's counts, under
// each site's policy, and has the booking service start those that fit. It holds the lock only for those.
package queues

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// Service runs and shows the queues.
type Service struct {
	// Solver is for the joint queue. Without it, local search gives the answers.
	Solver coalloc.Solver

	store    *store.Store
	calendar *calendar.Calendar
	waitlist *waitlist.Service

	// passing guards what passes keep for the next, to spare the database.
	passing  sync.Mutex
	known    map[models.ID]*waiting
	shares   shares
	previous lastPass
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, waitlist *waitlist.Service) *Service {
	return &Service{store: st, calendar: cal, waitlist: waitlist, previous: lastPass{noRoom: watch.List[uint64]{Longest: every}}}
}

// waiting is a queued booking.
type waiting struct {
	*models.Booking
	// kind is the same for bookings that can be planned alike, whatever their length.
	kind string
}

// load gives all that wait, in the order in which they were made. It reads only those that have changed.
func (s *Service) load(ctx context.Context) ([]*waiting, error) {
	revisions, err := s.store.Queued(ctx)
	if err != nil {
		return nil, err
	}
	known, changed := make(map[models.ID]*waiting, len(revisions)), []models.ID{}
	for _, r := range revisions {
		if w := s.known[r.ID]; w != nil && w.Sequence == r.Sequence {
			known[r.ID] = w
		} else {
			changed = append(changed, r.ID)
		}
	}
	for batch := range slices.Chunk(changed, models.MaxPage) {
		bookings, err := s.store.Bookings(ctx, models.BookingFilter{IDs: batch, States: []models.State{models.Queued}})
		if err != nil {
			return nil, err
		}
		for i := range bookings {
			known[bookings[i].ID] = &waiting{&bookings[i], kindOf(&bookings[i])}
		}
	}
	s.known = known
	all := make([]*waiting, 0, len(known))
	for _, r := range revisions {
		if w := known[r.ID]; w != nil {
			all = append(all, w)
		}
	}
	return all, nil
}

func kindOf(b *models.Booking) string {
	// What a site lends for, and what its headroom takes, goes by length; so lengths are alike within a power of two.
	return fmt.Sprint(b.OwnerID, b.ContractID, b.Queue.SiteID, b.Parts, b.Pools, b.Application, b.IsSession(), b.Run.HasMembersCode(), bits.Len(uint(b.Length())),
		b.Policy, b.Queue.Profile.Bandwidth, b.IsJob(), b.Claiming != nil && b.Claiming.HadTime, b.Window.End)
}
