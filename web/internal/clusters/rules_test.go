//go:build full

package clusters

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

const (
	staying = `"script": "sleep 600", `
	gpuHost = `"parts": [{"hosts": 1, "gpus": 1}]`
	workers = `"application": "workers", `
)

func TestOnlyWhatALoginCanRunIsOffered(t *testing.T) {
	c := startCentre(t)
	phys, capped, short := c.as("member"), c.as("capped"), c.as("short")
	c.equal("instead of a GPU node", phys.forbidden(request(0, gpuHost), "partition gpu", "AllowAccounts=ml"), "[no GPUs]")
	c.equal("instead of 16 CPUs", capped.forbidden(request(0, instances(16, 1)), "4 CPUs at once", "GrpTRES"), "[4 instances of 1 core instead of 16 instances of 1 core]")
	c.equal("instead of a host", capped.forbidden(request(0, oneHost), "4 CPUs in a job", "MaxTRES"), "[1 instance of 4 cores instead of 1 whole host]")
	c.equal("instead of an hour", short.forbidden(lasting("1h", staying+oneHost), "20m", "MaxWall of the QOS short"), "[20 min instead of 1 h]")
	phys.forbidden(lasting("49h", staying+oneHost), "MaxTime of the partition main")
	phys.forbidden(request(0, `"parts": [{"hosts": 6}]`), "AllowAccounts")
	c.as("none").forbidden(request(0, oneHost), "no association for the login berth-none")
	c.as("guest").forbidden(request(0, gpuHost), "AllowAccounts")
	c.as("guest").refused(http.MethodPost, "/bookings", request(0, staying+oneHost), http.StatusUnprocessableEntity, "no login for you")

	t.Log("a member with no association keeps nobody else out, and is told why")
	shared := c.state(c.as("guest").book(0, oneHost), "active")
	c.has(c.Cluster, shared.Parts[0].Reservation, "Users=berth-capped,berth-member,berth-short")
	c.runInside(member, shared, "")
	if text := c.as("none").text(http.MethodGet, "/bookings/"+shared.ID, ""); !strings.Contains(text, `"left_out":[{"email":"none@example.org","why":"Slurm has no association`) {
		t.Errorf("they read %s", text)
	}
	c.as("guest").cancel(shared)

	t.Log("a session's workers go only where they may, across partitions")
	wide := c.state(phys.book(0, workers+instances(5, 8)), "active")
	c.equal("its jobs", c.Run("squeue", "-h", "-S", "N", "-t", "running", "-o", "%P:%N:%C"), "main:n1:8\nmain:n2:8\nmain:n3:8\nmain:n4:8\nsmt:t1:16")
	phys.refused(http.MethodPost, "/bookings", request(0, workers+instances(1, 1)), http.StatusConflict, "not enough")
	phys.cancel(wide)

	t.Log("a limit on what runs at once counts bookings, and the login's own jobs")
	first := c.state(capped.book(0, staying+instances(1, 3)), "active")
	later := capped.refused(http.MethodPost, "/bookings", request(0, instances(1, 2)), http.StatusConflict, "2 needed, 1 free", "GrpTRES")
	c.equal("when it would work", later.Alternatives[0].Start.Unix(), first.End.Unix())
	c.occupy(slurmtest.Capped)
	c.await("its own job counts", func() bool { return !capped.fits(0, instances(1, 1)) })

	large := phys.book(time.Hour, oneHost)
	phys.refused(http.MethodPut, "/bookings/"+large.ID+"/owner", `{"to": "capped@example.org"}`, http.StatusConflict, "4 CPUs in a job")

	t.Log("an extension lifts no limit")
	brief := c.state(short.book(0, staying+instances(1, 1)), "active")
	longest := short.refused(http.MethodPatch, "/bookings/"+brief.ID, `{"duration": "1h"}`, http.StatusConflict, "MaxWall").Alternatives
	short.call(http.MethodPatch, "/bookings/"+brief.ID, `{"duration": "19m"}`, http.StatusOK)
	c.await("the job follows", func() bool { return strings.HasPrefix(c.jobsOf(c.Cluster, brief, "%l")[0], "19:") })
	c.equal("shorter extensions on offer", len(longest), 1)
}

