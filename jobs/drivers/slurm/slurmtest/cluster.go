// Package slurmtest starts real Slurm clusters. It is for tests only, and needs root.
// The first use adds some Unix accounts to the machine, and leaves them there.
// BERTH_TEST_SLURM may name a Debian suite whose Slurm runs in place of this machine's.
package slurmtest

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

var (
	//go:embed cluster.sh
	clusterScript string
	//go:embed fetch.sh
	fetchScript string
)

// The Unix accounts, with the accounts that they have in Slurm.
const (
	// Service is for Berth itself. It is one of Slurm's operators, and may sudo to the others.
	Service = "berth-service"
	// Member is in phys, and may also use the QOS high.
	Member = "berth-member"
	// Outsider is in other.
	Outsider = "berth-outsider"
	// ML is in ml.
	ML = "berth-ml"
	// Capped is in phys, with 4 CPUs for a job and 4 in all.
	Capped = "berth-capped"
	// Short is in phys, and has only the QOS short, of 20 minutes.
	Short = "berth-short"
	// Unassociated is known to Unix alone.
	Unassociated = "berth-none"
)

// Cluster has nodes n1, n2… of 8 cores and 16000 MiB in the partition main, and the licences matlab:10 and ansys:4.
type Cluster struct {
	// Conf is its SLURM_CONF. Scratch is a folder that every account can write to.
	Conf, Scratch string
	// Prefix runs a command line as Service. Its variable SUDO_RULES may name a folder of other rules for sudo.
	Prefix string
	// Path leads to its version of Slurm's commands.
	Path string

	t       testing.TB
	kind    string
	nodes   int
	orders  io.Writer
	answers io.Reader
}

// Start runs a cluster until the test ends, or its binary does. Any lines are added to its slurm.conf.
// As at a centre, it has accounting, enforces limits, counts memory and keeps data private. Its jobs have no time limit.
func Start(t testing.TB, nodes int, lines ...string) *Cluster {
	t.Helper()
	return start(t, "accounting", nodes, lines)
}

// StartCentre gives main four nodes and a limit of two days. It adds the partition smt, whose node t1 has two threads
// to a core, and gpu, for the account ml and for a day, whose g1 and g2 have four A100s each.
func StartCentre(t testing.TB, lines ...string) *Cluster {
	t.Helper()
	return start(t, "centre", 4, lines)
}

// Students is how many a class has.
const Students = 30

// Student is the account of one, counted from 1. It is in ml, with 4 CPUs for a job.
func Student(n int) string { return "berth-student" + strconv.Itoa(n) }

// StartClass is StartCentre with the students' accounts.
func StartClass(t testing.TB) *Cluster {
	t.Helper()
	return start(t, "class", 4, nil)
}

// StartBare has no accounting database, so that only root can reserve, and does not count memory.
func StartBare(t testing.TB, nodes int, lines ...string) *Cluster {
	t.Helper()
	return start(t, "bare", nodes, lines)
}

// otherSlurm gives the folder of the version that was asked for, or nothing for this machine's.
func otherSlurm(t testing.TB) string {
	suite := os.Getenv("BERTH_TEST_SLURM")
	if suite == "" {
		return ""
	}
	fetch := exec.CommandContext(t.Context(), "bash", "-c", fetchScript, "fetch.sh", suite)
	fetch.Stderr = os.Stderr
	folder, err := fetch.Output()
	must.OK(t, err)
	return strings.TrimSpace(string(folder))
}

func start(t testing.TB, kind string, nodes int, lines []string) *Cluster {
	t.Helper()
	var problems bytes.Buffer
	slurm := otherSlurm(t)
	//nolint:noctx // killing it would skip its cleaning up
	cmd := exec.Command("bash", "-c", clusterScript, "cluster.sh", kind, strconv.Itoa(nodes), strings.Join(lines, "\n"), slurm)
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
	c := &Cluster{
		Conf: filepath.Join(folder, "slurm.conf"), Scratch: filepath.Join(folder, "scratch"), Prefix: filepath.Join(folder, "run"), Path: os.Getenv("PATH"),
		t: t, kind: kind, nodes: nodes, orders: lifeline, answers: output,
	}
	if slurm != "" {
		c.Path = slurm + "/bin:" + c.Path
	}
	return c
}

// Site describes the cluster as the inventory would.
func (c *Cluster) Site() models.Site {
	site := models.Site{ID: 1, Name: "cluster", Mark: "0123abcd", Driver: models.DriverSlurm}
	site.Settings.Slurm.Conf, site.Settings.Slurm.CommandPrefix = c.Conf, []string{c.Prefix}
	if c.kind == "bare" {
		site.Settings.Slurm.CommandPrefix = c.PrefixAs("root")
	}
	return site
}

// PrefixAs gives a command prefix that runs Slurm's commands as an account.
func (c *Cluster) PrefixAs(account string) []string {
	return []string{"runuser", "-u", account, "--", "env", "PATH=" + c.Path, "sh", "-c"}
}

// Hosts describes its nodes as the inventory would.
func (c *Cluster) Hosts() (hosts []models.Host) {
	size := models.Size{Cores: 8, Memory: 16000 * models.MiB}
	for i := 1; i <= c.nodes; i++ {
		hosts = append(hosts, models.Host{ID: models.ID(i), SiteID: 1, Name: "n" + strconv.Itoa(i), Hardware: models.Hardware{Size: size}})
	}
	if c.kind != "centre" {
		return hosts
	}
	for i, name := range []string{"t1", "g1", "g2"} {
		host := models.Host{ID: models.ID(c.nodes + 1 + i), SiteID: 1, Name: name, Hardware: models.Hardware{Size: size}}
		if i > 0 {
			host.GPUs, host.GPUModel = 4, "a100"
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// Try runs a command as an account, in Scratch, and gives what it printed. Times are printed as Unix seconds.
func (c *Cluster) Try(account string, command ...string) (string, error) {
	var problems bytes.Buffer
	line := append([]string{"-u", account, "--", "env", "PATH=" + c.Path, "SLURM_CONF=" + c.Conf, "SLURM_TIME_FORMAT=%s"}, command...)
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
	must.OK(c.t, err)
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
	for deadline := time.Now().Add(4 * time.Minute); c.State(job) != state; time.Sleep(50 * time.Millisecond) {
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

// AccountingDown stops slurmdbd until up is called.
func (c *Cluster) AccountingDown() (up func()) {
	c.order("accounting-down")
	return func() { c.order("accounting-up") }
}

func (c *Cluster) order(word string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.orders, word)
	must.OK(c.t, err)
	_, err = fmt.Fscanln(c.answers, &word)
	must.OK(c.t, err)
}
