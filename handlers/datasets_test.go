package handlers_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// dataPortal is the pages about datasets, where north can fetch them from south.
type dataPortal struct {
	*testing.T
	*schedulertest.World
	pages  handlers.DatasetPages
	server *echo.Echo
}

func newDataPortal(t *testing.T) *dataPortal {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	w.Apply(`
sites: [{name: north, operators: north-operator@example.org, data: {roots: /data, folder: /scratch, space: 1TiB, transfer: [cp, "{source}", "{target}"]}}]
pools: [{name: line, kind: link, between: [north, south], size: 1000}]
datasets: [{name: scans, size: 100GiB, replicas: [{site: south, path: /data/scans}]}]`)
	pages := handlers.DatasetPages{Datasets: datasets.New(w.Store, w.Calendar, w.Clock, nil)}
	server, err := handlers.NewServer(handlers.Config{
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})), Now: w.Calendar.Now,
		Identify: func(next echo.HandlerFunc) echo.HandlerFunc { return next },
	})
	if err != nil {
		t.Fatal(err)
	}
	pages.Mount(server)
	terms, reader := contracts.New(w.Store, w.Calendar), agenda.New(w.Store, w.Calendar)
	handlers.ContractPages{Contracts: terms, Sites: w.Sites(), Statements: statements.New(w.Store, w.Calendar)}.Mount(server)
	handlers.BookingPages{
		Bookings: booking.New(w.Store, w.Calendar), Contracts: terms, Agenda: reader, Datasets: pages.Datasets,
		Workflows: w.Workflows(), Waitlist: w.Waitlist(), Sharing: w.Sharing(), Sessions: w.Sessions(), Blocks: w.Blocks(), Instruments: w.Instruments(),
	}.Mount(server)
	return &dataPortal{t, w, pages, server}
}

func (p *dataPortal) as(name string) *pagetest.Browser {
	if name == "" {
		return pagetest.New(p.T, p.server, models.Actor{})
	}
	return pagetest.New(p.T, p.server, p.Actor(name+"@example.org"))
}

func TestEveryDatasetRouteAnswersEveryRole(t *testing.T) {
	p := newDataPortal(t)
	roles := []string{"", "newcomer", "other", "member", "north-operator", "lead", "operator"}
	// A stranger ends at the sign-in page, which this server lacks.
	const signIn = 0
	managers, hosts := []int{signIn, 404, 404, 403, 403, 200, 200}, []int{signIn, 404, 404, 403, 200, 200, 200}
	adders, both := []int{signIn, 403, 403, 403, 200, 403, 200}, []int{signIn, 404, 404, 403, 403, 403, 200}
	providers := []int{signIn, 404, 404, 403, 200, 403, 200}
	routes := map[string][]int{
		"GET /datasets":                              {signIn, 200, 200, 200, 200, 200, 200},
		"GET /datasets/:name":                        {signIn, 404, 404, 200, 200, 200, 200},
		"GET /operate/datasets/new":                  adders,
		"POST /operate/datasets/new":                 adders,
		"GET /datasets/:name/edit":                   managers,
		"POST /datasets/:name/edit":                  managers,
		"GET /datasets/:name/remove":                 managers,
		"POST /datasets/:name/remove":                managers,
		"GET /datasets/:name/replicas/add":           both,
		"POST /datasets/:name/replicas/add":          both,
		"GET /datasets/:name/replicas/:site/edit":    providers,
		"POST /datasets/:name/replicas/:site/edit":   providers,
		"GET /datasets/:name/replicas/:site/remove":  hosts,
		"POST /datasets/:name/replicas/:site/remove": hosts,
		"POST /datasets/:name/copies/:site/evict":    {signIn, 404, 404, 403, 409, 409, 409}, // There is no copy.
	}
	own := echo.New()
	p.pages.Mount(own)
	for _, route := range own.Routes() {
		statuses, listed := routes[route.Method+" "+route.Path]
		if !listed {
			t.Errorf("%s %s has no expected answers", route.Method, route.Path)
		}
		for j, want := range statuses {
			p.Overwrite("datasets: [{name: ours, size: 1GB, owner: physics, replicas: [{site: north, path: /data/ours}, {site: south, path: /data/ours}]}]")
			path := strings.NewReplacer(":name", "ours", ":site", "north").Replace(route.Path)
			got := p.as(roles[j]).Send(route.Method, path, "name=by-"+roles[j]+"&size=2GB&owner=physics&site=north&path=/data/new")
			if got.URL.Path == "/sign-in" {
				got.Status = signIn
			}
			if got.Status != want {
				t.Errorf("%s %s as %q: %d, want %d", route.Method, route.Path, roles[j], got.Status, want)
			}
		}
	}
}

