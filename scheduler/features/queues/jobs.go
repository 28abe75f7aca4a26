package queues

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxSubmitted bounds the jobs that wait in one Slurm site's own queue, each of which is looked at on its own.
const maxSubmitted = 50

// submitJobs hands to their Slurm sites the bookings that are ordinary jobs, in order of priority and as far as the rules allow.
// It gives the others, a forecast for each job, and when one that must bide its time will have.
func (p *pass) submitJobs(ctx context.Context, all []*waiting) (others []*waiting, entries []models.Forecast, next models.Time, err error) {
	var jobs []*waiting
	var submitted []*models.Booking
	count := map[models.ID]int{}
	for _, w := range all {
		switch {
		case !w.IsJob():
			others = append(others, w)
		case len(w.Placeholders()) > 0:
			submitted = append(submitted, w.Booking)
			entries, count[w.Queue.SiteID] = append(entries, jobForecast(w.Booking)), count[w.Queue.SiteID]+1
		default:
			jobs = append(jobs, w)
		}
	}
	snapshot, err := p.calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, 0, err
	}
	priority := func(w *waiting) float64 { return p.shares.weight(w.Booking) * float64(1+p.now-w.BookedAt) }
	slices.SortStableFunc(jobs, func(a, b *waiting) int { return cmp.Compare(priority(b), priority(a)) })
	next = models.Forever
	for _, w := range jobs {
		f, site := jobForecast(w.Booking), snapshot.Inventory.Site(w.Queue.SiteID)
		switch notBefore, why := submitAfter(w.Booking, site); {
		case site.Halted():
			f.Why = site.Halt().Error()
		case notBefore > p.now:
			f.Why, next = why, min(next, notBefore)
		case count[site.ID] >= maxSubmitted:
			f.Why = fmt.Sprintf("Berth keeps at most %d jobs waiting at %s", maxSubmitted, site.Name)
		case p.held[w.kind] != "":
			f.Why = p.held[w.kind]
		default:
			if p.held[w.kind], err = p.Submit(ctx, w.ID, submitted); err != nil {
				return nil, nil, 0, err
			}
			f.Why = cmp.Or(p.held[w.kind], f.Why)
			if p.held[w.kind] == "" {
				submitted, count[site.ID] = append(submitted, w.Booking), count[site.ID]+1
			}
		}
		entries = append(entries, f)
	}
	return others, entries, next, nil
}

// withJobs puts the jobs' forecasts after the others, in their sites' queues.
func withJobs(entries, jobs []models.Forecast) []models.Forecast {
	places := map[models.ID]int{}
	for _, f := range entries {
		places[f.SiteID] = f.Place
	}
	for _, f := range jobs {
		places[f.SiteID]++
		f.Place = places[f.SiteID]
		entries = append(entries, f)
	}
	return entries
}

// submitAfter gives the time before which a job is not submitted, and why.
func submitAfter(b *models.Booking, site *models.Site) (models.Time, string) {
	if c := b.Claiming; c != nil {
		return c.NotBefore, "its job is to be submitted again: " + c.Setback
	}
	notice := site.Settings.Lending.Notice
	return b.BookedAt.Add(notice), fmt.Sprintf("%s wants %s of notice", site.Name, notice)
}

// jobForecast is Slurm's own. No pass is needed at that time.
func jobForecast(b *models.Booking) models.Forecast {
	f := models.Forecast{BookingID: b.ID, CommunityID: b.CommunityID, SiteID: b.Queue.SiteID, Begins: models.Forever, Start: models.Forever, Why: "its job is being submitted"}
	if p := b.PlaceholderOf(0); p != nil && p.Job != "" {
		f.Start, f.Why = cmp.Or(p.Expected, models.Forever), cmp.Or(p.Why, "job "+p.Job+" waits for Slurm's scheduler")
	}
	return f
}
