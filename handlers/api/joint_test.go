package api_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/scheduler/features/queues"
)

func TestQueuedWorkGivesItsProfileAndLearnsHowItWasPlaced(t *testing.T) {
	p := newPortal(t)
	p.Apply(`sites: [{name: south, queue: joint, hosts: [{names: "s[01-04]", cores: 16, memory: 64GiB, speed: 2}]}]`)
	member := p.as("member")
	with := func(fields string) string {
		return `{"duration": "1h", "parts": [{"site": "south", "hosts": 2}], ` + fields + `}`
	}
	for fields, wrong := range map[string]string{
		`"queued": true, "computing_share": 1.5`:                `"computing_share"`,
		`"queued": true, "task_bandwidth": "100MB"`:             `"task_bandwidth"`,
		`"start": "2027-03-22T08:00:00Z", "computing_share": 0`: `"computing_share"`,
	} {
		member.do("POST /bookings", with(fields)).is(http.StatusUnprocessableEntity).has("errors.0.field", wrong)
	}
	body := with(`"queued": true, "computing_share": 0.5, "task_bandwidth": "100Mb/s"`)
	member.do("POST /offers", body).has("offers.0.request.computing_share", "0.5").has("offers.0.request.task_bandwidth", `"100Mb/s"`)
	path := member.book(body)
	if _, err := queues.New(p.Store, p.Calendar, p.Waitlist()).Pass(t.Context()); err != nil {
		t.Fatal(err)
	}
	member.do("GET "+path, "").has("queue.allocated", `{"by":"local_search","unsolved":"no solver is installed","beside":0,"stretch":0.75}`)
}
