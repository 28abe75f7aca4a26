package replay

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// step does what is due for a job that is placed: a try at its claims, its start or its end.
func (s *staging) step(i int) {
	j, stay := &s.jobs[i], s.placed[i]
	if stay.running {
		s.summaryOf(j).ended(j, float64(s.now))
		s.release(i)
		return
	}
	all := true
	for c := range stay.claims {
		all = s.claim(j, stay, &stay.claims[c]) && all
	}
	switch next, more := stay.Next(s.now); {
	case !more && all:
		s.account(stay)
		s.run(i)
	case !more:
		s.account(stay)
		s.release(i)
		s.failures[i], s.sum.Requeued, s.waiting = s.failures[i]+1, s.sum.Requeued+1, append(s.waiting, i)
	case all:
		s.wake(i, stay.Start)
	default:
		s.wake(i, next)
	}
}

// claim takes a part's hosts if they are still free, or else others that its data can reach by the start.
func (s *staging) claim(j *Job, stay *stay, c *claim) bool {
	if c.at != models.Forever {
		return true
	}
	site := c.site
	if s.free[site] < c.hosts {
		elsewhere := s.choose(j, coalloc.Part{Size: c.hosts}, func(transfer models.Seconds) bool { return stay.CanMove(s.now, transfer) })
		if elsewhere == nil {
			return false
		}
		site = elsewhere[0].Site
		s.send(j, site)
	}
	s.promised[c.site] -= c.hosts
	s.free[site] -= c.hosts
	c.site, c.at = site, s.now
	return true
}

func (s *staging) account(stay *stay) {
	for _, c := range stay.claims {
		gained, wasted := stay.Account(c.at)
		s.sum.Gained += float64(gained) * float64(c.hosts)
		s.sum.Wasted += float64(wasted) * float64(c.hosts)
	}
}

func (s *staging) release(i int) {
	for _, c := range s.placed[i].claims {
		if c.at == models.Forever {
			s.promised[c.site] -= c.hosts
		} else {
			s.free[c.site] += c.hosts
		}
	}
	delete(s.placed, i)
}
