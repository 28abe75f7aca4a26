package feed_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-ical"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
)

func TestATitleReadsBackExactly(t *testing.T) {
	p := newPortal(t)
	b, f := p.book("member", "Run", "north"), p.follow("member", models.PersonFeed, "")
	titles := map[string]string{"a\r\nEND:VEVENT\rb\x1b": "a\nEND:VEVENT\nb"}
	// Each length of padding puts the folds in other places.
	for padding := range 75 {
		title := strings.Repeat("x", padding) + "a, b; c\\n \\ <d>  \ne" + strings.Repeat("🚀", 40)
		titles[title] = title
	}
	for title, want := range titles {
		_, err := p.bookings.Amend(t.Context(), p.actor("member"), b.ID, models.Amendment{Name: &title})
		must.OK(p.t, err)
		p.hasTitles(f, want)
	}
}

func TestAFeedWithNoBookingsIsValidAndOpenToRobots(t *testing.T) {
	p := newPortal(t)
	f := p.follow("newcomer", models.PersonFeed, "")
	p.hasTitles(f)
	for _, line := range []string{"X-WR-CALNAME:Berth: My bookings", "REFRESH-INTERVAL;VALUE=DURATION:PT15M"} {
		if body := p.fetch(f).Body.String(); strings.Count(body, line+"\r\n") != 1 {
			t.Errorf("want one %s in\n%s", line, body)
		}
	}
	if robots := p.get("/robots.txt", models.Actor{}, "").Body.String(); !strings.Contains(robots, "\nAllow: /feed/\n") {
		t.Errorf("robots.txt is %q", robots)
	}
	if link := f.Webcal(publicURL); link != "webcal://berth.example.org/feed/"+f.Secret+".ics" {
		t.Errorf("the link is %s", link)
	}
}

func TestAChangeKeepsTheUIDAndRaisesTheSequence(t *testing.T) {
	p := newPortal(t)
	member, b, f := p.actor("member"), p.book("member", "Run", "north"), p.follow("member", models.PersonFeed, "")
	sequence := -1
	check := func(start, status, title string) {
		t.Helper()
		event := p.parse(p.fetch(f)).Events()[0]
		next, err := event.Props.Get(ical.PropSequence).Int()
		must.OK(p.t, err)
		if p.text(event, ical.PropUID) != b.UID || next <= sequence || event.Props.Get(ical.PropDateTimeStart).Value != start ||
			p.text(event, ical.PropStatus) != status || p.text(event, ical.PropSummary) != title {
			t.Errorf("after sequence %d, want %s %s %q:\n%s", sequence, start, status, title, p.fetch(f).Body)
		}
		sequence = next
	}
	check("20270302T080000Z", "CONFIRMED", "Run")
	_, err := p.bookings.Amend(t.Context(), member, b.ID, models.Amendment{Start: new(b.End)})
	must.OK(p.t, err)
	check("20270302T100000Z", "CONFIRMED", "Run")
	_, err = p.bookings.Cancel(t.Context(), member, b.ID)
	must.OK(p.t, err)
	check("20270302T100000Z", "CANCELLED", "Cancelled: Run")
}

func TestAnUnchangedFeedKeepsItsBytesAndItsETag(t *testing.T) {
	p := newPortal(t)
	p.book("member", "Run", "north")
	f := p.follow("member", models.CommunityFeed, "physics")
	first := p.fetch(f)
	etag := first.Header().Get("ETag")
	p.Clock.Advance(72 * time.Hour)
	p.book("other", "Not ours", "north")
	if again := p.fetch(f); again.Body.String() != first.Body.String() {
		t.Errorf("was\n%s\nand is\n%s", first.Body, again.Body)
	}
	if w := p.get(f.URL(publicURL), models.Actor{}, etag); w.Code != http.StatusNotModified || w.Body.Len() > 0 {
		t.Errorf("unchanged: %d", w.Code)
	}
	p.book("lead", "Ours", "north")
	p.parse(p.get(f.URL(publicURL), models.Actor{}, etag))
}

