package reservations

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/site"
)

const now models.Time = 1000

var nodeSize = models.Size{Cores: 8, Memory: 16 * models.GiB, GPUs: 4}

// newSituation has the nodes n1 to n3 of 8 cores, and a pool of 6 of the cluster's 10 licences.
func newSituation() *siteState {
	s := &siteState{now: now, logins: map[models.ID]string{1: "owner"}, members: map[models.ID][]string{1: {"owner", "peer", "unknown"}}}
	var hosts []models.Host
	for id := models.ID(1); id <= 3; id++ {
		hosts = append(hosts, models.Host{ID: id, SiteID: 1, Name: "n" + id.String(), Hardware: models.Hardware{Size: nodeSize}})
		s.cluster.Nodes = append(s.cluster.Nodes, site.Node{Name: "n" + id.String(), Size: nodeSize, Threads: 1, Partitions: []string{"main"}})
	}
	s.cluster.Partitions, s.cluster.Licences = []models.Partition{{Name: "main"}}, map[string]int{"matlab": 10}
	north := models.Site{ID: 1, Name: "north", Mark: "m", Driver: models.DriverSlurm, Rules: &models.ClusterRules{
		Partitions: s.cluster.Partitions, Known: map[string]bool{"peer": true, "unknown": false}, CountsMemory: true,
		Nodes: []models.NodeGroup{{Names: []string{"n1", "n2", "n3"}, Partitions: []string{"main"}, Cores: 8, Threads: 1}},
	}}
	inv := models.NewInventory([]models.Site{north}, hosts, []models.Pool{{ID: 1, Name: "matlab", Size: 6}})
	s.site, s.snapshot = inv.Site(1), plan.NewSnapshot(inv, nil)
	return s
}

// book takes hosts whole, or so many instances of one core on each.
func (s *siteState) book(start, end models.Time, instances int, hosts ...models.ID) {
	id, span := models.ID(len(s.bookings)+1), models.Span{Start: start, End: end}
	b := models.Booking{ID: id, OwnerID: 1, CommunityID: 1, State: models.Confirmed, Span: span, Parts: []models.Part{{Hosts: len(hosts)}}}
	b.Holds = []models.Hold{{ID: id, BookingID: id, SiteID: 1, Span: span, Hosts: models.HostsOf(hosts...), Instances: instances, Pinned: true}}
	if instances > 0 {
		b.Parts[0] = models.Part{Instances: instances * len(hosts), Size: models.Size{Cores: 1}}
		b.Holds[0].Cores = 1
	}
	if start <= now {
		b.State = models.Active
	}
	s.bookings = append(s.bookings, b)
}

// converge has the cluster do as it is asked, and says what that was.
func (s *siteState) converge() string {
	var done []string
	s.index()
	for _, c := range s.changes(s.wants()) {
		s.cluster.Reservations = slices.DeleteFunc(slices.Clone(s.cluster.Reservations), func(r site.Reservation) bool { return r.Name == c.Name() })
		name := strings.TrimPrefix(c.Name(), "berth-m-")
		if c.To == nil {
			done = append(done, "remove "+name)
			continue
		}
		made, verb := *c.To, map[bool]string{true: "make", false: "update"}[c.From == nil]
		if made.CoresOn == nil {
			made.Cores = 8 * len(made.Nodes)
		}
		s.cluster.Reservations = append(s.cluster.Reservations, made)
		done = append(done, fmt.Sprint(verb, " ", name, " ", made.Nodes, made.CoresOn, " ", int(made.Start), "-", int(made.End)))
	}
	s.index()
	s.rows = s.secured(s.wants())
	return strings.Join(done, "; ")
}

func (s *siteState) retimeFirst(start, end models.Time) {
	b := &s.bookings[0]
	b.Span = models.Span{Start: start, End: end}
	b.Holds[0].Span = b.Span
}

