package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/views"
)

const closeBox = "Close the nodes at the cluster too"

func clusterConsole(t *testing.T) *console {
	c := newConsole(t)
	c.Apply(`sites:
  - {name: cluster, driver: slurm, hosts: [{names: "c[1-2]", cores: 4, memory: 8GiB}]}
  - {name: campus, driver: slurm, slurm: {cannot_reserve: true}, hosts: [{names: k1, cores: 4, memory: 8GiB}]}`)
	return c
}

func TestTheFormClosesAClusterUnlessThatIsUnticked(t *testing.T) {
	c := clusterConsole(t)
	c.get("/maintenance/new?pool=").want(http.StatusOK, "!"+closeBox)
	c.get("/maintenance/new?site=south"+tomorrowMorning).want(http.StatusOK, "!At the cluster")
	c.get("/maintenance/new?site=campus"+tomorrowMorning).want(http.StatusOK, "cannot make reservations there")
	preview := c.get("/maintenance/new?site=cluster"+tomorrowMorning).want(http.StatusOK, closeBox, "Saving closes these nodes")
	here := c.post("/maintenance/new", asShown(preview.text)).want(http.StatusSeeOther).location
	c.get(here).want(http.StatusOK, "Berth is closing these nodes")

	unticked := strings.Replace(asShown(c.get(here+"/edit").text), views.CloseField+"=on", "", 1)
	preview = c.post(here+"/edit", unticked+"&"+views.PreviewButton+"=yes").want(http.StatusOK, "calendar alone")
	c.post(here+"/edit", asShown(preview.text)).want(http.StatusSeeOther)
	c.get(here).want(http.StatusOK, "calendar alone")

	c.actor = c.Actor("north-operator@example.org")
	c.get("/maintenance/new").want(http.StatusOK, "!"+closeBox)
}

func TestMaintenanceSaysHowItsClusterStands(t *testing.T) {
	c := clusterConsole(t)
	here := c.post("/maintenance/new", asShown(c.get("/maintenance/new?site=cluster"+tomorrowMorning).text)).want(http.StatusSeeOther).location
	m := must.Get(c.Store.MaintenanceDuring(t.Context(), models.Span{}))[0]
	seen := func(closure models.Closure) {
		closure.Name, closure.Hosts = "berth-m-maintenance-1", m.Hosts
		must.OK(t, c.Store.Transaction(t.Context(), func(tx *store.Store) error {
			return tx.SaveCluster(t.Context(), models.Cluster{SiteID: m.SiteID, Closures: map[models.ID]models.Closure{m.ID: closure}})
		}))
	}
	seen(models.Closure{Span: m.Span, Made: true, Unknown: "c2"})
	c.get(here).want(http.StatusOK, "Closed for that time", "berth-m-maintenance-1", "Slurm has no node named")
	seen(models.Closure{Span: models.SpanOf(m.Start, 60), Made: true})
	c.get(here).want(http.StatusOK, "Berth is closing these nodes")
	seen(models.Closure{Span: m.Span, Problem: "Slurm refused: Invalid user id"})
	c.get(here).want(http.StatusOK, "Not yet closed as planned", "Invalid user id")
	must.OK(t, c.pages.Reservations.Pause(t.Context(), c.actor, "cluster", true))
	c.actor = c.Actor("other@example.org")
	c.get(here).want(http.StatusOK, "cluster is paused by its operators", "!Invalid user id")
}