func TestADatasetFromItsAddingToItsRemoval(t *testing.T) {
	p := newDataPortal(t)
	add := p.as("north-operator").Get("/datasets").Follow("Add a dataset")
	for path, fix := range map[string]string{"/etc": "give a path under /data", "/data/../etc": "give a path under /data", "/data/a b": "use only letters"} {
		add.Press("Add the dataset", "name", "runs", "size", "1GB", "path", path).Expect(http.StatusUnprocessableEntity, fix)
	}
	add.Press("Add the dataset", "name", "runs", "size", "1GB", "path", "/data/runs", "owner", "physics", "description", "<b>Runs</b>").
		Expect(http.StatusOK, "Added dataset runs", "<b>Runs</b>", "/data/runs", "Open to physics")
	p.as("other").Get("/datasets").Expect(http.StatusOK, "scans").Lacks("runs")
	p.as("other").Get("/book?duration=1h&datasets=runs").Expect(http.StatusUnprocessableEntity, "may not read runs; ask an admin of physics")

	edit := p.as("lead").Get("/datasets/runs").Follow("Edit")
	edit.Press("Save", "owner", "biology").Expect(http.StatusUnprocessableEntity, "Only an operator can give")
	edit.Press("Save", "readers", "biology", "forbidden_sites", "south", "erase", "on").Expect(http.StatusOK, "biology, physics", "Never at south", "Are erased")
	booked := p.as("other").Get("/datasets/runs").Follow("Book with it").Press("Book").Expect(http.StatusOK, "1 host at north", "Nothing to move", "/data/runs")

	remove := p.as("lead").Get("/datasets/runs").Follow("Remove")
	remove.Press("Remove").Expect(http.StatusConflict, "runs cannot be removed with 1 booking still to end")
	booked.Follow("Cancel").Press("Cancel")
	remove.Press("Remove").Expect(http.StatusOK, "Removed dataset runs")
}

func TestTheFormSetsSitesSideBySide(t *testing.T) {
	p := newDataPortal(t)
	member := p.as("member")
	offers := member.Get("/book?count=2&duration=1h&datasets=scans").Expect(http.StatusOK, "2 hosts at south", "Sites side by side", "None 32.00 credits", "100 GiB 64.00 credits")
	offers.Press("Book at north").Expect(http.StatusOK, "2 hosts at north", "Reads scans", "planned", "holding 1Gb/s of line")
	offers.Press("Book").Expect(http.StatusOK, "2 hosts at south").Follow("Why here?").
		Expect(http.StatusOK, "chosen by close-to-files", "north 8 100 GiB", "south chosen 4 None")
	member.Get("/book?what=hosts/north&duration=1h&datasets=scans&start=2027-03-01T08:05:00Z").
		Expect(http.StatusOK, "Not enough time to move scans to north", "This would work instead")

	member.Get("/book?count=2&duration=1h").Expect(http.StatusOK).Lacks("Sites side by side").Press("Compare the sites").Expect(http.StatusOK, "Sites side by side")
	member.Get("/book?count=12&duration=1h&splittable=on&policy=fewest-sites&start=2027-03-02T08:00:00Z").Press("Book").
		Expect(http.StatusOK, "10 hosts at north", "2 hosts at south").Follow("Why here?").Expect(http.StatusOK, "No one site had room for all 12", "fewest-sites")
}

func TestAWorkflowsStepReadsTheDatasetsThatAreTicked(t *testing.T) {
	newDataPortal(t).as("member").Get("/workflows/new").
		Press("See times", "name", "Scan", "earliest", "2027-03-02T10:00", "latest_end", "2027-03-03T10:00", "1:name", "read", "1:datasets", "scans").
		Press("Book it all").Follow("read").Expect(http.StatusOK, "at south", "Reads scans")
}

func TestAContractsDataRulesAreAgreedOnItsForm(t *testing.T) {
	p := newDataPortal(t)
	p.as("operator").Get("/contracts/physics-silver/amend").Press("Save without asking", "data.forbidden_sites", "north", "data.erase", "on").
		Expect(http.StatusOK, "no datasets at north", "erased at the end")
	p.as("member").Get("/book?what=hosts/north&duration=1h&datasets=scans").Expect(http.StatusUnprocessableEntity, "forbids reading datasets at north")
}
