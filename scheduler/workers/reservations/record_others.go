package reservations

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/admission"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// rowsAtOnce and movesAtOnce bound what one transaction writes, so that a large cluster keeps nobody from booking.
	rowsAtOnce  = 1000
	movesAtOnce = 50
)

// recordOthers puts what others use on the calendar, and re-seats the bookings under it. It takes the lock only if something differs.
func (p *pass) recordOthers(ctx context.Context) error {
	if !p.othersChanged {
		return nil
	}
	p.othersChanged = false
	if err := p.readLayouts(ctx); err != nil {
		return err
	}
	if err := p.recordHolds(ctx, p.outsideEdit()); err != nil {
		return err
	}
	if err := p.recordCappedJobs(ctx); err != nil {
		return err
	}
	return p.dodge(ctx)
}

// layoutKey changes if a job is run again, or shrinks.
type layoutKey struct {
	job   string
	start models.Time
	nodes int
}

func (p *pass) readLayouts(ctx context.Context) error {
	stored, _ := p.layouts.Load(p.site.ID)
	known, _ := stored.(map[layoutKey][]site.Share)
	keyOf := func(job *site.Job) layoutKey { return layoutKey{job.ID, job.Start, len(job.Nodes)} }
	var unclear []*site.Job
	var unknown []string
	for i := range p.cluster.Jobs {
		if job := &p.cluster.Jobs[i]; p.needsLayout(job) {
			unclear = append(unclear, job)
			if known[keyOf(job)] == nil {
				unknown = append(unknown, job.ID)
			}
		}
	}
	var read map[string][]site.Share
	if unknown != nil {
		limited, cancel := context.WithTimeout(ctx, siteTimeout)
		defer cancel()
		var err error
		if read, err = p.Reserver.Layouts(limited, *p.site, unknown); err != nil {
			return err
		}
	}
	kept := make(map[layoutKey][]site.Share, len(unclear))
	p.shares = make(map[string][]site.Share, len(unclear))
	for _, job := range unclear {
		layout := known[keyOf(job)]
		if layout == nil && agrees(job, read[job.ID]) {
			layout = read[job.ID]
		}
		kept[keyOf(job)], p.shares[job.ID] = layout, layout
	}
	p.layouts.Store(p.site.ID, kept)
	return nil
}

// recordHolds needs no second look under the lock, since only this duty writes the site's outside holds.
// What comes goes in first, so that nothing seems free in between that is not.
func (p *pass) recordHolds(ctx context.Context, edit models.Edit) error {
	if edit.Put == nil && edit.Drop == nil {
		return nil
	}
	for len(edit.Put)+len(edit.Drop) > 0 {
		var some models.Edit
		puts := min(len(edit.Put), rowsAtOnce)
		drops := min(len(edit.Drop), rowsAtOnce-puts)
		some.Put, edit.Put, some.Drop, edit.Drop = edit.Put[:puts:puts], edit.Put[puts:], edit.Drop[:drops:drops], edit.Drop[drops:]
		err := p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
			if err := tx.Apply(ctx, some); err != nil {
				return err
			}
			if drops > 0 {
				if err := tx.RoomFreed(ctx, tx.Now); err != nil {
					return err
				}
			}
			if len(edit.Put)+len(edit.Drop) > 0 {
				return nil
			}
			return tx.DeleteOutsideHoldsEnded(ctx, tx.Now)
		})
		if err != nil {
			return err
		}
	}
	return p.readCalendar(ctx, p.site.ID)
}

func (p *pass) dodge(ctx context.Context) error {
	var movable []models.ID
	_, movable, p.stuck = p.snapshot.Dodge(p.site.ID, p.now, nil)
	if movable == nil {
		return nil
	}
	for some := range slices.Chunk(movable, movesAtOnce) {
		err := p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
			edit, moved, _ := tx.Snapshot().Dodge(p.site.ID, tx.Now, some)
			if err := tx.Apply(ctx, edit); err != nil {
				return err
			}
			return tx.LogForEach(ctx, moved, models.NewEvent(tx.Now, models.System(), "Given other hosts, at the same time and price, since "+p.site.Name+" no longer has its own free"))
		})
		if err != nil {
			return err
		}
	}
	return p.readCalendar(ctx, p.site.ID)
}

// cappedJobs are those outside Berth that use up some of a limit on what runs at once.
func (s *siteState) cappedJobs() (capped []models.CappedJob) {
	if rules := s.site.Rules; !rules.Enforces.Limits || rules.Accounting == nil {
		return nil
	}
	verdicts := map[admission.Asker]bool{}
	for i := range s.cluster.Jobs {
		job := &s.cluster.Jobs[i]
		if _, isPlaceholder := s.placeholders[job.ID]; !job.Running || isPlaceholder || s.actual[job.Reservation] != nil {
			continue
		}
		c := models.CappedJob{Job: job.ID, Login: job.Login, Account: job.Account, QOS: job.QOS, Partition: job.Partition, End: job.End, Resources: job.Resources, Nodes: job.Nodes}
		asker := admission.Asker{Login: c.Login, Account: c.Account, QOS: c.QOS, Partition: c.Partition}
		isCapped, known := verdicts[asker]
		if !known {
			isCapped = admission.IsCapped(s.site.Rules, asker)
			verdicts[asker] = isCapped
		}
		if isCapped {
			capped = append(capped, c)
		}
	}
	return capped
}

func (p *pass) recordCappedJobs(ctx context.Context) error {
	stored, err := p.Store.CappedJobEnds(ctx, p.site.ID)
	if err != nil {
		return err
	}
	var come []models.CappedJob
	for _, job := range p.cappedJobs() {
		if end, known := stored[job.Job]; known && end == job.End {
			delete(stored, job.Job)
		} else {
			job.Resources = models.Resources{models.ResourceJobs: 1}.Plus(job.Resources)
			come = append(come, job)
		}
	}
	for gone := range slices.Chunk(slices.Sorted(maps.Keys(stored)), rowsAtOnce) {
		if err := p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteCappedJobs(ctx, p.site.ID, gone) }); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(come, rowsAtOnce) {
		if err := p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.AddCappedJobs(ctx, p.site.ID, some) }); err != nil {
			return err
		}
	}
	return nil
}