func TestChanges(t *testing.T) {
	type step = func(*siteState)
	whole := func(s *siteState) { s.book(2000, 3000, 0, 1, 2) }
	cores := func(s *siteState) { s.book(2000, 3000, 2, 1) }
	running := func(s *siteState) { s.book(now, 2000, 2, 1) }
	uneven := func(s *siteState) {
		s.book(2000, 3000, 6, 1, 3)
		b := &s.bookings[0]
		b.Holds = append(b.Holds, models.Hold{ID: 9, BookingID: b.ID, SiteID: 1, Span: b.Span, Hosts: models.HostsOf(2), Instances: 2, Pinned: true})
		b.Parts[0].Instances += 2
	}
	even := func(s *siteState) { s.site.Rules.EvenCores = true }
	for name, c := range map[string]struct {
		before, change step
		want           string
	}{
		"new":                 {func(*siteState) {}, whole, "make 1-1 [n1 n2] [] 2000-3000"},
		"time passes":         {running, func(s *siteState) { s.now += 500 }, ""},
		"moved":               {whole, func(s *siteState) { s.retimeFirst(4000, 5000) }, "update 1-1 [n1 n2] [] 4000-5000"},
		"re-seated":           {whole, func(s *siteState) { s.bookings[0].Holds[0].Hosts = models.HostsOf(1, 3) }, "update 1-1 [n1 n3] [] 2000-3000"},
		"cancelled":           {whole, func(s *siteState) { s.bookings = nil }, "remove 1-1"},
		"deleted while begun": {running, func(s *siteState) { s.now, s.cluster.Reservations = 1500, nil }, "make 1-1 [n1] [2] 1500-2000"},
		"begun too soon":      {whole, func(s *siteState) { s.cluster.Reservations[0].Start = 900 }, "remove 1-1; make 1-1 [n1 n2] [] 2000-3000"},
		"cores moved":         {cores, func(s *siteState) { s.retimeFirst(4000, 5000) }, "remove 1-1; make 1-1 [n1] [2] 4000-5000"},
		"cores moved with a job waiting": {cores, func(s *siteState) {
			s.retimeFirst(4000, 5000)
			s.cluster.Jobs = []site.Job{{Reservation: "berth-m-1-1"}}
		}, "update 1-1 [n1] [2] 4000-5000"},
		"uneven cores":                    {func(*siteState) {}, uneven, "make 1-1 [n1 n2 n3] [6 2 6] 2000-3000"},
		"uneven cores, where none may be": {even, uneven, "make 1-1 [n1 n3] [6 6] 2000-3000; make 1-1.2 [n2] [2] 2000-3000"},
		"those of one job": {even, func(s *siteState) {
			uneven(s)
			s.bookings[0].Application = "mpi"
		}, "make 1-1 [n1 n2 n3] [6 2 6] 2000-3000"},
		"those of one job with GPUs": {even, func(s *siteState) {
			uneven(s)
			s.bookings[0].Application, s.bookings[0].Parts[0].GPUs = "mpi", 1
		}, "make 1-1 [n1 n2 n3] [6 6 6] 2000-3000"},
		"workers added":   {running, func(s *siteState) { s.bookings[0].Holds[0].Instances = 5 }, "make 1-1.2 [n1] [3] 1000-2000"},
		"workers dropped": {running, func(s *siteState) { s.bookings[0].Holds[0].Instances = 1 }, ""},
		"extended into the time of other cores": {
			func(s *siteState) { running(s); cores(s) }, func(s *siteState) { s.retimeFirst(now, 2500) },
			"update 1-1 [n1] [2] 1000-2500; remove 2-1; make 2-1 [n1] [2] 2000-3000",
		},
		"a session on headroom": {
			func(s *siteState) { s.site.Settings.Headroom.Hosts = []string{"n1"} }, running, "make 1-1h [n1] [] 1000-2000",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSituation()
			c.before(s)
			s.converge()
			c.change(s)
			if got := s.converge(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if again := s.converge(); again != "" {
				t.Errorf("and then %q", again)
			}
			for i := range s.bookings {
				if b := &s.bookings[i]; len(s.unsecuredHosts(b, 0)) > 0 {
					t.Errorf("booking %s is not secured: %+v", b.ID, s.rows)
				}
			}
		})
	}
}

