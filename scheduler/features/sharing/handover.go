package sharing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// HandOver gives a booking to another member, named by address or number, in whose quotas it then counts. Unless an admin
// gives it, it is only offered to them, and they accept by naming themselves. Of a series it is for all that the reach takes in, or none.
func (s *Service) HandOver(ctx context.Context, actor models.Actor, id models.ID, to string, reach models.Reach) (*models.Booking, error) {
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := booking.Visible(ctx, tx.Store, actor, id)
		if err != nil {
			return err
		}
		var bookings []models.Booking
		if _, self := named([]models.Person{actor.Person}, to); self && b.IsOfferedTo(actor) {
			bookings, err = offeredWith(ctx, tx, b, reach)
		} else {
			bookings, err = sharedReach(ctx, tx, actor, id, reach)
		}
		if err != nil {
			return err
		}
		h, err := heirNamed(ctx, tx, b.CommunityID, to)
		if err != nil {
			return err
		}
		give := handOver
		if h.ID != actor.ID && (!actor.Administers(b.CommunityID) || runsOwnersCode(b)) {
			give = offerTo
		}
		left, err := give(ctx, tx, actor, bookings, h)
		switch {
		case err != nil || left == nil:
			return err
		case len(bookings) > 1:
			return models.Conflictf("the occurrence of %s cannot be handed over: %s", left[0].Booking.Start, left[0].Why)
		}
		return models.Conflict(left[0].Why)
	})
	return s.bookings.GetAfter(ctx, actor, id, err)
}

// Belongings gives a community's admins what a person, who may have left, still has booked there, and the members who could take it.
func (s *Service) Belongings(ctx context.Context, actor models.Actor, name string, person models.ID) (bookings []models.Booking, members []models.Person, err error) {
	community, err := administered(ctx, s.store, actor, name)
	if err != nil {
		return nil, nil, err
	}
	if bookings, err = belongings(ctx, s.store, community, person); err != nil {
		return nil, nil, err
	}
	members, err = membersOf(ctx, s.store, community, s.calendar.Now())
	return bookings, without(members, person), err
}

// HandOverAll gives another member as many of those as they can take, soonest first, and says why not the rest.
func (s *Service) HandOverAll(ctx context.Context, actor models.Actor, name string, person models.ID, to string) (handed int, left []models.Unhanded, err error) {
	community, err := administered(ctx, s.store, actor, name)
	if err != nil {
		return 0, nil, err
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		bookings, err := belongings(ctx, tx.Store, community, person)
		if err != nil {
			return err
		}
		h, err := heirNamed(ctx, tx, community, to)
		if err != nil {
			return err
		}
		left, err = handOver(ctx, tx, actor, bookings, h)
		handed = len(bookings) - len(left)
		return err
	})
	return handed, left, err
}

func administered(ctx context.Context, st *store.Store, actor models.Actor, name string) (models.ID, error) {
	if !actor.Known() {
		return 0, models.ErrUnauthenticated
	}
	if !models.IsText(name) {
		return 0, models.ErrNotFound
	}
	community, err := st.CommunityNamed(ctx, name)
	if err != nil {
		return 0, err
	}
	if !actor.Administers(community.ID) {
		return 0, fmt.Errorf("%w: only a community's admins can hand over all of someone's bookings", models.ErrForbidden)
	}
	return community.ID, nil
}

func belongings(ctx context.Context, st *store.Store, community, person models.ID) ([]models.Booking, error) {
	if person == 0 {
		return nil, models.ErrNotFound
	}
	return st.Bookings(ctx, models.BookingFilter{
		OwnerID: person, Communities: []models.ID{community}, Order: models.Soonest, Limit: models.MaxOccurrences,
		States: []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active},
	})
}

// heir is a member who is to be given bookings, with what binds them.
type heir struct {
	models.Actor
	quotas []models.Quota
	logins map[models.ID]string
	// barred says, by contract, whether it is kept for other members.
	barred map[models.ID]error
}

