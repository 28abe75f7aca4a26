// Package statements reads the ledger and the verdicts: a contract's months, how
// well it was kept, and what each site earned. It writes nothing, and works
// from running sums and pages, so that nothing here grows with the ledger.
package statements

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const (
	linesPerPage = 200
	linesPerRead = 500
)

// Service reads the books.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// open finds a contract for its community's members and for operators. To others there is none.
func (s *Service) open(ctx context.Context, actor models.Actor, name string) (*models.Contract, *models.Inventory, error) {
	if !actor.Known() {
		return nil, nil, models.ErrUnauthenticated
	}
	if !models.IsText(name) {
		return nil, nil, models.ErrNotFound
	}
	contract, err := s.store.ContractNamed(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	if !actor.Sees(contract.CommunityID) {
		return nil, nil, models.ErrNotFound
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	return contract, snapshot.Inventory, nil
}

// Statement gives a contract's month, with the lines that follow a cursor. A month that has not begun has none.
func (s *Service) Statement(ctx context.Context, actor models.Actor, name string, month models.Month, after models.ID) (*display.Statement, error) {
	contract, inv, err := s.open(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	now := s.calendar.Now()
	if month > models.MonthOf(now) {
		return nil, models.ErrNotFound
	}
	st := &display.Statement{Contract: *contract, Inventory: inv, Month: month, First: models.MonthOf(now)}
	return st, s.store.View(ctx, func(tx *store.Store) error {
		community, err := tx.Community(ctx, contract.CommunityID)
		if err != nil {
			return err
		}
		st.Community = *community
		if st.Unfinished, err = tx.CountUnfinished(ctx, contract, month.Span().Within(models.Span{End: now + 1})); err != nil {
			return err
		}
		if st.ByMember, err = tx.TotalsByMember(ctx, contract.ID, month); err != nil {
			return err
		}
		if err := sum(ctx, tx, st); err != nil {
			return err
		}
		return page(ctx, tx, st, after)
	})
}

func sum(ctx context.Context, tx *store.Store, st *display.Statement) error {
	totals, err := tx.LedgerTotals(ctx, st.Contract.ID)
	for _, total := range totals {
		st.First = min(st.First, total.Month)
		if total.Month < st.Month {
			st.Opening += total.Used
		}
		if total.Month != st.Month {
			continue
		}
		st.BySite = display.AddToSite(st.BySite, total)
		st.Add(total.Kind, total.Used)
		st.Count += total.Entries
	}
	return err
}

func page(ctx context.Context, tx *store.Store, st *display.Statement, after models.ID) (err error) {
	if st.Lines, err = tx.StatementLines(ctx, st.Contract.ID, st.Month, after, linesPerPage+1); err != nil {
		return err
	}
	if len(st.Lines) > linesPerPage {
		st.Lines, st.Next = st.Lines[:linesPerPage], st.Lines[linesPerPage-1].ID
	}
	credited := map[models.ID]string{}
	for _, line := range st.Lines {
		if line.Kind.IsCredit() {
			credited[line.BookingID] = line.Booking
		}
	}
	st.Faults, err = tx.Judged(ctx, slices.Collect(maps.Keys(credited)))
	for i := range st.Faults {
		st.Faults[i].Name = credited[st.Faults[i].ID] // As its lines have it.
	}
	st.Faults = slices.DeleteFunc(st.Faults, func(j models.Judged) bool { return j.Verdict.Credited() == 0 })
	slices.SortStableFunc(st.Faults, func(a, b models.Judged) int { return cmp.Compare(a.Start, b.Start) })
	return err
}

// Lines yields a statement's lines from its own page on, with a few hundred in memory at a time.
func (s *Service) Lines(ctx context.Context, st *display.Statement) iter.Seq2[models.StatementLine, error] {
	return func(yield func(models.StatementLine, error) bool) {
		for lines := st.Lines; len(lines) > 0; {
			for _, line := range lines {
				if !yield(line, nil) {
					return
				}
			}
			var err error
			if lines, err = s.store.StatementLines(ctx, st.Contract.ID, st.Month, lines[len(lines)-1].ID, linesPerRead); err != nil {
				yield(models.StatementLine{}, err)
				return
			}
		}
	}
}
