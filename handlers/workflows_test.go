package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/views"
)

const oneStep = "contract=physics-silver&name=Secret&earliest=2027-04-01T10:00&latest_end=2027-04-09T10:00&1:name=a&1:what=hosts/south"

func TestAWorkflowIsMadeFollowedAndCancelledOnItsPages(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	form := p.as("member").Get("/workflows").Expect(http.StatusOK, "No workflows yet").Follow("New sweep").
		Press("Add a booking", "name", "<Scan>", "earliest", "2027-03-02T10:00", "latest_end", "2027-03-02T12:00", "1:what", "hosts/south", "1:runs", "6").
		Press("Add a booking", "2:name", "unwanted").
		Press("Remove booking 2", "3:name", "merge", "3:after", "sweep", "3:what", "hosts/south").Expect(http.StatusOK).Lacks("Booking 3")
	made := form.Press("See times").Expect(http.StatusConflict, "A later deadline would work").
		Press("Make it").Expect(http.StatusOK, "6 runs of 1 h", "7 bookings", "112.00 credits").
		Press("Book it all").Expect(http.StatusOK, "Booked 7 bookings", "<Scan>", "6 confirmed", "sweep 6/6", "After the success of sweep")

	made.Follow("sweep 2/6").Expect(http.StatusOK, "Before and after", "merge").Follow("Cancel").
		Expect(http.StatusOK, "Another booking is cancelled too", "merge").Press("Cancel the booking").Follow("See the whole workflow").
		Expect(http.StatusOK, "1 of 6 unsuccessful", "It depends on “sweep 2/6”, which was cancelled").
		Follow("Cancel all").Expect(http.StatusOK, "80.00 credits").Press("Cancel the workflow").Expect(http.StatusOK, "7 cancelled").Lacks("Cancel all")
	p.as("member").Get("/workflows").Expect(http.StatusOK, "<Scan>", "7 cancelled")
	p.as("other").Get("/workflows").Expect(http.StatusOK).Lacks("Scan")
}

func TestARenamedStepKeepsItsLinks(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	form := p.as("member").Get("/workflows/new").Press("Add a booking", "1:name", "mesh").
		Press("Add a booking", "2:name", "solve", "2:after", "mesh").
		Press("Add a booking", "1:name", "grid", "3:after", "mesh, solve")
	if second, third := form.Value("2:after"), form.Value("3:after"); second != "grid" || third != "grid, solve" {
		t.Errorf("they follow %q and %q", second, third)
	}
}

func TestLinksOutliveABadNameAndARemovedStep(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	form := p.as("member").Get("/workflows/new").Press("Add a booking").Press("Add a booking").
		Press("Add a booking", "2:name", "solve, fine").Press("Add a booking", "2:name", "").Press("Add a booking", "2:name", "solve")
	if third := form.Value("3:after"); third != "solve" {
		t.Errorf("the third follows %q", third)
	}
	form = p.as("member").Send(http.MethodPost, "/workflows/new", oneStep+"&2:name=b&2:after=a&3:name=c&3:after=a,b&4:name=d&4:after_any=b&remove=2:")
	if c, d := form.Value("2:after"), form.Value("3:after_any"); c != "a" || d != "a" || form.Value("2:name") != "c" {
		t.Errorf("without b, c follows %q and d follows %q", c, d)
	}
}

func TestAWorkflowsFaultsStandAtTheirFields(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	for field, c := range map[string]struct{ sent, want string }{
		"1:after":    {"&1:after=b&2:name=b&2:after=a", "cycle: a → b → a"},
		"2:count":    {"&2:name=b&2:what=hosts/south&2:count=5", "4"},
		"2:duration": {"&2:name=b&2:duration=long", "such as"},
	} {
		page := p.as("member").Send(http.MethodPost, "/workflows/new", oneStep+c.sent).Expect(http.StatusUnprocessableEntity)
		if got := page.Message(field); !strings.Contains(got, c.want) || page.Value("2:name") != "b" {
			t.Errorf("%s says %q, want %q", field, got, c.want)
		}
	}
}

func TestOneBookingIsQueuedAfterAnother(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(bronzeAndGold)
	first := p.as("member").Get("/book?what=hosts/south&contract=physics-bronze&duration=1h&name=First").Press("Queue")
	second := first.Follow("Book after this").Press("Queue").Expect(http.StatusOK, "Joins the queue when “First” has ended")
	p.pass()
	p.as("member").Get("/queue").Expect(http.StatusOK, "Waiting for other bookings").Follow("1 host").Expect(http.StatusOK, "Before and after")
	p.as("other").Get("/queue").Expect(http.StatusOK).Lacks(views.BookingPath(p.shownOn(second).ID))
}

func TestTheListOfApprovalsSaysThatAnAnswerIsForAWholeWorkflow(t *testing.T) {
	p := newWholePortal(t)
	quota := models.Quota{CommunityID: p.Actor("member@example.org").Communities()[0], Level: models.DefaultQuota}
	quota.Limits.ApproveAboveCredits = new(20 * models.Credit)
	if err := p.Store.PutQuota(t.Context(), quota); err != nil {
		t.Fatal(err)
	}
	p.as("member").Get("/workflows").Follow("New sweep").
		Press("See times", "earliest", "2027-03-02T10:00", "latest_end", "2027-03-02T12:00", "1:what", "hosts/south", "1:runs", "6").
		Press("Book it all").Expect(http.StatusOK, "Asked for 6 bookings")
	p.as("lead").Get("/approvals").Expect(http.StatusOK, "96.00 credits in all").Follow("its workflow").Expect(http.StatusOK, "6 pending")
}
