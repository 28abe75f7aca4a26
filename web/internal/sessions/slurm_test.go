//go:build full

package sessions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// The echo's worker fails on the nodes that "mute" names.
const echo = `
applications:
  - name: echo
    elastic: true
    startup: 20s
    parameters: [{name: words}, {name: mute}]
    master: {run: exec sleep 600}
    worker:
      run: |
        [[ $BERTH_PARAM_MUTE != *$SLURMD_NODENAME* ]] || { echo "no voice"; exit 3; }
        printf 'says <%s>\n' "$BERTH_PARAM_WORDS"
        exec sleep 600
      ready: grep -q says "$BERTH_LOG"
`

type onCluster struct {
	portal
	cluster *slurmtest.Cluster
}

// serveCluster lends n1 to n3. The keys are more of the site's, and slurm more of its driver's.
func serveCluster(t *testing.T, cluster *slurmtest.Cluster, keys, slurm string) onCluster {
	if !strings.Contains(slurm, "command_prefix") {
		slurm = fmt.Sprintf("command_prefix: [%s], %s", cluster.Prefix, slurm)
	}
	c := onCluster{start(t, fmt.Sprintf(`
sites:
  - name: cluster
    driver: slurm
    slurm: {conf: %s, %s}
    logins: {member@example.org: %s}
    hosts: [{names: "n[1-3]", cores: 8, memory: 16000MiB}]
    %s
`, cluster.Conf, slurm, slurmtest.Member, keys)+echo), cluster}
	apptest.Await(t, "the cluster has been seen", func() bool { return len(must.Get(c.Store.Clusters(c.Context()))) == 1 })
	return c
}

func startCluster(t *testing.T, keys string) onCluster {
	return serveCluster(t, slurmtest.Start(t, 3), keys, "")
}

// asMember runs lines as the member would on a login node.
func (c onCluster) asMember(folder, lines string) string {
	c.Helper()
	return c.cluster.As(slurmtest.Member, "bash", "-c", "exec 2>&1; cd "+folder+"\n"+lines)
}

func (c onCluster) jobs(format string) []string {
	return slices.Sorted(slices.Values(strings.Fields(c.cluster.Run("squeue", "-h", "-u", slurmtest.Member, "-o", format))))
}

func (c onCluster) expectNothingLeft(b answer) {
	c.Helper()
	c.expectNoProcess(b)
	if jobs := c.jobs("%j"); jobs != nil {
		c.Errorf("jobs are left: %v", jobs)
	}
}

func (c onCluster) resize(b answer, total int) answer {
	c.Helper()
	c.call("member", http.MethodPut, "/bookings/"+b.ID+"/workers", fmt.Sprintf(`{"total": %d}`, total), http.StatusOK, nil)
	return c.await(b, "it has its new size", func(b answer) bool { return b.Workers.Ready == total && len(c.jobs("%i")) == total })
}

// awaitIdle follows what the application's busy check says.
func (c onCluster) awaitIdle(b answer, idle bool) {
	c.Helper()
	id, _ := models.ParseID(b.ID)
	apptest.Await(c.T, fmt.Sprint("idle is ", idle), func() bool {
		processes, err := c.Store.ProcessesOf(c.Context(), id)
		return err == nil && processes[0].Progress.Idle == idle
	})
}

