package runner

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// slack is asked for beyond a placeholder's length, for the time until Berth sees it run.
	slack = models.Seconds(30)
	// patience is how long a placeholder keeps its nodes for a Berth that is away.
	patience = 10 * models.Minute
	// clearWithin is how long a job that runs may wait for the calendar to have room: the job before it may not yet have been seen to end.
	clearWithin = models.Seconds(20)
)

// tendPlaceholders does what a booking's placeholders need before it can begin. If they
// need nothing, the life cycle has its turn. Otherwise next is as for a round.
func (v *visit) tendPlaceholders(ctx context.Context, inv *models.Inventory) (next models.Time, tended bool, err error) {
	b := v.booking
	if forgot, left, err := v.cancelDropped(ctx, inv); forgot || err != nil {
		return 0, true, err
	} else if left {
		now := v.Calendar.Now()
		// A site that keeps a job cannot keep the booking from ending with its time.
		return now + 1, b.State != models.Confirmed || now < b.End, nil
	}
	if p := b.PlaceholderOf(0); p != nil && b.State == models.Queued {
		next, err = v.tendJob(ctx, inv, *p)
		return next, true, err
	}
	return v.tendClaims(ctx, inv)
}

// cancelDropped reports whether it has forgotten a placeholder, and whether any is still at its site.
func (v *visit) cancelDropped(ctx context.Context, inv *models.Inventory) (forgot, left bool, err error) {
	for _, p := range v.booking.Placeholders() {
		if !p.Dropped {
			continue
		}
		work, err := v.placeholderWork(ctx, inv, p)
		if err != nil {
			return false, false, err
		}
		if !v.call(ctx, work, site.Driver.Stop).Present {
			return true, false, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.ForgetPlaceholder(ctx, tx, b, p.Serial) })
		}
		left = true
	}
	return false, left, nil
}

// tendJob follows queued work through its site's own queue.
func (v *visit) tendJob(ctx context.Context, inv *models.Inventory, p models.Placeholder) (next models.Time, err error) {
	at := inv.Site(p.SiteID)
	seen, heard, err := v.claim(ctx, inv, p)
	if !heard {
		return v.nextLook(at, p), err
	}
	takeBack := func(why string) error {
		return v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.TakeBack(ctx, tx, b, why) })
	}
	switch {
	case seen.Failure != "":
		return 0, v.move(ctx, lifecycle.Move{To: models.Failed, Why: "It could not be started: " + seen.Failure})
	case seen.Cancelled && !at.Halted():
		return 0, v.move(ctx, lifecycle.Move{To: models.Cancelled, Why: "Its job was cancelled at " + at.Name})
	case seen.Gone != "":
		return 0, takeBack(seen.Gone)
	case at.Halted() && (seen.Tasks != nil || seen.Job == ""):
		seen.Why = at.Halt().Error()
	case seen.Tasks != nil:
		err = v.write(ctx, func(tx *calendar.Tx, b *models.Booking) (err error) {
			if b.PlaceholderOf(0).Job != seen.Job {
				return record.NotePlaceholder(ctx, tx, b, noted(p, seen, tx.Now))
			}
			seen.Why, err = record.Admit(ctx, tx, b, seen.Tasks, seen.Until)
			return err
		})
		if err != nil || seen.Why == "" {
			return 0, err
		}
		if p.RanAt != 0 && v.Calendar.Now() >= p.RanAt.Add(clearWithin) {
			return 0, takeBack(seen.Why)
		}
	case seen.Why != "":
		seen.Why = fmt.Sprintf("job %s is pending, and Slurm's reason is %s", seen.Job, seen.Why)
	}
	return v.note(ctx, at, p, seen)
}

// note stores what is new of a placeholder that must wait, and gives the time to look again.
func (v *visit) note(ctx context.Context, at *models.Site, p models.Placeholder, seen site.Claimed) (next models.Time, err error) {
	now := noted(p, seen, v.Calendar.Now())
	if !reflect.DeepEqual(now, p) {
		err = v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.NotePlaceholder(ctx, tx, b, now) })
	}
	if seen.Until != 0 {
		return v.Calendar.Now() + 1, err
	}
	return v.nextLook(at, now), err
}

func noted(p models.Placeholder, seen site.Claimed, now models.Time) models.Placeholder {
	p.Job, p.Why = cmp.Or(seen.Job, p.Job), seen.Why
	// Slurm's forecast may creep on with each of its passes.
	if max(seen.Expected-p.Expected, p.Expected-seen.Expected) >= models.Time(models.Minute) {
		p.Expected = seen.Expected
	}
	if seen.Until != 0 {
		p.RanAt = cmp.Or(p.RanAt, now)
	}
	return p
}

// nextLook is soon while a job is new, since most start at once if they can.
func (v *visit) nextLook(at *models.Site, p models.Placeholder) models.Time {
	now := v.Calendar.Now()
	return now.Add(min(1+models.Seconds(now-p.AskedAt)/5, at.Settings.Slurm.Poll()))
}

// claim submits a placeholder if that has never been done, and gives how it stands, if the site answers.
func (v *visit) claim(ctx context.Context, inv *models.Inventory, p models.Placeholder) (seen site.Claimed, heard bool, err error) {
	work, err := v.placeholderWork(ctx, inv, p)
	if err != nil {
		return seen, false, err
	}
	b := v.booking
	contract, err := v.Store.Contract(ctx, b.ContractID)
	if err != nil {
		return seen, false, err
	}
	ask, err := v.askFor(ctx, inv, &work.Site, quote.JobOf(inv, b, contract, p, work.Member.Login))
	if err != nil {
		return seen, false, err
	}
	ask.Patience += models.Seconds(max(0, b.Start-v.Calendar.Now()))
	claimer, can := v.Drivers[work.Site.Driver].(site.Claimer)
	if !can {
		return site.Claimed{Failure: work.Site.Name + " is no longer a Slurm site"}, true, nil
	}
	if err := v.lease.confirm(ctx); err != nil {
		return seen, false, err
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	if seen, err = claimer.Claim(limited, work, ask); err != nil {
		v.noteSiteError(&work.Site, err)
	}
	seen.Why, seen.Failure = models.Storable(seen.Why), models.Storable(seen.Failure)
	return seen, err == nil, nil
}

// askFor puts a job to a site, with those of its pools that the cluster counts as licences.
func (r *Runner) askFor(ctx context.Context, inv *models.Inventory, at *models.Site, job models.QueuedJob) (site.Ask, error) {
	ask := site.Ask{
		Part: job.Part, Among: inv.Hosts(job.Among), Partition: job.Partition, Longest: job.Longest,
		Length: job.Length, Slack: slack + at.Settings.Slurm.Poll(), Patience: patience,
	}
	if len(job.Pools) == 0 {
		return ask, nil
	}
	clusters, err := r.Store.Clusters(ctx)
	for name, amount := range job.Pools {
		if pool := inv.PoolNamed(name); pool != nil {
			name = at.Settings.Slurm.LicenceFor(pool)
			if clusters[at.ID].Licences[name] > 0 {
				if ask.Licences == nil {
					ask.Licences = map[string]int{}
				}
				ask.Licences[name] += amount
			}
		}
	}
	return ask, err
}

func (v *visit) placeholderWork(ctx context.Context, inv *models.Inventory, p models.Placeholder) (site.Work, error) {
	b := v.booking
	work := site.Work{Site: *inv.Site(p.SiteID), BookingID: b.ID, UID: b.UID, Part: p.Part, Span: b.Span, Placeholder: p.Serial}
	err := v.describeMember(ctx, &work)
	return work, err
}
