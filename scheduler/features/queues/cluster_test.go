package queues_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/site"
)

// cluster stands in for Slurm on a fake clock, with the choices and faults that a real one cannot be made to show.
// A placeholder waits until the test gives it nodes.
type cluster struct {
	*World
	jobs []*clusterJob
	// free, if set, says whether a site gives a new job its first nodes at once.
	free   func(site string) bool
	silent bool
}

type clusterJob struct {
	site.Claimed
	work    site.Work
	ask     site.Ask
	at      models.Time
	kept    bool
	stopped bool
	// endedAt is when its script failed.
	endedAt models.Time
}

// newCluster adds Slurm sites, each described by its name and further keys, with four hosts that cost a credit a second.
func newCluster(t *testing.T, sites ...string) *cluster {
	c := &cluster{World: NewWorld(t, models.EASY)}
	c.Runner.Drivers[models.DriverSlurm] = c
	for _, duty := range []models.Duty{models.DutyReserve, models.DutyRules, models.DutySurvey, models.DutyData} {
		c.Runner.SiteDuties[duty] = func(context.Context, models.ID) (models.Time, error) { return models.Forever, nil }
	}
	for _, keys := range sites {
		c.Apply(`sites: [{driver: slurm, logins: {member@example.org: member}, hosts: [{names: "n[1-4]", cores: 1, memory: 1GiB}], name: ` + keys + `}]`)
	}
	return c
}

func (c *cluster) find(work site.Work) *clusterJob {
	if i := slices.IndexFunc(c.jobs, func(j *clusterJob) bool { return j.work.UID == work.UID && j.work.Placeholder == work.Placeholder }); i >= 0 {
		return c.jobs[i]
	}
	return nil
}

func (c *cluster) Claim(_ context.Context, work site.Work, ask site.Ask) (site.Claimed, error) {
	if c.silent {
		return site.Claimed{}, errors.New("the controller does not answer")
	}
	if c.find(work) == nil {
		if work.Site.Halted() {
			return site.Claimed{}, nil
		}
		j := &clusterJob{Claimed: site.Claimed{Job: fmt.Sprint(len(c.jobs) + 1), Why: "Resources"}, work: work, ask: ask, at: c.Calendar.Now()}
		c.jobs = append(c.jobs, j)
		if c.free != nil && c.free(work.Site.Name) {
			var nodes []string
			for _, host := range ask.Among[:ask.Part.Hosts] {
				nodes = append(nodes, host.Name)
			}
			c.give(j, nodes...)
		}
	}
	return c.find(work).Claimed, nil
}

func (c *cluster) give(j *clusterJob, nodes ...string) {
	j.Why, j.Tasks, j.Until = "", map[string]int{}, c.Calendar.Now().Add(j.ask.Length+j.ask.Slack)
	for _, node := range nodes {
		j.Tasks[node]++
	}
}

func (c *cluster) Start(_ context.Context, work site.Work) error {
	c.find(work).kept = true
	return nil
}

func (c *cluster) Observe(_ context.Context, work site.Work) (models.Observation, error) {
	j := c.find(work)
	if j == nil || j.stopped {
		return models.Observation{}, nil
	}
	seen := models.Observation{Present: true, Ready: j.kept, EndedAt: j.endedAt, Calm: 3}
	if j.kept && work.Launches != nil {
		seen.Processes = []models.Process{{Running: j.endedAt == 0, Report: "berth: ready\n"}}
		if j.endedAt != 0 {
			seen.Processes[0].ExitCode = new(1)
		}
	}
	return seen, nil
}

func (c *cluster) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	if c.silent {
		return models.Observation{}, errors.New("the controller does not answer")
	}
	if j := c.find(work); j != nil {
		j.stopped = true
	}
	return models.Observation{}, nil
}

// live gives the IDs of the jobs that have not been cancelled.
func (c *cluster) live() (ids []string) {
	for _, j := range c.jobs {
		if !j.stopped {
			ids = append(ids, j.Job)
		}
	}
	return ids
}

func (c *cluster) why(b *models.Booking) string {
	return must.Get(c.Queues.Forecast(c.Context(), c.Member, c.Reread(b))).Why
}

func at(site string, req models.Request) models.Request {
	req.Parts[0].Site = site
	return req
}
