package booking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// A job that was taken back is submitted again after a pause, which doubles from the first to the longest.
const (
	firstPause   = models.Seconds(5)
	longestPause = 30 * models.Minute
)

// cannotQueueAt says why a Slurm site cannot take queued work, if it cannot. Where nothing is
// reserved in any case, what is not one job waits in Berth's queue and then claims its nodes.
func (g gate) cannotQueueAt(site *models.Site) string {
	switch b := g.changing; {
	case b != nil && b.Claiming != nil && b.Claiming.HadTime:
		return ""
	case site.Settings.Slurm.ReserveOnly:
		return fmt.Sprintf("Berth may submit no jobs at %s; book a time there, or queue at another site", site.Name)
	case g.endless || b != nil && b.Endless():
		return fmt.Sprintf("queued work is a Slurm job at %s, and needs a time limit; give a length", site.Name)
	case site.Claims():
		return ""
	case b != nil && !b.IsJob():
		return site.Name + " reserves nothing for queued work"
	}
	return g.WhyNotOneJob(g.snapshot.Inventory, site)
}

// outlastsJobsAt reports whether the order would be a job that the site never starts. One that is running can be given more time.
func (g gate) outlastsJobsAt(site *models.Site) bool {
	longest, isJob := site.LongestJob(g.contract.Tier), g.IsSession() || g.Queued || site.Claims()
	return longest > 0 && isJob && g.Duration+g.recipe.Startup > longest && (g.changing == nil || !g.changing.State.Underway())
}

// lookPastOthers lets work join a Slurm site's own queue though the time limits of the jobs there leave no room in sight. Few run that long.
func (q *quoter) lookPastOthers() {
	if !q.Queued || len(q.Parts) != 1 || q.changing != nil {
		return
	}
	inv := q.snapshot.Inventory
	if site := inv.SiteNamed(q.Parts[0].Site); site != nil && site.Driver.Reserves() && q.WhyNotOneJob(inv, site) == "" {
		if _, found := q.fit(q.starts()); !found {
			q.snapshot = q.snapshot.Ignoring(site.ID, inv.HostsAt(site.ID))
		}
	}
}

// job judges one queued booking that is, or is to be, an ordinary job.
type job struct {
	*quoter
	booking *models.Booking
	site    *models.Site
}

// jobOf gives nil if the booking can no longer be had, and has then cancelled it.
func jobOf(ctx context.Context, tx *calendar.Tx, snapshot *plan.Snapshot, b *models.Booking) (*job, error) {
	w, err := NewWaiter(ctx, tx.Store, snapshot, tx.Now, b, func(models.ID) bool { return false })
	site := snapshot.Inventory.Site(b.Queue.SiteID)
	if err == nil && (!site.Driver.Reserves() || snapshot.Suited(b.Parts[0], site, models.Size{}, nil) == nil) {
		err = models.InvalidField("parts", "%s has too few hosts like these in a Slurm queue", site.Name)
	}
	if invalid, never := errors.AsType[models.Invalid](err); never {
		return nil, Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Cancelled, Why: "It can no longer be had: " + invalid[0].Message})
	} else if err != nil {
		return nil, err
	}
	return &job{w.q, b, site}, nil
}

// span is the time that it would have if it got its nodes now.
func (j *job) span() models.Span {
	lead := j.site.Boot() + j.startup(j.site)
	for _, pool := range j.pools {
		lead = max(lead, pool.Rules.SetUp)
	}
	return models.SpanOf(j.now.Add(lead), j.Duration)
}

// offer prices it for some hosts, and says which rule keeps it from having them now, if any does.
func (j *job) offer(span models.Span, size models.Size, memoryCores decimal.Decimal) (offer models.Offer, why string, err error) {
	if offer, err = j.price(plan.Fit{Span: span, Parts: []plan.Usage{{Site: j.site, Cores: size.Cores, GPUs: size.GPUs, MemoryCores: memoryCores}}}); err != nil {
		return offer, "", err
	}
	if first, _ := j.starts(); first > span.Start {
		return offer, j.contract.Name + " has not begun", nil
	}
	if shortages := j.judge(&offer).shortages; shortages != nil {
		return offer, "not enough " + shortages[0].String(), nil
	}
	for _, pool := range j.pools {
		if j.snapshot.FreeInPool(*pool, pool.Held(span)) < j.Pools[pool.Name] {
			return offer, "not enough of " + pool.Name + " is free for its whole length", nil
		}
	}
	return offer, "", nil
}

// Submit has a queued booking's step hand it to its Slurm site, or says what holds it back. Those that were
// submitted before may start at any moment, so they count as if they had. It does not check who is asking.
func (s *Service) Submit(ctx context.Context, id models.ID, submitted []*models.Booking) (why string, err error) {
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil || b.State != models.Queued || !b.IsJob() || len(b.Placeholders()) > 0 {
			return err
		}
		j, err := jobOf(ctx, tx, asIfRunning(tx.Snapshot(), tx.Now, submitted), b)
		if j == nil {
			return err
		}
		span, priced := j.span(), models.Size{Cores: b.Cores, GPUs: b.GPUs}
		held := models.Span{Start: tx.Now, End: span.End}
		among := j.snapshot.Suited(b.Parts[0], j.site, priced, underMaintenance(j.snapshot, j.site.ID, held))
		if _, why, err = j.offer(span, priced, decimal.Zero); err != nil {
			return err
		}
		if why = cmp.Or(why, j.heldBack(held, among, submitted)); why != "" {
			return nil
		}
		ask(tx, b, models.Placeholder{SiteID: j.site.ID, Among: among, Length: held.Length()})
		return cmp.Or(save(ctx, tx, b), tx.ScheduleStep(ctx, models.Step{BookingID: b.ID, Due: tx.Now}))
	})
	return why, err
}

