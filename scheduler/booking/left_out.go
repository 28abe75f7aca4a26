package booking

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/admission"
)

// maxLeftOut bounds the members that are listed for one site.
const maxLeftOut = 100

// fillInLeftOut says which members cannot use a booking's reservations, the actor first. Only who may change the booking hears of others.
func (s *Service) fillInLeftOut(ctx context.Context, actor models.Actor, b *models.Booking) error {
	if b.Securing == nil {
		return nil
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	inv := snapshot.Inventory
	for i := range b.Securing {
		securing := &b.Securing[i]
		if securing.Site.Rules == nil || securing.AsJob || securing.Claims() {
			continue
		}
		members, err := s.reservedFor(ctx, b, securing.Site)
		if err != nil {
			return err
		}
		for _, member := range members {
			left := models.LeftOut{Person: member.Person, Why: whyLeftOut(inv, b, securing, member.Name)}
			switch {
			case left.Why == "":
			case member.PersonID == actor.ID:
				securing.LeftOut = slices.Insert(securing.LeftOut, 0, left)
			case len(securing.LeftOut) < maxLeftOut-1 && (b.ChangeableBy(actor) || actor.Operates(securing.Site.ID)):
				securing.LeftOut = append(securing.LeftOut, left)
			}
		}
	}
	return nil
}

// reservedFor gives the members whom a booking's reservations should admit: all its community, or a session's companions.
func (s *Service) reservedFor(ctx context.Context, b *models.Booking, site *models.Site) ([]models.SiteLogin, error) {
	var companions []models.Person
	if b.IsSession() {
		var err error
		if companions, err = s.store.Companions(ctx, b.ID); err != nil || len(companions) == 0 {
			return nil, err
		}
	}
	members, err := s.store.MembersAt(ctx, site.ID, b.CommunityID, s.calendar.Now())
	return slices.DeleteFunc(members, func(member models.SiteLogin) bool {
		return b.IsSession() && !slices.ContainsFunc(companions, func(p models.Person) bool { return p.ID == member.PersonID })
	}), err
}

func whyLeftOut(inv *models.Inventory, b *models.Booking, securing *models.Securing, login string) string {
	site := securing.Site
	if login == "" {
		return "no login at " + site.Name + " is known"
	}
	if why := admission.WhyNotInReservation(site.Rules, login); why != "" {
		return why
	}
	if b.IsBlock() {
		return quote.WhyNoSeat(inv, b, site, login)
	}
	asker := admission.AskerAt(site, login, &b.Contract, admission.ByMembers)
	for _, r := range securing.Reservations {
		hasAccess := func(asker admission.Asker) bool {
			_, breach := admission.Access(site.Rules, asker, r.Partition)
			return breach == nil
		}
		if _, breach := admission.Access(site.Rules, asker, r.Partition); breach != nil && !slices.ContainsFunc(admission.Choices(site.Rules, asker), hasAccess) {
			return breach.Rule
		}
	}
	return ""
}
