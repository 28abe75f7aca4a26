package agenda

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// How near a row is to the reader. The nearest come first.
const (
	hasChosenBooking = iota
	hasOwnBooking
	isOperated
	hasOthersBooking
	isOther
)

// withChosenBooking adds the filter's booking, if a crowded calendar has left it out.
func (s *Service) withChosenBooking(ctx context.Context, r *reading, listed []*models.Booking) ([]*models.Booking, error) {
	if r.Booking == 0 || slices.ContainsFunc(listed, func(b *models.Booking) bool { return b.ID == r.Booking }) {
		return listed, nil
	}
	b, err := s.store.BookingWithHolds(ctx, r.Booking)
	if errors.Is(err, models.ErrNotFound) {
		return listed, nil
	}
	if err != nil || !b.VisibleTo(r.actor) || !b.Overlaps(r.During) || r.rowsOf(b) == nil {
		return listed, err
	}
	place, _ := slices.BinarySearchFunc(listed, b, func(a, b *models.Booking) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Insert(listed, place, b), nil
}

// arrange chooses the page. The rows that are nearest to the reader are on the first, and each page stands site by site.
func (r *reading) arrange(bookings []*models.Booking) {
	nearness, ofSite := r.nearness(bookings), map[models.ID]int{}
	order := make([]int, len(r.rows))
	for i, row := range r.rows {
		order[i] = i
		if nearest, known := ofSite[siteOf(row)]; !known || nearness[i] < nearest {
			ofSite[siteOf(row)] = nearness[i]
		}
	}
	bySite := func(a, b int) int {
		one, other := siteOf(r.rows[a]), siteOf(r.rows[b])
		return cmp.Or(cmp.Compare(ofSite[one], ofSite[other]), cmp.Compare(one, other), cmp.Compare(a, b))
	}
	// Only what is the reader's own may part a row from the others of its site.
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(min(nearness[a], isOperated), min(nearness[b], isOperated)), bySite(a, b))
	})
	order, r.pages = pageOf(order, r.Page, rowsPerPage)
	slices.SortFunc(order, bySite)
	r.page = nil
	for _, i := range order {
		r.page = append(r.page, r.rows[i])
	}
}

func (r *reading) nearness(bookings []*models.Booking) []int {
	nearness := slices.Repeat([]int{isOther}, len(r.rows))
	for i, row := range r.rows {
		if row.Site != nil && !r.actor.IsOperator() && r.actor.Operates(row.Site.ID) {
			nearness[i] = isOperated
		}
	}
	for _, b := range bookings {
		near := hasOthersBooking
		if b.ID == r.Booking {
			near = hasChosenBooking
		} else if b.Involves(r.actor) {
			near = hasOwnBooking
		}
		for _, i := range r.rowsOf(b) {
			nearness[i] = min(nearness[i], near)
		}
	}
	return nearness
}

// siteOf puts what belongs to no site after the sites.
func siteOf(row display.AgendaRow) models.ID {
	if row.Site == nil {
		return math.MaxInt64
	}
	return row.Site.ID
}
