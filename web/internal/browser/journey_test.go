//go:build full

package browser_test

import (
	"fmt"
	"math"
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/emersion/go-ical"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const ownEntry = ".ec-event.mine"

// visit is a member's, on a portal where another community has the wind tunnel from 10:00 to 12:00 on the day.
type visit struct {
	tab
	portal *apptest.Running
	day    time.Time
}

func signIn(t *testing.T) visit {
	zone, err := time.LoadLocation(browserZone)
	if err != nil {
		t.Fatal(err)
	}
	year, month, day := time.Now().In(zone).Date()
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: schedulertest.Federation})
	v := visit{openChromium(t), portal, time.Date(year, month, day+2, 0, 0, 0, 0, zone)}

	other, err := portal.Access.Authenticate(t.Context(), models.Token, portal.Token("other@example.org"))
	if err != nil {
		t.Fatal(err)
	}
	clash := models.Request{Start: models.TimeOf(v.at(10)), Duration: 2 * models.Hour, Pools: map[string]int{"wind-tunnel": 1}}
	if _, err := portal.Bookings.Book(t.Context(), other, clash, ""); err != nil {
		t.Fatal(err)
	}

	v.do(chromedp.Navigate(portal.Address))
	v.load(click(".landing a"))
	v.load(click(`[data-account="member@example.org"]`))
	v.expect("body > footer", "Asia/")
	return v
}

func (v visit) at(hour int) time.Time { return v.day.Add(time.Duration(hour) * time.Hour) }

func (v visit) openTimeline() {
	v.do(chromedp.Navigate(v.portal.Address + "/calendar?zoom=1&date=" + v.day.Format(time.DateOnly)))
}

func TestBookIsRefusedTakesTheAlternativeDragsItAndFindsItInTheFeed(t *testing.T) {
	v := signIn(t)
	v.load(click(`nav a[href="/book"]`))
	v.do(fill("what", "hosts/north"), fill("count", "4"), fill("duration", "2 h"),
		click(`label:has([value="at"])`), fill("start", v.at(11).Format("2006-01-02T15:04")),
		click("#ask > details > summary"), chromedp.SendKeys(chromedp.CSS("#name"), "Wing test"),
		fill("what2", "hosts/south"), fill("count2", "2"), fill("pool.solver", "2"), fill("pool.wind-tunnel", "1"))
	v.load(click("#find"))
	v.expect("#answer", "The wind-tunnel is not free", "11:00–12:00 IST", "This would work instead")
	v.do(chromedp.SendKeys(chromedp.CSS("#name"), "x"+kb.Backspace))
	v.expect("#answer[inert]")
	v.load(click("#find"))
	v.load(click(".slot button"))
	v.expect("main", "12:00–14:00 IST", "4 hosts at north", "2 hosts at south", "2 × solver", "wind-tunnel", "320.00 credits")

	v.openTimeline()
	before := v.boxOf(ownEntry)
	hour, y := before.Width/2, before.Y+before.Height/2
	v.do(drag(before.X+hour/2, y, -2*hour))
	v.expect("dialog", "The wind-tunnel is not free", "10:00–12:00 IST")
	if after := v.boxOf(ownEntry); math.Abs(after.X-before.X) > 1 {
		t.Errorf("the refused drag did not snap back: from %v to %v", before, after)
	}
	v.do(click(`dialog [method="dialog"] button`))
	v.load(drag(before.X+hour/2, y, 3*hour))
	v.expect("main > .notice", "“Wing test” is now", "15:00–17:00 IST", "The price is the same")

	moved := v.boxOf(ownEntry)
	v.do(drag(moved.X+moved.Width-4, moved.Y+moved.Height/2, hour))
	v.expect("dialog", "15:00–18:00 IST", "160.00 credits more")
	v.load(click("dialog .slot button"))
	v.expect("main > .notice", "480.00 credits instead of 320.00")

	v.do(chromedp.Navigate(v.portal.Address + "/feeds"))
	v.load(click(`form:has([value="person"]) button`))
	events := readFeed(t, run(v.tab, chromedp.Value(chromedp.CSS("input[readonly]"))))
	if len(events) != 1 {
		t.Fatalf("the feed has %d events, want 1", len(events))
	}
	title, _ := events[0].Props.Text(ical.PropSummary)
	start, _ := events[0].DateTimeStart(time.UTC)
	end, _ := events[0].DateTimeEnd(time.UTC)
	if title != "Wing test" || !start.Equal(v.at(15)) || !end.Equal(v.at(18)) {
		t.Errorf("the feed has %q from %s to %s, want it from %s to %s", title, start, end, v.at(15), v.at(18))
	}
}

