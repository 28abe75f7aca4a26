package licences

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// Answer is what a licence server said at some moment from Asked to Given, or why it said nothing.
type Answer struct {
	Asked, Given models.Time
	Features     []models.Feature
	Err          error
}

func (a Answer) about(name string) (models.Feature, error) {
	if a.Err != nil {
		return models.Feature{}, a.Err
	}
	if i := slices.IndexFunc(a.Features, func(f models.Feature) bool { return f.Name == name }); i >= 0 {
		return a.Features[i], nil
	}
	// FlexLM and RLM both ignore letter case in a feature's name.
	if i := slices.IndexFunc(a.Features, func(f models.Feature) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return a.Features[i], nil
	}
	return models.Feature{}, fmt.Errorf("the server counts no feature %q: berth admin read-licences lists those that it does", name)
}

// Record keeps an answer as a pool's state and a sample. One without counts leaves the last that were known.
func (s *Service) Record(ctx context.Context, pool *models.Pool, answer Answer) error {
	// A booking that ended while the command ran may still have been seen to use its seats.
	during := models.Span{Start: answer.Asked, End: answer.Given + 1}
	holds, err := s.bookedHolds(ctx, pool, during)
	if err != nil {
		return err
	}
	holders, err := s.holders(ctx, holds)
	if err != nil {
		return err
	}
	feature, problem := answer.about(pool.Server.Feature)
	outside := outsideUse(feature, holders, seatsOf(holds).Peak(during))
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		state, err := tx.LicenceState(ctx, pool.ID)
		if err != nil || state.PolledAt > answer.Asked {
			return err
		}
		if problem == nil {
			state = models.LicenceState{
				PoolID: pool.ID, KnownAt: answer.Given,
				Issued: feature.Issued, InUse: feature.InUse, Outside: outside,
			}
			err = tx.AddLicenceSample(ctx, models.LicenceSample{
				PoolID: pool.ID, Span: models.SpanOf(answer.Given, pool.Server.Fresh()), Issued: feature.Issued, InUse: feature.InUse,
			})
		} else {
			state.FailingSince, state.Problem = cmp.Or(state.FailingSince, answer.Asked), problem.Error()
			err = tx.EndLicenceSamples(ctx, pool.ID, answer.Asked)
		}
		if err != nil {
			return err
		}
		state.PolledAt = answer.Asked
		return tx.SaveLicenceState(ctx, state)
	})
}

// bookedHolds gives those that bookings have of a pool over a span. The calendar has those that have not ended; the store, the rest.
func (s *Service) bookedHolds(ctx context.Context, pool *models.Pool, span models.Span) ([]models.Hold, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now := s.calendar.Now()
	holds, err := s.store.PoolHoldsEnded(ctx, pool.ID, span.Start, now)
	if err != nil {
		return nil, err
	}
	for h := range snapshot.PoolHolds(pool.ID, models.Span{Start: now, End: max(span.End, now+1)}) {
		holds = append(holds, *h)
	}
	return slices.DeleteFunc(holds, func(h models.Hold) bool { return h.BookingID == 0 || !h.Overlaps(span) }), nil
}

func seatsOf(holds []models.Hold) *timeline.Timeline {
	seats := timeline.New()
	for _, h := range holds {
		seats.Add(h.Span, h.Amount)
	}
	return seats
}
