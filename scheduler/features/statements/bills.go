package statements

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

// Bill gives what each community owes a site for a month, to its operators. With no site's name it is the federation's own.
// It adds up the very entries that the site's revenue and the communities' statements do.
func (s *Service) Bill(ctx context.Context, actor models.Actor, site string, month models.Month) (*display.Bill, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	bill := &display.Bill{Site: snapshot.Inventory.SiteNamed(site), Month: month}
	provider := cmp.Or(bill.Site, new(models.Site)).ID
	switch {
	case bill.Site == nil && site != "", month > models.MonthOf(s.calendar.Now()):
		return nil, models.ErrNotFound
	case !actor.Operates(provider):
		return nil, models.ErrForbidden
	}
	owed, err := s.store.OwedTo(ctx, provider, month)
	slices.SortFunc(owed, func(a, b store.Owed) int {
		return cmp.Or(cmp.Compare(a.Community, b.Community), cmp.Compare(a.Person, b.Person), cmp.Compare(a.Email, b.Email), cmp.Compare(costCode(a), costCode(b)))
	})
	for _, o := range owed {
		addTo(bill, o)
	}
	return bill, err
}

func costCode(o store.Owed) string { return strings.TrimSpace(o.Answers[models.CostCode]) }

// addTo takes them in order.
func addTo(bill *display.Bill, o store.Owed) {
	if n := len(bill.Communities); n == 0 || bill.Communities[n-1].Name != o.Community {
		bill.Communities = append(bill.Communities, display.CommunityBill{Name: o.Community})
	}
	community, next := &bill.Communities[len(bill.Communities)-1], display.BillLine{Person: o.Person, Email: o.Email, CostCode: costCode(o)}
	if n := len(community.Lines) - 1; n < 0 || community.Lines[n].Person != next.Person || community.Lines[n].Email != next.Email || community.Lines[n].CostCode != next.CostCode {
		community.Lines = append(community.Lines, next)
	}
	community.Lines[len(community.Lines)-1].Add(o.Kind, o.Used)
	community.Add(o.Kind, o.Used)
	bill.Add(o.Kind, o.Used)
}

// Unit is what the federation calls its credits, as this process last heard. It is empty unless that has a name.
func (s *Service) Unit() string { return s.calendar.LastInventory().Unit }
