package manual_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w *world) request() models.Request {
	return models.Request{Start: w.Calendar.Now().Add(models.Day), Duration: models.Minute, Parts: []models.Part{{Site: "north", Instances: 1}}}
}

func asking(change func(r *models.Request, n int)) probe {
	return probe{try: func(w *world, n int) error {
		r := w.request()
		change(&r, n)
		return must.ErrorOf(w.Bookings.Quote(w.t.Context(), w.member, r))
	}}
}

func sharing(change func(w *world, n int) models.SharingChange) probe {
	return probe{try: func(w *world, n int) error {
		b := must.Get(w.Bookings.Book(w.t.Context(), w.member, w.request(), ""))
		return must.ErrorOf(w.Sharing.ChangeSharing(w.t.Context(), w.member, b.ID, change(w, n)))
	}}
}

func workflow(items func(n int) []models.WorkflowItem) probe {
	return probe{costly: true, try: func(w *world, n int) error {
		req := models.WorkflowRequest{Queued: true, Items: items(n)}
		req.Requests = slices.Repeat([]models.Request{{Duration: models.Minute, Parts: w.request().Parts}}, len(req.Items))
		return must.ErrorOf(w.Workflows.QuoteWorkflow(w.t.Context(), w.member, req))
	}}
}

func (w *world) colleagues(n int) []string {
	emails := numbered("colleague%d@example.org", n)
	for _, email := range emails {
		must.Get(w.Access.Invite(w.t.Context(), models.System(), "physics", email, models.RoleMember))
	}
	return emails
}

var bookingProbes = map[string]probe{
	"Characters in a name": asking(func(r *models.Request, n int) { r.Name = strings.Repeat("é", n) }),
	"Length":               asking(func(r *models.Request, n int) { r.Duration = models.Seconds(n) }),
	"Start ahead, unless [`limits.ahead`](operators/federation-file.md#keys) is set": asking(func(r *models.Request, n int) { r.Start = r.Start.Add(models.Seconds(n) - models.Day) }),
	"Parts": asking(func(r *models.Request, n int) { r.Parts = slices.Repeat(r.Parts, n) }),
	"Pools": asking(func(r *models.Request, n int) {
		r.Pools = map[string]int{}
		for _, name := range numbered("pool%d", n) {
			r.Pools[name] = 1
		}
	}),
	"Hosts in a part":             asking(func(r *models.Request, n int) { r.Parts = []models.Part{{Hosts: n}} }),
	"Labels of a part":            asking(func(r *models.Request, n int) { r.Parts[0].Labels = numbered("label%d", n) }),
	"Datasets of a part":          asking(func(r *models.Request, n int) { r.Parts[0].Datasets = numbered("data%d", n) }),
	"User data":                   asking(func(r *models.Request, n int) { r.UserData = text(n) }),
	"Bookings that it depends on": asking(func(r *models.Request, n int) { r.After = slices.Repeat([]models.Dependency{{AfterID: 1}}, n) }),
	"Characters in an idempotency key": {try: func(w *world, n int) error {
		return must.ErrorOf(w.Bookings.Book(w.t.Context(), w.member, w.request(), text(n)))
	}},
	"Co-owners": sharing(func(w *world, n int) models.SharingChange {
		return models.SharingChange{CoOwners: new(w.colleagues(n))}
	}),
	"Attendees": sharing(func(_ *world, n int) models.SharingChange {
		return models.SharingChange{Attendees: new(numbered("guest%d@example.com", n))}
	}),
	"Characters in a description": sharing(func(_ *world, n int) models.SharingChange { return models.SharingChange{Description: new(text(n))} }),
	"Characters in a meeting link": sharing(func(_ *world, n int) models.SharingChange {
		return models.SharingChange{MeetingURL: new(("https://meet.example.org/" + text(n))[:n])}
	}),

	"Workers in a session": asking(func(r *models.Request, n int) { r.Application, r.Parts[0].Instances = "dask", n }),
	"A script":             asking(func(r *models.Request, n int) { r.Run.Script = text(n) }),
	"Set-up lines":         asking(func(r *models.Request, n int) { r.Application, r.Run.SetUp = "dask", text(n) }),
	"Inputs of a run": asking(func(r *models.Request, n int) {
		r.Application = "dask"
		for i := range n {
			r.Run.Inputs = append(r.Run.Inputs, fmt.Sprint("input", i))
		}
	}),
	"A parameter's value": asking(func(r *models.Request, n int) {
		r.Application, r.Run.Parameters = "mpi", map[string]string{"program": text(n)}
	}),
	"Members who may connect": {try: func(w *world, n int) error {
		must.Get(0, w.apply("sites: [{name: lab, driver: local, local: {user: nobody}, applications: [idle], hosts: [{names: l1, cores: 1, memory: 1GiB}]}]\napplications: [{name: idle, command: [sleep, '1']}]"))
		r := w.request()
		r.Application, r.Parts[0].Site = "idle", "lab"
		b, colleagues := must.Get(w.Bookings.Book(w.t.Context(), w.member, r, "")), w.colleagues(n)
		return times(n, func(i int) error {
			return w.Sessions.LetConnect(w.t.Context(), w.member, b.ID, w.actor(colleagues[i]).ID, true)
		})
	}},
	"Occurrences of a series": asking(func(r *models.Request, n int) { r.Repeat = &models.Repeat{Rule: fmt.Sprint("FREQ=DAILY;COUNT=", n)} }),
	"Characters in a rule":    asking(func(r *models.Request, n int) { r.Repeat = &models.Repeat{Rule: text(n)} }),
	"Entries in a workflow":   workflow(func(n int) []models.WorkflowItem { return make([]models.WorkflowItem, n) }),
	"Bookings in a workflow, counting each run": workflow(func(n int) []models.WorkflowItem {
		return []models.WorkflowItem{{Name: "first"}, {Name: "rest", Runs: n - 1}}
	}),
	"Dependencies in a workflow. A sweep after a sweep has the product of their runs": workflow(func(n int) []models.WorkflowItem {
		return []models.WorkflowItem{{Name: "a", Runs: n / 100}, {Name: "b", Runs: 100, After: []string{"a"}}, {Name: "c"}, {Name: "d", Runs: n % 100, After: []string{"c"}}}
	}),
}
