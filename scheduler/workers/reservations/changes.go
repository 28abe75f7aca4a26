package reservations

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// justNow is how far in the past a new reservation may start.
const justNow models.Seconds = 5

// change is one to make at the site, for a want or, if that is nil, to be rid of a leftover.
type change struct {
	site.Change
	want *want
}

// changes gives what would make the site as it is wanted, in order. Leftovers go
// first, to make room. What is made anew goes only just before it comes back.
func (s *siteState) changes(wants []want) []change {
	var removals, updates, creations []change
	for _, name := range slices.Sorted(maps.Keys(s.actual)) {
		if !slices.ContainsFunc(wants, func(w want) bool { return w.Name == name }) {
			removals = append(removals, change{Change: site.Change{From: s.actual[name]}})
		}
	}
	for i := range wants {
		w := &wants[i]
		switch actual := s.actual[w.Name]; {
		case actual == nil:
			creations = append(creations, change{site.Change{To: s.asked(w, nil)}, w})
		case !s.canUpdate(w, actual) || s.losesCores(w, wants):
			creations = append(creations, change{site.Change{From: actual}, w}, change{site.Change{To: s.asked(w, nil)}, w})
		case !s.serves(w) || actual.End != w.End || !slices.Equal(actual.Users, w.Users) || w.Overlaps && !actual.Overlaps || w.Attracts && !actual.Attracts:
			updates = append(updates, change{site.Change{From: actual, To: s.asked(w, actual)}, w})
		}
	}
	return slices.Concat(removals, updates, creations)
}

// asked is a want as it is put to the site.
func (s *siteState) asked(w *want, actual *site.Reservation) *site.Reservation {
	r := w.Reservation
	switch {
	case actual != nil && s.sameStart(w, actual):
		r.Start = actual.Start
	case r.Start < s.now.Add(-justNow):
		r.Start = s.now
	}
	if actual == nil {
		r.End = s.firstEnd(w)
	}
	// Slurm goes by a job's time limit, though it ends the job with its reservation. When it alters
	// a reservation, it also minds the jobs that run beside it on other cores.
	beside := actual != nil && w.cores != nil && r.Start == actual.Start
	r.IgnoresJobs = r.IgnoresJobs || beside || s.onlyBerthsJobsCross(&r)
	return &r
}

func (s *siteState) onlyBerthsJobsCross(r *site.Reservation) (found bool) {
	for i := range s.cluster.Jobs {
		if job := &s.cluster.Jobs[i]; job.Running && job.End > r.Start && job.Reservation != r.Name && shareNode(job.Nodes, r.Nodes) {
			placeholder := s.placeholders[job.ID]
			// Told to ignore jobs, Slurm would reserve the very cores of one that has none reserved, and that is there to stay.
			if !s.owns(job.Reservation) && (placeholder.Hosts == nil || r.CoresOn != nil && s.holdsAt(placeholder.booking, r.Start)) {
				return false
			}
			found = true
		}
	}
	return found
}

// holdsAt reports whether a booking has hosts at the site at a time.
func (s *siteState) holdsAt(booking models.ID, t models.Time) bool {
	for h := range s.snapshot.HostHolds(s.site.ID, models.SpanOf(t, 1)) {
		if h.BookingID == booking {
			return true
		}
	}
	return false
}

func shareNode(some, others []string) bool {
	return slices.ContainsFunc(some, func(name string) bool { return slices.Contains(others, name) })
}

func (s *siteState) sameStart(w *want, actual *site.Reservation) bool {
	return max(w.Start, s.now) == max(actual.Start, s.now)
}

func (s *siteState) samePlace(w *want, actual *site.Reservation) bool {
	if !slices.Equal(slices.Sorted(slices.Values(w.Nodes)), slices.Sorted(slices.Values(actual.Nodes))) {
		return false
	}
	if w.cores == nil {
		return s.whole(actual)
	}
	// The site tells only the sum, so what was stored must say how that is spread.
	spreadOtherwise := func(row models.Reservation) bool { return row.Name == w.Name && !maps.Equal(row.Cores, w.cores) }
	// One that is in use is not made anew for having more cores than it needs, or for GPUs that the cluster could not reserve at the time.
	isEnough := actual.Cores == w.Cores && (actual.GPUs >= w.GPUs || s.whole(actual)) || actual.Cores >= w.Cores && s.inUse(w)
	return isEnough && !slices.ContainsFunc(s.rows[w.booking.ID], spreadOtherwise)
}

// serves reports whether the site has a want's reservation, near enough to be used. One that
// is under way goes on serving while a later end is refused.
func (s *siteState) serves(w *want) bool {
	actual := s.actual[w.Name]
	if actual == nil || !s.samePlace(w, actual) || !s.sameStart(w, actual) || !maps.Equal(actual.Licences, w.Licences) || w.Closes && !actual.Closes {
		return false
	}
	return actual.End >= w.End || actual.End > s.now && w.booking != nil && w.booking.State == models.Active
}

// canUpdate follows Slurm, which changes neither a start that has passed nor which cores a
// reservation has. Those may be another's at a new time, so it is made anew unless it has jobs.
func (s *siteState) canUpdate(w *want, actual *site.Reservation) bool {
	switch {
	case actual.End <= s.now, actual.Start <= s.now && !s.sameStart(w, actual), (w.Nodes == nil) != (actual.Nodes == nil):
		return false
	case w.cores == nil:
		return s.whole(actual)
	}
	return s.samePlace(w, actual) && (s.inUse(w) || s.sameStart(w, actual) && s.firstEnd(w) <= actual.End)
}

func (s *siteState) inUse(w *want) bool { return w.booking.State.Underway() || s.jobsIn[w.Name] != nil }

// losesCores reports whether another reservation of cores is being extended into a want's time.
// Slurm does not check that they have different cores, so the later one must choose again.
func (s *siteState) losesCores(w *want, wants []want) bool {
	return w.cores != nil && !s.inUse(w) && slices.ContainsFunc(wants, func(other want) bool {
		was := s.actual[other.Name]
		return other.cores != nil && was != nil && was.End <= w.Start && w.Start < other.End && other.Name != w.Name && shareNode(other.Nodes, w.Nodes)
	})
}

// secured gives the rows to store for what the site has, by booking.
func (s *siteState) secured(wants []want) map[models.ID][]models.Reservation {
	rows := map[models.ID][]models.Reservation{}
	for i := range wants {
		if w := &wants[i]; w.booking != nil && s.serves(w) {
			var admitted []string
			if isOnlyForSeats(w.booking) {
				admitted = s.actual[w.Name].Users
			}
			rows[w.booking.ID] = append(rows[w.booking.ID], models.Reservation{
				Admitted: admitted, BookingID: w.booking.ID, SiteID: s.site.ID, Name: w.Name, Span: s.actual[w.Name].Span, Slots: w.slots, Cores: w.cores,
				Licences: w.Licences, Partition: w.Partition, MaxTime: w.longest, Options: w.options, PutOff: w.putOff, Idle: s.jobsIn[w.Name] == nil,
			})
		}
	}
	return rows
}
