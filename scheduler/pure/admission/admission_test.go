package admission

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

// cluster has one class of 8 cores, 16 GiB and 2 GPUs in the partition main, and the login me in the account phys, below science.
type cluster struct {
	*models.ClusterRules
	Asker
	Work
	class models.Class
}

func newCluster() *cluster {
	c := &cluster{Asker: Asker{Login: "me"}, Work: Work{Part: models.Part{Instances: 4, Size: models.Size{Cores: 2}}, Submitting: JobEach, Length: models.Hour}}
	c.class = models.Class{Node: models.Node{Partitions: []string{"main"}, Threads: 1, UsualMemory: models.GiB}}
	c.class.Size, c.class.GPUModel = models.Size{Cores: 8, Memory: 16 * models.GiB, GPUs: 2}, "A100"
	c.ClusterRules = &models.ClusterRules{
		Partitions: []models.Partition{{Name: "main"}}, Known: map[string]bool{"me": true},
		HasAccounting: true, Enforces: models.Enforcement{Associations: true, QOS: true, Limits: true},
		Accounting: &models.Accounting{
			Accounts: map[string]models.Account{"phys": {Parent: "science"}, "science": {Parent: "root"}},
			Users:    map[string]models.ClusterUser{"me": {DefaultAccount: "phys", Associations: []models.Association{{Account: "phys", QOS: []string{"normal", "long"}}}}},
			QOS:      map[string]models.QOS{},
		},
	}
	return c
}

func (c *cluster) main() *models.Partition { return &c.Partitions[0] }
func (c *cluster) own() *models.Association {
	return &c.Accounting.Users["me"].Associations[0]
}

func capOf(name, of string, amount int64) []models.Cap {
	return []models.Cap{{Name: name, Of: of, Amount: amount}}
}

func (c *cluster) ways() ([]Way, *Breach) {
	return Ways(&models.Site{Rules: c.ClusterRules}, c.Asker, c.Work, &c.class)
}