func TestEachFeedShowsWhatItsOwnerMaySee(t *testing.T) {
	p := newPortal(t)
	p.book("member", "Mine", "north")
	p.book("lead", "Ours", "south")
	p.book("other", "Theirs", "north")
	snapshot, err := p.Calendar.Snapshot(t.Context())
	must.OK(p.t, err)
	inv, span := snapshot.Inventory, models.SpanOf(p.Calendar.Now().Add(3*models.Day), models.Hour)
	for _, m := range []models.Maintenance{
		{SiteID: inv.SiteNamed("north").ID, Hosts: inv.ClassesAt(inv.SiteNamed("north").ID)[1].Hosts, Span: span, Reason: "Firmware"},
		{PoolID: inv.PoolNamed("wind-tunnel").ID, Amount: 1, Span: span, Reason: "Fan"},
	} {
		_, err := maintenance.New(p.Store, p.Calendar).Schedule(t.Context(), p.actor("operator"), &m)
		must.OK(p.t, err)
	}
	const hosts, tunnel = "Maintenance: 2 hosts at north", "Maintenance: wind-tunnel"

	p.hasTitles(p.follow("member", models.PersonFeed, ""), "Mine")
	p.hasTitles(p.follow("member", models.CommunityFeed, "physics"), "Mine", "Ours")
	p.hasTitles(p.follow("member", models.SiteFeed, "north"), "Mine", "Busy", hosts)
	p.hasTitles(p.follow("member", models.SiteFeed, "south"), "Ours", tunnel)
	p.hasTitles(p.follow("member", models.PoolFeed, "wind-tunnel"), tunnel)
	p.hasTitles(p.follow("north-operator", models.PoolFeed, "solver"), "Mine", "Busy", "Theirs")
	p.hasTitles(p.follow("operator", models.CommunityFeed, "biology"), "Theirs")
	body := p.fetch(p.follow("other", models.SiteFeed, "south")).Body.String()
	for _, private := range []string{"Ours", "lead@", "physics", "solver", "/bookings/"} {
		if strings.Contains(body, private) {
			t.Errorf("%q is in\n%s", private, body)
		}
	}
	for owner, topic := range map[string]models.Feed{
		"other": {Kind: models.CommunityFeed, Name: "physics"}, "newcomer": {Kind: models.SiteFeed, Name: "north"},
	} {
		if _, err := p.feeds.Follow(t.Context(), p.actor(owner), topic.Kind, topic.Name); !errors.Is(err, models.ErrNotFound) {
			t.Errorf("%s follows %s: %v", owner, topic.Name, err)
		}
	}
}

func TestFeedsStopWhenTheirOwnerLeaves(t *testing.T) {
	p := newPortal(t)
	people := access.New(p.Store, p.Clock)
	guest, err := people.Invite(t.Context(), models.System(), "physics", "guest@example.org", models.RoleMember)
	must.OK(p.t, err)
	p.book("guest", "Run", "north")
	own, shared := p.follow("guest", models.PersonFeed, ""), []*models.Feed{
		p.follow("guest", models.CommunityFeed, "physics"), p.follow("guest", models.SiteFeed, "north"), p.follow("guest", models.PoolFeed, "solver"),
	}
	p.hasTitles(own, "Run")
	must.OK(p.t, people.RemoveMember(t.Context(), models.System(), "physics", guest.ID))
	p.hasTitles(own)
	for _, f := range shared {
		if status := p.fetch(f).Code; status != http.StatusNotFound {
			t.Errorf("%s answers %d", f.Name, status)
		}
	}
}

func TestARevokedAddressIsGoneAndNoAddressIsLogged(t *testing.T) {
	p := newPortal(t)
	old := p.follow("member", models.PersonFeed, "")
	if err := p.feeds.Revoke(t.Context(), p.actor("operator"), old.ID); !errors.Is(err, models.ErrNotFound) {
		t.Errorf("another person revokes it: %v", err)
	}
	p.hasTitles(old)
	must.OK(p.t, p.feeds.Revoke(t.Context(), p.actor("member"), old.ID))
	fresh := p.follow("member", models.PersonFeed, "")
	p.hasTitles(fresh)
	for _, secret := range []string{old.Secret, "", "%00", "%ff", fresh.Secret + "/more"} {
		if status := p.fetch(&models.Feed{Secret: secret}).Code; status != http.StatusNotFound {
			t.Errorf("%q answers %d", secret, status)
		}
	}
	must.OK(p.t, p.Store.Close())
	p.fetch(fresh)
	if log := p.log.String(); !strings.Contains(log, "request failed") || strings.Contains(log, old.Secret) || strings.Contains(log, fresh.Secret) {
		t.Errorf("the log is\n%s", log)
	}
}

func TestOneBookingDownloadsForThoseWhoMaySeeIt(t *testing.T) {
	p := newPortal(t)
	b := p.book("member", "Run", "")
	page := "/bookings/" + b.ID.String()
	w := p.get(page+"/calendar.ics", p.actor("lead"), "")
	event, site := p.parse(w).Events()[0], b.Seating[0].Part.Site
	want := "1 host at " + site + "\nsolver\nBooked by member@example.org for physics.\n" + publicURL + page
	if p.text(event, ical.PropUID) != b.UID || p.text(event, ical.PropDescription) != want || p.text(event, ical.PropLocation) != site ||
		!strings.HasPrefix(w.Header().Get("Content-Disposition"), "attachment") {
		t.Errorf("%v\n%s", w.Header(), w.Body)
	}
	other, stranger := p.get(page+"/calendar.ics", p.actor("other"), "").Code, p.get(page+"/calendar.ics", models.Actor{}, "").Code
	if other != http.StatusNotFound || stranger != http.StatusSeeOther {
		t.Errorf("another community gets %d, and a stranger %d", other, stranger)
	}
}

func TestAPendingBookingIsTentative(t *testing.T) {
	p := newPortal(t)
	approveAll := models.Limits{ApproveAboveCoreHours: new(0)}
	must.OK(p.t, p.Store.PutQuota(t.Context(), models.Quota{CommunityID: p.actor("member").Communities()[0], Level: models.DefaultQuota, Limits: approveAll}))
	p.book("member", "Run", "north")
	event := p.parse(p.fetch(p.follow("member", models.PersonFeed, ""))).Events()[0]
	if status, title := p.text(event, ical.PropStatus), p.text(event, ical.PropSummary); status != "TENTATIVE" || title != "Pending: Run" {
		t.Errorf("got %s %q", status, title)
	}
}