func asIfRunning(snapshot *plan.Snapshot, now models.Time, waiting []*models.Booking) *plan.Snapshot {
	var edits []models.Edit
	for _, b := range waiting {
		running := *b
		running.Span = models.SpanOf(now, b.Length())
		edit := models.Edit{Count: running.Use()}
		for name, amount := range b.Pools {
			if pool := snapshot.Inventory.PoolNamed(name); pool != nil {
				edit.Put = append(edit.Put, models.Hold{ID: -b.ID, BookingID: b.ID, Span: running.Span, SiteID: pool.SiteID, PoolID: pool.ID, Amount: amount})
			}
		}
		edits = append(edits, edit)
	}
	return snapshot.Apply(edits...)
}

func underMaintenance(snapshot *plan.Snapshot, site models.ID, span models.Span) (hosts models.HostSet) {
	for h := range snapshot.HostHolds(site, span) {
		if h.MaintenanceID != 0 {
			hosts = hosts.Union(h.Hosts)
		}
	}
	return hosts
}

// heldBack gives what of its site's keeps a job from being submitted.
func (j *job) heldBack(held models.Span, among models.HostSet, submitted []*models.Booking) string {
	inv := j.snapshot.Inventory
	if among == nil {
		return "too many of the hosts that it could use are closed"
	}
	wanted := leastHosts(inv, j.booking)
	for _, other := range submitted {
		if other.Queue.SiteID == j.site.ID {
			wanted += leastHosts(inv, other)
		}
	}
	if wanted > j.snapshot.LeftToLend(j.site, held) {
		return j.site.Name + " lends no more hosts at once"
	}
	return ""
}

// leastHosts is how many a job would be on, were it packed on its site's largest.
func leastHosts(inv *models.Inventory, b *models.Booking) int {
	largest := 1
	for _, class := range inv.ClassesAt(b.Queue.SiteID) {
		largest = max(largest, class.Cores)
	}
	return cmp.Or(b.Parts[0].WholeHosts(), (b.Cores+largest-1)/largest)
}

// Admit gives a queued booking the nodes that Slurm has given its job, from now, or says what keeps it from them.
func Admit(ctx context.Context, tx *calendar.Tx, b *models.Booking, tasks map[string]int, until models.Time) (why string, err error) {
	j, err := jobOf(ctx, tx, tx.Snapshot(), b)
	if j == nil {
		return "", err
	}
	p, span, inv := b.PlaceholderOf(0), j.span(), j.snapshot.Inventory
	// Where the partition allowed no slack, the moments until Berth saw it run come off its end.
	if until < span.End.Add(-min(models.Minute+j.site.Settings.Slurm.Poll(), j.Duration/2)) {
		return "too much of its job's time had passed before Berth could start it", nil
	}
	span.End = min(span.End, until)
	edit, hosts, fits := holdGiven(tx, b, p, tasks, models.Span{Start: tx.Now, End: span.End})
	if !fits {
		return "the nodes that its job got are booked, closed, or more than " + j.site.Name + " lends", nil
	}
	given := slices.DeleteFunc(slices.Clone(edit.Put), func(h models.Hold) bool { return h.BookingID != 0 })
	offer, why, err := j.offer(span, sizeOn(inv, b.Parts[0], hosts), inv.MemoryCores(given))
	if why != "" || err != nil {
		return why, err
	}
	for _, pool := range j.pools {
		edit.Put = append(edit.Put, models.Hold{Span: pool.Held(span), SiteID: pool.SiteID, PoolID: pool.ID, Amount: j.Pools[pool.Name]})
	}
	p.Hosts, p.From, p.Until, p.Why, p.Expected = hosts, tx.Now, until, "", 0
	b.State, b.Queue.Length = models.Confirmed, span.Length()
	if err := retime(ctx, tx, b, offer, edit); err != nil {
		return "", err
	}
	b.Eager = b.IsSession() && len(b.Pools) == 0
	what := fmt.Sprintf("Left the queue: job %s got %s", p.Job, hostlist.Compress(inv.HostNames(hosts)))
	return "", cmp.Or(save(ctx, tx, b), tx.Log(ctx, event(tx, models.System(), b, what, b.State, b.Span).Telling(models.NoticeConfirmed)))
}

// sizeOn is what a part occupies on some hosts.
func sizeOn(inv *models.Inventory, part models.Part, hosts models.HostSet) (size models.Size) {
	if part.WholeHosts() == 0 {
		return models.Size{Cores: part.Instances * part.Cores, GPUs: part.Instances * part.GPUs}
	}
	for _, host := range inv.Hosts(hosts) {
		size.Cores, size.GPUs = size.Cores+host.Cores, size.GPUs+host.GPUs
	}
	return size
}

// TakeBack drops the job of a booking that is still queued, in which nothing of the member's has run. It will have another.
func TakeBack(ctx context.Context, tx *calendar.Tx, b *models.Booking, why string) error {
	c := b.Claiming
	c.Placeholders[0].Dropped, c.Setback, c.NotBefore = true, why, tx.Now.Add(min(firstPause<<min(c.Asked-1, 16), longestPause))
	what := "Its job is to be submitted again, having run nothing: " + why
	return cmp.Or(save(ctx, tx, b), tx.WakeBooking(ctx, b.ID, tx.Now), tx.Log(ctx, event(tx, models.System(), b, what, "", models.Span{})))
}
