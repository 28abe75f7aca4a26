// Package slurmtest starts real Slurm clusters. It is for tests only, and needs root.
// The first use adds three Unix accounts to the machine, and leaves them there.
package slurmtest

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

//go:embed cluster.sh
var clusterScript string

// The Unix accounts, none of which has any privilege. Service is for Berth itself to run as.
const (
	Member   = "berth-member"
	Outsider = "berth-outsider"
	Service  = "berth-service"
)

// Accounting is the line that gives a cluster an accounting database, and with it sacctmgr.
const Accounting = "AccountingStorageType=accounting_storage/slurmdbd"

// Cluster has nodes n1, n2… of 8 cores and 16000 MiB in the partition main,
// which has no time limit, and the licences matlab:10 and ansys:4.
type Cluster struct {
	// Conf is its SLURM_CONF. Scratch is a folder that every account can write to.
	Conf, Scratch string

	t       testing.TB
	nodes   int
	orders  io.Writer
	answers io.Reader
}

// Start runs a cluster until the test ends, or its binary does. Any lines are added to its slurm.conf.
func Start(t testing.TB, nodes int, lines ...string) *Cluster {
	t.Helper()
	var problems bytes.Buffer
	//nolint:noctx // killing it would skip its cleaning up
	cmd := exec.Command("bash", "-c", clusterScript, "cluster.sh", strconv.Itoa(nodes), strings.Join(lines, "\n"), Member, Outsider, Service)
	cmd.Stderr = &problems
	lifeline, err := cmd.StdinPipe()
	must.OK(t, err)
	output, err := cmd.StdoutPipe()
	must.OK(t, err)
	must.OK(t, cmd.Start())
	stop := func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	}
	var folder string
	if _, err := fmt.Fscanln(output, &folder); err != nil {
		stop()
		t.Fatalf("start Slurm (.ci/run lists the Debian packages): %s", &problems)
	}
	t.Cleanup(stop)
	return &Cluster{filepath.Join(folder, "slurm.conf"), filepath.Join(folder, "scratch"), t, nodes, lifeline, output}
}

// Site describes the cluster as the inventory would.
func (c *Cluster) Site() models.Site {
	site := models.Site{ID: 1, Name: "cluster", Mark: "0123abcd", Driver: models.DriverSlurm}
	site.Settings.Slurm.Conf = c.Conf
	return site
}

// Hosts describes its nodes as the inventory would.
func (c *Cluster) Hosts() (hosts []models.Host) {
	size := models.Size{Cores: 8, Memory: 16000 * models.MiB}
	for i := 1; i <= c.nodes; i++ {
		hosts = append(hosts, models.Host{ID: models.ID(i), SiteID: 1, Name: "n" + strconv.Itoa(i), Hardware: models.Hardware{Size: size}})
	}
	return hosts
}

// Try runs a command as an account, in Scratch, and gives what it printed. Times are printed as Unix seconds.
func (c *Cluster) Try(account string, command ...string) (string, error) {
	var problems bytes.Buffer
	line := append([]string{"-u", account, "--", "env", "SLURM_CONF=" + c.Conf, "SLURM_TIME_FORMAT=%s"}, command...)
	cmd := exec.CommandContext(c.t.Context(), "runuser", line...)
	cmd.Stderr, cmd.Dir = &problems, c.Scratch
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%.200q: %w: %s", command, err, &problems)
	}
	return strings.TrimSpace(string(output)), err
}

// As is Try for a command that must succeed.
func (c *Cluster) As(account string, command ...string) string {
	c.t.Helper()
	output, err := c.Try(account, command...)
	must.Get(c.t, err)
	return output
}

// Run is As for the cluster's administrator.
func (c *Cluster) Run(command ...string) string {
	c.t.Helper()
	return c.As("root", command...)
}

// Submit queues a shell line as an account's job, and gives its ID.
func (c *Cluster) Submit(account, line string, options ...string) string {
	c.t.Helper()
	return c.As(account, append([]string{"sbatch", "--parsable", "--wrap", line}, options...)...)
}

// State gives a job's, such as PENDING.
func (c *Cluster) State(job string) string {
	c.t.Helper()
	return c.Run("squeue", "-h", "-t", "all", "-j", job, "-o", "%T")
}

// Await waits until a job is in a state.
func (c *Cluster) Await(job, state string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); c.State(job) != state; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("job %s is not %s: %s", job, state, c.Run("scontrol", "-o", "show", "job", job))
		}
	}
}

// Reservations gives the fields of each reservation, such as Nodes, by its name.
func (c *Cluster) Reservations() map[string]map[string]string {
	c.t.Helper()
	all := map[string]map[string]string{}
	for line := range strings.Lines(c.Run("scontrol", "-o", "show", "reservation")) {
		fields := map[string]string{}
		for word := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(word, "=")
			fields[key] = value
		}
		if name := fields["ReservationName"]; name != "" {
			all[name] = fields
		}
	}
	return all
}

// Down stops the controller, which keeps its jobs and reservations, until up is called.
func (c *Cluster) Down() (up func()) {
	c.order("down")
	return func() { c.order("up") }
}

func (c *Cluster) order(word string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.orders, word)
	must.Get(c.t, err)
	_, err = fmt.Fscanln(c.answers, &word)
	must.Get(c.t, err)
}