func heirNamed(ctx context.Context, tx *calendar.Tx, community models.ID, name string) (h heir, err error) {
	members, err := membersOf(ctx, tx.Store, community, tx.Now)
	if err != nil {
		return h, err
	}
	person, is := named(members, name)
	if !is {
		return h, models.InvalidField("to", "choose a member of the booking's community")
	}
	if h.Actor, err = tx.Actor(ctx, person.ID); err != nil {
		return h, err
	}
	if h.logins, err = tx.LoginsOf(ctx, h.ID); err != nil {
		return h, err
	}
	contracts, err := tx.ContractsOf(ctx, community)
	if err != nil {
		return h, err
	}
	h.barred = map[models.ID]error{}
	for _, c := range contracts {
		if h.barred[c.ID] = quote.MayUse(ctx, tx.Store, h.Actor, &c); h.barred[c.ID] != nil && !errors.Is(h.barred[c.ID], models.ErrForbidden) {
			return h, h.barred[c.ID]
		}
	}
	h.quotas, err = tx.QuotasOn(ctx, community, h.ID)
	return h, err
}

func handOver(ctx context.Context, tx *calendar.Tx, actor models.Actor, bookings []models.Booking, h heir) (left []models.Unhanded, err error) {
	news := sharingNews{}
	for i := range bookings {
		b := &bookings[i]
		if b.OwnerID == h.ID {
			continue
		}
		if why := cmp.Or(h.cannotRun(tx.Snapshot().Inventory, actor, b), h.cannotAfford(tx, actor, b)); why != "" {
			left = append(left, models.Unhanded{Booking: *b, Why: why})
			continue
		}
		toOld, toNew := "handed it over to "+h.Label(), "handed it over to you"
		if actor.ID == h.ID {
			toOld, toNew = "took it over", "took it over"
		}
		news.add(b.OwnerID, "", message{"Handed over", toOld}, b)
		news.add(h.ID, "", message{"Handed over", toNew}, b)
		b.OwnerID, b.OfferedToID, b.IdempotencyKey = h.ID, 0, ""
		if b.Sharing != nil {
			b.Sharing.CoOwners = without(b.Sharing.CoOwners, h.ID)
		}
		err := cmp.Or(tx.SaveOwner(ctx, b), tx.SaveParticipants(ctx, b), record.Save(ctx, tx, b), wakeReserving(ctx, tx, b),
			tx.Log(ctx, record.Event(tx, actor, b, "Handed over to "+h.Label(), "", models.Span{})))
		if err != nil {
			return nil, err
		}
	}
	return left, news.post(ctx, tx, actor)
}

// cannotRun keeps work from changing logins while it runs, and anyone's code from running as someone who did not ask for it.
func (h heir) cannotRun(inv *models.Inventory, by models.Actor, b *models.Booking) string {
	boots := slices.ContainsFunc(b.Parts, func(p models.Part) bool { return p.Image != "" })
	if len(b.Placeholders()) > 0 || b.State.Underway() && (b.IsSession() || boots) {
		return "its work is already at a site under its owner's login or keys; add " + h.Label() + " as a co-owner instead"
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
	if by.ID != h.ID && runsOwnersCode(b) {
		return "it would run someone else's script or parameters as " + h.Label() + "; offer it from its own page, where they can read those first"
	}
	return ""
}

func runsOwnersCode(b *models.Booking) bool {
	return b.IsSession() && (b.Run.HasMembersCode() || len(b.Run.Parameters) > 0)
}

// cannotAfford checks what binds the member. What binds the community is not changed by a hand-over.
func (h heir) cannotAfford(tx *calendar.Tx, by models.Actor, b *models.Booking) string {
	if h.barred[b.ContractID] != nil {
		return "its contract is kept for some members, and " + h.Label() + " is not one; an admin can add them"
	}
	if !h.At(max(b.End-1, tx.Now)).BelongsTo(b.CommunityID) {
		return "the membership of " + h.Label() + " ends before the booking does; choose another member"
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