func TestWhoMayUseAReservation(t *testing.T) {
	s := newSituation()
	s.book(2000, 3000, 0, 1)
	b := &s.bookings[0]
	if users := s.usersOf(b); !slices.Equal(users, []string{"owner", "peer"}) {
		t.Errorf("a community's is for %v", users)
	}
	b.Application = "dask"
	if !slices.Equal(s.usersOf(b), []string{"owner"}) {
		t.Errorf("a session's is for %v", s.usersOf(b))
	}
	s.companions = map[models.ID][]string{1: {"peer"}}
	if !slices.Equal(s.usersOf(b), []string{"owner", "peer"}) {
		t.Errorf("with a companion it is for %v", s.usersOf(b))
	}
}

func TestOnlyTheDifferencesInOthersUseAreWritten(t *testing.T) {
	s := newSituation()
	s.cluster.Jobs = []site.Job{
		{Running: true, Span: models.Span{End: 2000}, Nodes: []string{"n1", "n2", "elsewhere"}, Resources: models.Resources{"cpu": 24}, Licences: map[string]int{"matlab": 3}},
		{Running: true, Span: models.Span{End: 9000}, Nodes: []string{"n3"}, Reservation: "berth-m-1-1"},
	}
	s.cluster.Reservations = []site.Reservation{{Name: "theirs", Span: models.Span{Start: 1500, End: 3000}, Nodes: []string{"n2"}, Cores: 8, Licences: map[string]int{"matlab": 4}}}
	var last models.ID
	write := func() string {
		s.index()
		edit := s.outsideEdit()
		text := fmt.Sprint("-", len(edit.Drop))
		for i := range edit.Put {
			h := &edit.Put[i]
			last++
			h.ID, text = last, text+fmt.Sprint(" ", s.snapshot.Inventory.HostNames(h.Hosts), h.Amount, ":", int(h.Start), "-", int(min(h.End, 9999)))
		}
		s.snapshot = s.snapshot.Apply(edit)
		return text
	}
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "-0 [n1] 0:1000-2000 [n2] 0:1000-3000 [] 3:1500-2000"},
		{func() { s.now += 600 }, "-0"},
		{func() { s.cluster.Nodes[2].Drained = "a bad disk" }, "-0 [n3] 0:1600-9999"},
		{func() { s.cluster.Jobs = nil }, "-2"},
		{func() { // The survey closes the drained host.
			s.snapshot = s.snapshot.Apply(models.Edit{Put: []models.Hold{{ID: 99, MaintenanceID: 1, SiteID: 1, Hosts: models.HostsOf(3), Span: s.ahead()}}})
		}, "-1"},
	} {
		step.change()
		if got := write(); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

// Slurm would accept this, and the other's jobs would then hang.
func TestWholeHostsAreNeverAskedForOverOthersCores(t *testing.T) {
	for instances, setbacks := range []int{1, 0} {
		s := newSituation()
		s.book(2000, 3000, instances, 1)
		s.cluster.Reservations = []site.Reservation{{Name: "theirs", Span: models.Span{Start: 2500, End: 4000}, Nodes: []string{"n1"}, Cores: 1}}
		s.noteOthers()
		if len(s.setbacks()) != setbacks {
			t.Errorf("with %d instances: %+v", instances, s.setbacks())
		}
	}
}

// noteOthers puts their use on the calendar, and lists its holds.
func (s *siteState) noteOthers() string {
	s.index()
	edit := s.outsideEdit()
	var holds []string
	for i := range edit.Put {
		h := &edit.Put[i]
		h.ID = models.ID(1000 + i)
		what := "whole"
		if h.Instances > 0 {
			what = fmt.Sprintf("%dc %dG %dgpu", h.Cores, h.Memory/models.GiB, h.GPUs)
		}
		holds = append(holds, fmt.Sprintf("%s %s until %d", s.names(h.Hosts), what, h.End))
	}
	s.snapshot = s.snapshot.Apply(edit)
	return strings.Join(holds, "; ")
}

func runningJob(id string, end models.Time, cpus, gib int64, nodes ...string) site.Job {
	return site.Job{ID: id, Running: true, Span: models.Span{End: end}, Nodes: nodes, Resources: models.Resources{"cpu": cpus, "mem": gib << 10}}
}

func TestOthersAreCountedAsSlurmCountsThem(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*siteState)
		want  string
	}{
		"each job until its own limit": {func(s *siteState) {
			s.cluster.Jobs = []site.Job{runningJob("1", 2000, 1, 1, "n1"), runningJob("2", 3000, 2, 4, "n1"), runningJob("3", 2000, 1, 2, "n1")}
		}, "n1 2c 4G 0gpu until 3000; n1 2c 3G 0gpu until 2000"},
		"a job that fills its nodes": {func(s *siteState) { s.cluster.Jobs = []site.Job{runningJob("1", 2000, 16, 1, "n1", "n2")} }, "n[1-2] whole until 2000"},
		"a node that one user has": {func(s *siteState) {
			s.cluster.Jobs, s.cluster.Nodes[0].Owned = []site.Job{runningJob("1", 2000, 1, 1, "n1")}, true
		}, "n1 whole until 2000"},
		"a job on headroom": {func(s *siteState) {
			s.cluster.Jobs, s.site.Settings.Headroom.Hosts = []site.Job{runningJob("1", 2000, 2, 2, "n1", "n2")}, []string{"n2"}
		}, "n2 whole until 2000; n1 1c 1G 0gpu until 2000"},
		"threads": {func(s *siteState) {
			s.cluster.Jobs, s.cluster.Nodes[0].Threads = []site.Job{runningJob("1", 2000, 8, 1, "n1")}, 2
		}, "n1 4c 1G 0gpu until 2000"},
		"memory that is not counted": {func(s *siteState) {
			s.cluster.Jobs, s.site.Rules.CountsMemory = []site.Job{runningJob("1", 2000, 1, 16, "n1")}, false
		}, "n1 1c 0G 0gpu until 2000"},
		"a job that is spread unevenly": {func(s *siteState) {
			s.cluster.Jobs = []site.Job{runningJob("1", 2000, 6, 6, "n1", "n2")}
			s.shares = map[string][]site.Share{"1": {{CPUs: 5, Memory: 5 * models.GiB, GPUs: 2}, {CPUs: 1, Memory: models.GiB}}}
		}, "n1 5c 5G 2gpu until 2000; n2 1c 1G 0gpu until 2000"},
		"shards of one GPU": {func(s *siteState) {
			s.cluster.Jobs = []site.Job{runningJob("1", 2000, 1, 1, "n1"), runningJob("2", 3000, 1, 1, "n1")}
			s.shares = map[string][]site.Share{"1": {{CPUs: 1, SharedGPUs: []int{2}}}, "2": {{CPUs: 1, SharedGPUs: []int{2}}}}
		}, "n1 1c 0G 1gpu until 3000; n1 1c 0G 0gpu until 2000"},
		"what is not lent of a node goes first": {func(s *siteState) {
			s.cluster.Jobs, s.cluster.Nodes[0].Cores = []site.Job{runningJob("1", 2000, 3, 0, "n1"), runningJob("2", 3000, 2, 0, "n1")}, 12
		}, "n1 1c 0G 0gpu until 2000"},
		"a job in another's reservation of cores": {func(s *siteState) {
			s.cluster.Reservations = []site.Reservation{{Name: "theirs", Span: models.Span{End: 3000}, Nodes: []string{"n1", "n2"}, Cores: 4, Spread: map[string]int{"n1": 3, "n2": 1}}}
			s.cluster.Jobs = []site.Job{runningJob("1", 2000, 3, 5, "n1")}
			s.cluster.Jobs[0].Reservation = "theirs"
		}, "n1 3c 0G 0gpu until 3000; n1 0c 5G 0gpu until 2000; n2 1c 0G 0gpu until 3000"},
		"a member's job with more memory than was booked": {func(s *siteState) {
			s.book(now, 3000, 2, 1)
			s.snapshot = s.snapshot.Apply(models.Edit{Put: s.bookings[0].Holds})
			s.converge()
			s.cluster.Jobs = []site.Job{runningJob("1", 9000, 1, 10, "n1")}
			s.cluster.Jobs[0].Reservation = "berth-m-1-1"
		}, "n1 0c 6G 0gpu until 3000"},
		"cores that Slurm has added to a reservation": {func(s *siteState) {
			s.book(2000, 3000, 2, 1)
			s.converge()
			s.cluster.Reservations[0].Spread = map[string]int{"n1": 5}
		}, "n1 3c 0G 0gpu until 3000"},
		"a partition that is down": {func(s *siteState) {
			s.cluster.Partitions = []models.Partition{{Name: "main", Closed: "DOWN"}}
		}, fmt.Sprintf("n[1-3] whole until %d", models.Forever)},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSituation()
			c.given(s)
			if got := s.noteOthers(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if again := s.outsideEdit(); again.Put != nil || again.Drop != nil {
				t.Errorf("and then %+v", again)
			}
		})
	}
}

