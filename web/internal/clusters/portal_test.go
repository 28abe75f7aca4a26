//go:build full

package clusters

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const member, outsider = slurmtest.Member, slurmtest.Outsider

const community = `
communities:
  - name: physics
    members: [member@example.org, colleague@example.org]
    contracts: [{name: physics-silver, tier: silver, prices: {core_hour: 1}}]
`

// siteOn describes a cluster. Keys go under slurm, and lines under the site.
func siteOn(name string, c *slurmtest.Cluster, keys string, lines ...string) string {
	if !strings.Contains(keys, "poll_every") {
		keys += ", poll_every: 1s"
	}
	if !strings.Contains(keys, "command_prefix") {
		keys += prefixKey(c.Site().Settings.Slurm.CommandPrefix)
	}
	return fmt.Sprintf(`
  - name: %s
    driver: slurm
    slurm: {conf: %s%s}
    logins: {member@example.org: %s, colleague@example.org: no-such-account}
    hosts: [{names: "n[1-%d]", cores: 8, memory: 16000MiB}]
    %s
`, name, c.Conf, keys, member, len(c.Hosts()), strings.Join(lines, "\n    "))
}

func prefixKey(words []string) string {
	return ", command_prefix: " + string(must.Get(json.Marshal(words)))
}

type portal struct {
	*testing.T
	*apptest.Running
	member apptest.Client
}

type answer struct {
	ID, State, Reason, Cost string
	Start, End              time.Time
	Parts                   []struct {
		Site, Reservation string
		Hosts             []string
	}
	NotGuaranteed bool `json:"not_guaranteed"`
	Queue         struct {
		Why      string
		Forecast time.Time `json:"forecast_start"`
	}
	Risks    []struct{ Reason string }
	Securing []struct {
		Text string
		Jobs []string
	}
}

// start serves some sites, and whatever follows them in the file. At the test's end the books must be right.
func start(t *testing.T, sites string) portal { return serve(t, "sites:"+sites+community) }

func serve(t *testing.T, federation string) portal {
	p := portal{T: t, Running: apptest.Start(t, apptest.Options{Federation: federation})}
	p.member = apptest.Client{Address: p.Address + "/api/v1", Token: p.Token("member@example.org")}
	t.Cleanup(func() {
		rows, err := p.Store.AllRows(context.WithoutCancel(t.Context()))
		must.OK(p.T, err)
		if report := audit.Check(rows, p.Calendar.Now()); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	p.await("every cluster has been seen", func() bool { return len(p.clusters()) == strings.Count(federation, "driver: slurm") })
	return p
}

func (p portal) await(what string, condition func() bool) {
	p.Helper()
	apptest.Await(p.T, what, condition)
}

func (p portal) clusters() map[models.ID]models.Cluster {
	clusters, err := p.Store.Clusters(p.Context())
	must.OK(p.T, err)
	return clusters
}

func (p portal) call(method, path, body string, want int) (b answer) {
	p.Helper()
	status, text := p.member.Call(p.T, method, path, body)
	if status != want {
		p.Fatalf("%s %s: %d, want %d: %s", method, path, status, want, text)
	}
	if status < 300 {
		must.OK(p.T, json.Unmarshal(text, &b))
	}
	return b
}

func in(wait time.Duration) string { return time.Now().Add(wait).Format(time.RFC3339) }

// request is for ten minutes.
func request(wait time.Duration, fields string) string {
	return fmt.Sprintf(`{"start": %q, "duration": "10m", %s}`, in(wait), fields)
}

func (p portal) book(wait time.Duration, fields string) answer {
	p.Helper()
	return p.call(http.MethodPost, "/bookings", request(wait, fields), http.StatusCreated)
}

func (p portal) fits(wait time.Duration, fields string) bool {
	var offers struct{ Offers, Items []struct{ Start time.Time } }
	body := request(wait, fields)
	status, text := p.member.Call(p.T, http.MethodPost, "/offers", body)
	must.OK(p.T, json.Unmarshal(text, &offers))
	found := append(offers.Offers, offers.Items...)
	return status == http.StatusOK && len(found) > 0 && found[0].Start.Before(time.Now().Add(wait+5*time.Second))
}

func (p portal) until(b answer, what string, condition func(answer) bool) answer {
	p.Helper()
	p.await(what, func() bool {
		b = p.call(http.MethodGet, "/bookings/"+b.ID, "", http.StatusOK)
		if !condition(b) && b.State == "failed" {
			p.Fatalf("it failed before %s: %s", what, b.Reason)
		}
		return condition(b)
	})
	return b
}

func (p portal) state(b answer, state string) answer {
	p.Helper()
	return p.until(b, "it is "+state, func(b answer) bool { return b.State == state })
}

func (p portal) secured(b answer) answer {
	p.Helper()
	return p.until(b, "it is secured", func(b answer) bool {
		for _, part := range b.Parts {
			if part.Reservation == "" {
				return false
			}
		}
		return true
	})
}

// has waits until a reservation has some fields, each written Key=value.
func (p portal) has(c *slurmtest.Cluster, name string, fields ...string) {
	p.Helper()
	var last map[string]string
	defer func() {
		if p.Failed() {
			p.T.Log("it has", last)
		}
	}()
	p.await(fmt.Sprint(name, " has ", fields), func() bool {
		last = c.Reservations()[name]
		for _, field := range fields {
			if key, value, _ := strings.Cut(field, "="); last[key] != value {
				return false
			}
		}
		return true
	})
}

func span(b answer) []string {
	return []string{fmt.Sprint("StartTime=", b.Start.Unix()), fmt.Sprint("EndTime=", b.End.Unix())}
}

func (p portal) north() *models.Site {
	snapshot, err := p.Calendar.Snapshot(p.Context())
	must.OK(p.T, err)
	return snapshot.Inventory.SiteNamed("north")
}

func (p portal) pause(paused bool) {
	must.OK(p.T, p.Reservations.Pause(p.Context(), models.System(), "north", paused))
}
