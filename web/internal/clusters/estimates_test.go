//go:build full

package clusters

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestAFullClusterEstimatesWhenAQueuedSessionWouldStart(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2)
	theirs := c.Submit(outsider, "sleep 600", "--nodes=2", "--exclusive", "--time=90", "--output=/dev/null")
	c.Await(theirs, "RUNNING")
	p := start(t, siteOn("north", c, ""))
	actor := must.Get(p.Access.Authenticate(t.Context(), models.Token, p.member.Token))
	req := models.Request{Duration: 10 * models.Minute, Parts: []models.Part{{Instances: 4, Size: models.Size{Cores: 1}}}}
	req.Run.Script = "sleep 600"
	var queue *models.ClusterQueue
	p.await("Slurm has answered", func() bool {
		req.Start = p.Calendar.Now()
		queue = must.Get(p.Sessions.QueueInstead(t.Context(), actor, req, ""))
		return queue != nil && queue.Estimate.AnsweredAt != 0
	})
	var freed models.Time
	must.Get(fmt.Sscan(c.Run("squeue", "-h", "-j", theirs, "-o", "%e"), &freed))
	// Slurm plans in steps of some minutes.
	if e := queue.Estimate; e.Start < freed || e.Start > freed.Add(30*models.Minute) {
		t.Errorf("the nodes are free at %s, and the estimate is %+v", freed, e)
	}
	if jobs := c.Run("squeue", "-h", "-t", "all", "-o", "%A"); jobs != theirs {
		t.Errorf("asking left the jobs %q", jobs)
	}

	at, job := *p.north(), queue.Estimate.Job
	ask := site.Ask{Part: job.Part, Among: c.Hosts(), Length: job.Length}
	refused := func(login, words string) {
		t.Helper()
		if _, err := (slurm.Driver{}).Estimate(t.Context(), at, site.Member{Login: login}, ask); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("as %s: want %q, got %v", login, words, err)
		}
	}
	refused(slurmtest.Unassociated, "Slurm would not take the job now")

	older := strings.Replace(string(must.Get(os.ReadFile("../../../deploy/berth-job"))), "estimate) estimate ;;\n", "", 1)
	// The test bed's sudo does not lead to its cluster.
	older = strings.Replace(older, "\n", fmt.Sprintf("\nexport SLURM_CONF=%q PATH=%q\n", c.Conf, c.Path), 1)
	at.Settings.Slurm.Jobs.Helper = filepath.Join(c.Scratch, "berth-job")
	must.OK(t, os.WriteFile(at.Settings.Slurm.Jobs.Helper, []byte(older), 0o755))
	refused(member, "is too old")
	if check := (slurm.Driver{}).TestMember(t.Context(), at, member); check.Problem != "" {
		t.Errorf("the older helper no longer serves: %s", check.Problem)
	}

	b := must.Get(p.Bookings.Book(t.Context(), actor, queue.Offer.Request, ""))
	p.until(answer{ID: b.ID.String()}, "its job waits", func(b answer) bool { return len(b.Securing) > 0 && b.Securing[0].Jobs != nil })
	c.Run("scancel", theirs)
	p.state(answer{ID: b.ID.String()}, "active")
}
