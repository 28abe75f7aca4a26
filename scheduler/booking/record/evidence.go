package record

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
)

// Evidence is all that a booking is judged on, as it is known at one time.
type Evidence struct {
	booking     *models.Booking
	inventory   *models.Inventory
	now         models.Time
	outages     []models.Outage
	maintenance []models.Loss
	// last is the verdict that stands, if there is one.
	last *models.Verdict
}

// LoadEvidence finds the outages and maintenance that lay over a booking.
func LoadEvidence(ctx context.Context, st *store.Store, inv *models.Inventory, b *models.Booking, now models.Time) (Evidence, error) {
	if b.StartedAt == 0 {
		return evidenceAfter(ctx, st, inv, b, now, nil)
	}
	last, err := st.Verdict(ctx, b.ID)
	if err != nil && !errors.Is(err, models.ErrNotFound) {
		return Evidence{}, err
	}
	return evidenceAfter(ctx, st, inv, b, now, last)
}

// evidenceAfter is LoadEvidence for one whose last verdict is known, or known to be none.
func evidenceAfter(ctx context.Context, st *store.Store, inv *models.Inventory, b *models.Booking, now models.Time, last *models.Verdict) (e Evidence, err error) {
	e = Evidence{booking: b, inventory: inv, now: now}
	if b.StartedAt == 0 {
		return e, nil
	}
	if e.outages, err = st.OutagesDuring(ctx, b.Span); err != nil {
		return e, err
	}
	if last == nil {
		e.maintenance, err = strandings(ctx, st, inv, b)
		return e, err
	}
	// Past maintenance cannot change, but the size of a pool can, so the first finding stands.
	e.last, e.maintenance = last, slices.DeleteFunc(slices.Clone(last.Losses), func(l models.Loss) bool { return l.Cause != models.LostToMaintenance })
	return e, nil
}

func strandings(ctx context.Context, st *store.Store, inv *models.Inventory, b *models.Booking) ([]models.Loss, error) {
	planned, err := st.MaintenanceDuring(ctx, b.Span)
	if err != nil {
		return nil, err
	}
	var losses []models.Loss
	for _, m := range planned {
		var poolHolds []models.Hold
		if m.PoolID != 0 && slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.PoolID == m.PoolID }) {
			if poolHolds, err = st.PoolHoldsDuring(ctx, m.PoolID, m.Within(b.Span)); err != nil {
				return nil, err
			}
		}
		losses = append(losses, guarantee.Maintenance(b, inv, m, poolHolds)...)
	}
	return losses, nil
}

// With supposes that an outage were saved.
func (e Evidence) With(o models.Outage) Evidence {
	e.outages = slices.Clone(e.outages)
	if i := slices.IndexFunc(e.outages, func(other models.Outage) bool { return other.ID == o.ID }); i >= 0 {
		e.outages[i] = o
	} else {
		e.outages = append(e.outages, o)
	}
	return e
}

// Verdict judges the booking. For one that is still active, an outage that lasts counts until now.
func (e Evidence) Verdict() models.Verdict {
	losses := guarantee.Outages(e.booking, e.inventory, e.outages)
	losses = append(losses, e.booking.EmptySlots()...)
	for i := range losses {
		if e.booking.State == models.Active {
			losses[i].End = min(losses[i].End, e.now)
		}
	}
	v := guarantee.Judge(e.booking, append(losses, e.maintenance...))
	v.JudgedAt = e.now
	return v
}
