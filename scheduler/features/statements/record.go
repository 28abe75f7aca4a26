package statements

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// TrackRecord gives a contract's months, and so many of its breaches from after a cursor.
func (s *Service) TrackRecord(ctx context.Context, actor models.Actor, name string, after models.ID, breaches int) (*display.TrackRecord, error) {
	contract, inv, err := s.open(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	r := &display.TrackRecord{Contract: *contract, Inventory: inv}
	if r.Months, err = s.months(ctx, contract); err != nil {
		return nil, err
	}
	if r.Breaches, err = s.store.Breaches(ctx, contract.ID, after, breaches+1); len(r.Breaches) > breaches {
		r.Breaches, r.Next = r.Breaches[:breaches], r.Breaches[breaches-1].ID
	}
	return r, err
}

// months runs from the first in which anything happened to this one, or to the last of a contract that is over.
func (s *Service) months(ctx context.Context, contract *models.Contract) ([]display.ContractMonth, error) {
	totals, err := s.store.LedgerTotals(ctx, contract.ID)
	if err != nil {
		return nil, err
	}
	attainments, err := s.store.Attainments(ctx, contract.ID)
	if err != nil {
		return nil, err
	}
	last := models.MonthOf(min(s.calendar.Now(), contract.Period.End-1))
	first, known := last, map[models.Month]display.ContractMonth{}
	for _, a := range attainments {
		first, last, known[a.Month] = min(first, a.Month), max(last, a.Month), display.ContractMonth{Attainment: a}
	}
	for _, total := range totals {
		m := known[total.Month]
		m.Add(total.Kind, total.Used)
		first, last, known[total.Month] = min(first, total.Month), max(last, total.Month), m
	}
	var months []display.ContractMonth
	for month := last; month >= first; month = month.Add(-1) {
		m := known[month]
		m.Month = month
		months = append(months, m)
	}
	return months, nil
}