func TestWhatALoginMayRun(t *testing.T) {
	type change = func(*cluster)
	halfHour := capOf("MaxWall", "seconds", 1800)
	for name, test := range map[string]struct {
		change change
		// want is some words of the rule that is broken.
		want string
	}{
		"no rules":                  {func(*cluster) {}, ""},
		"no Unix account":           {func(c *cluster) { c.Known["me"] = false }, "no Unix account me"},
		"no association":            {func(c *cluster) { c.Login = "other" }, "no association for the login other"},
		"none, and none is needed":  {func(c *cluster) { c.Login, c.Enforces = "other", models.Enforcement{} }, ""},
		"the contract's account":    {func(c *cluster) { c.Account = "ml" }, "for me with the account ml"},
		"one for another partition": {func(c *cluster) { c.own().Partition = "gpu" }, "in the partition main"},
		"a QOS that is not theirs":  {func(c *cluster) { c.QOS = "high" }, "QOS high, only normal,long"},
		"the tier's partition":      {func(c *cluster) { c.Asker.Partition = "express" }, "partition express, which does not have"},
		"a closed partition":        {func(c *cluster) { c.main().Closed = "DOWN" }, "its state is DOWN"},

		"an account above theirs":              {func(c *cluster) { c.main().AllowedAccounts = []string{"science"} }, "AllowAccounts=science"},
		"the same, where accounts nest":        {func(c *cluster) { c.main().AllowedAccounts, c.NestsAccounts = []string{"science"}, true }, ""},
		"a denied account":                     {func(c *cluster) { c.main().DeniedAccounts = []string{"phys"} }, "DenyAccounts"},
		"an account that cannot be read":       {func(c *cluster) { c.main().AllowedAccounts, c.Accounting = []string{"ml"}, nil }, ""},
		"a QOS that is not allowed":            {func(c *cluster) { c.main().AllowedQOS = []string{"long"} }, "AllowQos=long"},
		"the contract's QOS, which is":         {func(c *cluster) { c.main().AllowedQOS, c.QOS = []string{"long"}, "long" }, ""},
		"members can name that QOS themselves": {func(c *cluster) { c.main().AllowedQOS, c.Submitting = []string{"long"}, ByMembers }, ""},
		"a QOS's limit on a user is not one on a job": {func(c *cluster) {
			c.own().Caps, c.Accounting.QOS["normal"] = capOf("MaxTRES", "cpu", 1), models.QOS{Caps: capOf("MaxTRESPU", "cpu", 64)}
		}, "MaxTRES of their association"},
		"a Unix group": {func(c *cluster) { c.main().AllowedGroups = []string{"staff"} }, "AllowGroups=staff"},

		"the partition's time":      {func(c *cluster) { c.main().MaxTime = 1800 }, "at most 30m (MaxTime of the partition main)"},
		"a reservation outlasts it": {func(c *cluster) { c.main().MaxTime, c.Submitting = 1800, ByMembers }, ""},
		"a QOS lifts it": {func(c *cluster) {
			c.main().MaxTime, c.Accounting.QOS["normal"] = 1800, models.QOS{Flags: []string{"PartitionTimeLimit"}}
		}, ""},
		"their own time": {func(c *cluster) { c.own().Caps, c.Submitting = halfHour, ByMembers }, "MaxWall of their association"},
		"a QOS comes before the association": {func(c *cluster) {
			c.own().Caps, c.Accounting.QOS["normal"] = halfHour, models.QOS{Caps: capOf("MaxWall", "seconds", 7200)}
		}, ""},
		"the partition's QOS comes first": {func(c *cluster) {
			c.main().QOS, c.Accounting.QOS["part"], c.Accounting.QOS["normal"] = "part", models.QOS{Caps: halfHour}, models.QOS{Caps: capOf("MaxWall", "seconds", 7200)}
		}, "MaxWall of the QOS part"},
		"unless the job's says otherwise": {func(c *cluster) {
			c.main().QOS, c.Accounting.QOS["part"] = "part", models.QOS{Caps: halfHour}
			c.Accounting.QOS["normal"] = models.QOS{Flags: []string{"OverPartQOS"}, Caps: capOf("MaxWall", "seconds", 7200)}
		}, ""},
		"limits that are not enforced": {func(c *cluster) { c.own().Caps, c.Enforces.Limits = halfHour, false }, ""},

		"a job for each worker":     {func(c *cluster) { c.own().Caps = capOf("MaxTRES", "cpu", 2) }, ""},
		"one job for all":           {func(c *cluster) { c.own().Caps, c.Submitting = capOf("MaxTRES", "cpu", 7), OneJob }, "7 CPUs in a job (MaxTRES of their association), and this needs 8"},
		"threads":                   {func(c *cluster) { c.own().Caps, c.class.Node.Threads = capOf("MaxTRES", "cpu", 3), 2 }, "needs 4, at 2 to a core"},
		"too many jobs":             {func(c *cluster) { c.own().Caps = capOf("MaxJobs", "jobs", 3) }, "3 jobs at once"},
		"memory that is not named":  {func(c *cluster) { c.own().Caps = capOf("GrpTRES", "mem", 4096) }, "4GiB of memory at once (GrpTRES of their association), and this needs 8GiB"},
		"a model of GPU":            {func(c *cluster) { c.own().Caps, c.Part.GPUs = capOf("GrpTRES", "gres/gpu:a100", 2), 1 }, "2 a100 GPUs at once"},
		"a whole host has its GPUs": {func(c *cluster) { c.own().Caps, c.Part = capOf("MaxTRES", "gres/gpu", 0), models.Part{Hosts: 1} }, "0 GPUs in a job"},
		"an account above has a cap": {func(c *cluster) {
			c.Accounting.Accounts["science"] = models.Account{Caps: capOf("GrpTRES", "cpu", 6)}
		}, "the account science have 6 CPUs at once"},
		"too small for its QOS": {func(c *cluster) { c.Accounting.QOS["normal"] = models.QOS{Caps: capOf("MinTRES", "gres/gpu", 1)} }, "fewer than 1 GPUs"},
		"CPU minutes":           {func(c *cluster) { c.own().Caps = capOf("MaxTRESMins", "cpu", 100) }, "needs 120"},
		"too many nodes":        {func(c *cluster) { c.main().Caps, c.Submitting, c.Hosts = capOf("MaxNodes", "node", 2), OneJob, 3 }, "2 nodes in a job"},
		"memory for each CPU":   {func(c *cluster) { c.Memory.MostPerCPU, c.Part.Memory = models.GiB, 3*models.GiB }, "MaxMemPerCPU"},
		"whole nodes only":      {func(c *cluster) { c.main().WholeNodes = true }, "whole nodes"},
		"only in a reservation": {func(c *cluster) { c.main().NeedsReservation, c.Unreserved = true, true }, "ReqResv"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			test.change(c)
			ways, breach := c.ways()
			if (breach == nil) != (test.want == "") || (breach == nil) == (ways == nil) || breach != nil && !strings.Contains(breach.Rule, test.want) {
				t.Errorf("want %q, got %+v and %+v", test.want, ways, breach)
			}
		})
	}
}

