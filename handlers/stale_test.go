package handlers_test

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const onWednesday = "what=hosts/south&count=1&start=2027-03-03T10:00&duration=2h"

// newFormsPortal has the operators' pages and the profile as well.
func newFormsPortal(t *testing.T) *researchPortal {
	p := newResearchPortal(t, schedulertest.Federation)
	pages := inventoryPages(p.World)
	pages.Mount(p.server)
	handlers.OutagePages{Outages: outages.New(p.Store, p.Calendar), Sites: pages.Sites}.Mount(p.server)
	handlers.Profile{Access: access.New(p.Store, p.Clock)}.Mount(p.server)
	return p
}

func TestExtendingDoesNotUndoSomeoneElsesMove(t *testing.T) {
	p := newFormsPortal(t)
	page := p.book("member", onWednesday)
	extend := page.Follow("1 h").Expect(http.StatusOK, "Wed 3 Mar, 10:00–13:00")
	p.as("lead").Get(page.URL.Path).Press("Check time", "start", "2027-03-05T10:00").Press("Move").Expect(http.StatusOK, "is now Fri 5 Mar")

	again := extend.Press("Extend").Expect(http.StatusConflict, "Nothing was done", "Fri 5 Mar, 10:00–13:00")
	if b := p.shownOn(page); b.Start.String() != "2027-03-05T09:00:00Z" || b.Length() != 2*models.Hour {
		t.Errorf("it is %v", b.Span)
	}
	again.Press("Extend").Expect(http.StatusOK, "is now Fri 5 Mar, 10:00–13:00")

	// The first page still shows Wednesday.
	page.Press("Check time", "duration", "3 h").Expect(http.StatusUnprocessableEntity, "the time that it already has")
	clash := page.Press("Check time", "start", "2027-03-04T10:00").Expect(http.StatusUnprocessableEntity, "Someone else has changed this")
	clash.Press("Check time").Press("Move").Expect(http.StatusOK, "is now Thu 4 Mar, 10:00–13:00")
}

func TestSharingKeepsWhatOthersChangedMeanwhile(t *testing.T) {
	p := newFormsPortal(t)
	page := p.book("member", onWednesday)
	page.Follow("Share").Press("Save", "attendees", "a@example.com b@example.com")
	mine := page.Follow("Share")
	p.as("lead").Get(mine.URL.Path).Press("Save", "attendees", "a@example.com b@example.com c@example.com", "meeting_url", "https://meet.example.org/lead")

	mine.Press("Save", "description", "Agenda", "attendees", "b@example.com d@example.com").
		Expect(http.StatusOK, "Agenda", "https://meet.example.org/lead", "Attendees b@example.com, c@example.com, d@example.com")

	clash := mine.Press("Save", "meeting_url", "https://meet.example.org/mine").Expect(http.StatusConflict, "nothing was saved")
	if !strings.Contains(clash.Message("meeting_url"), "https://meet.example.org/lead") || clash.Value("meeting_url") != "https://meet.example.org/mine" {
		t.Errorf("the field holds %q, and says %q", clash.Value("meeting_url"), clash.Message("meeting_url"))
	}
	clash.Press("Save").Expect(http.StatusOK, "Agenda", "https://meet.example.org/mine", "Attendees b@example.com, c@example.com, d@example.com")
}

func TestSharingASeriesChangesOnlyWhatWasChanged(t *testing.T) {
	p := newFormsPortal(t)
	first := p.as("member").Get("/book?repeat=FREQ%3DDAILY&times=2&" + onWednesday).Press("Book")
	second := first.Follow("Thu 4 Mar")
	second.Follow("Share").Press("Save", "scope", "one", "description", "Thursday's own", "attendees", "thursday@example.com",
		"co_owners", p.Actor("lead@example.org").ID.String())

	first.Follow("Share").Press("Save", "meeting_url", "https://meet.example.org/all", "attendees", "all@example.com")
	p.as("member").Get(second.URL.Path).
		Expect(http.StatusOK, "Thursday's own", "https://meet.example.org/all", "Co-owners lead@example.org", "Attendees all@example.com, thursday@example.com").
		Lacks("No longer")
}

func TestEditingAPoolKeepsSomeoneElsesResize(t *testing.T) {
	p := newFormsPortal(t)
	const edit = "/pools/solver/edit"
	mine := p.as("operator").Get(edit)
	p.as("operator").Get(edit).Press("Save", "size", "77").Expect(http.StatusOK, "to 77")
	mine.Press("Save", "description", "For flows").Expect(http.StatusOK, "For flows").Lacks("size from")

	clash := mine.Press("Save", "size", "5").Expect(http.StatusConflict, "Someone else has changed this to “77”")
	if now := p.as("operator").Get(edit); now.Value("size") != "77" || clash.Value("size") != "5" || clash.Value("description") != "For flows" {
		t.Errorf("the pool has %s, and the form %s", now.Value("size"), clash.Value("size"))
	}
	clash.Press("Save").Expect(http.StatusOK, "size from 77 to 5")
}

