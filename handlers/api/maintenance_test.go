package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func maintenanceOf(fields string) string {
	return `{"start": "2027-03-22T08:00:00Z", "end": "2027-03-22T12:00:00Z", "reason": "Firmware", ` + fields + `}`
}

func TestMaintenanceIsTriedPlannedReadAndCalledOff(t *testing.T) {
	p := newPortal(t)
	operator, member, south := p.as("operator"), p.as("member"), maintenanceOf(`"site": "south"`)
	booked := member.do("POST /bookings", hostsAt(9, 1)).is(http.StatusCreated).text("id")

	tried := operator.do("POST /maintenance?dry_run=true", south).is(http.StatusOK)
	if stored := must.Get(p.Store.MaintenanceDuring(t.Context(), models.Span{})); len(stored) > 0 || tried.text("impact.stranded.0") != booked {
		t.Fatalf("a dry run stored %v, and answered %s", stored, tried.Body)
	}
	p.as("north-operator").do("POST /maintenance", south).is(http.StatusForbidden)
	path := "/maintenance/" + operator.do("POST /maintenance", south).is(http.StatusCreated).text("id")
	member.do("POST /bookings", hostsAt(9, 1)).is(http.StatusConflict)
	if read := member.do("GET "+path, "").is(http.StatusOK); read.text("site") != "south" || read.text("end") != "2027-03-22T12:00:00Z" {
		t.Errorf("it reads as %s", read.Body)
	}

	operator.do("DELETE "+path, "", "If-Match", `"other"`).is(http.StatusPreconditionFailed)
	operator.do("DELETE "+path, "").is(http.StatusNoContent)
	operator.do("DELETE "+path, "").is(http.StatusNotFound)
	member.book(hostsAt(9, 1))
}

func TestMaintenanceClosesOnlyAClusterThatReservesAndOnlyUnlessToldNotTo(t *testing.T) {
	p := newPortal(t)
	p.Apply(`sites:
  - {name: cluster, driver: slurm, hosts: [{names: "c[1-2]", cores: 4, memory: 8GiB}]}
  - {name: campus, driver: slurm, slurm: {cannot_reserve: true}, hosts: [{names: k1, cores: 4, memory: 8GiB}]}`)
	for fields, want := range map[string]bool{
		`"site": "cluster"`: true, `"site": "cluster", "hosts": "c1"`: true, `"site": "cluster", "close_at_cluster": false`: false,
		`"site": "campus"`: false, `"site": "south", "close_at_cluster": true`: false, `"pool": "solver", "amount": 1`: false,
	} {
		answer := p.as("operator").do("POST /maintenance", maintenanceOf(fields)).is(http.StatusCreated)
		stored := must.Get(p.Store.Maintenance(t.Context(), must.Get(models.ParseID(answer.text("id")))))
		if stored.ClosesCluster != want || answer.raw("close_at_cluster") != fmt.Sprint(want) {
			t.Errorf("%s: stored %v, and answered %s", fields, stored.ClosesCluster, answer.Body)
		}
	}
}

func TestWrongMaintenanceIsRefusedByField(t *testing.T) {
	operator := newPortal(t).as("operator")
	for body, field := range map[string]string{
		maintenanceOf(`"site": "nowhere"`):                 "site",
		maintenanceOf(`"site": "south", "hosts": "zz[1-"`): "hosts",
		maintenanceOf(`"site": "south", "hosts": "zz1"`):   "hosts",
		maintenanceOf(`"site": "south", "hosts": " "`):     "hosts",
		maintenanceOf(`"site": "south", "amount": 2`):      "amount",
		maintenanceOf(`"site": "south", "pool": "solver"`): "pool",
		maintenanceOf(`"pool": "solver", "amount": 9999`):  "amount",

		`{"site": "south", "start": "2027-03-22T08:00:00Z", "reason": "Firmware"}`:                                "end",
		`{"site": "south", "start": "2027-03-22T08:00:00Z", "end": "2027-03-22T07:00:00Z", "reason": "Firmware"}`: "end",
		`{"site": "south", "start": "2027-03-22T08:00:00Z", "end": "2027-03-22T09:00:00Z", "reason": " "}`:        "reason",
	} {
		if refused := operator.do("POST /maintenance", body).is(http.StatusUnprocessableEntity); refused.text("errors.0.field") != field {
			t.Errorf("%s: want the field %s, got %s", body, field, refused.Body)
		}
	}
}
