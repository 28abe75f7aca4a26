package charging_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/charging"
)

const federation = `
sites:
  - name: north
    driver: slurm
    slurm: {charge_outside_jobs: true, accounts: {physics: phys, ended: ml, learning: ml}}
    logins: {ann@example.org: ann, bob@example.org: bob}
    hosts: [{names: "n1,t1", cores: 8, memory: 16000MiB}]
  - {name: south, hosts: [{names: m1, cores: 8, memory: 16GiB}]}
communities:
  - name: physics
    members: [ann@example.org, bob@example.org]
    contracts: [{name: physics, budget: 100, prices: {core_hour: 1, gpu_hour: 10}}]
  - name: learning
    members: [bob@example.org]
    contracts: [{name: ended, default: true, end: 2027-01-31}, {name: learning, prices: {core_hour: 2}}]
`

// cluster has the runs that its database knows.
type cluster struct {
	site.Accountant
	runs    []site.Run
	lags    bool
	fault   error
	windows []models.Span
	// during is called once, in the middle of a reading.
	during func()
}

func (c *cluster) AccountingLags(context.Context, models.Site) (bool, error) { return c.lags, nil }

func (c *cluster) EndedRuns(_ context.Context, _ models.Site, _ []string, ended models.Span) ([]site.Run, error) {
	c.windows = append(c.windows, ended)
	if during := c.during; during != nil {
		c.during = nil
		during()
	}
	return slices.DeleteFunc(slices.Clone(c.runs), func(r site.Run) bool { return r.End < ended.Start || r.End > ended.End }), c.fault
}

type world struct {
	*testing.T
	*schedulertest.World
	cluster
	north *models.Site
	// following is what following the accounts does.
	following func()
}

