//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func freeAddress(t *testing.T) string {
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func listens(ctx context.Context, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

func awaitListener(ctx context.Context, t *testing.T, address string) {
	apptest.Await(t, address+" listens", func() bool { return listens(ctx, address) })
}

func serveCluster(t *testing.T, cluster *slurmtest.Cluster) (apptest.Process, apptest.Client) {
	in := apptest.Install(t, false)
	in.Admin(fmt.Sprintf(`sites:
  - {name: cluster, driver: slurm, slurm: {conf: %s}, setup: "PATH=%s:$PATH", logins: {%s: %s}, hosts: [{names: n1, cores: 8, memory: 16000MiB}]}
communities: [{name: c, members: [%[3]s], contracts: [{name: c-silver, tier: silver}]}]`, cluster.Conf, apptest.JupyterPath(t), member(0), slurmtest.Member), "apply", "-")
	portal := in.Serve()
	return portal, apptest.Client{Address: portal.Address, Token: in.Admin("", "token", member(0))}
}

func TestNotebook(t *testing.T) {
	const rounds = 9
	cluster := slurmtest.StartBare(t, 1)
	_, client := serveCluster(t, cluster)
	session := liveSession{t: t, c: client}
	answer := func(visitor *apptest.Visitor) {
		if got := visitor.StartKernel().Run("print(6 * 7)"); got != "42" {
			t.Fatal(got)
		}
	}
	var byHand, through timings
	for round := range rounds {
		address := freeAddress(t)
		var job string
		// Slurm schedules once a second or so, so each try begins at another moment of that.
		pause := time.Second + time.Duration(round)*time.Second/rounds
		time.Sleep(pause)
		byHand.time(func() {
			job = cluster.Submit(slurmtest.Member, fmt.Sprintf("exec %s/jupyter-lab --no-browser --ip=127.0.0.1 --port=%s --IdentityProvider.token= --ServerApp.disable_check_xsrf=True",
				apptest.JupyterPath(t), strings.TrimPrefix(address, "127.0.0.1:")), "--time=10", "--chdir="+cluster.Scratch)
			awaitListener(t.Context(), t, address)
			visitor := apptest.NewVisitor(t, address)
			visitor.Open("http://" + address + "/lab")
			answer(visitor)
		})
		cluster.Run("scancel", job)
		cluster.Await(job, "CANCELLED")
		time.Sleep(pause)
		through.time(func() {
			session.startNow("jupyter")
			answer(session.open("notebook"))
		})
		session.end()
	}
	t.Log("by hand", byHand, "through Berth", through)
	hand, berth := byHand.percentile(50), through.percentile(50)
	report(t, "From the click to a cell's answer", fmt.Sprintf("%v, against %v by hand: %v more", berth, hand, rounded(berth-hand)), "1.5 s more")
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestFiles(t *testing.T) {
	portal, client := serveCluster(t, slurmtest.StartBare(t, 1))
	const folder = "/api/v1/sites/cluster/files/berth-bench"
	t.Cleanup(func() { _ = os.RemoveAll("/home/" + slurmtest.Member + "/berth-bench") })
	move := func(method, path string, body io.Reader) int64 {
		r := must.Get(http.NewRequestWithContext(t.Context(), method, portal.Address+folder+path, body))
		r.Header.Set("Authorization", "Bearer "+client.Token)
		answer, err := http.DefaultClient.Do(r)
		must.OK(t, err)
		defer func() { _ = answer.Body.Close() }()
		if answer.StatusCode >= http.StatusMultipleChoices {
			t.Fatal(answer.Status)
		}
		return must.Get(io.Copy(io.Discard, answer.Body))
	}
	var small, lists timings
	for i := range 2000 {
		small.time(func() { move(http.MethodPut, fmt.Sprint("/many/", i), strings.NewReader("small")) })
	}
	for range 9 {
		lists.time(func() { move(http.MethodGet, "/many", nil) })
	}
	began := time.Now()
	move(http.MethodGet, "/many?archive=tar", nil)
	report(t, "2,000 small files", fmt.Sprintf("%v to upload each, %v to list them, %v for their archive", small.percentile(50), lists.percentile(50), rounded(time.Since(began))), "")

	for _, size := range []int64{1e9, 10e9} {
		before := megabytes(portal.ID, "VmRSS")
		resetPeakMemory(portal.ID)
		var up, down timings
		up.time(func() { move(http.MethodPut, "/large", io.LimitReader(zeros{}, size)) })
		down.time(func() {
			if got := move(http.MethodGet, "/large", nil); got != size {
				t.Fatalf("%d bytes came back", got)
			}
		})
		move(http.MethodDelete, "/large", nil)
		report(t, fmt.Sprint("A file of ", size/1e9, " GB"), fmt.Sprintf("up at %.0f MB/s, down at %.0f MB/s; adds %d MB",
			float64(size)/1e6/up[0].Seconds(), float64(size)/1e6/down[0].Seconds(), megabytes(portal.ID, "VmHWM")-before), "20 MB")
	}
}
