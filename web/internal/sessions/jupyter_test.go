//go:build full

package sessions

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// askDirectly is what another user of the node can do.
func askDirectly(t *testing.T, address string) (status int, _ error) {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	defer client.CloseIdleConnections()
	answer, err := client.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
	if err != nil {
		return 0, err
	}
	return answer.StatusCode, answer.Body.Close()
}

func (p portal) head(b answer) models.Process {
	return must.Get(p.Store.ProcessesOf(p.Context(), must.Get(models.ParseID(b.ID))))[0]
}

func TestANotebookOnSlurmIsItsOwnersAloneAndIdleOnlyWhileNothingComputes(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "setup: PATH="+apptest.JupyterPath(t)+":$PATH")
	b := c.awaitState(c.book(now(`"application": "jupyter-dask", "parts": [{"instances": 1}]`)), "active")
	published := c.head(b).Progress.Master
	for _, port := range []string{"notebook_port", "dashboard_port"} {
		if status, err := askDirectly(t, "https://"+published["address"]+":"+published[port]); err == nil || strings.Contains(err.Error(), "refused") {
			t.Errorf("without the key, %s answers %d, %v", port, status, err)
		}
	}
	kernel := c.open("member", b, "notebook").StartKernel()
	want := slurmtest.Member + " " + c.Address + "/bookings/" + b.ID + "/open/dashboard"
	if got := kernel.Run("import getpass, time; print(getpass.getuser(), client.dashboard_link)"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// An open tab, and a kernel with a client, are no use of it. A silent cell is, and so is a task that a cell has left behind.
	c.awaitIdle(b, true)
	kernel.Send("time.sleep(15); task = client.submit(time.sleep, 15)")
	c.awaitIdle(b, false)
	began := time.Now()
	c.awaitIdle(b, true)
	if busy := time.Since(began); busy < 28*time.Second {
		t.Errorf("it was idle after %s", busy)
	}
	c.expectNothingLeft(c.end(b))
}

func TestWithoutOriginsANotebookHasATokenAndATunnel(t *testing.T) {
	t.Parallel()
	p := portal{t, apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true, PublicURL: "https://localhost"}, Federation: `
sites:
  - {name: lab, driver: local, applications: [jupyter], login_host: login.example.org, setup: "PATH=` + apptest.JupyterPath(t) + `:$PATH", hosts: [{names: l1, cores: 4, memory: 4GiB}]}` + community})}
	b := p.awaitState(p.book(now(`"application": "jupyter", "parts": [{"instances": 2}]`)), "active")
	expectIn(t, b.Connect["tunnel"], "ssh -N -L")
	expectIn(t, p.call("member", http.MethodPost, "/bookings/"+b.ID+"/links/notebook", "", http.StatusConflict, nil), "BERTH_SESSIONS_URL")
	kernels := strings.Replace(b.Connect["url"], "/lab", "/api/kernels", 1)
	without, _, _ := strings.Cut(kernels, "?")
	if with, bare := must.Get(askDirectly(t, kernels)), must.Get(askDirectly(t, without)); with != http.StatusOK || bare != http.StatusForbidden || b.Links != nil {
		t.Errorf("with the token %d, without it %d; links %v", with, bare, b.Links)
	}
	p.end(b)
}
