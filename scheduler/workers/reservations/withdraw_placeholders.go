package reservations

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

// withdrawPlaceholders has queued work submitted again when the site is resumed. Where Berth is an ordinary
// user, it also cancels the jobs, as their owners since nobody else may, and counts them.
func (p *pass) withdrawPlaceholders(ctx context.Context) (jobs int, err error) {
	byBooking, err := p.Store.PlaceholdersAt(ctx, p.site.ID)
	if err != nil {
		return 0, err
	}
	if err := p.readLogins(ctx); err != nil {
		return 0, err
	}
	unhalted := p.site.Unhalted()
	for id, placeholders := range byBooking {
		var b *models.Booking
		err := p.Calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
			if b, err = tx.BookingWithHolds(ctx, id); err != nil || b.State != models.Queued || b.PlaceholderOf(0) == nil {
				return err
			}
			return record.TakeBack(ctx, tx, b, "the site's operators withdrew it")
		})
		driver, can := p.Reserver.(site.Driver)
		for i := 0; err == nil && can && unhalted.Claims() && i < len(placeholders); i++ {
			work := site.Work{Site: unhalted, UID: b.UID, Part: placeholders[i].Part, Placeholder: placeholders[i].Serial, Member: site.Member{Login: p.logins[b.OwnerID]}}
			limited, cancel := context.WithTimeout(ctx, siteTimeout)
			_, err = driver.Stop(limited, work)
			cancel()
			jobs++
		}
		if err != nil {
			return jobs, err
		}
	}
	return jobs, nil
}
