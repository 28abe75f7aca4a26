package sessions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

// The chorus is a master and its workers. A worker fails on the hosts that "mute" names.
const chorus = `
sites:
  - {name: lab, driver: local, login_host: login.example.org, hosts: [{names: "l[1-4]", cores: 1, memory: 1GiB}]}
  - {name: annex, driver: local, reaches: [lab], idle: {after: 3s, warning: 1s}, hosts: [{names: a1, cores: 2, memory: 1GiB}]}
  - {name: island, driver: local, hosts: [{names: i1, cores: 1, memory: 1GiB}]}
applications:
  - name: chorus
    elastic: true
    startup: 30s
    parameters: [{name: song, default: la}, {name: mute}]
    master:
      run: echo listening; exec sleep 600
      ready: grep -q listening "$BERTH_LOG" && echo "address=$BERTH_ADDRESS port=4711"
      stop: echo bowing
    worker:
      run: |
        [[ $BERTH_PARAM_MUTE != *$BERTH_HOST* ]] || { echo "no voice"; exit 3; }
        printf 'sings <%s> to %s\n' "$BERTH_PARAM_SONG" "$BERTH_MASTER_PORT"
        exec sleep 600
      ready: grep -q sings "$BERTH_LOG"
    busy: "false"
    connect: {url: "chorus://{{token}}@{{address}}:{{port}}"}
`

func sing(workers int, fields string) string {
	return now(fmt.Sprintf(`"application": "chorus", "parts": [{"site": "lab", "instances": %d}] %s`, workers, fields))
}

func TestASessionStartsInOrderAndIsOnlyForItsOwnerAndThoseTheyAdd(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	const awkward = "it's $(id) `id` \"quoted\"\nand on two lines"
	song, _ := json.Marshal(awkward)
	b := p.awaitState(p.book(sing(3, `, "parameters": {"song": `+string(song)+`}`)), "active")
	if got := strings.Count(p.output(b), "sings <"+awkward+"> to 4711"); got != 3 || b.Workers.Ready != 3 || b.Parts[0].ReadyAt.IsZero() {
		t.Fatalf("%d workers sang: %+v\n%s", got, b, p.output(b))
	}
	if !strings.HasSuffix(b.Connect["url"], "@127.0.0.1:4711") || b.Connect["tunnel"] != "ssh -N -L 4711:127.0.0.1:4711 login.example.org" {
		t.Errorf("connect: %v", b.Connect)
	}
	connects := func(who string) bool {
		return strings.Contains(p.call(who, http.MethodGet, "/bookings/"+b.ID, "", http.StatusOK, nil), b.Connect["url"])
	}
	if connects("colleague") || connects("lead") {
		t.Error("others are shown the credentials")
	}
	id, _ := models.ParseID(b.ID)
	if err := p.Sessions.LetConnect(p.Context(), p.actor("member"), id, p.actor("colleague").ID, true); err != nil || !connects("colleague") {
		t.Errorf("a colleague who was added cannot connect: %v", err)
	}
	b = p.end(b)
	if b.Connect != nil || !strings.Contains(p.output(b), "bowing") {
		t.Errorf("after the end: %v\n%s", b.Connect, p.output(b))
	}
}

func TestAWorkerThatFailsIsRetriedOnASpareHost(t *testing.T) {
	t.Parallel()
	for _, mute := range []string{"l2", "l1"} { // The master is on l1.
		p := start(t, chorus)
		b := p.awaitState(p.book(sing(3, `, "parameters": {"mute": "`+mute+`"}`)), "active")
		if hosts := b.Parts[0].Hosts; len(hosts) != 3 || slices.Contains(hosts, mute) || b.Workers.Ready != 3 {
			t.Errorf("without %s: %+v", mute, b)
		}
		p.end(b)
	}
}

func TestWithNoSpareHostItFailsWholeUnlessFewerWillDo(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	b := p.awaitState(p.book(sing(4, `, "parameters": {"mute": "l3"}`)), "failed")
	if b.Cost != "0" || !strings.Contains(b.Reason, "A worker failed on l3: exit code 3: no voice") {
		t.Errorf("%+v", b)
	}
	p.expectNoProcess(b)

	b = p.awaitState(p.book(sing(4, `, "parameters": {"mute": "l3"}, "least_workers": 3`)), "active")
	if b.Cost != "1800" || b.Workers.Total != 3 || slices.Contains(b.Parts[0].Hosts, "l3") {
		t.Errorf("it should have, and pay for, three workers: %+v", b)
	}
	p.end(b)
}

func TestWorkersAreAddedAndDropped(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	b := p.awaitState(p.book(sing(2, "")), "active")
	resize := func(total, status int) string {
		return p.call("member", http.MethodPut, "/bookings/"+b.ID+"/workers", fmt.Sprintf(`{"total": %d}`, total), status, nil)
	}
	if refusal := resize(5, http.StatusConflict); !strings.Contains(refusal, "3 needed, 2 free") {
		t.Error(refusal)
	}
	resize(4, http.StatusOK)
	b = p.await(b, "four are ready", func(b answer) bool { return b.Workers.Ready == 4 })
	resize(1, http.StatusOK)
	// Workers that are dropped stop one by one, and each is paid for until it has.
	b = p.await(b, "one worker is left, and is all that is paid for", func(b answer) bool {
		cost, _ := models.ParseCredits(b.Cost)
		return len(b.Parts[0].Hosts) == 1 && b.Workers.Ready == 1 && cost < 900*models.Credit
	})
	p.book(now(`"parts": [{"site": "lab", "hosts": 3}]`))
	p.end(b)
}

func TestASessionSpansOnlySitesThatReachEachOther(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	across := func(site string) string {
		return now(`"application": "chorus", "parts": [{"site": "lab", "hosts": 1}, {"site": "` + site + `", "instances": 1}]`)
	}
	if refusal := p.call("member", http.MethodPost, "/bookings", across("island"), http.StatusUnprocessableEntity, nil); !strings.Contains(refusal, "not declared to reach") {
		t.Error(refusal)
	}
	b := p.awaitState(p.book(across("annex")), "active")
	if strings.Count(p.output(b), "sings <la> to 4711") != 2 {
		t.Error(p.output(b))
	}
	p.end(b)
}

func TestAnUnusedSessionIsWarnedAndThenReleased(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	b := p.awaitState(p.book(fmt.Sprintf(`{"start": %q, "duration": "10m", "application": "chorus", "parts": [{"site": "annex", "hosts": 1}]}`, p.Calendar.Now().Add(10))), "done")
	history := p.call("member", http.MethodGet, "/bookings/"+b.ID+"/events", "", http.StatusOK, nil)
	if !strings.Contains(history, "will be released in 1s") || !strings.HasPrefix(b.Reason, "Released, since nobody used it") {
		t.Errorf("%s\n%s", b.Reason, history)
	}
}

func TestWhatCannotRunIsRefusedWhenBooking(t *testing.T) {
	t.Parallel()
	p := start(t, chorus)
	for request, want := range map[string]string{
		now(`"script": "id", "parts": [{"hosts": 1}]`): "no site here runs a member's script",
		sing(1, `, "setup": "id"`):                     "does not run members' own lines",
		sing(1, `, "parameters": {"key": "C"}`):        "no such parameter",
		sing(1, `, "least_workers": 2`):                "up to the 1 asked for",
		sing(1, `, "script": "id"`):                    "not both",
	} {
		if refusal := p.call("member", http.MethodPost, "/bookings", request, http.StatusUnprocessableEntity, nil); !strings.Contains(refusal, want) {
			t.Errorf("%s: %s", request, refusal)
		}
	}
}
