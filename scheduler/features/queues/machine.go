package queues

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
)

// maxSearches bounds how often a pass asks the planner itself when there will be room.
const maxSearches = 200

// machine is the federation as a queue sees it. Counts answer, and where they say "now" the planner has the last word.
type machine struct {
	snapshot *plan.Snapshot
	tally    *plan.Tally
	now      models.Time

	demands map[int64]plan.Demand
	shapes  map[int64]shape
	claims  map[int64]plan.Claim
	// planned has the planner's earliest for each shape that it was asked about.
	planned  map[shape]models.Time
	searches int
	// notBefore spares searching the same stretch again. It holds until anything is released.
	notBefore map[shape]models.Time

	// federation is read only if anything waits in the joint queue. crowded marks the shapes that only its uplinks hold back.
	federation *federation
	candidates map[int64]candidate
	crowded    map[shape]bool
}

// shape is the same for jobs that fit at the same times.
type shape struct {
	kind   string
	length models.Seconds
}

func newMachine(snapshot *plan.Snapshot, now models.Time) *machine {
	return &machine{
		snapshot: snapshot, tally: snapshot.Tally(), now: now, demands: map[int64]plan.Demand{}, shapes: map[int64]shape{},
		claims: map[int64]plan.Claim{}, planned: map[shape]models.Time{}, notBefore: map[shape]models.Time{},
		candidates: map[int64]candidate{}, crowded: map[shape]bool{},
	}
}

func (m *machine) Fits(j *queuepolicy.Job, start models.Time) bool {
	_, _, fits := m.tally.Claim(m.demands[j.ID], start)
	return fits && (start > m.now || m.byPlanner(j) <= start)
}

func (m *machine) Earliest(j *queuepolicy.Job, from models.Time) models.Time {
	d, s := m.demands[j.ID], m.shapes[j.ID]
	at := m.tally.Earliest(d, max(from, m.notBefore[s]))
	if at == m.now {
		at = m.tally.Earliest(d, m.byPlanner(j))
	}
	if from == m.now {
		m.notBefore[s] = at
	}
	return at
}

// byPlanner is when a job could first begin, with what is really on the hosts.
func (m *machine) byPlanner(j *queuepolicy.Job) models.Time {
	s := m.shapes[j.ID]
	begins, known := m.planned[s]
	if known {
		return begins
	}
	if c, joint := m.candidates[j.ID]; joint {
		begins = m.jointly(c, s)
	} else {
		begins = m.singly(m.demands[j.ID])
	}
	m.planned[s] = begins
	return begins
}

func (m *machine) singly(d plan.Demand) models.Time {
	if _, fits := m.snapshot.Fits(d, m.snapshot.Prompt(d)); fits {
		return m.now
	}
	m.searches++
	if m.searches > maxSearches {
		return m.now.Add(models.Minute) // A guess, for want of time.
	}
	if fit, found := m.snapshot.Earliest(d, m.now, m.now.Add(m.snapshot.Inventory.Ahead)); found {
		return max(m.now+1, fit.Start.Add(-d.Lead()))
	}
	return models.Forever
}

// jointly is the earliest that a job of the joint queue could begin, given the hosts and the uplinks.
func (m *machine) jointly(c candidate, s shape) models.Time {
	fits, butForUplinks := m.federation.alone(c)
	m.crowded[s] = butForUplinks
	switch {
	case fits:
		return m.now
	case m.federation.clears > m.now && m.federation.job(c, c.Queue.Profile.Bandwidth).Alone:
		// Hosts that were kept for it any sooner would only stand idle.
		return max(m.federation.clears, m.singly(c.demand))
	case butForUplinks && m.federation.eases < models.Forever:
		return max(m.now+1, m.federation.eases)
	}
	if begins := m.singly(c.demand); begins > m.now {
		return begins
	}
	return m.now.Add(models.Minute) // It waits for hosts on which it need not be split so, or would not take so long.
}

func (m *machine) Hold(j *queuepolicy.Job, start models.Time) {
	m.claims[j.ID], _, _ = m.tally.Claim(m.demands[j.ID], start)
	m.claims[j.ID].Hold()
}

func (m *machine) Release(j *queuepolicy.Job, _ models.Time) {
	m.claims[j.ID].Release()
	clear(m.notBefore)
}