func TestTheOwnerHearsAtOnceOfARuleThatChanges(t *testing.T) {
	c := startCentre(t)
	ml, phys := c.as("ml"), c.as("member")
	ahead, soon := ml.book(30*24*time.Hour, gpuHost), ml.book(15*time.Second, staying+gpuHost)
	movable := c.secured(phys.book(time.Hour, instances(1, 2)))
	c.Run("scontrol", "update", "PartitionName=gpu", "AllowAccounts=other")
	c.Run("scontrol", "update", "PartitionName=main", "DenyAccounts=phys")

	ml.atRisk(ahead, "AllowAccounts=other")
	c.await("its owner has been warned", func() bool {
		return slices.Contains(must.Get(c.Store.WarnedBookings(c.Context(), c.Calendar.Now(), -1)), c.stored(ahead).ID)
	})
	phys.until(movable, "it is on the node that is still open", func(b answer) bool { return b.Parts[0].Hosts[0] == "t1" && b.Parts[0].Reservation != "" })
	soon = ml.state(soon, "failed")
	if soon.Cost != "0" || !strings.Contains(soon.Reason, "AllowAccounts") {
		t.Errorf("it cost %s, and failed because: %s", soon.Cost, soon.Reason)
	}
	c.Run("scontrol", "update", "PartitionName=gpu", "AllowAccounts=ml")
	ml.atRisk(ahead, "")

	t.Log("a limit that is lowered in the accounting database")
	c.Run("sacctmgr", "--immediate", "modify", "user", member, "set", "MaxTRES=cpu=2")
	phys.atRisk(movable, "2 CPUs in a job")

	t.Log("with that database down, what was last read still holds")
	up := c.AccountingDown()
	reading := func() models.RulesReading {
		return must.Get(c.portal.Reservations.Cluster(c.Context(), models.System(), c.north())).Reading
	}
	c.await("the operators are told", func() bool { return strings.Contains(reading().Problem, "sacctmgr") })
	c.as("capped").forbidden(request(0, instances(16, 1)), "GrpTRES")
	ml.secured(ml.book(time.Hour, instances(1, 1)))
	up()
	c.await("it is read again", func() bool { return reading().Problem == "" })
}

func TestPartitionsThatShapeJobs(t *testing.T) {
	c := startCentre(t, "DefMemPerNode=0")
	phys := c.as("member")
	c.Run("scontrol", "update", "PartitionName=smt", "OverSubscribe=EXCLUSIVE")
	c.Run("scontrol", "update", "PartitionName=main", "MaxMemPerCPU=1500")
	c.await("the rules are read", func() bool { return c.north().Rules.Partition("main").Memory.MostPerCPU > 0 })
	offered := phys.forbidden(request(0, instances(1, 1, `"memory": "4GiB"`)), "MaxMemPerCPU")
	c.equal("instead of too much memory", offered, "[1 instance of 3 cores instead of 1 instance of 1 core 1 whole host instead of 1 instance of 1 core]")
	phys.forbidden(request(0, instances(1, 1, `"class": "8c-16000MiB-smt"`)), "whole nodes")

	t.Log("with no default for memory, a job that names none leaves room for the next")
	whole := c.state(phys.book(0, staying+`"parts": [{"hosts": 2}]`), "active")
	first := c.state(phys.book(0, staying+instances(1, 2)), "active")
	second := c.state(phys.book(0, staying+instances(1, 2)), "active")
	c.equal("their memory", []string{c.jobsOf(c.Cluster, whole, "%m")[0], c.jobsOf(c.Cluster, first, "%m")[0]}, "[12000M 1500M]")
	c.equal("they share a node", first.Parts[0].Hosts[0] == second.Parts[0].Hosts[0], !c.north().Rules.NeedsIdleNodes)

	c.Run("scontrol", "update", "PartitionName=gpu", "State=INACTIVE")
	c.await("a partition that is closed is not offered", func() bool { return !c.as("ml").fits(time.Hour, gpuHost) })
}

func TestAContractNamesItsOwnQOS(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 1)
	p := start(t, siteOn("north", c, ", qos: {physics-silver: high}, tiers: {silver: {qos: normal}}"))
	b := p.state(p.book(0, staying+instances(1, 1)), "active")
	p.equal("its job's QOS", p.jobsOf(c, b, "%q"), "[high]")
	c.Run("sacctmgr", "--immediate", "modify", "qos", "high", "set", "MaxTRESPU=cpu=2")
	p.await("that QOS's limits hold", func() bool { return !p.fits(0, instances(1, 2)) })
}

func TestWithNoAccountingThePartitionsRulesHold(t *testing.T) {
	t.Parallel()
	c := slurmtest.StartBare(t, 2, "PartitionName=staff Nodes=n2 AllowGroups="+outsider)
	c.Run("scontrol", "update", "PartitionName=main", "Nodes=n1")
	p := start(t, siteOn("north", c, ""))
	p.forbidden(request(0, `"parts": [{"hosts": 2}]`), "AllowGroups="+outsider)
	c.Run("scontrol", "update", "PartitionName=staff", "AllowGroups="+outsider+","+member)
	p.await("a group of the member's is let in", func() bool { return p.fits(0, `"parts": [{"hosts": 2}]`) })
}
