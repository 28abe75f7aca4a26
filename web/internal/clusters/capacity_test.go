//go:build full

package clusters

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
)

func TestALightlyUsedClusterHasRoomNow(t *testing.T) {
	c := startCentre(t)
	phys, ml := c.as("member"), c.as("ml")
	// The job on several nodes has five cores of the first.
	c.occupy(outsider, "--nodelist=n[1-4]", "--ntasks=8")
	c.occupy(outsider, "--partition=smt", "--cpus-per-task=4")
	c.seen()
	for n, fits := range map[int]bool{30: true, 31: false} {
		c.equal(fmt.Sprint(n, " cores fit now"), phys.fits(0, instances(n, 1)), fits)
	}
	c.equal("a whole host fits now", phys.fits(0, oneHost), false)
	c.equal("it fits after the jobs' limits", phys.fits(61*time.Minute, oneHost), true)

	t.Log("one job takes all that is free of a partition, however unevenly that lies")
	b := c.state(phys.book(0, staying+instances(23, 1)), "active")
	c.equal("its job", c.jobsOf(c.Cluster, b, "%T %C %D"), "[RUNNING 23 4]")
	threaded := c.state(phys.book(0, staying+instances(1, 4)), "active")
	c.equal("four cores with threads", c.jobsOf(c.Cluster, threaded, "%N %C"), "[t1 8]")
	phys.cancel(b, threaded)

	t.Log("booked GPUs are kept from others, or else the offer says that they are not")
	c.occupy(slurmtest.ML, "--partition=gpu", "--nodelist=g2", "--gres=gpu:3")
	c.occupy(slurmtest.ML, "--partition=gpu", "--nodelist=g2", "--gres=shard:1")
	c.seen()
	c.equal("five GPUs fit now", ml.fits(0, instances(5, 1, `"gpus": 1`)), false)
	gpus := instances(1, 2, `"gpus": 3`)
	reserves := c.north().Rules.ReservesGPUs
	c.equal("the offer warns", strings.Contains(ml.text(http.MethodPost, "/offers", request(0, gpus)), `"not_guaranteed":true`), !reserves)
	b = ml.state(ml.book(0, gpus), "active")
	rival := c.Submit(slurmtest.ML, "sleep 600", "--partition=gpu", "--gres=gpu:2", "--time=5", "--output=/dev/null")
	if reserves {
		c.runInside(slurmtest.ML, b, "")
		c.equal("another's job", c.State(rival), "PENDING")
	} else {
		ml.atRisk(b, "memory or GPUs that it needs on g1")
	}
}

func TestMemoryIsCheckedOnEachPass(t *testing.T) {
	c := startCentre(t)
	phys := c.as("member")
	c.Run("scontrol", "update", "NodeName=n[3-4],t1", "State=DRAIN", "Reason=test")
	c.seen()
	b := c.secured(phys.book(30*time.Minute, instances(1, 2, `"memory": "8GiB"`)))
	first := b.Parts[0].Hosts[0]
	hog := c.occupy(outsider, "--nodelist="+first, "--mem=10G")
	b = phys.until(b, "it has moved", func(b answer) bool { return b.Parts[0].Hosts[0] != first && b.Parts[0].Reservation != "" })
	c.has(c.Cluster, b.Parts[0].Reservation, "Nodes="+b.Parts[0].Hosts[0])

	c.occupy(outsider, "--nodelist="+b.Parts[0].Hosts[0], "--mem=10G")
	phys.atRisk(b, "memory")
	c.Run("scancel", hog)
	c.equal("its host", phys.atRisk(b, "").Parts[0].Hosts, []string{first})
}

func TestOneBookingsRefusalDelaysNoOther(t *testing.T) {
	c := startCentre(t)
	phys := c.as("member")
	stuck := c.state(phys.book(0, oneHost), "active")
	// Slurm refuses the extension, and will on each pass, once Berth has accepted it unaware.
	c.Run("scontrol", "update", "NodeName=t1", "State=DRAIN", "Reason=test")
	c.pause(true)
	phys.call(http.MethodPatch, "/bookings/"+stuck.ID, `{"duration": "2h"}`, http.StatusOK)
	c.Run("scontrol", "create", "reservation", "ReservationName=theirs", "StartTime=now+1hour", "Duration=10", "Nodes="+stuck.Parts[0].Hosts[0], "Users=root")
	others := []answer{phys.book(0, oneHost), phys.book(0, instances(1, 2))}
	c.pause(false)
	for _, b := range others {
		c.state(b, "active")
	}
	c.await("operators see the refusal", func() bool { return strings.Contains(c.clusters()[1].Problem, stuck.Parts[0].Reservation) })
	c.equal("the first is still active", phys.atRisk(stuck, "others have reserved").State, "active")

	t.Log("others' maintenance lies over what is secured, and Slurm says nothing")
	under := c.secured(phys.book(3*time.Hour, oneHost))
	c.Run("scontrol", "create", "reservation", "ReservationName=service", "StartTime=now+170minutes", "Duration=60", "Flags=MAINT,IGNORE_JOBS",
		"Nodes="+under.Parts[0].Hosts[0], "Users=root")
	phys.until(under, "it has another host", func(b answer) bool { return !slices.Equal(b.Parts[0].Hosts, under.Parts[0].Hosts) })

	t.Log("one that is not secured yet, and has nowhere to go, hears of it when that is planned")
	far := phys.book(10*24*time.Hour, oneHost)
	c.Run("scontrol", "create", "reservation", "ReservationName=upgrade", "StartTime=now+9days", "Duration=2-0", "Flags=MAINT,IGNORE_JOBS", "Nodes=ALL", "Users=root")
	phys.atRisk(far, "others have reserved")
	c.Run("scontrol", "delete", "ReservationName=upgrade")
	phys.atRisk(far, "")
}
