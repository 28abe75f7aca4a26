package wire_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models/must"
)

// everyField is no request that could be booked, which is not for this package to judge.
const everyField = `{
	"name": "Wing test", "community": "physics", "contract": "physics-silver", "max_cost": "12.5",
	"start": "2027-03-22T08:00:00Z", "window": {"earliest": "2027-03-22T09:00:00Z", "latest_end": "2027-03-23T09:00:00Z"},
	"queued": true, "urgent": true, "if_preempted": "end", "duration": "2h", "after": ["7"], "after_any": ["8"],
	"repeat": {"rrule": "FREQ=WEEKLY;COUNT=3", "time_zone": "Europe/Berlin", "skip_clashes": true, "alike": true},
	"parts": [{
		"site": "north", "hosts": 1, "instances": 2, "cores": 3, "memory": "16GiB", "gpus": 4, "bandwidth": "1Gb/s",
		"gpu_model": "A100", "cpu_model": "EPYC", "class": "large", "labels": ["quiet"], "speed": 1.5, "fabric": "infiniband",
		"one_subnet": true, "sharing": "dedicated", "image": "debian@2", "datasets": ["run-3"], "splittable": true
	}],
	"policy": "worst-fit", "pools": {"solver": 2}, "computing_share": 0.5, "task_bandwidth": "100Mb/s",
	"application": "dask", "parameters": {"threads": "2"}, "script": "hostname", "setup": "module load python",
	"directory": "/scratch", "inputs": ["data.csv"], "least_workers": 2, "user_data": "#cloud-config",
	"each": {"cores": 2, "memory": "4GiB", "gpus": 0.25}, "own_jobs": true, "inside": "9", "accept": "0a1b", "for": "member@example.org", "answers": {"cost_code": "A12"}
}`

func TestEveryFieldOfARequestSurvivesBothConversions(t *testing.T) {
	var sent wire.BookingRequest
	must.OK(t, json.Unmarshal([]byte(everyField), &sent))
	for _, fields := range []reflect.Value{reflect.ValueOf(sent), reflect.ValueOf(sent.Parts[0]), reflect.ValueOf(*sent.Repeat)} {
		for _, field := range reflect.VisibleFields(fields.Type()) {
			if fields.FieldByIndex(field.Index).IsZero() {
				t.Errorf("everyField lacks %s", field.Name)
			}
		}
	}

	model, invalid := sent.Model()
	must.OK(t, invalid.Err())
	if back := wire.RequestOf(model); !reflect.DeepEqual(*back, sent) {
		t.Errorf("got back %s", must.Get(json.Marshal(back)))
	}
}

func TestAWorkflowNamesEachUnreadableFieldByItsPath(t *testing.T) {
	var sent wire.WorkflowRequest
	must.OK(t, json.Unmarshal([]byte(`{"max_cost": "", "bookings": [{}, {"duration": "soon", "parts": [{}, {"memory": "16G"}]}]}`), &sent))

	_, invalid := sent.Model()
	var fields []string
	for _, fault := range invalid {
		fields = append(fields, fault.Field)
	}
	if got, want := strings.Join(fields, " "), "max_cost bookings[1].duration bookings[1].parts[1].memory"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
