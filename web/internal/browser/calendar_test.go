//go:build full

package browser_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/views"
)

func (v visit) bookAtSouth(name string, hour, hosts int) *models.Booking {
	member := must.Get(v.portal.Access.Authenticate(v.t.Context(), models.Token, v.portal.Token("member@example.org")))
	request := models.Request{Name: name, Start: models.TimeOf(v.at(hour)), Duration: 2 * models.Hour, Parts: []models.Part{{Site: "south", Hosts: hosts}}}
	return must.Get(v.portal.Bookings.Book(v.t.Context(), member, request, ""))
}

func TestABookingIsEasyToFindAndReadOnTheCalendar(t *testing.T) {
	v := signIn(t)
	v.bookAtSouth("Small", 14, 1)
	v.do(chromedp.Navigate(v.portal.Address + views.BookingPath(v.bookAtSouth("Large", 18, 4).ID)))
	v.load(click(`main a[href^="/calendar"]`))
	large, small := v.boxOf(".ec-event.chosen"), v.boxOf(ownEntry+":not(.chosen)")
	if large.X < 0 || large.X+large.Width > 1400 || large.Width < 60 || large.Height < 1.5*small.Height {
		t.Errorf("the chosen booking is at %v, and one of a quarter of its size at %v", large, small)
	}
	v.expect(".ec-row-head strong", "south")
	v.until(fmt.Sprintf(`document.querySelector("h1").innerText.includes("%d") && !document.querySelector("h1").innerText.match(/\b%d\b/)`, v.day.Day(), v.day.AddDate(0, 0, 6).Day()))

	v.do(chromedp.Focus(chromedp.CSS(".ec-event.chosen")))
	v.expect("#peek", "Large", "18:00–20:00", "4 hosts at south")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.until(`document.querySelector("#peek").hidden`)
}

func TestADragWithTheNetworkDownStaysOnTheCalendar(t *testing.T) {
	v := signIn(t)
	v.bookAtSouth("Wing test", 14, 1)
	v.openTimeline()
	before := v.boxOf(ownEntry)
	v.until(`window.fetch = () => Promise.reject(new TypeError("Failed to fetch")), true`)
	v.do(drag(before.X+before.Width/4, before.Y+before.Height/2, before.Width))
	v.expect("dialog", "Berth cannot be reached", "Nothing was changed")
	if after := v.boxOf(ownEntry); math.Abs(after.X-before.X) > 1 {
		t.Errorf("the drag did not snap back: from %v to %v", before, after)
	}
}

func TestOnAPhoneNothingIsCutOffOrScrollsSideways(t *testing.T) {
	v := signIn(t)
	page := views.BookingPath(v.bookAtSouth(strings.Repeat("W", 90), 14, 1).ID)
	v.do(chromedp.EmulateViewport(360, 800))
	for _, path := range []string{"/", "/bookings", "/calendar", page, page + "/change?duration=3h", page + "/cancel"} {
		v.do(chromedp.Navigate(v.portal.Address + path))
		v.expect("main", "WWW")
		if run(v.tab, chromedp.Evaluate[bool](`document.documentElement.scrollWidth > innerWidth ||
			[...document.querySelectorAll("nav.sections > *")].some((e) => e.getBoundingClientRect().right > innerWidth)`)) {
			t.Errorf("%s is wider than the phone", path)
		}
	}
}

func TestRemovingAMemberTakesASecondClick(t *testing.T) {
	v := signIn(t)
	s := stage{tab: v.tab, portal: v.portal}
	s.become("lead")
	s.open("/communities/physics")
	s.press("Invite", "email", "guest@example.org")
	s.until(`!document.querySelector(".confirm button").checkVisibility()`)
	s.do(click(".confirm summary"))
	s.expect(".confirm", "guest@example.org can then no longer book")
	s.press("Remove")
	s.open("/communities/physics")
	s.until(`!document.querySelector("main").innerText.includes("guest@example.org")`)
}

func TestOnAPhoneTheAgendaOpensAtTheChosenBooking(t *testing.T) {
	v := signIn(t)
	for range 3 {
		for _, hour := range []int{12, 14, 16, 18} {
			v.bookAtSouth("Earlier", hour, 1)
		}
	}
	v.do(chromedp.EmulateViewport(360, 600), chromedp.Navigate(v.portal.Address+views.BookingPath(v.bookAtSouth("Last", 20, 1).ID)))
	v.load(click(`main a[href^="/calendar"]`))
	v.expect("#chosen", "Last")
	v.until(`scrollY > 0 && document.querySelector("#chosen").getBoundingClientRect().bottom <= innerHeight`)
}

func TestAStackOfSmallBarsIsAsTallAsOneThatTakesAsMuch(t *testing.T) {
	v := signIn(t)
	for range 4 {
		v.bookAtSouth("Small", 14, 1)
	}
	v.do(chromedp.Navigate(v.portal.Address + views.BookingPath(v.bookAtSouth("Large", 18, 4).ID)))
	v.load(click(`main a[href^="/calendar"]`))
	if large, small := v.boxOf(".ec-event.chosen"), v.boxOf(ownEntry+":not(.chosen)"); math.Abs(large.Height-4*small.Height) > 2 {
		t.Errorf("all of the row is %v high, and a quarter of it %v", large.Height, small.Height)
	}
}