func TestAChangeBetweenMergingAndSavingIsMergedToo(t *testing.T) {
	p := newFormsPortal(t)
	b, member := p.shownOn(p.book("member", onWednesday)), p.Actor("member@example.org")
	stored := func(ctx context.Context) (url.Values, error) {
		current, err := p.bookings.Get(ctx, member, b.ID)
		return url.Values{"description": {current.Shared().Description}, "link": {current.Shared().MeetingURL}}, err
	}
	r := form.New(url.Values{"description": {"Mine"}}, time.UTC)
	r.Was = url.Values{}
	overtake := sync.OnceValue(func() error {
		_, err := p.Sharing().ChangeSharing(t.Context(), member, b.ID, models.SharingChange{MeetingURL: new("https://meet.example.org/")})
		return err
	})
	err := r.Edit(t.Context(), stored, func(ctx context.Context) error {
		if err := overtake(); err != nil {
			return err
		}
		_, err := p.Sharing().ChangeSharing(ctx, member, b.ID, models.SharingChange{Description: new(r.Text("description")), MeetingURL: new(r.Text("link"))})
		return err
	})
	if now, _ := stored(t.Context()); err != nil || now.Get("description") != "Mine" || now.Get("link") != "https://meet.example.org/" {
		t.Errorf("stored %v, with %v", now, err)
	}
}

func TestMaintenanceSentManyTimesAtOnceIsSavedOnce(t *testing.T) {
	p := newFormsPortal(t)
	save := p.as("operator").Get("/maintenance/new?site=north&reason=Firmware&start=2027-03-09T08:00&end=2027-03-09T12:00").Fill("Save this")
	var sending sync.WaitGroup
	answers := make([]*pagetest.Page, 6)
	for i := range answers {
		sending.Go(func() { answers[i] = save() })
	}
	sending.Wait()
	for _, answer := range answers {
		if answer.Status != http.StatusOK || answer.URL.Path != answers[0].URL.Path {
			t.Errorf("one ended at %s, with %d", answer.URL, answer.Status)
		}
	}
	p.as("operator").Get("/maintenance").Expect(http.StatusOK, "Firmware", "1 row")
}

func TestReloadingANewTokenMakesNoOther(t *testing.T) {
	p := newFormsPortal(t)
	secretOn := func(page *pagetest.Page) string {
		return regexp.MustCompile(`id="secret"[^>]*value="([^"]+)"`).FindStringSubmatch(page.Expect(http.StatusCreated).Body)[1]
	}
	profile := p.as("member").Get("/profile")
	send := profile.Fill("Make a token", "name", "Laptop")
	if first, second := secretOn(send()), secretOn(send()); first != second {
		t.Errorf("the reload shows %s in place of %s", second, first)
	}
	p.Clock.Advance(time.Hour)
	send().Expect(http.StatusConflict, "already done")
	profile.Press("Make a token", "name", "Desktop").Expect(http.StatusCreated)

	p.Clock.Advance(91 * 24 * time.Hour)
	if err := guard.NewReceipts(p.Store, p.Clock).Tidy(t.Context()); err != nil {
		t.Fatal(err)
	}
	send().Expect(http.StatusConflict, "open its page again")
	if tokens, err := p.Store.TokensOf(t.Context(), p.Actor("member@example.org").ID, 0); err != nil || len(tokens) != 2 {
		t.Errorf("%d tokens, with %v", len(tokens), err)
	}
}

func TestAFormEditedUnderItsPreviewIsPreviewedAgain(t *testing.T) {
	p := newFormsPortal(t)
	for list, query := range map[string]string{
		"/maintenance": "site=north&start=2027-03-09T08:00&end=2027-03-09T12:00",
		"/outages":     "what=site/north&start=2027-02-09T08:00&end=2027-02-09T12:00",
	} {
		operator := p.as("operator")
		preview := operator.Get(list+"/new?"+query).Press("See whom", "reason", "First thought").Expect(http.StatusOK, "Not saved yet: First thought")
		again := preview.Press("Save this", "reason", "Second thought").Expect(http.StatusOK, "Nothing is saved yet", "Not saved yet: Second thought")
		operator.Get(list).Lacks("thought")
		again.Press("Save this").Expect(http.StatusOK).Lacks("Not saved yet")
		operator.Get(list).Expect(http.StatusOK, "Second thought").Lacks("First thought")
	}
}

func TestCorrectingAnOutageDoesNotReopenIt(t *testing.T) {
	p := newFormsPortal(t)
	outage := p.as("operator").Get("/outages/new?what=site/north&start=2027-02-09T08:00&reason=Fan").Press("Save this")
	correction := outage.Follow("Correct it").Press("See whom", "reason", "Fan drive")
	outage.Follow("It is over").Press("Save this").Lacks("still down")
	correction.Press("Save this").Expect(http.StatusOK, "Nothing is saved yet").Press("Save this").Expect(http.StatusOK, "Fan drive", "is saved").Lacks("still down")
}

func TestCancellingWhatSomeoneHasJustCancelledSaysSo(t *testing.T) {
	p := newFormsPortal(t)
	mine := p.book("member", onWednesday).Follow("Cancel")
	p.as("lead").Get(mine.URL.Path).Press("Cancel").Expect(http.StatusOK, "went back")
	mine.Press("Cancel").Expect(http.StatusOK, "was already cancelled").Lacks("went back")
}

func TestCancellingWhatHasMovedAsksAgain(t *testing.T) {
	p := newFormsPortal(t)
	page := p.book("member", onWednesday)
	mine := page.Follow("Cancel")
	p.as("lead").Get(page.URL.Path).Press("Check time", "start", "2027-03-05T10:00").Press("Move")
	mine.Press("Cancel").Expect(http.StatusConflict, "Nothing was done", "Fri 5 Mar").Press("Cancel").Expect(http.StatusOK, "went back")
}