func TestDaskOnSlurmGrowsShrinksAndAdmitsOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	b := c.awaitState(c.book(now(`"application": "dask", "parts": [{"instances": 3, "cores": 3}]`)), "active")
	for _, workers := range []int{3, 5, 2} {
		if workers != 3 {
			b = c.resize(b, workers)
		}
		if got, want := c.computeOnAll(b.Connect["python"]), fmt.Sprint(workers, " 5050"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	// The stranger trusts the session's certificate, which is no secret, and has a key of their own.
	own := `import subprocess
subprocess.run("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout k.pem -out own.pem", shell=True, cwd=keys, check=True)
security = `
	lines := strings.NewReplacer("security = ", own, `tls_client_cert=str(keys / "c.pem")`, `tls_client_cert=str(keys / "own.pem")`, "security=security", "security=security, timeout=3").
		Replace(b.Connect["python"])
	if output, err := exec.CommandContext(t.Context(), python, "-c", lines).CombinedOutput(); err == nil || !strings.Contains(string(output), "UNKNOWN_CA") && !strings.Contains(string(output), "TLS (closed)") {
		t.Errorf("with another key: %v\n%s", err, output)
	}
	c.expectNothingLeft(c.end(b))
}

func TestMPIOnSlurmSeesAllItsRanks(t *testing.T) {
	if !isolated(t) {
		return
	}
	c, folder := startCluster(t, ""), programs(t)
	b := c.awaitState(c.book(now(`"application": "mpi", "parts": [{"instances": 3, "cores": 4}]`)), "active")
	launch := func(program string) string {
		return c.asMember(folder, strings.Replace(b.Connect["srun"], "PROGRAM", program, 1))
	}
	expectIn(t, launch("./ranks"), "3 ranks add up to 3")
	nodes := slices.Sorted(slices.Values(strings.Fields(launch("printenv SLURMD_NODENAME"))))
	if len(nodes) != 3 || !slices.Equal(slices.Compact(nodes), b.Parts[0].Hosts) || len(b.Parts[0].Hosts) < 2 {
		t.Errorf("its ranks are on %v, and it booked %v", nodes, b.Parts[0].Hosts)
	}
	c.awaitIdle(b, true)
	c.expectNothingLeft(c.end(b))

	b = c.awaitState(c.book(now(`"application": "mpi", "parts": [{"hosts": 3}], "directory": "`+folder+`", "parameters": {"program": "./ranks $(id)"}`)), "done")
	expectIn(t, c.output(b), "3 ranks add up to 3, given <$(id)>")
	c.expectNothingLeft(b)
}

func TestPROOFOnSlurmHasWorkersOnSeveralNodes(t *testing.T) {
	if !isolated(t) {
		return
	}
	folder, setUp := programs(t), activateROOT(t)
	c := startCluster(t, fmt.Sprintf("private_network: true\n    setup: %q", setUp))
	b := c.awaitState(c.book(now(`"application": "proof", "parts": [{"instances": 3, "memory": "7GiB"}]`)), "active")
	if nodes := slices.Compact(c.jobs("%N")); len(nodes) != 2 || !strings.Contains(b.Connect["root"], `"`+b.Connect["url"]+`"`) {
		t.Errorf("on %v, with %v", nodes, b.Connect)
	}
	c.awaitIdle(b, true)
	// The client stays until the session has been seen in use.
	client := make(chan string, 1)
	go func() {
		wait := `while (gSystem->AccessPathName("seen")) gSystem->Sleep(50);` + "\n"
		output, err := c.cluster.Try(slurmtest.Member, "bash", "-c", "exec 2>&1; cd "+folder+"\n"+setUp+"\n"+selecting("root -l", b.Connect["root"]+wait))
		client <- fmt.Sprint(output, err)
	}()
	c.awaitIdle(b, false)
	c.asMember(folder, "touch seen")
	expectIn(t, <-client, "100000 entries from 3 workers")
	c.awaitIdle(b, true)
	c.expectNothingLeft(c.end(b))
}

func TestPROOFOnSlurmIsLiteWhereTheNetworkIsShared(t *testing.T) {
	if !isolated(t) {
		return
	}
	c, folder := startCluster(t, fmt.Sprintf("setup: %q", activateROOT(t))), programs(t)
	b := c.awaitState(c.book(now(`"application": "proof", "parts": [{"instances": 3}]`)), "active")
	if cores := c.jobs("%C"); !slices.Equal(cores, []string{"3"}) || b.Connect["url"] != "" {
		t.Errorf("it has jobs of %v cores, and %v", cores, b.Connect)
	}
	expectIn(t, c.asMember(folder, selecting(b.Connect["srun"], "")), "100000 entries from 3 workers")
	c.expectNothingLeft(c.end(b))
}

func TestAMembersScriptRunsAsTheirLogin(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "setup: export FROM=site")
	script, _ := json.Marshal("#!/bin/sh\n#SBATCH --ntasks=1\necho \"$(id -un) in $PWD with $FROM\"\nsrun printenv SLURMD_NODENAME | sort | xargs\nexit 7\n")
	b := c.awaitState(c.book(now(fmt.Sprintf(`"script": %s, "setup": "FROM+=+member", "directory": %q, "parts": [{"hosts": 2}]`, script, c.cluster.Scratch))), "failed")
	expectIn(t, b.Reason, "exit code 7")
	expectIn(t, c.output(b), slurmtest.Member+" in "+c.cluster.Scratch+" with site+member\nn1 n2\n")
	expectIn(t, c.call("member", http.MethodGet, "/bookings/"+b.ID+"/processes", "", http.StatusOK, nil), `"exit_code":7`)
	c.expectNothingLeft(b)
}

func TestASessionRunsOnNodesOutsideTheDefaultPartition(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, 3, "PartitionName=lent Nodes=n[2-3]")
	cluster.Run("scontrol", "update", "PartitionName=main", "Nodes=n1")
	c := serveCluster(t, cluster, "", "partitions: [lent]")
	b := c.awaitState(c.book(now(`"application": "echo", "parts": [{"hosts": 2}]`)), "active")
	if got := c.jobs("%P:%N"); !slices.Equal(got, []string{"lent:n2", "lent:n3"}) {
		t.Errorf("its jobs are in %v", got)
	}
	c.expectNothingLeft(c.end(b))
}

