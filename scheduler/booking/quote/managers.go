package quote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// BookingFor finds the member for whom the actor books. All of the request must be at sites that the actor operates.
func BookingFor(ctx context.Context, view View, actor models.Actor, req models.Request) (member models.Actor, _ error) {
	inv := view.Snapshot().Inventory
	isOthers := func(p models.Part) bool { at := inv.SiteNamed(p.Site); return at == nil || !actor.Operates(at.ID) }
	allowed := actor.OperatesAny() && (actor.IsOperator() || !slices.ContainsFunc(req.Parts, isOthers))
	for name := range req.Pools {
		if pool := inv.PoolNamed(name); pool != nil && !actor.Operates(pool.SiteID) {
			allowed = false
		}
	}
	if !allowed {
		return member, fmt.Errorf("%w: only a site's operators can book for someone else, and only what is at that site; name it in each part", models.ErrForbidden)
	}
	hasImage := slices.ContainsFunc(req.Parts, func(p models.Part) bool { return p.Image != "" })
	if req.HasProgram() || req.UserData != "" || hasImage || req.Queued || req.IsBlock() || req.Inside != 0 || req.After != nil {
		return member, models.InvalidField("for", "a booking for someone else holds hosts or pools at a time, and runs nothing as them; leave the rest out")
	}
	email, err := models.ParseEmail(req.For)
	if err != nil {
		return member, models.InvalidField("for", "%v", err)
	}
	person, err := view.PersonHolding(ctx, email)
	if err == nil {
		member, err = view.Actor(ctx, person.ID)
	}
	if member = member.Present(view.Now()); errors.Is(err, models.ErrNotFound) || err == nil && member.Communities() == nil {
		return member, models.InvalidField("for", "%s is in no community, so nobody would pay; check the address, or ask them to join one", email)
	}
	return member, err
}

// actFor makes the member for whom an order is its asker, whose terms then apply.
func (o *Order) actFor(ctx context.Context, view View) error {
	if o.For == "" || o.agent != nil {
		return nil
	}
	member, err := BookingFor(ctx, view, o.asker, o.Request)
	o.agent, o.asker, o.owner = new(o.asker), member, member.ID
	return err
}

// CheckReason refuses one that cannot be stored, and asks a site's operator for one. A licence or a link of theirs gives them no say.
func CheckReason(inv *models.Inventory, b *models.Booking, actor models.Actor, reason string) error {
	var invalid models.Invalid
	CheckName(&invalid, "reason", reason)
	if !b.ManagedBy(actor) {
		return invalid.Err()
	}
	isTheirs := func(h models.Hold) bool {
		return actor.Operates(h.SiteID) && (h.PoolID == 0 || inv.Pool(h.PoolID).Kind == models.PoolInstrument)
	}
	if b.Holds != nil && !slices.ContainsFunc(b.Holds, isTheirs) {
		return fmt.Errorf("%w: it has none of your site's hosts or instruments; ask its owner", models.ErrForbidden)
	}
	if strings.TrimSpace(reason) == "" {
		invalid.Add("reason", "say why, since its owner is told")
	}
	return invalid.Err()
}

// keepSites stops a change from taking any part to another site.
func (o *Order) keepSites(inv *models.Inventory, b *models.Booking) {
	o.Parts = slices.Clone(o.Parts)
	for i := range o.Parts {
		if site := inv.Site(b.SiteOf(i)); site != nil {
			o.Parts[i].Site = site.Name
		}
	}
}

// admitManager keeps a site's operator to what cannot cost the owner more.
func admitManager(b *models.Booking, a models.Amendment, wanted models.Span) error {
	if a.Name != nil || a.Freeze || wanted.Length() > b.Length() {
		return fmt.Errorf("%w: a site's operator can move, shorten or cancel a booking; the rest is for its owner", models.ErrForbidden)
	}
	return nil
}

// by is whoever has really asked.
func (o *Order) by() models.Actor { return *cmp.Or(o.agent, &o.asker) }
