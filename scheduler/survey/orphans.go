package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

// place is where a booking may have a machine. Its host is empty for one that the site has yet to place.
type place struct {
	uid        string
	part, rank int
	host       string
}

func placeOf(made site.Made) place { return place{made.UID, made.Part, made.Rank, made.Host} }

// removeOrphans reads the bookings after the site, and a driver hears only of what is stored,
// so a machine that was started or moved during the survey is never taken for an orphan.
func (p *pass) removeOrphans(ctx context.Context, all []site.Made, last []models.Orphan) (orphans []models.Orphan, err error) {
	if len(all) == 0 {
		return nil, nil
	}
	underway, err := p.Store.Bookings(ctx, models.BookingFilter{SiteID: p.site.ID, States: []models.State{models.Starting, models.Active}})
	if err != nil {
		return last, err
	}
	places := p.placesOf(underway...)
	for _, made := range all {
		if places[placeOf(made)] || len(orphans) == maxListed {
			continue
		}
		orphan, problem := p.removeIfOrphan(ctx, made, last)
		if err = errors.Join(err, problem); orphan != nil {
			orphans = append(orphans, *orphan)
		}
	}
	return orphans, err
}

func (p *pass) placesOf(bookings ...models.Booking) map[place]bool {
	places := map[place]bool{}
	for i := range bookings {
		b := &bookings[i]
		for _, slot := range b.Slots() {
			places[place{b.UID, slot.Part, slot.Rank, ""}] = true
			for at := &slot; at != nil; at = at.From {
				if host := p.inventory.Host(at.HostID); host != nil && host.SiteID == p.site.ID {
					places[place{b.UID, slot.Part, slot.Rank, host.Name}] = true
				}
			}
		}
	}
	return places
}

// removeIfOrphan reads the booking anew, since removing the orphans before this one took time.
func (p *pass) removeIfOrphan(ctx context.Context, made site.Made, last []models.Orphan) (*models.Orphan, error) {
	orphan := &models.Orphan{Stray: models.Stray{Host: clipped(made.Host), Name: clipped(made.Name)}}
	before := slices.IndexFunc(last, func(o models.Orphan) bool { return o.Stray == orphan.Stray })
	event := models.NewEvent(p.Calendar.Now(), models.System(), "")
	var why string
	switch b, err := p.Store.BookingByUID(ctx, clipped(made.UID)); {
	case errors.Is(err, models.ErrNotFound):
		why = "Berth knows no such booking"
	case err != nil:
		return nil, err
	case b.State.Final():
		why, event.BookingID = "its booking is over", b.ID
	case b.State == models.Ending, p.placesOf(*b)[placeOf(made)]:
		return nil, nil // The runner shuts down what is ending, more gently than this would.
	case before < 0:
		return orphan, nil // It may have migrated since the site was asked. The next pass will tell.
	default:
		why, event.BookingID = "its booking has no place for it there", b.ID
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	// A site may take more than one pass over a removal, which is logged once.
	orphan.Removed = before >= 0 && last[before].Removed
	if problem := p.surveyor.Remove(limited, *p.site, p.hosts, made); problem != nil {
		orphan.Problem = clipped(problem.Error())
	}
	if orphan.Removed || orphan.Problem != "" {
		return orphan, nil
	}
	where := p.site.Name
	if orphan.Host != "" {
		where = orphan.Host + " at " + where
	}
	orphan.Removed, event.What = true, fmt.Sprintf("Removed the orphan %s from %s: %s", orphan.Name, where, why)
	return orphan, p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.Log(ctx, event) })
}