func TestALayoutIsAskedForOnlyWhereTotalsDoNotTell(t *testing.T) {
	s := newSituation()
	s.cluster.Nodes[0].GPUs, s.cluster.Nodes[1].GPUs = 0, 0
	s.cluster.Nodes = append(s.cluster.Nodes, site.Node{Name: "x1", Size: nodeSize}, site.Node{Name: "x2", Size: nodeSize})
	s.index()
	for want, jobs := range map[bool][]site.Job{
		false: {runningJob("one node", 0, 1, 1, "n1"), runningJob("whole", 0, 16, 1, "n1", "n2"), runningJob("not Berth's", 0, 2, 1, "x1", "x2")},
		true:  {runningJob("two nodes", 0, 3, 1, "n1", "x1"), runningJob("beside GPUs", 0, 1, 1, "n3")},
	} {
		for _, job := range jobs {
			if s.needsLayout(&job) != want {
				t.Errorf("%s: want %t", job.ID, want)
			}
		}
	}
	job := runningJob("1", 0, 2, 2, "n1", "n2")
	if agrees(&job, []site.Share{{Node: "n1", CPUs: 1, Memory: 9 * models.GiB}, {Node: "n2", CPUs: 1}}) || agrees(&job, []site.Share{{Node: "n3", CPUs: 2}}) {
		t.Error("a layout that somebody's job name gives is believed")
	}
}

