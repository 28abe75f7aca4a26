package reservations

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

func (s *siteState) close(start, end models.Time, hosts ...models.ID) {
	s.closing = []models.Maintenance{{ID: 7, SiteID: 1, Span: models.Span{Start: start, End: end}, Hosts: models.HostsOf(hosts...), ClosesCluster: true}}
}

func TestClosures(t *testing.T) {
	type step = func(*siteState)
	nothing := func(*siteState) {}
	closed := func(s *siteState) { s.close(2000, 3000, 1, 2) }
	cores := func(start, end models.Time) step { return func(s *siteState) { s.book(start, end, 2, 1) } }
	for name, c := range map[string]struct {
		before, change step
		// rounds are what each changes, until nothing is left to do.
		rounds []string
	}{
		"new":                   {nothing, closed, []string{"make maintenance-7 [n1 n2] [] 2000-3000"}},
		"its start has passed":  {nothing, func(s *siteState) { s.close(500, 3000, 1) }, []string{"make maintenance-7 [n1] [] 1000-3000"}},
		"it begins":             {closed, func(s *siteState) { s.now = 2500 }, nil},
		"edited":                {closed, func(s *siteState) { s.close(4000, 5000, 2, 3) }, []string{"update maintenance-7 [n2 n3] [] 4000-5000"}},
		"called off":            {closed, func(s *siteState) { s.closing = nil }, []string{"remove maintenance-7"}},
		"its flag is taken off": {closed, func(s *siteState) { s.cluster.Reservations[0].Closes = false }, []string{"update maintenance-7 [n1 n2] [] 2000-3000"}},
		"a user is let in":      {closed, func(s *siteState) { s.cluster.Reservations[0].Users = []string{"admin", "root"} }, nil},
		"a node is unknown": {func(s *siteState) { s.cluster.Nodes = s.cluster.Nodes[1:] }, closed,
			[]string{"make maintenance-7 [n2] [] 2000-3000"}},
		"the site can no longer reserve": {closed, func(s *siteState) { s.site.Settings.Slurm.CannotReserve = true }, []string{"remove maintenance-7"}},

		"over cores that are reserved":  {cores(2500, 4000), closed, []string{"make maintenance-7 [n1 n2] [] 2000-3000"}},
		"cores that begin under it":     {closed, cores(2500, 4000), []string{"make 1-1 [n1] [2] 3000-4000"}},
		"cores that are all under it":   {closed, cores(2200, 2800), nil},
		"cores that follow it":          {closed, cores(3000, 4000), []string{"make 1-1 [n1] [2] 3000-4000"}},
		"cores that run on across it":   {closed, cores(1500, 4000), []string{"make 1-1 [n1] [2] 1500-2000", "update 1-1 [n1] [2] 1500-4000"}},
		"whole hosts that are under it": {closed, func(s *siteState) { s.book(2500, 4000, 0, 1) }, []string{"make 1-1 [n1] [] 2500-4000"}},
		"cores under one that is called off": {func(s *siteState) { closed(s); s.book(2500, 4000, 2, 1) }, func(s *siteState) { s.closing = nil },
			[]string{"remove maintenance-7; remove 1-1; make 1-1 [n1] [2] 2500-4000"}},
	} {
		s := newSituation()
		c.before(s)
		s.converge()
		c.change(s)
		for round, want := range append(c.rounds, "") {
			if got := s.converge(); got != want {
				t.Errorf("%s, round %d: got %q, want %q", name, round+1, got, want)
			}
		}
	}
}

func TestAClosureIsOthersUseOnlyWhileJobsKeepItPastItsMaintenance(t *testing.T) {
	s := newSituation()
	s.close(now, 3000, 1)
	s.converge()
	s.cluster.Jobs = []site.Job{{Reservation: "berth-m-maintenance-7"}}
	s.index()
	if holds := s.outsideHolds(); holds != nil {
		t.Errorf("it counts as others' use: %v", holds)
	}
	s.closing = nil
	if holds := s.outsideHolds(); len(holds) != 1 || holds[0].End != 3000 || !holds[0].Hosts.Has(1) {
		t.Errorf("its node is offered, though no job could start there: %v", holds)
	}
}
