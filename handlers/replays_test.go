package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/views"
)

const twoJobs = "1 0 0 60 2 -1 -1 2 60 -1 1 1 1 -1 -1 -1 -1 -1\n2 0 60 30 2 -1 -1 2 60 -1 1 1 1 -1 -1 -1 -1 -1\n3 0 0 0 2 -1 -1 2 60 -1 1 1 1 -1 -1 -1 -1 -1\n"

func withReplays(t *testing.T) (*library, handlers.ReplayPages) {
	l := newLibrary(t, "")
	pages := handlers.ReplayPages{Comparisons: comparisons.New(l.Store, l.Calendar, t.TempDir())}
	pages.Mount(l.server)
	return l, pages
}

func TestAnOperatorComparesPolicies(t *testing.T) {
	l, pages := withReplays(t)
	operator := l.as("north-operator")
	ask := func(fields ...string) *pagetest.Page {
		body, kind := uploadForm(fields...)
		return operator.Send(http.MethodPost, views.ReplaysPath, body, "Content-Type", kind)
	}
	operator.Get(views.ReplaysPath).Expect(200, "No replays yet", "up to 256MiB", "The history of north").Lacks("The history of south")
	ask("easy", "on").Expect(422, "Choose either a file or a site's history")
	ask("file", twoJobs).Expect(422, "Choose one or more of the policies")
	ask("easy", "on", "site", "south").Expect(422, "Choose a site that you operate")
	ask("easy", "on", "processors", "many", "file", twoJobs).Expect(422, "Write a whole number")

	// The file is over the limit of an ordinary form.
	good := ask("easy", "on", "fcfs", "on", "file", strings.Repeat("; a comment\n", 100_000)+twoJobs).Expect(200, "Waiting for a worker")
	bad := ask("easy", "on", "file", twoJobs+"<b> 0 0 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1")
	must.OK(l, pages.Comparisons.Run(t.Context()))
	operator.Get(bad.URL.Path).Expect(200, `Line 4: field 1 is "<b>"`)
	operator.Get(good.URL.Path).
		Expect(200, "2 jobs on 2 processors", "does not give the machine's size", "no run time (1)", "30 s", "100.0%", "Percentile of the jobs", "Hours from the first job").
		Press("Delete").Expect(200, "The replay is deleted", "failed").Lacks("done")
}

func TestAnOperatorComparesStrategiesOverSites(t *testing.T) {
	l, pages := withReplays(t)
	operator := l.as("north-operator")
	ask := func(study, sites, processors string) *pagetest.Page {
		body, kind := uploadForm("adaptive", "on", "easy", "on", "conservative", "on", "fcfs", "on", "site", "", "processors", processors,
			"study", study, "sites", sites, "uplink", "1Gb/s", "dataset", "50GB", "file", twoJobs)
		return operator.Send(http.MethodPost, views.ReplaysPath, body, "Content-Type", kind)
	}
	operator.Get(views.ReplaysPath).Expect(200, "Joint allocation against one job at a time")
	ask("joint", "many", "").Expect(422, "List 2 to 16 sites")
	ask("other", "2,2", "").Expect(422, "Use joint, files, claiming or images")
	ask("joint", "2,2", "8").Expect(422, "The sites say how many there are")

	joint, files, claiming := ask("joint", "4x1, 2x2", ""), ask("files", "4,2", ""), ask("claiming", "4,2", "")
	must.OK(l, pages.Comparisons.Run(t.Context()))
	operator.Get(joint.URL.Path).Expect(200, "4x1, 2x2 with uplinks of 1Gb/s", "first that fits, fewest-sites", "joint, local search", "Install cbc", "no run time (1)")
	operator.Get(files.URL.Path).Expect(200, "datasets of 50GB", "close-to-files", "Moved")
	operator.Get(claiming.URL.Path).Expect(200, "incremental claiming", "Wasted")
}

func TestWhoMayReplay(t *testing.T) {
	l, pages := withReplays(t)
	roles := []string{"", "member", "lead", "lab-operator", "north-operator", "operator"}
	const signIn = 0
	operators, itsOwn := []int{signIn, 403, 403, 200, 200, 200}, []int{signIn, 403, 403, 404, 200, 200}
	routes := map[string][]int{
		"GET /operate/replays":             operators,
		"POST /operate/replays":            {signIn, 403, 403, 422, 200, 200},
		"GET /operate/replays/:id":         itsOwn,
		"POST /operate/replays/:id/delete": itsOwn,
	}
	own := echo.New()
	pages.Mount(own)
	for _, route := range own.Routes() {
		statuses, listed := routes[route.Method+" "+route.Path]
		if !listed {
			t.Errorf("%s %s has no expected answers", route.Method, route.Path)
		}
		for i, want := range statuses {
			r, err := pages.Comparisons.Ask(t.Context(), l.Actor("north-operator@example.org"), comparisons.Request{Site: "north", Policies: models.Policies()})
			must.OK(l, err)
			body, kind := uploadForm("easy", "on", "site", "north")
			got := l.as(roles[i]).Send(route.Method, strings.Replace(route.Path, ":id", r.ID.String(), 1), body, "Content-Type", kind)
			if got.URL.Path == "/sign-in" {
				got.Status = signIn
			}
			if got.Status != want {
				t.Errorf("%s %s as %q: %d, want %d", route.Method, route.Path, roles[i], got.Status, want)
			}
		}
	}
	l.as("lab-operator").Get(views.ReplaysPath).Expect(200, "No replays yet")
}