func TestReservationsRepeatAsInSlurm(t *testing.T) {
	berlin := models.Zone("Europe/Berlin")
	// The clocks go forward on Sunday the 28th.
	thursday := models.SpanOf(models.TimeOf(time.Date(2027, 3, 25, 9, 0, 0, 0, berlin)), 30*models.Minute)
	for repeats, want := range map[site.Repetition]string{
		"":            "Thu 25 09",
		site.Hourly:   "Thu 25 09, Thu 25 10, Thu 25 11, Thu 25 12",
		site.Daily:    "Thu 25 09, Fri 26 09, Sat 27 09, Sun 28 09",
		site.Weekdays: "Thu 25 09, Fri 26 09, Mon 29 09, Tue 30 09",
		site.Weekends: "Thu 25 09, Sat 27 09, Sun 28 09, Sat 3 09",
		site.Weekly:   "Thu 25 09, Thu 1 09, Thu 8 09, Thu 15 09",
	} {
		var starts []string
		for span := range occurrences(&site.Reservation{Span: thursday, Repeats: repeats}, berlin, thursday.Start.Add(365*models.Day)) {
			starts = append(starts, span.Start.In(berlin).Format("Mon 2 15"))
		}
		if got := strings.Join(starts[:min(4, len(starts))], ", "); got != want {
			t.Errorf("%q: got %s, want %s", repeats, got, want)
		}
	}
}

