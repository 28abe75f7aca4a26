//go:build bench

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// busyCluster has ten running jobs for each node, and two and a half associations.
type busyCluster struct {
	*slurmtest.Cluster
	t             *testing.T
	nodes, arrays int
}

const tasksInArray = 50

func startBusyCluster(t *testing.T, nodes int) *busyCluster {
	// Nodes that are being powered up are given to jobs, and need no daemons.
	c := &busyCluster{t: t, nodes: nodes, Cluster: slurmtest.Start(t, 1,
		fmt.Sprintf("NodeName=off[1-%d] State=CLOUD CoresPerSocket=32 RealMemory=128000", nodes),
		"PrivateData=jobs,reservations,users,accounts,cloud", "SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "ResumeTimeout=30000", "ResumeRate=0",
		"MaxJobCount=100000", "SchedulerType=sched/builtin", "SchedulerParameters=sched_interval=1,default_queue_depth=50000,sched_min_interval=500000",
		fmt.Sprintf("PartitionName=off Nodes=off[1-%d] MaxTime=2-0 SuspendTime=600 LLN=YES", nodes))}
	up := c.Down()
	for account := range nodes / 40 {
		var users []string
		for user := range 100 {
			users = append(users, fmt.Sprintf("u%d-%d", account, user))
		}
		c.Run("sacctmgr", "--immediate", "add", "account", fmt.Sprint("a", account))
		c.Run("sacctmgr", "--immediate", "add", "user", strings.Join(users, ","), fmt.Sprint("Account=a", account))
	}
	// Every job then counts towards a limit, which is the most work for Berth.
	c.Run("sacctmgr", "--immediate", "modify", "qos", "normal", "set", "MaxTRESPU=cpu=1000000")
	up()
	c.submit(10 * nodes)
	return c
}

// submit gives each array its own size and time limit. Every tenth has jobs on two nodes.
func (c *busyCluster) submit(jobs int) {
	for range jobs / tasksInArray {
		c.arrays++
		shape := fmt.Sprint("--cpus-per-task=", 1+c.arrays%4)
		if c.arrays%10 == 0 {
			shape = "--nodes=2"
		}
		c.Submit(slurmtest.Outsider, "true", "--partition=off", shape, fmt.Sprint("--array=1-", tasksInArray), fmt.Sprint("--time=", 60+c.arrays*37%2800))
	}
	for deadline := time.Now().Add(10 * time.Minute); c.Run("squeue", "-h", "-t", "pending", "-o", "%A") != ""; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			c.t.Fatal("Slurm has not started all the jobs")
		}
	}
}

func TestClusterPass(t *testing.T) {
	for _, nodes := range []int{200, 2000} {
		t.Run(fmt.Sprint(nodes), func(t *testing.T) {
			c := startBusyCluster(t, nodes)
			onBoth(t, func(t *testing.T, database string, shared bool) {
				c.measure(t, fmt.Sprintf("%s, %d nodes", database, nodes), shared)
			})
		})
	}
}

func (c *busyCluster) measure(t *testing.T, label string, shared bool) {
	in, log := apptest.Install(t, shared), t.TempDir()+"/commands"
	in.Admin(fmt.Sprintf(`
sites:
  - name: north
    driver: slurm
    slurm: {partitions: [off], command_prefix: [sh, -c, 'echo >>%s; exec "$0" "$1"', %s]}
    logins: {%[3]s: %s}
    hosts: [{names: "off[1-%d]", cores: 32, memory: 128000MiB}]
communities: [{name: c, members: [%[3]s], contracts: [{name: c-silver, tier: silver}]}]`, log, c.Prefix, member(0), slurmtest.Member, c.nodes), "apply", "-")
	a := services(t, in.Settings)
	run := func(what, target string, duty func() (models.Time, error)) {
		_ = os.Remove(log)
		before := ownCPU()
		must.Get(duty())
		report(t, label+": "+what, fmt.Sprintf("%v of CPU, %d commands", rounded(ownCPU()-before), len(must.Get(os.ReadFile(log)))), target)
	}
	rules := func() (models.Time, error) { return a.Reservations.ReadRules(t.Context(), 1) }
	pass := func() (models.Time, error) { return a.Reservations.Run(t.Context(), 1) }
	run("the first reading of the rules", "", rules)
	run("the first pass", "", pass)
	run("reading the rules", "", rules)
	run("a pass that finds nothing new", "0.5 s", pass)
	for range 2 {
		oldest, _, _ := strings.Cut(c.Run("squeue", "-h", "-S", "i", "-o", "%F"), "\n")
		c.Run("scancel", oldest)
	}
	c.submit(2 * tasksInArray)
	run("a pass after 100 jobs have ended and 100 begun", "0.5 s", pass)
	timeOffers(t, a, label)
}

func timeOffers(t *testing.T, a *app.App, label string) {
	actor := must.Get(a.Store.Actor(t.Context(), must.Get(a.Store.PersonHolding(t.Context(), member(0))).ID))
	for what, part := range map[string]models.Part{
		"8 cores":                  {Instances: 8, Size: models.Size{Cores: 1}},
		"16 instances of 24 cores": {Instances: 16, Size: models.Size{Cores: 24}},
		"16 whole hosts":           {Hosts: 16},
	} {
		var took timings
		for range 5 {
			took.time(func() {
				must.Get(a.Bookings.Offers(t.Context(), actor, models.Request{Duration: models.Hour, Parts: []models.Part{part}}))
			})
		}
		report(t, label+": offers for "+what, rounded(took.percentile(50)).String(), "")
	}
}
