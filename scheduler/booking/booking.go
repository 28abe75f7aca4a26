// Package booking is the one way to make, change and end bookings. It checks
// who is asking, has the planner decide, and stores the booking, its holds, its
// ledger entries, its step and its log in one transaction. It never calls a site.
package booking

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const maxKeyLength = 255

// errNoRoom leaves the lock, so that the refusal is explained outside it.
var errNoRoom = errors.New("no room")

// Service makes, reads and changes bookings.
type Service struct {
	// Refused, if set, is told of each booking or change that did not fit.
	Refused func(action string)

	store    *store.Store
	calendar *calendar.Calendar
	burst    burst
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{store: st, calendar: cal} }

// Book holds all that a request asks for, or nothing. A repeat with the same
// idempotency key, which may be empty, gives the first booking again.
func (s *Service) Book(ctx context.Context, actor models.Actor, req models.Request, idempotencyKey string) (_ *models.Booking, err error) {
	defer s.countRefusal("book", &err)
	digest, err := fingerprint(idempotencyKey, req)
	if err != nil {
		return nil, err
	}
	b := &models.Booking{OwnerID: actor.ID, Owner: actor.Person, IdempotencyKey: idempotencyKey, RequestDigest: digest}
	if req.Repeat != nil {
		return s.bookSeries(ctx, actor, req, b)
	}
	// A repeat is answered even when its start has passed since.
	if first, err := firstWithKey(ctx, s.store, b); err != nil || first != 0 {
		return s.getAfter(ctx, actor, first, err)
	}
	o, err := newOrder(actor, req, s.calendar.Now())
	if err != nil {
		return nil, err
	}
	first, err := s.book(ctx, req, o, b)
	if err != nil && first == 0 {
		// A repeat may have been refused for the room that its twin has just taken.
		if first, _ = firstWithKey(ctx, s.store, b); first != 0 {
			err = nil
		}
	}
	if err != nil || first != 0 {
		return s.getAfter(ctx, actor, first, err)
	}
	return b, nil
}

func (s *Service) countRefusal(action string, err *error) {
	if s.Refused != nil && errors.As(*err, new(*models.Refusal)) {
		s.Refused(action)
	}
}

// book fills in and stores the booking, unless it finds the one that it repeats.
func (s *Service) book(ctx context.Context, req models.Request, o order, b *models.Booking) (first models.ID, err error) {
	// The search through a window can be long, so it is done first, and only checked under the lock.
	var notBefore models.Time
	if o.flexible() {
		offer, err := s.Quote(ctx, o.asker, req)
		if err != nil {
			return 0, err
		}
		notBefore = offer.Start
	}
	var q *quoter
	var version int64
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		if first, err = firstWithKey(ctx, tx.Store, b); err != nil || first != 0 {
			return err
		}
		if err := s.burst.lookUp(ctx, tx, &o, max(tx.Now, notBefore)); err != nil {
			return err
		}
		if err := o.follow(ctx, tx.Store); err != nil {
			return err
		}
		if q, err = newQuoter(tx.Snapshot(), tx.Now, o); err != nil {
			return err
		}
		version = tx.Version()
		if err := q.book(ctx, tx, b, notBefore); err != nil || q.Queued {
			return err
		}
		return closeWaitFor(ctx, tx, b, nil)
	})
	if errors.Is(err, errNoRoom) {
		return 0, q.refusal()
	}
	if err == nil && first == 0 {
		s.burst.remember(o, b, version)
	}
	return first, err
}

func (q *quoter) book(ctx context.Context, tx *calendar.Tx, b *models.Booking, notBefore models.Time) error {
	first, last := q.starts()
	offer, edit, err := q.place(max(first, notBefore), last)
	if err != nil {
		return err
	}
	if offer.Victims != nil {
		if edit, err = q.displace(ctx, tx, offer); err != nil {
			return err
		}
	}
	b.UID, b.Name, b.State, b.Timing = rand.Text(), q.name(), models.Confirmed, q.timing()
	b.Community, b.CommunityID, b.Contract, b.ContractID = q.community, q.community.ID, *q.contract, q.contract.ID
	b.Span, b.Parts, b.Pools, b.Application = offer.Span, q.Parts, q.Pools, q.Application
	if b.Policy = q.Policy; !q.Queued {
		b.Parts = offer.Parts
	}
	b.Prices, b.Guarantees, b.Items, b.Cost = q.prices(), q.contract.Guarantees, offer.Items, offer.Cost
	b.Cores, b.GPUs, b.Run, b.UserData = offer.Cores, offer.GPUs, q.Run, q.UserData
	b.Eager = q.atOnce && q.IsSession() && len(q.Pools) == 0 // Pools are not held before the start.
	b.ForNow = !q.Queued && (q.atOnce || q.flexible() && offer.Start <= q.snapshot.Soonest(q.demand))
	b.BookedAt, b.ChangedAt, b.Dependent = tx.Now, tx.Now, len(q.After) > 0
	what := "Booked"
	q.await(b, &offer)
	if q.Queued {
		what, edit = "Queued", models.Edit{}
		q.enqueue(b, offer)
	} else if q.flexible() {
		b.Window, what = q.Window, "Booked in a flexible window"
	}
	if b.State == models.Pending {
		what += "; it waits for approval from " + awaited(b.Approvals)
	}
	if err := keepText(ctx, tx, q.asker, b); err != nil {
		return err
	}
	if err := tx.AddBooking(ctx, b); err != nil {
		return err
	}
	if err := tx.AddDependencies(ctx, dependenciesOf(b, q.After)); err != nil {
		return err
	}
	b.Counted = b.Use()
	edit.Count = b.Counted
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	b.Contract.Committed += b.Cost
	seat(q.snapshot.Inventory, b)
	return tx.Together(ctx, func() error {
		return cmp.Or(
			schedule(ctx, tx, b),
			post(ctx, tx, b, 0, models.LedgerEntry{Kind: models.EntryCommit, Committed: b.Cost}),
			tx.Log(ctx, event(tx, q.asker, b, what, b.State, b.Span).Telling(noticeOfBooking(b))))
	})
}

// fingerprint lets a repeated request be told from another one with the same key.
func fingerprint(key string, req any) (string, error) {
	if key == "" {
		return "", nil
	}
	if len(key) > maxKeyLength || !models.IsText(key) {
		return "", models.InvalidField("Idempotency-Key", "use text of at most %d bytes", maxKeyLength)
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return "", fmt.Errorf("encode the request: %w", err)
	}
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:]), nil
}

// firstWithKey finds the booking that this one repeats, if there is one.
func firstWithKey(ctx context.Context, st *store.Store, b *models.Booking) (models.ID, error) {
	if b.IdempotencyKey == "" {
		return 0, nil
	}
	first, err := st.BookingByKey(ctx, b.OwnerID, b.IdempotencyKey)
	switch {
	case errors.Is(err, models.ErrNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case first.RequestDigest != b.RequestDigest:
		return 0, models.InvalidField("Idempotency-Key", "this key made booking %s from a different request; use a new key", first.ID)
	}
	return first.ID, nil
}
