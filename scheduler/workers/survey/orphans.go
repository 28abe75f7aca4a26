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

func slotOf(made site.Made) place { return place{made.UID, made.Part, made.Rank, ""} }

func strayOf(made site.Made) models.Stray {
	return models.Stray{Host: clipped(made.Host), Name: clipped(made.Name)}
}

// tendOrphans reads the bookings after the site, and a driver hears only of what is stored,
// so a machine that was started or moved during the survey is never taken for an orphan.
func (p *pass) tendOrphans(ctx context.Context, all []site.Made, last []models.Orphan) ([]models.Orphan, error) {
	known, unknown, err := p.byWhetherKnown(ctx, all)
	if err != nil {
		return last, err
	}
	if len(known) == 0 || p.site.Driver.MakesReservations() {
		return p.tendUnknown(ctx, unknown, last) // At a cluster, what known bookings leave is for their steps and its reservations' duty.
	}
	underway, err := p.Store.Bookings(ctx, models.BookingFilter{SiteID: p.site.ID, States: []models.State{models.Starting, models.Active}})
	if err != nil {
		return last, err
	}
	leftOver, astray := p.outOfPlace(known, underway, last)
	waiting, waitingErr := p.tendUnknown(ctx, append(unknown, astray...), last)
	orphans, err := p.removeOrphans(ctx, leftOver, last)
	return append(waiting, orphans...), errors.Join(waitingErr, err)
}

// outOfPlace divides the machines that are not where a booking under way has them. Those that are astray belong to such a
// booking, and no other machine has taken their place: they were moved at the site or made after a backup, and may be in use.
func (p *pass) outOfPlace(all []site.Made, underway []models.Booking, last []models.Orphan) (leftOver, astray []site.Made) {
	places, live, filled := p.placesOf(underway...), map[string]bool{}, map[place]bool{}
	for i := range underway {
		live[underway[i].UID] = true
	}
	for _, made := range all {
		if places[placeOf(made)] {
			filled[slotOf(made)] = true
		}
	}
	for _, made := range all {
		i := slices.IndexFunc(last, func(o models.Orphan) bool { return o.Stray == strayOf(made) })
		waited := i >= 0 && last[i].Unknown
		// A machine must be out of place in two passes, since it may have been migrating in one. At a halted site nothing migrates.
		confirmed := i >= 0 || p.site.Halted()
		switch {
		case places[placeOf(made)]:
		case live[made.UID] && (waited || confirmed && !filled[slotOf(made)]):
			astray = append(astray, made)
		default:
			leftOver = append(leftOver, made)
		}
	}
	return leftOver, astray
}

func (p *pass) removeOrphans(ctx context.Context, leftOver []site.Made, last []models.Orphan) (orphans []models.Orphan, err error) {
	for _, made := range leftOver {
		if len(orphans) == maxListed {
			break
		}
		orphan, problem := p.removeIfOrphan(ctx, made, last)
		err = errors.Join(err, problem)
		if orphan != nil {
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
	orphan := &models.Orphan{Stray: strayOf(made)}
	seenBefore := slices.ContainsFunc(last, func(o models.Orphan) bool { return o.Stray == orphan.Stray })
	event := models.NewEvent(p.Calendar.Now(), models.System(), "").AtSite(p.site.ID)
	var why string
	switch b, err := p.Store.BookingByUID(ctx, clipped(made.UID)); {
	case errors.Is(err, models.ErrNotFound):
		why = "its booking was queued again before it had started"
	case err != nil:
		return nil, err
	case b.State.Final():
		why, event.BookingID = "its booking is over", b.ID
	case b.State == models.Ending, p.placesOf(*b)[placeOf(made)]:
		return nil, nil // The runner shuts down what is ending, more gently than this would.
	case !seenBefore:
		return orphan, nil // It may have migrated since the site was asked. The next pass will tell.
	default:
		why, event.BookingID = "its booking has no place for it there", b.ID
	}
	if p.site.Halted() {
		return orphan, nil
	}
	return orphan, p.remove(ctx, made, orphan, last, event, why)
}

// remove notes in the orphan how that went. A site may take more than one pass over a removal, which is logged once.
func (p *pass) remove(ctx context.Context, made site.Made, orphan *models.Orphan, last []models.Orphan, event models.Event, why string) error {
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	orphan.Removed = slices.ContainsFunc(last, func(o models.Orphan) bool { return o.Stray == orphan.Stray && o.Removed })
	at := *p.site
	if orphan.Unknown {
		at = p.site.Unhalted()
	}
	if problem := p.surveyor.Remove(limited, at, p.hosts, made); problem != nil {
		orphan.Problem = clipped(problem.Error())
	}
	if orphan.Removed || orphan.Problem != "" {
		return nil
	}
	orphan.Removed, event.What = true, fmt.Sprintf("Removed the orphan %s from %s: %s", orphan.Name, whereIs(orphan.Stray, p.site), why)
	return p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.Log(ctx, event) })
}

func whereIs(orphan models.Stray, at *models.Site) string {
	if orphan.Host == "" {
		return at.Name
	}
	return orphan.Host + " at " + at.Name
}
