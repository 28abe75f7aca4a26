package instruments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Operated finds an instrument for its site's operators, with the zone in which its dates are read.
func (s *Service) Operated(ctx context.Context, actor models.Actor, name string) (*models.Pool, *time.Location, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	pool := snapshot.Inventory.PoolNamed(name)
	if pool == nil || pool.Kind != models.PoolInstrument {
		return nil, nil, models.ErrNotFound
	}
	zone := cmp.Or(pool.Rules.TimeZone, pool.Rules.Hours.TimeZone, cmp.Or(snapshot.Inventory.Site(pool.SiteID), new(models.Site)).TimeZone)
	return pool, models.Zone(zone), actor.Allow(actor.Operates(pool.SiteID))
}

// Trained lists who is or was trained on an instrument.
func (s *Service) Trained(ctx context.Context, actor models.Actor, name string) ([]models.Training, error) {
	pool, _, err := s.Operated(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	return s.store.Trained(ctx, pool.ID)
}

// parseUntil takes a day to mean all of it, and nothing to mean for good.
func parseUntil(text string, zone *time.Location) (models.Time, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), " 00:00:00") // A workbook's day comes with that.
	if text == "" {
		return models.Forever, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil && day.Year() >= 2000 {
		return min(models.TimeOf(day.AddDate(0, 0, 1)), models.Forever), nil
	}
	until, err := models.ParseMoment(text, zone)
	return min(until, models.Forever), err
}

// UntilText writes the end of someone's training as it can be typed: its last day, or a time if it ends within one.
func UntilText(until models.Time, zone *time.Location) string {
	if until == models.Forever {
		return ""
	}
	if hour, minute, second := until.In(zone).Clock(); hour+minute+second == 0 {
		return (until - 1).In(zone).Format(time.DateOnly)
	}
	return until.In(zone).Format(time.RFC3339)
}

// Train records that whoever has an address is trained, until a day or a time, or for good. It gives their bookings that end after that, which stay.
func (s *Service) Train(ctx context.Context, actor models.Actor, name, email, until string) (t models.Training, uncovered []models.Booking, _ error) {
	pool, zone, err := s.Operated(ctx, actor, name)
	if err != nil {
		return t, nil, err
	}
	end, err := parseUntil(until, zone)
	if err != nil {
		return t, nil, models.InvalidField("until", "%v", err)
	}
	err = s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		person, err := tx.PersonByEmail(ctx, email)
		if err != nil {
			return err
		}
		t = models.Training{PoolID: pool.ID, PersonID: person.ID, Person: *person, Until: end, RecordedBy: actor.Label(), RecordedAt: tx.Now}
		known, err := tx.TrainingOf(ctx, person.ID)
		if err != nil {
			return err
		}
		if known[pool.ID] == end {
			return nil
		}
		if err := put(ctx, tx, actor, pool, t, zone); err != nil {
			return err
		}
		uncovered, err = uncover(ctx, tx, pool, map[models.ID]models.Time{person.ID: end})
		return err
	})
	return t, uncovered, err
}

func put(ctx context.Context, tx *calendar.Tx, actor models.Actor, pool *models.Pool, t models.Training, zone *time.Location) error {
	if err := tx.PutTraining(ctx, t); err != nil {
		return err
	}
	howLong := "with no end"
	if t.Until != models.Forever {
		howLong = "until " + UntilText(t.Until, zone)
	}
	news := fmt.Sprintf("%s has recorded you as trained on %s, %s.", actor.Label(), pool.Name, howLong)
	return tell(ctx, tx, actor, pool, t.Person, news, fmt.Sprintf("Recorded %s as trained on %s, %s", t.Person.Label(), pool.Name, howLong))
}

func tell(ctx context.Context, tx *calendar.Tx, actor models.Actor, pool *models.Pool, person models.Person, news, line string) error {
	// A spreadsheet of past courses should mail nobody who has never used the portal.
	if !person.Placeholder() {
		notice := models.Notice{At: tx.Now, Kind: models.NoticeTraining, Subject: "Training: " + pool.Name, Text: news, Link: "/pools/" + pool.Name}
		if err := tx.Notify(ctx, notice, person.ID); err != nil {
			return err
		}
	}
	return tx.Log(ctx, models.NewEvent(tx.Now, actor, line).AtSite(pool.SiteID))
}

// Untrain takes someone off the list. It gives their bookings, which stay, and which they can no longer check in.
func (s *Service) Untrain(ctx context.Context, actor models.Actor, name, email string) (uncovered []models.Booking, _ error) {
	pool, _, err := s.Operated(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	if email, err = models.ParseEmail(email); err != nil {
		return nil, models.InvalidField("email", "%v", err)
	}
	err = s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		person, err := tx.PersonHolding(ctx, email)
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if was, err := tx.DeleteTraining(ctx, pool.ID, person.ID); err != nil || !was {
			return err
		}
		if uncovered, err = uncover(ctx, tx, pool, map[models.ID]models.Time{person.ID: tx.Now}); err != nil {
			return err
		}
		news := fmt.Sprintf("%s has taken you off the list of those who are trained on %s, so you can no longer book or use it.", actor.Label(), pool.Name)
		return tell(ctx, tx, actor, pool, *person, news, fmt.Sprintf("Took %s off those trained on %s", person.Label(), pool.Name))
	})
	return uncovered, err
}

// uncover gives the bookings of a pool that end after their owners' times, soonest first. Those can then be given up, or missed, without a fee.
func uncover(ctx context.Context, tx *calendar.Tx, pool *models.Pool, until map[models.ID]models.Time) ([]models.Booking, error) {
	ids := []models.ID{}
	for use := range tx.Snapshot().Uses(models.Span{Start: tx.Now, End: models.Forever}) {
		if end, concerned := until[use.PersonID]; concerned && pool.Rules.Training && use.Pools[pool.Name] > 0 && use.End > end {
			ids = append(ids, use.BookingID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for _, id := range ids {
		if err := excuse(ctx, tx, id); err != nil {
			return nil, err
		}
	}
	return tx.Bookings(ctx, models.BookingFilter{IDs: ids[:min(len(ids), models.MaxPage)], Order: models.Soonest})
}

func excuse(ctx context.Context, tx *calendar.Tx, id models.ID) error {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil || !b.Cancellable() {
		return err
	}
	b.ExcuseOwner()
	return record.Revised(ctx, tx, b, record.Event(tx, models.System(), b, "Its owner's training now ends before it does, so giving it up costs no fee", "", models.Span{}))
}