func TestAnotherPartitionServesWhereTheDefaultDoesNot(t *testing.T) {
	c := newCluster()
	c.Partitions = []models.Partition{{Name: "closed", AllowedAccounts: []string{"ml"}}, {Name: "long", MaxTime: models.Day}, {Name: "main", Default: true, MaxTime: models.Hour}}
	c.class.Node.Partitions = []string{"closed", "long", "main"}
	for length, want := range map[models.Seconds]string{models.Hour: "main", 2 * models.Hour: "long", 2 * models.Day: "MaxTime"} {
		c.Length = length
		if ways, breach := c.ways(); breach == nil && ways[0].Partition != want || breach != nil && !strings.Contains(breach.Rule, want) {
			t.Errorf("for %s: %+v, %+v", length, ways, breach)
		}
	}
}

func TestALimitCountsOnlyWhatItIsOn(t *testing.T) {
	c := newCluster()
	c.Accounting.Accounts["chem"] = models.Account{Parent: "science"}
	c.Accounting.Accounts["science"] = models.Account{Caps: capOf("GrpTRES", "cpu", 100)}
	c.main().QOS, c.Accounting.QOS["part"] = "part", models.QOS{Caps: capOf("MaxTRESPU", "cpu", 50)}
	use := func(login, account, partition string, start, end models.Time, cpus int64) Use {
		return Use{start, models.CappedJob{Login: login, Account: account, Partition: partition, End: end, Resources: models.Resources{"cpu": cpus}}}
	}
	uses := []Use{
		use("me", "phys", "main", 0, 20, 1), use("me", "phys", "main", 20, 40, 2), use("me", "ml", "main", 0, 30, 4), use("me", "phys", "other", 0, 50, 8),
		use("you", "chem", "main", 0, 60, 16), use("me", "phys", "main", 100, 200, 32),
	}
	ways, _ := c.ways()
	for i, want := range []int64{50 - 6, 100 - 26} {
		if free, firstEnd := ways[0].Limits[i].Free(c.ClusterRules, uses, models.Span{Start: 10, End: 100}, nil); free != want || firstEnd != 20 {
			t.Errorf("%s: %d are free, and more at %d", ways[0].Limits[i], free, firstEnd)
		}
	}
	filter, capped := Reach(c.ClusterRules, c.Asker)
	if !capped || filter.Login != "me" || strings.Join(filter.Accounts, " ") != "chem phys science" || filter.QOS != nil {
		t.Errorf("the jobs that matter are %+v", filter)
	}
}

func TestANodeCountsOnceHoweverManyJobsAreOnIt(t *testing.T) {
	on := func(nodes ...string) Use {
		return Use{0, models.CappedJob{End: 10, Nodes: nodes, Resources: models.Resources{"node": int64(len(nodes))}}}
	}
	limit := Limit{Cap: models.Cap{Of: "node", Amount: 5}}
	if free, _ := limit.Free(nil, []Use{on("a"), on("a", "b"), on("b", "c")}, models.Span{End: 10}, []string{"c"}); free != 3 {
		t.Errorf("%d are free", free)
	}
}

func TestLimitsOnANodeSpreadOneJobAndDoNotRefuseIt(t *testing.T) {
	c := newCluster()
	c.own().Caps, c.main().Caps, c.Submitting = capOf("MaxTRESPerNode", "cpu", 5), capOf("MaxCPUsPerNode", "cpu", 6), OneJob
	if ways, breach := c.ways(); breach != nil || ways[0].MostOnNode != 2 || ways[0].NodeCores != 6 {
		t.Errorf("%+v, %+v", ways, breach)
	}
}
