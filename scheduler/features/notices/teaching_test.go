package notices_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w *world) countInInbox(name, subject string) int {
	return len(slices.DeleteFunc(w.inbox(name), func(s string) bool { return !strings.Contains(s, subject) }))
}

func TestSomeoneWhoseTrainingRunsOutIsToldBeforehand(t *testing.T) {
	w := newWorld(t)
	w.Apply("pools: [{name: microscope, kind: instrument, site: north, size: 1, training: true}]")
	_, _, err := w.Instruments().Train(t.Context(), w.as("north-operator"), "microscope", "member@example.org", "2027-06-30")
	must.OK(t, err)
	for _, step := range []struct{ days, told int }{{0, 0}, {100, 1}, {1, 1}} {
		w.Clock.Advance((models.Seconds(step.days) * models.Day).Duration())
		w.settle()
		if told := w.countInInbox("member", "training on microscope"); told != step.told {
			t.Fatalf("on %s the inbox has %q", w.in(0), w.inbox("member"))
		}
	}
}

func TestAClustersOperatorsAreAskedOnceForTheLoginsThatABlockLacks(t *testing.T) {
	w := newWorld(t)
	w.Apply(`
sites:
  - name: cluster
    driver: slurm
    operators: [cluster-operator@example.org]
    logins: {member@example.org: member, lead@example.org: lead}
    hosts: [{names: "k[1-2]", cores: 4, memory: 16GiB}]`)
	req := w.request("Lesson", models.Day)
	req.Parts[0].Site, req.Each = "cluster", &models.Share{Cores: 1}
	w.did(w.bookings.Book(t.Context(), w.as("member"), req, ""))
	w.settle()
	w.settle()
	asked := must.Get(w.Inbox(t.Context(), w.as("cluster-operator"), models.NoticeJoining, models.Search{}))
	if len(asked) != 1 || !strings.HasSuffix(asked[0].Text, "a login there: colleague@example.org.") {
		t.Errorf("the operator has %+v", asked)
	}
}

func TestTheOwnerIsToldAManagersReason(t *testing.T) {
	w := newWorld(t)
	b := w.book("Wing test", models.Day)
	w.settle()
	w.did(w.bookings.Amend(t.Context(), w.as("north-operator"), b.ID, models.Amendment{Start: new(w.in(2 * models.Day)), Reason: "New racks"}))
	w.settle()
	w.did(w.bookings.CancelBecause(t.Context(), w.as("north-operator"), b.ID, models.ThisOne, "No power"))
	w.settle()
	inbox := must.Get(w.Inbox(t.Context(), w.as("member"), "", models.Search{}))
	for _, reason := range []string{"New racks", "No power"} {
		if !slices.ContainsFunc(inbox, func(n models.Notice) bool { return strings.Contains(n.Text, reason) }) {
			t.Errorf("%q is not in %+v", reason, inbox)
		}
	}
}
