//go:build full

package openstack

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/openstack/openstacktest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const federation = `
operators: [operator@example.org]
sites:
  - {name: cloud, driver: openstack, boot_time: 1s, openstack: {cloud: %s, clouds_file: %q}, migration: {automatic: true}, hosts: [%s]}
images:
  - {name: tiny, source: %q}
communities:
  - {name: physics, members: [member@example.org], contracts: [{name: silver, tier: silver, default: true, prices: {core_hour: 3600}}]}`

// portal is the whole of Berth, with the cloud as its one site.
type portal struct {
	*bed
	berth  *apptest.Running
	member apptest.Client
}

type booked struct {
	ID, State, Reason, Cost string
	Parts                   []struct {
		Hosts    []string
		Machines []struct{ Name, Host, State, Console string }
	}
}

func newPortal(t *testing.T, hosts string) *portal {
	p := &portal{bed: newBed(t)}
	image := filepath.Join(t.TempDir(), "tiny.img")
	must.OK(p, os.WriteFile(image, diskstest.Raw("tiny", 1<<16), 0o600))
	p.berth = apptest.Start(t, apptest.Options{
		Settings: app.Settings{SurveyEvery: "2s"}, Federation: fmt.Sprintf(federation, openstacktest.Name, p.File, hosts, image),
	})
	p.member = apptest.Client{Address: p.berth.Address, Token: p.berth.Token("member@example.org")}
	snapshot, err := p.berth.Calendar.Snapshot(t.Context())
	must.OK(p, err)
	p.site = *snapshot.Inventory.SiteNamed("cloud")
	return p
}

func (p *portal) call(method, path, body string) (b booked) {
	p.Helper()
	status, answer := p.member.Call(p.T, method, "/api/v1/bookings"+path, body)
	if status/100 != 2 {
		p.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	must.OK(p, json.Unmarshal(answer, &b))
	return b
}

// book takes the earliest start that there is.
func (p *portal) book(part string) booked {
	now := models.TimeOf(time.Now())
	return p.call("POST", "", fmt.Sprintf(`{"window": {"earliest": %q, "latest_end": %q}, "duration": "20m", "parts": [{"image": "tiny", %s}]}`, now, now.Add(models.Hour), part))
}

// await waits for a state, and for Nova to run the booking's servers on exactly these hosts, as Berth says it does.
func (p *portal) await(b booked, state string, hosts ...string) booked {
	p.Helper()
	await(p.T, fmt.Sprint("the booking is ", state, " on ", hosts), func() bool {
		b = p.call("GET", "/"+b.ID, "")
		if b.State != state && models.State(b.State).Final() {
			p.Fatalf("it is %s: %s", b.State, b.Reason)
		}
		var running, shown []string
		for _, s := range p.servers("") {
			running = append(running, strings.TrimSuffix(s.Host+" "+s.Status, " ACTIVE"))
		}
		for _, m := range b.Parts[0].Machines {
			if m.State == "running" {
				shown = append(shown, m.Host)
			}
		}
		slices.Sort(running)
		slices.Sort(shown)
		return b.State == state && slices.Equal(running, hosts) && slices.Equal(shown, hosts)
	})
	return b
}

func (p *portal) expectTidy() {
	p.Helper()
	rows, err := p.berth.Store.AllRows(p.Context())
	must.OK(p, err)
	if breaches := audit.Check(rows, p.berth.Calendar.Now()).Breaches; breaches != nil || p.others() != 0 || len(p.images()) != 1 {
		p.Errorf("breaches: %v; %d images and %d other things", breaches, len(p.images()), p.others())
	}
}

func (p *portal) condition() *display.SiteCondition {
	c, err := p.berth.Survey().Condition(p.Context(), models.System(), p.site.ID)
	must.OK(p, err)
	return c
}

func TestServersRunOnTheHostsThatBerthChoseAndAreGoneAfterwards(t *testing.T) {
	t.Parallel()
	p := newPortal(t, "")
	must.OK(p, p.berth.Survey().Ask(t.Context(), models.System(), "cloud", models.DiscoverHosts))
	await(t, "the hosts are discovered", func() bool { return len(p.condition().Findings) == 3 })
	for _, host := range bothHosts {
		_, err := p.berth.Survey().Adopt(t.Context(), models.System(), "cloud", 1, host.Name)
		must.OK(p, err)
	}

	b := p.await(p.book(`"hosts": 2`), "active", "host1", "host2")
	for _, m := range b.Parts[0].Machines {
		if s := p.servers(strings.TrimPrefix(m.Name, "berth-"+p.site.Mark+"-")); len(s) != 1 || s[0].Host != m.Host || s[0].Flavor["vcpus"] != 1000.0 {
			t.Errorf("%+v is, to Nova, %+v", m, s)
		}
	}
	p.call("DELETE", "/"+b.ID, "")
	p.await(b, "done")
	p.expectTidy()
}

func TestAServerInErrorIsReplacedOrFailsItsBookingUncharged(t *testing.T) {
	t.Parallel()
	// Berth is told of more cores than Nova has.
	p := newPortal(t, `{names: "host[1-2]", cores: 2000, memory: 64GiB}`)
	b := p.await(p.book(`"instances": 1, "cores": 1001, "memory": "1GiB"`), "failed")
	if !strings.Contains(b.Reason, "No valid host") || b.Cost != "0" {
		t.Errorf("%+v", b)
	}

	b = p.await(p.book(`"instances": 1, "cores": 1, "memory": "1GiB"`), "active", "host1")
	openstacktest.Call(t, p.Nova, "POST", "servers/"+p.servers("")[0].ID+"/action", object{"os-resetState": object{"state": "error"}}, nil)
	p.await(b, "active", "host2")
	p.call("DELETE", "/"+b.ID, "")
	p.await(b, "done")
	p.expectTidy()
}

func TestAMachineLeavesAHostThatIsDisabledOrDown(t *testing.T) {
	p := newPortal(t, `{names: "host[1-2]", cores: 8, memory: 64GiB}`)
	b := p.await(p.book(`"instances": 1, "cores": 1, "memory": "1GiB"`), "active", "host1")
	first := p.servers("")[0].ID

	enable := p.setService("host1", object{"status": "disabled"})
	p.await(b, "active", "host2")
	if p.servers("")[0].ID != first {
		t.Error("it was replaced, not migrated")
	}
	enable()
	await(t, "host1 is open", func() bool { return p.condition().Hosts[1].MaintenanceID == 0 })

	revive := p.setService("host2", object{"forced_down": true})
	p.await(b, "active", "host1")
	revive()
	await(t, "the outage is closed", func() bool {
		outages, err := p.berth.Outages.List(t.Context(), models.System(), 0, models.Search{})
		return err == nil && len(outages) == 1 && !outages[0].Lasts()
	})
	p.call("DELETE", "/"+b.ID, "")
	p.await(b, "done")
	p.expectTidy()
}
