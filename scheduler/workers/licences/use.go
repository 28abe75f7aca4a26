package licences

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// A chart has this many bars before now, and a sixth as many after.
const barsBehind = 144

// Use gives a polled pool's state, and its booked and used seats over some days past and a little to come.
// Only those who operate the pool are told why a poll failed, since that may name paths and hosts.
func (s *Service) Use(ctx context.Context, actor models.Actor, pool *models.Pool, days int) (*display.LicenceUse, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if most := int(keepSamples / models.Day); days < 1 || days > most {
		return nil, models.InvalidField("days", "write a number of days from 1 to %d", most)
	}
	now, step := s.calendar.Now(), models.Seconds(days)*models.Day/barsBehind
	start := (now - now%models.Time(step)).Add(-barsBehind * step)
	use := &display.LicenceUse{Span: models.SpanOf(start, (barsBehind+barsBehind/6)*step)}
	var err error
	if use.State, err = s.store.LicenceState(ctx, pool.ID); err != nil {
		return nil, err
	}
	if !actor.Operates(pool.SiteID) {
		use.State.Problem = ""
	}
	holds, err := s.bookedHolds(ctx, pool, use.Span)
	if err != nil {
		return nil, err
	}
	booked := seatsOf(holds)
	samples, err := s.store.LicenceSamples(ctx, pool.ID, start)
	if err != nil {
		return nil, err
	}
	// The timeline holds each count plus one, so that 0 can mean unknown.
	used := timeline.New()
	for _, sample := range samples {
		sample.End = min(sample.End, now+1)
		if sample.Length() > 0 {
			used.Add(sample.Span, sample.InUse+1)
		}
	}
	for span := models.SpanOf(start, step); span.Start < use.End; span = models.SpanOf(span.End, step) {
		peak := used.Peak(span)
		use.Bars = append(use.Bars, display.LicenceBar{Span: span, Booked: booked.Peak(span), InUse: max(0, peak-1), Known: peak > 0})
	}
	return use, nil
}
