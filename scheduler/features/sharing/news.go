package sharing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// news gathers the bookings of which each person or address is told the same, so that a series makes one notice.
type news map[addressed][]*models.Booking

type addressed struct {
	person  models.ID
	address string
	message
}

// message starts a subject, and says what someone did.
type message struct{ label, did string }

func (n news) add(person models.ID, address string, told message, bookings ...*models.Booking) {
	to := addressed{person, address, told}
	n[to] = append(n[to], bookings...)
}

func (n news) notices(ctx context.Context, st *store.Store, by models.Actor, now models.Time) (notices []models.Notice, _ error) {
	for _, to := range slices.SortedFunc(maps.Keys(n), func(a, b addressed) int {
		return cmp.Or(cmp.Compare(a.person, b.person), cmp.Compare(a.address, b.address), cmp.Compare(a.did, b.did))
	}) {
		first := n[to][0]
		notice := models.Notice{
			At: now, PersonID: to.person, Address: to.address, Kind: models.NoticeShared,
			Subject: to.label + ": " + first.Name, Text: by.Label() + " " + to.did + ".",
		}
		if err := addressNotice(ctx, st, &notice, first); err != nil {
			return nil, err
		}
		for _, b := range n[to] {
			notice.Bookings = append(notice.Bookings, b.ID)
		}
		if more := len(n[to]) - 1; more > 0 {
			notice.Subject += " and " + models.Count(more, "more booking")
		}
		notice.Seen = notice.PersonID == by.ID
		if !first.Unscheduled() {
			notice.Span = first.Span
		}
		notices = append(notices, notice)
	}
	return notices, nil
}

// addressNotice gives an attendee's notice to their account if they have one, and a link to those who may follow it.
func addressNotice(ctx context.Context, st *store.Store, notice *models.Notice, b *models.Booking) error {
	if notice.PersonID == 0 {
		holder, err := st.PersonHolding(ctx, notice.Address)
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		notice.PersonID, notice.Address = holder.ID, ""
	}
	reader, err := st.Actor(ctx, notice.PersonID)
	if b.VisibleTo(reader.At(notice.At)) {
		notice.Link = "/bookings/" + b.ID.String()
	}
	return err
}

// post stores news for a few people, under the lock.
func (n news) post(ctx context.Context, tx *calendar.Tx, by models.Actor) error {
	notices, err := n.notices(ctx, tx.Store, by, tx.Now)
	if err != nil {
		return err
	}
	return tx.AddNotices(ctx, notices)
}
