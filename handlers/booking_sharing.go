package handlers

import (
	"errors"
	"net/http"
	"net/mail"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func (p BookingPages) showSharing(c echo.Context, b *models.Booking) error {
	return p.renderSharing(c, http.StatusOK, b, views.Form{Values: sharingValues(b)}, views.Form{})
}

func sharingValues(b *models.Booking) url.Values {
	shared := b.Shared()
	values := url.Values{"description": {shared.Description}, "meeting_url": {shared.MeetingURL}, "attendees": {strings.Join(shared.Attendees, "\n")}}
	for _, person := range shared.CoOwners {
		values.Add("co_owners", person.ID.String())
	}
	return values
}

func (p BookingPages) renderSharing(c echo.Context, status int, b *models.Booking, sharing, handOver views.Form) (err error) {
	ctx, actor := caller(c)
	view := views.SharingForms{Booking: b, Sharing: sharing, HandOver: handOver}
	if view.Members, err = p.Bookings.Members(ctx, actor, b.ID); err != nil {
		return err
	}
	if view.Declining, err = p.Bookings.Declining(ctx, actor, b); err != nil {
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
	_, err = p.Bookings.ChangeSharing(ctx, actor, b.ID, models.SharingChange{
		Description: new(r.Values.Get("description")), MeetingURL: new(r.Values.Get("meeting_url")),
		CoOwners: new(r.Values["co_owners"]), Attendees: new(addressesIn(r.Values.Get("attendees"))), Reach: models.Reach(r.Text("scope")),
	})
	switch {
	case r.Rejected(err):
		return p.renderSharing(c, http.StatusUnprocessableEntity, b, r.Form, views.Form{})
	case err != nil:
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "Saved. Whoever was added or taken off is told.")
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
	handed, err := p.Bookings.HandOver(ctx, actor, b.ID, r.Text("to"), models.Reach(r.Text("scope")))
	if conflict, is := errors.AsType[models.Conflict](err); is {
		err = models.InvalidField("to", "%s", conflict)
	}
	switch {
	case r.Rejected(err):
		return p.renderSharing(c, http.StatusUnprocessableEntity, b, views.Form{Values: sharingValues(b)}, r.Form)
	case err != nil:
		return err
	}
	return page.Redirect(c, views.BookingPath(b.ID), "It is handed over to %s, and counts in their quotas.", handed.Owner.Label())
}

func (p BookingPages) showBelongings(c echo.Context) error {
	return p.renderBelongings(c, http.StatusOK, views.Belongings{})
}

func (p BookingPages) renderBelongings(c echo.Context, status int, view views.Belongings) (err error) {
	ctx, actor := caller(c)
	view.Community = c.Param("name")
	view.Person, _ = models.ParseID(c.Param("person")) // What names nobody is refused by the service.
	if view.Bookings, view.Members, err = p.Bookings.Belongings(ctx, actor, view.Community, view.Person); err != nil {
		return err
	}
	return page.Render(c, status, views.BelongingsPage(view))
}

func (p BookingPages) handOverAll(c echo.Context) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	person, _ := models.ParseID(c.Param("person"))
	handed, left, err := p.Bookings.HandOverAll(ctx, actor, c.Param("name"), person, r.Text("to"))
	switch {
	case r.Rejected(err):
		return p.renderBelongings(c, http.StatusUnprocessableEntity, views.Belongings{Form: r.Form})
	case err != nil:
		return err
	case left != nil:
		return p.renderBelongings(c, http.StatusOK, views.Belongings{Form: r.Form, Handed: handed, Left: left})
	}
	return page.Redirect(c, views.RosterPath(c.Param("name")), "Handed over %s.", models.Count(handed, "booking"))
}
