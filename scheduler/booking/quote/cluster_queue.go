package quote

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
)

// FullClusters gives the sites with a queue of their own where a request of one part could run, if no site has room for it at its start.
func FullClusters(ctx context.Context, view View, actor models.Actor, req models.Request) (full []*models.Site, _ error) {
	if is, err := lacksRoom(ctx, view, actor, req); !is || len(req.Parts) != 1 || req.Inside != 0 || req.IsBlock() {
		return nil, err
	}
	inv := view.Snapshot().Inventory
	for i := range inv.Sites {
		site := &inv.Sites[i]
		if named := req.Parts[0].Site; !site.Driver.HasOwnQueue() || named != "" && named != site.Name {
			continue
		}
		is, err := lacksRoom(ctx, view, actor, onlyAt(req, site))
		if err != nil {
			return nil, err
		}
		if is {
			full = append(full, site)
		}
	}
	return full, nil
}

// lacksRoom is false for a request that could not be had at any time.
func lacksRoom(ctx context.Context, view View, actor models.Actor, req models.Request) (bool, error) {
	q, err := quoterFor(ctx, view, actor, req)
	if errors.As(err, new(models.Invalid)) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, fits := q.fit(q.starts())
	return !fits, nil
}

func onlyAt(req models.Request, site *models.Site) models.Request {
	part := req.Parts[0]
	part.Site = site.Name
	req.Parts = []models.Part{part}
	return req
}

// QueueAt says what would come of leaving a request of one part to a cluster's own queue.
// Its estimate has the job that Berth would submit, if there would be one, and has yet to be asked for.
func QueueAt(ctx context.Context, view View, actor models.Actor, req models.Request, site *models.Site) (models.ClusterQueue, error) {
	queue, inv := models.ClusterQueue{Site: site}, view.Snapshot().Inventory
	req = onlyAt(req, site)
	req.Start, req.Queued, req.MaxCost = 0, true, nil
	if queue.WhyNot = req.WhyNotOneJob(inv, site); queue.WhyNot != "" {
		return queue, nil
	}
	if halt := site.Halt(); halt != nil {
		queue.WhyNot = fmt.Sprintf("%s, and Berth submits no job there until that ends", halt)
		return queue, nil
	}
	p, err := Decide(ctx, view, actor, req)
	if err == nil {
		err = describeJob(ctx, view, p.Decisions[0], &queue)
	}
	if invalid, is := errors.AsType[models.Invalid](err); is {
		queue.WhyNot = invalid[0].Message
		return queue, nil
	}
	if refusal, is := errors.AsType[*models.Refusal](err); is {
		queue.WhyNot = whyNotQueued(refusal)
		return queue, nil
	}
	if err != nil {
		return queue, err
	}
	queue.Offer = &p.Offer
	return queue, nil
}

func whyNotQueued(refusal *models.Refusal) string {
	switch short := refusal.Shortages; {
	case short == nil:
		return "there is no room for it in sight"
	case short[0].What == "":
		return short[0].Limit
	default:
		return "not enough " + short[0].String()
	}
}

// describeJob takes the steps that the queue would, once the booking had been made.
func describeJob(ctx context.Context, view View, d *Decision, queue *models.ClusterQueue) error {
	b, site := d.Booking(), queue.Site
	job, err := NewJob(ctx, view, b)
	if err != nil {
		return err
	}
	placeholder, why, err := job.Placeholder(nil)
	if err != nil {
		return err
	}
	queue.HeldBack = why
	if notice := site.Settings.Lending.Notice; notice > 0 && why == "" {
		queue.HeldBack = fmt.Sprintf("%s wants %s of notice", site.Name, notice)
	}
	b.Claiming = &models.Claiming{Placeholders: []models.Placeholder{placeholder}}
	queue.Estimate = models.Estimate{SiteID: site.ID, Job: JobOf(view.Snapshot().Inventory, b, &b.Contract, placeholder, job.logins[site.ID])}
	return nil
}

// JobOf describes one of a booking's placeholders, as a job of its owner's login.
func JobOf(inv *models.Inventory, b *models.Booking, contract *models.Contract, p models.Placeholder, login string) models.QueuedJob {
	jobs := inv.Site(p.SiteID).Settings.Slurm.Jobs
	job := models.QueuedJob{
		Login: login, Account: jobs.AccountOf(contract), QOS: jobs.QOSOf(contract), Tier: contract.Tier,
		Part: b.Parts[p.Part], Pools: b.Pools, Among: p.Among, Length: p.Length,
	}
	// The pools go with its first part at the site.
	for part := range p.Part {
		if b.SiteOf(part) == p.SiteID {
			job.Pools = nil
		}
	}
	// If a rule has changed since it was booked, Slurm is left to say so.
	way, _ := WayOf(inv, b, contract, p.Part, inv.Site(p.SiteID), p.Among, login)
	job.Partition, job.Longest = way.Partition, way.Longest
	return job
}
