// Package quota judges a booking against limits, given what else its community
// has booked. It knows nothing of hosts, of storage, or of who may set a limit.
package quota

import (
	"iter"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// Binding gives the limits on a person's booking that ends at a time: the
// community's, and the default's but for those that an exception replaces.
func Binding(quotas []models.Quota, person models.ID, end models.Time) []models.Limit {
	var community, defaults, exceptions []models.Limit
	for i := range quotas {
		switch q := &quotas[i]; {
		case q.Level == models.CommunityQuota:
			community = append(community, q.Each()...)
		case q.Level == models.DefaultQuota:
			defaults = q.Each()
		case q.PersonID == person && (q.Expires == 0 || end <= q.Expires):
			exceptions = q.Each()
		}
	}
	defaults = slices.DeleteFunc(defaults, func(d models.Limit) bool {
		return slices.ContainsFunc(exceptions, func(e models.Limit) bool { return e.Measure == d.Measure && e.Pool == d.Pool })
	})
	return slices.Concat(exceptions, defaults, community)
}

// Account is a community's bookings, as they count for one of its members.
type Account struct {
	Book
	Person models.ID
	Now    models.Time
	// Zones are those in which a whole day of 25 hours counts as a day.
	Zones []*time.Location
}

// Excess is how a booking breaks a limit.
type Excess struct {
	Needed, Free int64
	// Span is when, if it is at some time.
	models.Span
	// NotBefore is a later start, before which the booking would still break the limit. It is Forever if starting later is no help.
	NotBefore models.Time
	// Frees is when the same booking could be made, if waiting is what helps.
	Frees models.Time
}

// Check gives the excess, if a booking that is not among the account's breaks a limit.
func (a Account) Check(l models.Limit, use models.Use) (excess Excess, breaks bool) {
	excess = Excess{Free: l.Most, NotBefore: models.Forever}
	if a.whose(l) != everyone {
		use = *use.OwnPart()
	}
	switch l.Measure {
	case models.CoresAtOnce, models.GPUsAtOnce, models.PoolAtOnce:
		return a.atOnce(l, use)
	case models.CreditsInPeriod, models.CoreTimeInPeriod:
		return a.inPeriods(l, use)
	case models.LongestBooking:
		excess.Needed = int64(use.Length())
		return excess, excess.Needed > l.Most && !a.withinWholeDays(use.Span, models.Seconds(l.Most))
	case models.FurthestAhead:
		excess.Needed, excess.Frees = int64(use.Start-a.Now), use.Start-models.Time(l.Most)
		return excess, excess.Needed > l.Most
	case models.OpenBookings:
		return a.open(l, use)
	}
	return excess, false
}

// whose is the person whom a limit counts, or everyone.
func (a Account) whose(l models.Limit) models.ID {
	if l.Quota.Level == models.CommunityQuota {
		return everyone
	}
	return a.Person
}

func (a Account) counted(l models.Limit, span models.Span) iter.Seq[*models.Use] {
	return a.among(l, a.Uses(span))
}

// queued yields the waiting work that a limit counts.
func (a Account) queued(l models.Limit) iter.Seq[*models.Use] {
	return a.among(l, a.waiting.Overlapping(models.Span{End: models.Forever}))
}

func (a Account) among(l models.Limit, uses iter.Seq[*models.Use]) iter.Seq[*models.Use] {
	return func(yield func(*models.Use) bool) {
		whose := a.whose(l)
		for use := range uses {
			if whose == everyone && !yield(use) || whose != everyone && use.PersonID == whose && !yield(use.OwnPart()) {
				return
			}
		}
	}
}

// Waiting yields all of the community's queued work that counts in a period, as it counts there.
func (a Account) Waiting(period models.Span) iter.Seq[models.Use] {
	return func(yield func(models.Use) bool) {
		for waiting := range a.waiting.Overlapping(models.Span{End: models.Forever}) {
			if use := a.startingNow(*waiting); use.Overlaps(period) && !yield(use) {
				return
			}
		}
	}
}

// startingNow is how waiting work counts in a period, since it may start at any moment.
func (a Account) startingNow(use models.Use) models.Use {
	use.Span = models.SpanOf(a.Now, use.Length())
	return use
}

func held(l models.Limit, use *models.Use) int {
	switch l.Measure {
	case models.CoresAtOnce:
		return use.Cores
	case models.GPUsAtOnce:
		return use.GPUs
	}
	return use.Pools[l.Pool]
}

// load is what is held over a span, of the thing that a limit counts at once.
func (a Account) load(l models.Limit, span models.Span) *timeline.Timeline {
	load := timeline.New()
	for other := range a.counted(l, span) {
		load.Add(other.Within(span), held(l, other))
	}
	return load
}

func (a Account) atOnce(l models.Limit, use models.Use) (Excess, bool) {
	needed := held(l, &use)
	if needed == 0 {
		return Excess{}, false
	}
	span := models.Span{Start: max(use.Start, a.Now), End: use.End}
	load := a.load(l, span)
	above, breaks := load.Above(span, int(l.Most)-needed)
	excess := Excess{Needed: int64(needed), Free: max(0, l.Most-int64(load.Peak(span))), Span: above, NotBefore: above.End}
	if excess.Needed > l.Most {
		excess.NotBefore = models.Forever
	}
	return excess, breaks
}

// share is what a booking counts for in one period, in proportion to its time there.
func share(l models.Limit, use *models.Use, period models.Span) int64 {
	if l.Measure == models.CoreTimeInPeriod {
		return int64(use.CoreTimeIn(period))
	}
	return int64(use.CostIn(period))
}

func (a Account) taken(l models.Limit, period models.Span) int64 {
	total, outside := a.total(a.whose(l), period), a.outside[a.whose(l)].sum(period)
	taken := int64(total.credits + outside.credits)
	if l.Measure == models.CoreTimeInPeriod {
		taken = int64(total.coreTime + outside.coreTime)
	}
	for waiting := range a.queued(l) {
		if use := a.startingNow(*waiting); use.Overlaps(period) {
			taken += share(l, &use, period)
		}
	}
	return taken
}

// CheckQueued is Check for work that is joining a queue. In a period it counts from now, whenever it is expected to have room.
func (a Account) CheckQueued(l models.Limit, use models.Use) (Excess, bool) {
	if l.Measure != models.CreditsInPeriod && l.Measure != models.CoreTimeInPeriod {
		return a.Check(l, use)
	}
	excess, breaks := a.inPeriods(l, a.startingNow(use))
	excess.NotBefore = models.Forever
	return excess, breaks
}

func (a Account) inPeriods(l models.Limit, use models.Use) (Excess, bool) {
	for period := l.Period().Around(max(use.Start, a.Now)); period.Start < use.End; period = l.Period().Around(period.End) {
		needed := share(l, &use, period)
		if needed == 0 {
			continue
		}
		if taken := a.taken(l, period); taken+needed > l.Most {
			excess := Excess{Needed: needed, Free: max(0, l.Most-taken), Span: period, NotBefore: period.End}
			if needed > l.Most {
				excess.NotBefore = models.Forever
			}
			return excess, true
		}
	}
	return Excess{}, false
}

// withinWholeDays lets a limit of one day take in the day on which the clocks go back.
func (a Account) withinWholeDays(span models.Span, most models.Seconds) bool {
	return most%models.Day == 0 && slices.ContainsFunc(a.Zones, func(zone *time.Location) bool {
		return span.End <= models.TimeOf(span.Start.In(zone).AddDate(0, 0, int(most/models.Day)))
	})
}

// unended counts those that end today one by one, and the rest by day.
func (a Account) unended(l models.Limit) int64 {
	midnight := models.PerDay.Around(a.Now).End
	n := a.total(a.whose(l), models.Span{Start: midnight, End: models.Forever}).ends
	for other := range a.counted(l, models.Span{Start: a.Now, End: midnight}) {
		if other.End <= midnight {
			n++
		}
	}
	for range a.queued(l) {
		n++
	}
	return int64(n)
}

// open checks the limit on open bookings. A change to one that exists always passes, since it adds none.
func (a Account) open(l models.Limit, use models.Use) (Excess, bool) {
	n := a.unended(l)
	if use.BookingID != 0 || n < l.Most {
		return Excess{}, false
	}
	var ends []models.Time
	for other := range a.counted(l, models.Span{Start: a.Now, End: models.Forever}) {
		ends = append(ends, other.End)
	}
	excess := Excess{Needed: 1, NotBefore: models.Forever}
	// Nobody knows when waiting work will end.
	if toEnd := n - l.Most + 1; l.Most > 0 && toEnd <= int64(len(ends)) {
		slices.Sort(ends)
		excess.Frees = ends[toEnd-1]
	}
	return excess, true
}

// Allowance says how much of a limit is taken.
func (a Account) Allowance(l models.Limit) models.Allowance {
	room := models.Allowance{Limit: l, Counted: true}
	switch l.Measure {
	case models.CoresAtOnce, models.GPUsAtOnce, models.PoolAtOnce:
		now := models.SpanOf(a.Now, 1)
		room.Taken = int64(a.load(l, now).Peak(now))
	case models.CreditsInPeriod, models.CoreTimeInPeriod:
		room.Taken = a.taken(l, l.Period().Around(a.Now))
	case models.OpenBookings:
		room.Taken = a.unended(l)
	default:
		room.Counted = false
	}
	return room
}

// Size is what the thresholds for approval look at, of a booking or a whole workflow.
type Size struct {
	Cost     models.Credits
	CoreTime models.Seconds
}

// SizeOf gives an offer's.
func SizeOf(offer *models.Offer) Size {
	return Size{offer.Cost, models.Seconds(offer.Cores) * offer.Length()}
}

// NeedsApproval gives the first threshold that a size is above, and how long it may wait.
func NeedsApproval(limits []models.Limit, size Size) (above *models.Limit, within models.Seconds) {
	within = 2 * models.Day
	for i, l := range slices.Backward(limits) {
		switch {
		case l.Measure == models.ApprovalByCredits && int64(size.Cost) > l.Most,
			l.Measure == models.ApprovalByCoreTime && int64(size.CoreTime) > l.Most:
			above = &limits[i]
		case l.Measure == models.ApprovalDeadline:
			within = models.Seconds(l.Most)
		}
	}
	return above, within
}
