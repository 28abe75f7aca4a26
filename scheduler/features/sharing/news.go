package sharing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// sharingNews gathers the bookings of which each person or address is told the same, so that a series makes one notice.
type sharingNews map[addressed][]*models.Booking

type addressed struct {
	person  models.ID
	address string
	message
}

// message starts a subject, and says what someone did.
type message struct{ label, did string }

func (n sharingNews) add(person models.ID, address string, told message, b *models.Booking) {
	n[addressed{person, address, told}] = append(n[addressed{person, address, told}], b)
}

func (n sharingNews) post(ctx context.Context, tx *calendar.Tx, by models.Actor) error {
	var notices []models.Notice
	for _, to := range slices.SortedFunc(maps.Keys(n), func(a, b addressed) int {
		return cmp.Or(cmp.Compare(a.person, b.person), cmp.Compare(a.address, b.address), cmp.Compare(a.did, b.did))
	}) {
		first := n[to][0]
		notice := models.Notice{
			At: tx.Now, PersonID: to.person, Address: to.address, Kind: models.NoticeShared,
			Subject: to.label + ": " + first.Name, Text: by.Label() + " " + to.did + ".",
		}
		if err := addressNotice(ctx, tx, &notice, first); err != nil {
			return err
		}
		for _, b := range n[to] {
			notice.Bookings = append(notice.Bookings, b.ID)
		}
		if more := len(n[to]) - 1; more > 0 {
			notice.Subject += " and " + models.Count(more, "more booking")
		}
		if notice.Seen = notice.PersonID == by.ID; !first.Unscheduled() {
			notice.Span = first.Span
		}
		notices = append(notices, notice)
	}
	return tx.AddNotices(ctx, notices)
}

// addressNotice gives an attendee's notice to their account if they have one, and a link to those who may follow it.
func addressNotice(ctx context.Context, tx *calendar.Tx, notice *models.Notice, b *models.Booking) error {
	if notice.PersonID == 0 {
		holder, err := tx.PersonHolding(ctx, notice.Address)
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		notice.PersonID, notice.Address = holder.ID, ""
	}
	reader, err := tx.Actor(ctx, notice.PersonID)
	if b.VisibleTo(reader.At(tx.Now)) {
		notice.Link = "/bookings/" + b.ID.String()
	}
	return err
}
