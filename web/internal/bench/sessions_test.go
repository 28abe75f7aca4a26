//go:build bench

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// daskByHand is what a member would submit: one job, whose workers start beside the scheduler and wait for its file.
const daskByHand = `T="--protocol tls --tls-ca-file c.pem --tls-cert c.pem --tls-key k.pem --no-dashboard --dashboard-address 127.0.0.1:0 --host 127.0.0.1"
dask scheduler $T --port 0 --scheduler-file s.json &
srun dask worker $T --scheduler-file s.json --nthreads 1 --no-nanny --death-timeout 60 &
wait`

const connectByHand = `import json, os, time
from distributed import Client, Security
os.chdir(%q)
while not os.path.exists("s.json") or not os.path.getsize("s.json"): time.sleep(0.02)
security = Security(tls_ca_file="c.pem", tls_client_cert="c.pem", tls_client_key="k.pem", require_encryption=True)
client = Client(scheduler_file="s.json", security=security)
while len(client.nthreads()) < 4: time.sleep(0.02)
`

// notebook has imported Dask before the clock starts. Its function connects with some lines, and returns once four workers have answered.
func notebook(t *testing.T) (compute func(connect string)) {
	cmd := exec.CommandContext(t.Context(), "/usr/bin/python3", "-uc",
		"import distributed, sys\nprint()\nexec(sys.stdin.read())\nprint(len(client.run(lambda: 1)))\nclient.close()")
	input, output := must.Get(cmd.StdinPipe()), bufio.NewReader(must.Get(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	must.Get(output.ReadString('\n'))
	return func(connect string) {
		must.Get(io.WriteString(input, connect))
		_ = input.Close()
		if workers, err := output.ReadString('\n'); workers != "4\n" {
			t.Fatalf("%q workers answered: %v", workers, err)
		}
	}
}

type liveSession struct {
	ID, State, Reason string
	Connect           map[string]string

	t *testing.T
	c apptest.Client
}

func (s *liveSession) call(method, path, body string) {
	if status, text := s.c.Call(s.t, method, "/api/v1/bookings"+path, body); status >= 300 || json.Unmarshal(text, s) != nil || s.State == "failed" {
		s.t.Fatalf("%d %s", status, text)
	}
}

// open gives a visitor who has followed one of the session's links.
func (s *liveSession) open(link string) *apptest.Visitor {
	var ticket struct{ URL string }
	_, text := s.c.Call(s.t, http.MethodPost, "/api/v1/bookings/"+s.ID+"/links/"+link, "")
	must.OK(s.t, json.Unmarshal(text, &ticket))
	visitor := apptest.NewVisitor(s.t, s.c.Address)
	if reply := visitor.Open(ticket.URL); reply.Status != http.StatusOK {
		s.t.Fatal(reply)
	}
	return visitor
}

func (s *liveSession) startNow(application string) {
	s.call(http.MethodPost, "", fmt.Sprintf(`{"start": %q, "duration": "30m", "application": %q, "parts": [{"instances": 1}]}`, time.Now().Format(time.RFC3339), application))
	s.await("active")
}

func (s *liveSession) end() {
	s.call(http.MethodDelete, "/"+s.ID, "")
	s.await("done")
}

func (s *liveSession) await(state string) {
	apptest.Await(s.t, "the session is "+state, func() bool {
		time.Sleep(30 * time.Millisecond) // Asking more often would take the cores from what is measured.
		s.call(http.MethodGet, "/"+s.ID, "")
		return s.State == state
	})
}

// use books four workers, and gives the time from their start until the session was seen to be active, and until they had all answered.
func (s *liveSession) use(start func() time.Time) (active, answered time.Duration) {
	compute := notebook(s.t)
	from := start()
	s.call(http.MethodPost, "", fmt.Sprintf(`{"start": %q, "duration": "10m", "application": "dask", "parts": [{"instances": 4}]}`, from.Format(time.RFC3339)))
	s.await("active")
	active = time.Since(from)
	compute(s.Connect["python"])
	answered = time.Since(from)
	s.end()
	return active, answered
}

func TestSessions(t *testing.T) {
	const rounds = 7
	cluster, in := slurmtest.StartBare(t, 4), apptest.Install(t, false)
	in.Admin(fmt.Sprintf(`sites:
  - {name: cluster, driver: slurm, slurm: {conf: %s}, logins: {%s: %s}, hosts: [{names: "n[1-4]", cores: 8, memory: 16000MiB}]}
communities: [{name: c, members: [%[2]s], contracts: [{name: c-silver, tier: silver}]}]`, cluster.Conf, member(0), slurmtest.Member), "apply", "-")
	session := liveSession{t: t, c: apptest.Client{Address: in.Serve().Address, Token: in.Admin("", "token", member(0))}}

	var byHand, unannounced timings
	for round := range rounds {
		folder := filepath.Join(cluster.Scratch, fmt.Sprint(round))
		cluster.As(slurmtest.Member, "sh", "-c", `mkdir "$0" && cd "$0" &&
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=dask -keyout k.pem -out c.pem`, folder)
		var job string
		compute := notebook(t)
		byHand.time(func() {
			job = cluster.Submit(slurmtest.Member, daskByHand, "--ntasks=4", "--time=10", "--chdir="+folder)
			compute(fmt.Sprintf(connectByHand, folder))
		})
		cluster.Run("scancel", job)
		cluster.Await(job, "CANCELLED")
		_, took := session.use(time.Now)
		unannounced = append(unannounced, took)
	}
	t.Log("by hand", byHand, "through Berth", unannounced)
	hand, berth := byHand.percentile(50), unannounced.percentile(50)
	report(t, "Four Dask workers, unannounced", fmt.Sprintf("%v, against %v by hand: %v more", berth, hand, rounded(berth-hand)), "2 s more")

	active, answered := session.use(func() time.Time { return time.Now().Truncate(time.Second).Add(30 * time.Second) })
	report(t, "The same, booked ahead", fmt.Sprintf("active %v after its start, and all had answered after %v", rounded(active), rounded(answered)), "Usable at its start")
}
