package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) showSharing(c echo.Context, b *models.Booking) error {
	return p.renderSharing(c, http.StatusOK, b, views.Form{}, views.Form{})
}

// sharingValues leaves out a co-owner who has left the community, for whom the form has no box.
func (p BookingPages) sharingValues(ctx context.Context, actor models.Actor, id models.ID) (url.Values, error) {
	b, err := p.Bookings.Get(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	members, err := p.Sharing.Members(ctx, actor, id)
	shared := b.Shared()
	values := url.Values{"description": {shared.Description}, "meeting_url": {shared.MeetingURL}, "attendees": shared.Attendees}
	for _, person := range shared.CoOwners {
		if slices.ContainsFunc(members, func(m models.Person) bool { return m.ID == person.ID }) {
			values.Add("co_owners", person.ID.String())
		}
	}
	return values, err
}

func (p BookingPages) renderSharing(c echo.Context, status int, b *models.Booking, sharing, handOver views.Form) (err error) {
	ctx, actor := caller(c)
	if sharing.Values == nil {
		stored, err := p.sharingValues(ctx, actor, b.ID)
		if err != nil {
			return err
		}
		sharing = views.Opened(stored)
	}
	sharing.Values.Set("attendees", strings.Join(sharing.Values["attendees"], "\n"))
	view := views.SharingForms{Booking: b, Sharing: sharing, HandOver: handOver}
	if view.Members, err = p.Sharing.Members(ctx, actor, b.ID); err != nil {
		return err
	}
	if view.Declining, err = p.Sharing.Declining(ctx, actor, b); err != nil {
		return err
	}
	return page.Render(c, status, views.SharingPage(view))
}

func (p BookingPages) changeSharing(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	typed := r.Values.Get("attendees")
	r.Values["attendees"] = addressesIn(typed)
	stored := func(ctx context.Context) (url.Values, error) { return p.sharingValues(ctx, actor, b.ID) }
	err = r.Edit(ctx, stored, func(ctx context.Context) error {
		_, err := p.Sharing.ChangeSharing(ctx, actor, b.ID, sharingChange(r))
		return err
	}, "co_owners", "attendees")
	switch {
	case r.Rejected(err):
		if slices.Equal(slices.Sorted(slices.Values(r.Values["attendees"])), slices.Sorted(slices.Values(addressesIn(typed)))) {
			r.Values.Set("attendees", typed) // Nobody else has changed them, so they come back as they were pasted.
		}
		return p.renderSharing(c, statusOf(err), b, r.Form, views.Form{})
	case err != nil:
		return err
	case !slices.ContainsFunc([]string{"description", "meeting_url", "co_owners", "attendees"}, r.Changed):
		return page.Redirect(c, views.BookingPath(b.ID), "Nothing was different, so nothing was changed.")
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Saved. Whoever was added or taken off is told.")
}

// sharingChange names only what was changed in the form, since other occurrences may be shared otherwise.
func sharingChange(r *form.Reader) models.SharingChange {
	change := models.SharingChange{Reach: models.Reach(r.Text("scope"))}
	if r.Changed("description") {
		change.Description = new(r.Values.Get("description"))
	}
	if r.Changed("meeting_url") {
		change.MeetingURL = new(r.Values.Get("meeting_url"))
	}
	change.AddCoOwners, change.RemoveCoOwners = r.ListChanges("co_owners")
	change.AddAttendees, change.RemoveAttendees = r.ListChanges("attendees")
	return change
}

// addressesIn splits a list as it is pasted from a mail program or a spreadsheet. What cannot be read is left for the service to name.
func addressesIn(text string) (addresses []string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\r\n\t;", r) }) {
		if !strings.Contains(piece, "<") {
			addresses = append(addresses, strings.Fields(strings.ReplaceAll(piece, ",", " "))...)
		} else if list, err := mail.ParseAddressList(piece); err != nil {
			addresses = append(addresses, strings.TrimSpace(piece))
		} else {
			for _, address := range list {
				addresses = append(addresses, address.Address)
			}
		}
	}
	return addresses
}

func (p BookingPages) handOver(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	var handed *models.Booking
	err = r.Confirm(ctx, p.ofBooking(actor, b.ID, views.OwnerValues), func(ctx context.Context) (err error) {
		handed, err = p.Sharing.HandOver(ctx, actor, b.ID, r.Text("to"), models.Reach(r.Text("scope")))
		return err
	})
	if errors.Is(err, form.ErrStale) {
		return p.showStale(c, p.show)
	}
	// Someone who is only accepting has no form to go back to.
	if conflict, is := errors.AsType[models.Conflict](err); is && b.ChangeableBy(actor) {
		err = models.InvalidField("to", "%s", conflict)
	}
	switch {
	case r.Rejected(err):
		return p.renderSharing(c, http.StatusUnprocessableEntity, b, views.Form{}, r.Form)
	case err != nil:
		return err
	case handed.OfferedToID != 0:
		return page.Redirect(c, views.BookingPath(b.ID), "%s is asked to take it over, and you are told of the answer.", handed.OfferedTo.Label())
	case handed.OwnerID == actor.ID:
		return page.Redirect(c, views.BookingPath(b.ID), "It is yours, and counts in your quotas.")
	}
	return page.Redirect(c, views.BookingPath(b.ID), "It is handed over to %s, and counts in their quotas.", handed.Owner.Label())
}

func (p BookingPages) dropHandOver(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	kept, err := p.Sharing.DropHandOver(ctx, actor, b.ID)
	if err != nil {
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "It stays with %s.", kept.Owner.Label())
}

func (p BookingPages) showHandOverAll(c echo.Context) error {
	return p.renderHandOverAll(c, http.StatusOK, views.OpenBookings{})
}

func (p BookingPages) renderHandOverAll(c echo.Context, status int, view views.OpenBookings) (err error) {
	ctx, actor := caller(c)
	view.Community = c.Param("name")
	view.Person, _ = models.ParseID(c.Param("person")) // What names nobody is refused by the service.
	if view.Bookings, view.Members, err = p.Sharing.OpenBookings(ctx, actor, view.Community, view.Person); err != nil {
		return err
	}
	return page.Render(c, status, views.HandOverAllPage(view))
}

func (p BookingPages) handOverAll(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	person, _ := models.ParseID(c.Param("person"))
	handed, left, err := p.Sharing.HandOverAll(ctx, actor, c.Param("name"), person, r.Text("to"))
	switch {
	case r.Rejected(err):
		return p.renderHandOverAll(c, http.StatusUnprocessableEntity, views.OpenBookings{Form: r.Form})
	case err != nil:
		return err
	case left != nil:
		return p.renderHandOverAll(c, http.StatusOK, views.OpenBookings{Form: r.Form, Handed: handed, Left: left})
	}
	return page.Redirect(c, views.CommunityPath(c.Param("name")), "Handed over %s.", models.Count(handed, "booking"))
}