func TestOnSlurmAParameterIsTextAndTheJobsFollowAnExtension(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	const awkward = "it's $(id) `id` \"quoted\" \\ %j\n#SBATCH --hold\r\nand on three lines"
	words, _ := json.Marshal(awkward)
	b := c.awaitState(c.book(now(`"application": "echo", "parts": [{"instances": 2}], "parameters": {"words": `+string(words)+`}`)), "active")
	if got := strings.Count(c.output(b), "says <"+awkward+">"); got != 2 {
		t.Errorf("%d workers said it:\n%s", got, c.output(b))
	}
	end := b.Start.Add(time.Hour)
	c.call("member", http.MethodPatch, "/bookings/"+b.ID, `{"duration": "1h"}`, http.StatusOK, nil)
	apptest.Await(t, "the jobs end with the booking", func() bool { return slices.Equal(slices.Compact(c.jobs("%e")), []string{fmt.Sprint(end.Unix())}) })
	c.expectNothingLeft(c.end(b))
}

func TestOnSlurmAWorkerThatFailsIsRetriedOrTheSessionFailsWhole(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	request := func(hosts int, fields string) string {
		return now(fmt.Sprintf(`"application": "echo", "parts": [{"hosts": %d}], "parameters": {"mute": "n2"} %s`, hosts, fields))
	}
	expectTwo := func(c onCluster, b answer) {
		b = c.awaitState(b, "active")
		if nodes := c.jobs("%N"); b.Workers.Ready != 2 || !slices.Equal(nodes, []string{"n1", "n3"}) {
			t.Errorf("on %v: %+v", nodes, b)
		}
		c.expectNothingLeft(c.end(b))
	}
	b := c.awaitState(c.book(request(3, "")), "failed")
	if b.Cost != "0" || !strings.Contains(b.Reason, "A worker failed on n2: exit code 3") || strings.Contains(b.Reason, "no voice") {
		t.Errorf("%+v", b)
	}
	c.expectNothingLeft(b)
	expectTwo(c, c.book(request(3, `, "least_workers": 2`)))

	spare := startCluster(t, "")
	expectTwo(spare, spare.book(request(2, "")))
}

func TestABurstStartsOnHeadroomWhileOutsidersFillTheRest(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "headroom: {hosts: [n3]}")
	apptest.Await(t, "the headroom is reserved", func() bool { return len(c.cluster.Reservations()) == 1 })
	var outsiders []string
	for range 3 {
		outsiders = append(outsiders, c.cluster.Submit(slurmtest.Outsider, "sleep 600", "--exclusive", "--time=60"))
	}
	c.cluster.Await(outsiders[0], "RUNNING")
	c.cluster.Await(outsiders[1], "RUNNING")
	b := c.awaitState(c.book(now(`"application": "echo", "parts": [{"instances": 4}]`)), "active")
	if nodes := c.jobs("%N"); !slices.Equal(nodes, []string{"n3", "n3", "n3", "n3"}) {
		t.Errorf("its jobs are on %v", nodes)
	}
	for i, want := range []string{"RUNNING", "RUNNING", "PENDING"} {
		if got := c.cluster.State(outsiders[i]); got != want {
			t.Errorf("outsider's job %d is %s", i, got)
		}
	}
	c.expectNothingLeft(c.end(b))
}

func TestAReservationIsReleasedOnceNoJobUsesIt(t *testing.T) {
	t.Parallel()
	c := serveCluster(t, slurmtest.Start(t, 3), "idle: {after: 10s, warning: 2s}", "poll_every: 1s")
	reserve := func() answer { return c.awaitState(c.book(now(`"parts": [{"hosts": 1}]`)), "active") }
	used := reserve()
	job := c.cluster.Submit(slurmtest.Member, "sleep 600", "--time=5", "--reservation="+used.Parts[0].Reservation)
	c.cluster.Await(job, "RUNNING")
	expectReleased := func(b answer, left int) {
		expectIn(t, c.awaitState(b, "done").Reason, "Released, since nobody used it")
		expectIn(t, c.call("member", http.MethodGet, "/bookings/"+b.ID+"/events", "", http.StatusOK, nil), "it will be released in 2s")
		apptest.Await(t, "its reservation is gone", func() bool { return len(c.cluster.Reservations()) == left })
	}
	expectReleased(reserve(), 1)

	t.Log("the older one has outlasted it, for as long as its job runs")
	c.awaitState(used, "active")
	c.cluster.Await(job, "RUNNING")
	c.cluster.Run("scancel", job)
	expectReleased(used, 0)
}
