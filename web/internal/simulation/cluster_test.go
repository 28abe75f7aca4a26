package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const nodeCores = 4

// slurm is what one cluster has, besides the processes of sessions.
type slurm struct {
	reservations []site.Reservation
	others       []site.Job
	placeholders []*placeholder
}

// placeholder is a job of Berth's. It has its nodes to itself.
type placeholder struct {
	site.Claimed
	work                     site.Work
	ask                      site.Ask
	kept, preempted, stopped bool
}

// cluster drives it.
type cluster struct{ plain }

// slurmAt first ends what has run out of time.
func (w *world) slurmAt(name string) *slurm {
	c := w.clusters[name]
	c.others = slices.DeleteFunc(c.others, func(j site.Job) bool { return j.End <= w.now })
	for _, r := range slices.Clone(c.reservations) {
		if r.End < w.now {
			w.unreserve(c, r.Name)
		}
	}
	for _, j := range c.placeholders {
		if j.Tasks != nil && j.Until < w.now {
			w.end(j, "its job reached its time limit")
		}
	}
	return c
}

func (w *world) unreserve(c *slurm, name string) {
	c.reservations = slices.DeleteFunc(c.reservations, func(r site.Reservation) bool { return r.Name == name })
	for _, t := range w.things {
		if t.running() && t.hosts[0].Reservation == name {
			t.trouble = "its reservation has gone"
		}
	}
}

func (w *world) end(j *placeholder, why string) {
	j.Claimed = site.Claimed{Job: j.Job, Gone: why}
	for _, t := range w.things {
		if t.running() && t.of(j.work) && j.kept {
			t.trouble = why
		}
	}
}

// running is a job that has its nodes whole.
func running(id string, end models.Time, nodes ...string) site.Job {
	return site.Job{ID: id, Running: true, Span: models.Span{End: end}, Nodes: nodes, Resources: models.Resources{models.ResourceCPU: int64(nodeCores * len(nodes))}}
}

