package sharing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// recipient is a member who is to be given bookings, with what binds them.
type recipient struct {
	models.Actor
	quotas   []models.Quota
	logins   map[models.ID]string
	training map[models.ID]models.Time
	// barred says, by contract, whether it is kept for other members.
	barred    map[models.ID]error
	contracts []models.Contract
}

// memberNamed finds whom bookings are to go to. A community may be large, so that is done before the lock is taken.
func (s *Service) memberNamed(ctx context.Context, community models.ID, name string) (models.ID, error) {
	members, err := membersOf(ctx, s.store, community, s.calendar.Now())
	if err != nil {
		return 0, err
	}
	person, is := named(members, name)
	if !is {
		return 0, models.InvalidField("to", "choose a member of the booking's community")
	}
	return person.ID, nil
}

func heirOf(ctx context.Context, tx *calendar.Tx, community, person models.ID) (h recipient, err error) {
	if h.Actor, err = tx.Actor(ctx, person); err != nil {
		return h, err
	}
	if h.logins, err = tx.LoginsOf(ctx, h.ID); err != nil {
		return h, err
	}
	if h.training, err = tx.TrainingOf(ctx, h.ID); err != nil {
		return h, err
	}
	if h.contracts, err = tx.ContractsOf(ctx, community); err != nil {
		return h, err
	}
	h.barred = map[models.ID]error{}
	for _, c := range h.contracts {
		if h.barred[c.ID] = quote.MayUse(ctx, tx.Store, h.Actor, &c); h.barred[c.ID] != nil && !errors.Is(h.barred[c.ID], models.ErrForbidden) {
			return h, h.barred[c.ID]
		}
	}
	h.quotas, err = tx.QuotasOn(ctx, community, h.ID)
	return h, err
}

// cannotRun keeps work from changing logins while it runs, and anyone's code from running as someone who did not ask for it.
func (h recipient) cannotRun(inv *models.Inventory, by models.Actor, b *models.Booking) string {
	if len(b.Placeholders()) > 0 || b.State.Underway() && runsWork(b) {
		return "its work is already at a site under its owner's login or keys; add " + h.Label() + " as a co-owner instead"
	}
	if b.Inside != 0 {
		return "it is its owner's share of a block; " + h.Label() + " can book inside that themselves"
	}
	for _, name := range slices.Sorted(maps.Keys(b.Pools)) {
		if pool := inv.PoolNamed(name); pool != nil && pool.Rules.Training && h.training[pool.ID] < b.End {
			return fmt.Sprintf("%s is not trained on %s until it ends; choose another member", h.Label(), name)
		}
	}
	if len(b.Run.Inputs) > 0 {
		return "its inputs are its owner's own files; " + h.Label() + " can book the same with theirs"
	}
	var sites []models.ID
	if b.Queue != nil {
		sites = append(sites, b.Queue.SiteID)
	}
	for _, held := range b.Current() {
		if held.PoolID == 0 {
			sites = append(sites, held.SiteID)
		}
	}
	for _, id := range sites {
		if site := inv.Site(id); site != nil && site.Driver.NeedsLogin() && h.logins[id] == "" {
			return fmt.Sprintf("%s has no login at %s; ask its operator to set one, or choose another member", h.Label(), site.Name)
		}
	}
	if why := h.forbidden(inv, b); why != "" {
		return why
	}
	if by.ID != h.ID && runsOwnersCode(b) {
		return "it would run someone else's script or parameters as " + h.Label() + "; offer it from its own page, where they can read those first"
	}
	return ""
}

// forbidden names a cluster's rule that would keep the member's login from a booking's hosts.
func (h recipient) forbidden(inv *models.Inventory, b *models.Booking) string {
	contract := models.Find(h.contracts, func(c *models.Contract) bool { return c.ID == b.ContractID })
	for part := range b.Parts {
		site := inv.Site(b.SiteOf(part))
		if site == nil || site.Rules == nil {
			continue
		}
		if _, breach := quote.WayOf(inv, b, contract, part, site, models.HostsHeld(quote.HoldsOfPart(b, part)), h.logins[site.ID]); breach != nil {
			return fmt.Sprintf("%s could not use it: at %s, %s; choose another member", h.Label(), site.Name, breach.Rule)
		}
	}
	return ""
}

func runsOwnersCode(b *models.Booking) bool {
	return b.IsSession() && b.NeedsAccepting()
}

// cannotAfford checks what binds the member. What binds the community is not changed by a hand-over.
func (h recipient) cannotAfford(tx *calendar.Tx, by models.Actor, b *models.Booking) string {
	if h.barred[b.ContractID] != nil {
		return "its contract is kept for some members, and " + h.Label() + " is not one; an admin can add them"
	}
	if !h.At(max(b.End-1, tx.Now)).BelongsTo(b.CommunityID) {
		return "the membership of " + h.Label() + " ends before the booking does; choose another member"
	}
	if b.Inside != 0 {
		return "" // No quota counts a seat.
	}
	use := *b.Counted
	use.BookingID = 0 // It is one more that they have open.
	if use.Waits() {
		use.Span = models.SpanOf(tx.Now, use.Length())
	}
	limits := quota.Binding(h.quotas, h.ID, use.End)
	for _, l := range limits {
		account := quota.Account{Book: tx.Snapshot().Book(b.CommunityID), Person: h.ID, Now: tx.Now}
		if l.Measure == models.CoresAtOnce || l.Measure == models.GPUsAtOnce || l.Measure == models.PoolAtOnce {
			if b.Unscheduled() {
				continue // That is judged when it starts.
			}
			account.Now = min(tx.Now, b.Start) // The part that has passed becomes theirs too.
		}
		if _, breaks := account.Check(l, use); breaks && l.Quota.Level != models.CommunityQuota {
			return fmt.Sprintf("it would break the quota of %s (%s); an admin can raise that, or choose another member", h.Label(), l)
		}
	}
	approved := slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return a.Role == models.RoleAdmin })
	if above, _ := quota.NeedsApproval(limits, quota.Size{Cost: use.Cost, CoreTime: use.CoreTimeIn(use.Span)}); above != nil && !approved && !by.Administers(b.CommunityID) && !h.Administers(b.CommunityID) {
		return "a booking this large by " + h.Label() + " needs approval; ask an admin to hand it over"
	}
	return ""
}
