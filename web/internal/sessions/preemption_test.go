package sessions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const contested = `
sites:
  - {name: lab, driver: local, grace: 2s, hosts: [{names: "l[1-3]", cores: 1, memory: 1GiB}]}
applications:
  - name: crunch
    parameters: [{name: saves, default: "no"}]
    worker:
      run: |
        trap 'echo warned; exit' TERM
        while sleep 0.2; do [ "$BERTH_PARAM_SAVES" = no ] || $BERTH_CHECKPOINT; done
  - name: analyse
    worker: {run: exec sleep 600}
`

const tiers = `
  - name: chemistry
    members: [member@example.org]
    contracts:
      - {name: bronze, tier: bronze, prices: {core_hour: 0.0072}, steering: {rebate: 50}}
      - {name: gold, tier: gold, prices: {core_hour: 3600}}
`

func TestAGoldSessionStopsOnlyTheBronzeWorkThatItNeedsWhichThenRunsAgain(t *testing.T) {
	t.Parallel()
	p := startWith(t, contested+community+tiers)
	stored := func(b answer) *models.Booking {
		id, _ := models.ParseID(b.ID)
		found, err := p.Store.BookingWithHolds(p.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	var bronze []answer
	for _, saves := range []string{"no", "yes", "no"} {
		bronze = append(bronze, p.book(fmt.Sprintf(
			`{"contract": "bronze", "queued": true, "application": "crunch", "parameters": {"saves": %q}, "parts": [{"hosts": 1}]}`, saves)))
	}
	for _, b := range bronze {
		p.awaitState(b, "active")
	}
	apptest.Await(t, "checkpoints are noted", func() bool { return stored(bronze[1]).Holds[0].Yield.Saved > stored(bronze[2]).Start })
	first := stored(bronze[1])

	const urgent = `{"contract": "gold", "urgent": true, "duration": "10m", "application": "analyse", "parts": [{"hosts": 1}]}`
	if offers := p.call("member", http.MethodPost, "/offers", urgent, http.StatusOK, nil); !strings.Contains(offers, `"displaces":{"bookings":1,"cores":1`) {
		t.Errorf("offers: %s", offers)
	}
	gold := p.awaitState(p.book(urgent), "active")
	p.awaitState(bronze[1], "queued")
	if a, c := stored(bronze[0]), stored(bronze[2]); a.State != models.Active || c.State != models.Active || a.Queue.Preemptions+c.Queue.Preemptions > 0 {
		t.Errorf("the others are %s and %s", a.State, c.State)
	}
	runs, err := p.Store.Bookings(p.Context(), models.BookingFilter{States: []models.State{models.Preempted}})
	if err != nil || len(runs) != 1 || runs[0].UID != first.UID {
		t.Fatalf("preempted runs: %+v, %v", runs, err)
	}
	contract, err := p.Store.ContractNamed(p.Context(), "bronze")
	// A second costs two millionths of a credit, and the rebate is half.
	if err != nil || contract.Used != models.Credits(runs[0].Length()) {
		t.Errorf("%s were charged for %s: %v", contract.Used, runs[0].Length(), err)
	}
	if output := p.output(answer{ID: runs[0].ID.String()}); !strings.Contains(output, "warned") {
		t.Errorf("it was not signalled: %q", output)
	}

	p.end(gold)
	p.awaitState(bronze[1], "active")
	for _, b := range bronze {
		p.end(b)
	}
}