func (c *slurm) jobs(things []*thing, at string) []site.Job {
	jobs := slices.Clone(c.others)
	for _, j := range c.placeholders {
		if j.Tasks != nil {
			jobs = append(jobs, running(j.Job, j.Until, slices.Sorted(maps.Keys(j.Tasks))...))
		}
	}
	for _, t := range things {
		i := slices.IndexFunc(c.reservations, func(r site.Reservation) bool { return r.Name == t.hosts[0].Reservation })
		if t.site == at && t.running() && i >= 0 {
			job := running(t.name(), c.reservations[i].End, t.hosts[0].Host.Name)
			job.Reservation = c.reservations[i].Name
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// free reports whether a node could take a new job from now until a time.
func (w *world) free(at, node string, until models.Time) bool {
	c := w.slurmAt(at)
	return w.now >= w.down[node] &&
		!slices.ContainsFunc(c.jobs(nil, at), func(j site.Job) bool { return slices.Contains(j.Nodes, node) }) &&
		!slices.ContainsFunc(c.reservations, func(r site.Reservation) bool { return r.Start < until && slices.Contains(r.Nodes, node) })
}

// othersSubmit keeps to the partition's limit on time, on which Berth counts.
func (w *world) othersSubmit(*process) error {
	at := pick(w, "cluster", "shared")
	job := running(fmt.Sprint("other-", w.done), w.now.Add(w.minutes(1, 20)), w.someHost(at).Name)
	if !w.free(at, job.Nodes[0], job.End) {
		return errNoOccasion
	}
	if at == "cluster" {
		job.Resources[models.ResourceCPU] = int64(1 + w.IntN(nodeCores))
	}
	w.say("  with", job)
	w.clusters[at].others = append(w.clusters[at].others, job)
	return nil
}

func (w *world) endJob(*process) error {
	live := slices.DeleteFunc(slices.Clone(w.slurmAt(pick(w, "cluster", "shared")).placeholders), func(j *placeholder) bool { return j.Gone != "" })
	if len(live) == 0 {
		return errNoOccasion
	}
	j := pick(w, live...)
	w.say("  of booking", j.work.BookingID)
	j.preempted = j.Tasks != nil && w.chance(60)
	w.end(j, "its job was ended at the site")
	j.Cancelled = !j.preempted
	return nil
}

func partitions() []models.Partition {
	return []models.Partition{{Name: "all", Default: true, MaxTime: 20 * models.Minute}}
}

func (d cluster) Rules(_ context.Context, at models.Site, logins []string) (rules *models.ClusterRules, err error) {
	err = d.w.reach(at, "read rules", func() error {
		inv := d.w.inventory()
		rules = &models.ClusterRules{
			Partitions: partitions(), Known: map[string]bool{},
			Nodes: []models.NodeGroup{{Names: inv.AllHostNames(at.ID), Partitions: []string{"all"}, Cores: nodeCores, Threads: 1}},
		}
		for _, login := range logins {
			rules.Known[login] = true
		}
		return nil
	})
	return rules, err
}

func (cluster) Accounting(context.Context, models.Site, string) (*models.Accounting, error) {
	return nil, errors.ErrUnsupported
}

func (cluster) Layouts(context.Context, models.Site, []string) (map[string][]site.Share, error) {
	return map[string][]site.Share{}, nil
}

func (d cluster) Look(_ context.Context, at models.Site) (seen site.Cluster, err error) {
	err = d.w.reach(at, "look", func() error {
		c, inv := d.w.slurmAt(at.Name), d.w.inventory()
		seen = site.Cluster{Partitions: partitions(), Reservations: slices.Clone(c.reservations), Jobs: c.jobs(d.w.things, at.Name)}
		for _, report := range d.w.reports(inv.Hosts(inv.HostsAt(at.ID))) {
			seen.Nodes = append(seen.Nodes, site.Node{Name: report.Name, Size: models.Size{Cores: nodeCores}, Partitions: []string{"all"}, Down: report.Down})
		}
		return nil
	})
	return seen, err
}

func (d cluster) Reservations(_ context.Context, at models.Site) (all []site.Reservation, err error) {
	err = d.w.reach(at, "list", func() error { all = slices.Clone(d.w.slurmAt(at.Name).reservations); return nil })
	return all, err
}

func (d cluster) Apply(_ context.Context, at models.Site, change site.Change) error {
	return d.w.reach(at, "reserve", func() error {
		c := d.w.slurmAt(at.Name)
		if change.To == nil {
			d.w.unreserve(c, change.Name())
			return nil
		}
		r := *change.To
		if r.CoresOn == nil {
			r.Cores = nodeCores * len(r.Nodes)
		}
		d.w.say("  reserves", r)
		if d.busy(c, r) {
			return &site.Refusal{Reason: "Requested nodes are busy", Busy: true}
		}
		c.reservations = append(slices.DeleteFunc(c.reservations, func(old site.Reservation) bool { return old.Name == r.Name }), r)
		return nil
	})
}

func (d cluster) busy(c *slurm, r site.Reservation) bool {
	for i, node := range r.Nodes {
		for _, other := range c.reservations {
			if other.Name != r.Name && other.Span.Overlaps(r.Span) && slices.Contains(other.Nodes, node) && (r.CoresOn == nil || other.CoresOn == nil) {
				return true
			}
		}
		cores := nodeCores
		if r.CoresOn != nil {
			cores = r.CoresOn[i]
		}
		for _, job := range c.jobs(nil, "") {
			if !r.IgnoresJobs && job.End > r.Start && slices.Contains(job.Nodes, node) {
				cores += int(job.Resources[models.ResourceCPU]) / len(job.Nodes)
			}
		}
		if cores > nodeCores {
			return true
		}
	}
	return false
}

func (cluster) Commands(change site.Change) []string { return []string{"reserve " + change.Name()} }

func (cluster) CancelJobs(context.Context, models.Site, []string) error { return nil }

func (cluster) EndJobs(context.Context, models.Site) (int, error) { return 0, errors.ErrUnsupported }

func (d cluster) placeholderOf(work site.Work) *placeholder {
	for _, j := range d.w.slurmAt(work.Site.Name).placeholders {
		if j.work.UID == work.UID && j.work.Placeholder == work.Placeholder && !j.stopped {
			return j
		}
	}
	return nil
}

func (d cluster) Claim(_ context.Context, work site.Work, ask site.Ask) (claimed site.Claimed, err error) {
	err = d.w.reach(work.Site, "claim", func() error {
		c, j := d.w.clusters[work.Site.Name], d.placeholderOf(work)
		if j == nil && work.Site.Halted() {
			return nil
		}
		if j == nil {
			j = &placeholder{Claimed: site.Claimed{Job: fmt.Sprint(len(c.placeholders) + 1), Why: "Resources"}, work: work, ask: ask}
			c.placeholders = append(c.placeholders, j)
			d.w.say("  submitted job", j.Job)
		}
		if j.Why != "" {
			d.schedule(j)
		}
		claimed = j.Claimed
		return nil
	})
	return claimed, err
}

func (d cluster) schedule(j *placeholder) {
	part, until := j.ask.Part, d.w.now.Add(j.ask.Length+j.ask.Slack)
	tasks, wanted, each := map[string]int{}, part.Hosts+part.Instances, 1
	if part.WholeHosts() == 0 {
		each = min(nodeCores/part.Cores, int(16*models.GiB/max(part.Memory, models.GiB)))
	}
	for _, host := range j.ask.Among {
		if wanted > 0 && d.w.free(j.work.Site.Name, host.Name, until) {
			tasks[host.Name] = min(wanted, each)
			wanted -= tasks[host.Name]
		}
	}
	if wanted == 0 {
		j.Why, j.Tasks, j.Until = "", tasks, until
	}
}

func halted(work site.Work) error {
	if err := work.Site.Halt(); err != nil {
		return fmt.Errorf("%s: %w", err.Error(), errFault)
	}
	return nil
}

func (d cluster) Start(_ context.Context, work site.Work) error {
	return d.w.reach(work.Site, "start", func() error {
		if j := d.placeholderOf(work); halted(work) != nil || work.Placeholder != 0 && (j == nil || j.Tasks == nil) {
			return halted(work)
		} else if j != nil {
			j.kept = true
		}
		d.start(work)
		// Slurm refuses a job for a reservation that it does not have.
		for _, slot := range work.Slots {
			c := d.w.clusters[work.Site.Name]
			if slot.Reservation != "" && !slices.ContainsFunc(c.reservations, func(r site.Reservation) bool { return r.Name == slot.Reservation }) {
				d.w.unreserve(c, slot.Reservation)
			}
		}
		return nil
	})
}

func (d cluster) Observe(_ context.Context, work site.Work) (seen models.Observation, err error) {
	err = d.w.reach(work.Site, "observe", func() error {
		j := d.placeholderOf(work)
		seen = d.observe(work)
		switch {
		case work.Placeholder == 0:
		case j == nil:
			seen = models.Observation{Failure: "its job was ended at the site"}
		default:
			seen.Present, seen.Ready, seen.Preempted = true, seen.Ready && j.kept, j.preempted
			if seen.Processes == nil {
				seen.Failure = j.Gone
			}
		}
		return nil
	})
	return seen, err
}

func (d cluster) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	return d.w.stopping(work, func() (models.Observation, error) {
		j := d.placeholderOf(work)
		if err := halted(work); err != nil && (work.Placeholder == 0 || j != nil && j.Gone == "") {
			return models.Observation{Present: true}, err
		}
		if j != nil {
			d.w.end(j, "its job was cancelled")
			j.stopped = true
		}
		d.w.remove(func(t *thing) bool { return t.of(work) })
		return models.Observation{}, nil
	})
}

func (d cluster) Survey(_ context.Context, at models.Site, hosts []models.Host) (survey site.Survey, err error) {
	err = d.w.reach(at, "survey", func() error { survey.Hosts = d.w.reports(hosts); return nil })
	return survey, err
}

func (cluster) Remove(context.Context, models.Site, []models.Host, site.Made) error {
	return errors.ErrUnsupported
}

func (cluster) Test(context.Context, models.Site, []models.Host) []models.Check { return nil }

func (cluster) Discover(_ context.Context, _ models.Site, hosts []models.Host) ([]models.Host, error) {
	return hosts, nil
}