func TestABookingUnderWayOutlastsWhatOnlyKeepsNewJobsAway(t *testing.T) {
	type step = func(*siteState)
	drain := func(s *siteState) { s.cluster.Nodes[0].Drained = "a bad disk" }
	for name, c := range map[string]struct {
		change step
		leaves bool
	}{
		"a closed partition":         {func(s *siteState) { s.cluster.Partitions = []models.Partition{{Name: "main", Closed: "DOWN"}} }, false},
		"a node that is silent":      {func(s *siteState) { drain(s); s.cluster.Nodes[0].Silent = true }, false},
		"a drained node with no job": {drain, true},
		"a drained node with a job":  {func(s *siteState) { drain(s); s.cluster.Jobs = []site.Job{{Running: true, Reservation: "berth-m-1-1"}} }, false},
	} {
		s := newSituation()
		s.book(now, 3000, 0, 1)
		s.converge()
		c.change(s)
		s.noteOthers()
		_, drained := s.unusable()
		if leaves, risk := s.setbacks() != nil, s.riskTo(&s.bookings[0], drained); leaves != c.leaves || !strings.Contains(risk.Reason, "no new jobs on n1") {
			t.Errorf("%s: it leaves: %t, and its risk is %q", name, leaves, risk.Reason)
		}
	}
}

func TestWhoeverHasAJobInAReservationStaysInIt(t *testing.T) {
	s := newSituation()
	s.book(now, 3000, 0, 1)
	s.converge()
	s.members[1], s.cluster.Jobs = []string{"owner"}, []site.Job{{Login: "peer", Reservation: "berth-m-1-1"}}
	if changes := s.converge(); changes != "" {
		t.Errorf("while it has the job: %s", changes)
	}
	s.cluster.Jobs = nil
	s.converge()
	if users := s.cluster.Reservations[0].Users; !slices.Equal(users, []string{"owner"}) {
		t.Errorf("afterwards it is for %v", users)
	}
}

func TestADirectoryThatIsAwayTakesNobodysLogin(t *testing.T) {
	last := &models.ClusterRules{Known: map[string]bool{"a": true, "b": true, "c": true}}
	one, all := &models.ClusterRules{Known: map[string]bool{"a": true, "b": true, "c": false}}, &models.ClusterRules{Known: map[string]bool{"a": false, "b": false, "c": false}}
	if keepLogins(last, one) != nil || one.Known["c"] || keepLogins(last, all) == nil || !all.Known["c"] {
		t.Errorf("with one gone it has %v, and with all %v", one.Known, all.Known)
	}
}

func TestAClassThatHasLeftTheFollowedAccountsIsNoFault(t *testing.T) {
	last := &models.ClusterRules{Known: map[string]bool{"staff": true, "s1": true, "s2": true}}
	for _, c := range []struct{ follows, staffIsKnown, isFault bool }{{true, true, false}, {true, false, true}, {false, true, true}} {
		rules := &models.ClusterRules{
			Known:      map[string]bool{"staff": c.staffIsKnown, "s1": false, "s2": false},
			Accounting: &models.Accounting{HasCoordinators: c.follows, Users: map[string]models.ClusterUser{"root": {}, "staff": {}}},
		}
		if problem := keepLogins(last, rules); (problem != nil) != c.isFault {
			t.Errorf("%+v gives %v", c, problem)
		}
	}
}
