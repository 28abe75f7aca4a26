//go:build full

package sessions

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// background runs a command until the test ends.
func background(t *testing.T, command ...string) {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
}

func awaitListener(t *testing.T, address string) {
	apptest.Await(t, address+" listens", func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	})
}

func TestManyReadingsAtOnceStayWithinWhatSSHDAllows(t *testing.T) {
	if !isolated(t) {
		return
	}
	var at models.Site
	cluster := slurmtest.Start(t, 1)
	at.Settings.Slurm = models.SlurmSettings{Conf: cluster.Conf, CommandPrefix: []string{"ssh", "-F", cluster.LoginHost(), "login.example.org"}}
	var readings sync.WaitGroup
	for range 6 {
		readings.Go(func() {
			if seen, err := (slurm.Driver{}).Look(t.Context(), at); err != nil || len(seen.Nodes) != 1 {
				t.Errorf("%d nodes, %v", len(seen.Nodes), err)
			}
		})
	}
	readings.Wait()
}

func TestTheClusterAndTheSessionAreReachedThroughSSH(t *testing.T) {
	if !isolated(t) {
		return
	}
	cluster := slurmtest.Start(t, 3)
	config := cluster.LoginHost()
	// The tunnel's near end has the scheduler's own port, so on one machine the two need an address each.
	c := serveCluster(t, cluster, "login_host: login.example.org\n    setup: BERTH_ADDRESS=127.0.0.2", fmt.Sprintf("command_prefix: [ssh, -F, %s, login.example.org]", config))
	b := c.awaitState(c.book(now(`"application": "dask", "parts": [{"instances": 2}]`)), "active")

	tunnel := strings.Fields(b.Connect["tunnel"])
	if tunnel[len(tunnel)-1] != slurmtest.Member+"@login.example.org" || strings.Contains(b.Connect["python_tunnelled"], "127.0.0.2") {
		t.Fatalf("connect: %v", b.Connect)
	}
	background(t, append([]string{tunnel[0], "-F", config}, tunnel[1:]...)...)
	port, _, _ := strings.Cut(tunnel[3], ":")
	awaitListener(t, "127.0.0.1:"+port)
	if got := c.computeOnAll(b.Connect["python_tunnelled"]); got != "2 5050" {
		t.Errorf("got %q", got)
	}
	c.expectNothingLeft(c.end(b))
}