// begin has charged for two hours.
func begin(t *testing.T) *world {
	w := &world{T: t, World: schedulertest.New(t, federation), following: func() {}}
	w.north = must.Get(w.Calendar.Snapshot(t.Context())).Inventory.SiteNamed("north")
	must.OK(t, w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		main := []string{"main"}
		return tx.SaveClusterRules(t.Context(), w.north.ID, &models.ClusterRules{
			HasAccounting: true, CountsMemory: true, Partitions: []models.Partition{{Name: "main"}},
			Nodes: []models.NodeGroup{{Names: []string{"n1"}, Partitions: main, Cores: 8, Threads: 1}, {Names: []string{"t1", "unlent"}, Partitions: main, Cores: 8, Threads: 2}},
		})
	}))
	w.Clock.Advance(2 * time.Hour)
	t.Cleanup(func() {
		if report := w.audit(); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	return w
}

func (w *world) audit() audit.Report {
	return audit.Check(must.Get(w.Store.AllRows(context.WithoutCancel(w.Context()))), w.Calendar.Now())
}

// ran adds an hour of two CPUs of Ann's that has just ended.
func (w *world) ran(changes ...func(*site.Run)) {
	span := models.SpanOf(w.Calendar.Now().Add(-models.Hour), models.Hour)
	run := site.Run{
		JobRun: models.JobRun{Job: fmt.Sprint(len(w.runs) + 1), Submitted: span.Start}, Span: span, Length: models.Hour,
		Login: "ann", Account: "phys", Nodes: []string{"n1"}, Resources: models.Resources{"cpu": 2},
	}
	for _, change := range changes {
		change(&run)
	}
	w.runs = append(w.runs, run)
}

// try runs the duty in a new process, until it has caught up.
func (w *world) try() error {
	st := w.Open()
	s := &charging.Service{Store: st, Calendar: calendar.New(st, w.Clock), Accountant: &w.cluster}
	s.Follow = func(context.Context, models.ID) (models.Time, error) {
		w.following()
		return models.Forever, nil
	}
	for {
		if next, err := s.Run(w.Context(), w.north.ID); err != nil || next > w.Calendar.Now() {
			return err
		}
	}
}

func (w *world) used(contract string) string {
	return must.Get(w.Store.ContractNamed(w.Context(), contract)).Used.String()
}

func (w *world) wantUsed(want string) {
	w.Helper()
	must.OK(w.T, w.try())
	if got := w.used("physics"); got != want {
		w.Fatalf("%s is used, want %s", got, want)
	}
}

func TestWhatARunCosts(t *testing.T) {
	w := begin(t)
	prefix := site.NamePrefix(*w.north)
	must.OK(t, w.Store.Transaction(t.Context(), func(tx *store.Store) error {
		must.OK(t, tx.NoteOwnJob(t.Context(), w.north.ID, "800", w.Calendar.Now().Add(-90*models.Day)))
		return tx.NoteOwnJob(t.Context(), w.north.ID, "900", w.Calendar.Now())
	}))
	var sum models.Credits
	for _, c := range []struct {
		name, cost string
		change     func(*site.Run)
	}{
		{"cores", "2", func(*site.Run) {}},
		{"requeued", "2", func(r *site.Run) { r.Job, r.Submitted = "1", r.Submitted-1 }},
		{"threads", "1", func(r *site.Run) { r.Nodes = []string{"t1"} }},
		{"one thread", "1", func(r *site.Run) { r.Nodes, r.Resources["cpu"] = []string{"unlent"}, 1 }},
		{"unlike nodes", "16", func(r *site.Run) { r.Nodes, r.Resources["cpu"] = []string{"n1", "t1"}, 24 }},
		{"a node that is gone", "2", func(r *site.Run) { r.Nodes = []string{"gone"} }},
		{"GPUs", "12", func(r *site.Run) { r.Resources["gres/gpu"], r.Resources["gres/gpu:a100"] = 1, 1 }},
		{"memory", "4", func(r *site.Run) { r.Resources["mem"] = 8000 }},
		{"suspended", "1", func(r *site.Run) { r.Length /= 2 }},
		{"begun before the key", "4", func(r *site.Run) { r.Start, r.Length = r.End.Add(-models.Day), models.Day }},
		{"in a booking's reservation", "0", func(r *site.Run) { r.Reservation = prefix + "7-0" }},
		{"in one of licences", "2", func(r *site.Run) { r.Reservation = prefix + "7-licences" }},
		{"in another's", "2", func(r *site.Run) { r.Reservation = "course" }},
		{"Berth's own", "0", func(r *site.Run) { r.Job = "900" }},
		{"with an ID that Berth's had long ago", "2", func(r *site.Run) { r.Job = "800" }},
		{"a stranger's", "0", func(r *site.Run) { r.Login = "stranger" }},
		{"another account", "0", func(r *site.Run) { r.Account = "other" }},
		{"another contract", "0", func(r *site.Run) { r.Login, r.Account = "bob", "ml" }},
	} {
		t.Log(c.name)
		w.ran(c.change)
		sum += must.Get(models.ParseCredits(c.cost))
		w.wantUsed(sum.String())
	}
	if used := w.used("learning"); used != "4" {
		t.Errorf("the contract in force has %s used", used)
	}
}

func TestNothingIsLostOrRepeatedWhileTheDatabaseIsAway(t *testing.T) {
	w := begin(t)
	w.ran()
	w.wantUsed("2")
	w.Clock.Advance(time.Hour)
	w.ran()
	w.fault = errors.New("slurmdbd is down")
	if err := w.try(); !errors.Is(err, w.fault) {
		t.Fatal(err)
	}
	// It is back, and the controller has yet to tell it of the job.
	w.Clock.Advance(48 * time.Hour)
	all := w.runs
	w.runs, w.fault, w.lags = all[:1], nil, true
	w.wantUsed("2")
	w.runs, w.lags = all, false
	w.wantUsed("4")
	w.Clock.Advance(time.Minute)
	w.wantUsed("4")
	if last := w.windows[len(w.windows)-1]; last.Length() != 6*models.Minute {
		t.Errorf("an ordinary reading is of %s", last.Length())
	}
}

func TestAWorkerThatIsOvertakenChargesNothing(t *testing.T) {
	for _, lags := range []bool{false, true} {
		w := begin(t)
		w.ran()
		w.lags, w.during = lags, func() {
			w.Clock.Advance(time.Hour)
			w.wantUsed("2")
		}
		_ = w.try() // It may say that it was overtaken.
		w.wantUsed("2")
	}
}

func TestOnlyTimeWithTheKeyOnIsCharged(t *testing.T) {
	w := begin(t)
	w.Apply(strings.Replace(federation, "charge_outside_jobs: true, ", "", 1))
	w.ran()
	w.wantUsed("0")
	if w.windows != nil {
		t.Error("jobs were read with the key off")
	}
	w.Apply(federation)
	w.wantUsed("0")
	w.Clock.Advance(30 * time.Minute)
	w.Apply(strings.Replace(federation, "slurm: {", "slurm: {poll_every: 5s, ", 1))
	w.ran()
	w.wantUsed("1")
}

func TestAMemberWhoHasLeftPaysForTheirLastJobs(t *testing.T) {
	w := begin(t)
	w.ran(func(r *site.Run) { r.Login = "bob" })
	// Neither of these is a login that following would have given.
	w.ran(func(r *site.Run) { r.Login = "stranger" })
	w.ran(func(r *site.Run) { r.Login = "ann" })
	w.Apply(strings.NewReplacer(
		"slurm: {", "slurm: {follow_accounts: true, email: '{login}@example.org', ",
		"ann@example.org: ann, bob@example.org: bob", "ann@example.org: another",
	).Replace(federation))
	w.readRules()
	w.wantUsed("2")
}

func (w *world) readRules() {
	must.OK(w.T, w.Store.Transaction(w.Context(), func(tx *store.Store) error { return tx.NoteRulesRead(w.Context(), w.north.ID, w.Calendar.Now()) }))
}

func TestThoseWhoJoinedDuringAnOutagePayForItsJobs(t *testing.T) {
	w := begin(t)
	followed := strings.Replace(federation, "slurm: {", "slurm: {follow_accounts: true, email: '{login}@example.net', ", 1)
	w.Apply(strings.Replace(followed, ", bob@example.org: bob", "", 1))
	w.ran(func(r *site.Run) { r.Login = "bob" })
	w.following = func() { w.Apply(followed) }
	w.wantUsed("0")
	w.readRules()
	w.wantUsed("2")
}

func TestOutsideJobsAreShownByMemberAndCountTowardsLimits(t *testing.T) {
	w, ctx := begin(t), t.Context()
	must.Get(w.Calendar.Snapshot(ctx))
	for range 12 {
		w.ran()
	}
	w.ran(func(r *site.Run) { r.Login = "bob" })
	w.wantUsed("26")

	statement := must.Get(statements.New(w.Store, w.Calendar).Statement(ctx, models.System(), "physics", models.MonthOf(w.Calendar.Now()), 0))
	var lines []string
	for _, line := range statement.Lines {
		lines = append(lines, fmt.Sprint(line.Booking, "; ", line.Owner, "; ", line.Used))
	}
	if want := []string{"Jobs 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and 2 more; ann@example.org; 24", "Job 13; bob@example.org; 2"}; !slices.Equal(lines, want) || statement.Net().String() != "26" {
		t.Errorf("the statement has %q", lines)
	}
	// One process has followed the changes, and the other loads the sums.
	for _, cal := range []*calendar.Calendar{w.Calendar, calendar.New(w.Store, w.Clock)} {
		overview := must.Get(usage.New(w.Store, cal).Overview(ctx, models.System(), "physics", 0, 0))
		if ann := overview.People[0]; ann.Used.String() != "24" || ann.Outside != ann.Used || ann.CoreTime != 24*models.Hour || overview.Contracts[0].PerDay == 0 {
			t.Errorf("%+v", overview)
		}
	}

	ann, bob := w.Actor("ann@example.org"), w.Actor("bob@example.org")
	must.OK(t, w.Store.Transaction(ctx, func(tx *store.Store) error {
		limits := models.Limits{Credits: new(must.Get(models.ParseCredits("31")))}
		return tx.PutQuota(ctx, models.Quota{CommunityID: statement.Community.ID, Level: models.DefaultQuota, Limits: limits})
	}))
	request := models.Request{Community: "physics", Start: w.Calendar.Now().Add(models.Hour), Duration: models.Hour, Parts: []models.Part{{Site: "south", Hosts: 1}}}
	if _, err := w.Bookings().Book(ctx, ann, request, ""); err == nil || !strings.Contains(err.Error(), "31 credits") {
		t.Errorf("8 credits more than Ann's 24 give %v", err)
	}
	must.Get(w.Bookings().Book(ctx, bob, request, ""))

	must.OK(t, w.Store.Transaction(ctx, func(tx *store.Store) error { return tx.MergePerson(ctx, ann.ID, bob.ID) }))
	if merged := must.Get(usage.New(w.Store, w.Calendar).Overview(ctx, models.System(), "physics", 0, 0)); merged.People[0].Outside.String() != "26" || merged.People[len(merged.People)-1].Grants == nil {
		t.Errorf("once merged: %+v", merged)
	}
}

func TestTheCheckAllowsAnOverspentBudgetAndFindsAWrongSum(t *testing.T) {
	w := begin(t)
	w.ran(func(r *site.Run) { r.Resources["gres/gpu"] = 20 })
	w.wantUsed("202")
	if excesses := w.audit().Excesses; len(excesses) != 1 || !strings.Contains(excesses[0], "submitted themselves") {
		t.Error(excesses)
	}
	rows := must.Get(w.Store.AllRows(t.Context()))
	rows.OutsideUses[0].Cost++
	if breaches := audit.Check(rows, w.Calendar.Now()).Breaches; len(breaches) != 2 {
		t.Error(breaches)
	}
}