func TestDragAcrossBusyTimeFillsInTheForm(t *testing.T) {
	v := signIn(t)
	v.openTimeline()
	busy := v.boxOf(".ec-event.busy")
	hour := busy.Width / 2
	v.load(drag(busy.X+hour+2, busy.Y+busy.Height/2, 2.9*hour))
	v.expect("#answer", "The wind-tunnel is not free", "11:00–12:00 IST", "12:00–15:00 IST")
}

func TestPhoneHasTheAgendaAndTheKeyboardWalksTheChart(t *testing.T) {
	v := signIn(t)
	v.do(chromedp.EmulateViewport(390, 800))
	v.openTimeline()
	v.expect("#agenda", "Busy", "wind-tunnel", "10:00–12:00 IST")
	if run(v.tab, chromedp.Evaluate[bool]("document.documentElement.scrollWidth > innerWidth")) {
		t.Error("the page is wider than the phone")
	}
	v.do(chromedp.Focus(chromedp.CSS(`.plot[aria-label*=wind-tunnel] a`)), chromedp.KeyEvent(kb.ArrowRight))
	v.expect("figcaption", "Not free", "10:00–12:00 IST")
	v.do(chromedp.KeyEvent(kb.ArrowRight))
	v.load(chromedp.KeyEvent(kb.Enter))
	v.expect("#answer", "Pick a slot", "12:00–13:00 IST", "wind-tunnel")
}

func TestBookingPageFollowsItsBookingWithoutAReload(t *testing.T) {
	v := signIn(t)
	v.do(chromedp.Navigate(v.portal.Address + "/book?start=" + v.portal.Calendar.Now().Add(10*models.Minute).String()))
	v.load(click(".slot button"))
	id, _ := models.ParseID(path.Base(run(v.tab, chromedp.Location())))
	if _, err := v.portal.Bookings.Cancel(t.Context(), models.System(), id); err != nil {
		t.Fatal(err)
	}
	// A reload would have lost the first of these.
	v.expect("main", "Booked for", "Cancelled. Nothing was charged.")
}

func readFeed(t *testing.T, address string) []ical.Event {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	feed, err := ical.NewDecoder(response.Body).Decode()
	if err != nil {
		t.Fatal(err)
	}
	return feed.Events()
}

func TestBookingAndCancellingNeedOnlyTheKeyboard(t *testing.T) {
	v := signIn(t)
	reach := func(words string) {
		t.Helper()
		for range 100 {
			v.do(chromedp.KeyEvent(kb.Tab))
			if run(v.tab, chromedp.Evaluate[bool](fmt.Sprintf(`(e => (e.labels?.[0] ?? e).textContent.trim().startsWith(%q) && e.checkVisibility())(document.activeElement)`, words))) {
				return
			}
		}
		t.Fatalf("Tab never reaches %q", words)
	}
	press := func(words string) {
		t.Helper()
		reach(words)
		v.load(chromedp.KeyEvent(kb.Enter))
	}
	press("New booking")
	reach("How long")
	v.do(chromedp.KeyEvent("3h"))
	reach("Soonest")
	v.do(chromedp.KeyEvent(kb.ArrowRight))
	v.expect(".if-at", "Start")
	v.do(chromedp.KeyEvent(kb.ArrowLeft))
	reach("Find slots")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.expect("#answer:not([inert])", "Pick a slot")
	run(v.tab, chromedp.Evaluate[bool](`document.querySelector("#answer .slot:last-child button").toggleAttribute("data-last")`))
	for !run(v.tab, chromedp.Evaluate[bool](`document.activeElement.hasAttribute("data-last")`)) {
		reach("Book")
	}
	v.load(chromedp.KeyEvent(kb.Enter))
	v.expect("main", "confirmed", "3 h")
	press("Cancel")
	press("Cancel")
	v.expect("main", "cancelled")
}
