//go:build full

package slurm

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

type jobBed struct {
	*testing.T
	*slurmtest.Cluster
}

func startJobBed(t *testing.T, lines ...string) jobBed {
	t.Parallel()
	return jobBed{t, slurmtest.Start(t, 2, lines...)}
}

func (b jobBed) admin(line ...string) string {
	b.Helper()
	return b.Cluster.Run(line...)
}

// work has a launch of one core for each script, on n1 and n2 in turn.
func (b jobBed) work(scripts ...string) site.Work {
	work := site.Work{
		Site: b.Site(), UID: rand.Text(), Span: models.SpanOf(models.TimeOf(time.Now()), 10*models.Minute+7),
		Member: site.Member{Login: slurmtest.Member, Tier: models.Gold},
	}
	for rank, script := range scripts {
		work.Slots = append(work.Slots, site.Slot{Rank: rank, Host: b.Hosts()[rank%2], Size: models.Size{Cores: 1, Memory: models.GiB}})
		work.Launches = append(work.Launches, models.Launch{Rank: rank, Ranks: []int{rank}, Script: script})
	}
	b.Cleanup(func() { _ = os.RemoveAll(b.folder(work)) })
	return work
}

func (b jobBed) folder(work site.Work) string {
	member, err := user.Lookup(slurmtest.Member)
	if err != nil {
		b.Fatal(err)
	}
	if _, err := os.Stat(member.HomeDir); err != nil {
		return filepath.Join("/var/tmp", jobPrefix(work))
	}
	return filepath.Join(member.HomeDir, ".berth", jobPrefix(work))
}

func awaitJobs(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to be that %s", what)
		}
	}
}

func (b jobBed) start(work site.Work) {
	b.Helper()
	if err := new(Driver).Start(b.Context(), work); err != nil {
		b.Fatal(err)
	}
}

func (b jobBed) observe(work site.Work) models.Observation {
	b.Helper()
	seen, err := new(Driver).Observe(b.Context(), work)
	if err != nil {
		b.Fatal(err)
	}
	return seen
}

// until starts the work, and waits for all its processes to be so.
func (b jobBed) until(work site.Work, so func(*models.Process) bool) (processes []models.Process) {
	b.Helper()
	b.start(work)
	defer func() {
		if b.Failed() {
			b.Logf("last seen: %+v\n%s", processes, b.admin("squeue", "-t", "all", "-l"))
		}
	}()
	awaitJobs(b.T, "the processes are as expected", func() bool {
		seen := b.observe(work)
		processes = seen.Processes
		return seen.Ready && !slices.ContainsFunc(processes, func(p models.Process) bool { return !so(&p) })
	})
	return processes
}

func hasReported(p *models.Process) bool { return p.Running && p.Report != "" }

const staying = "echo hello; echo 'berth: ready' >&3; exec sleep 600"

func (b jobBed) count(work site.Work, states string) int {
	return strings.Count(b.admin("squeue", "-h", "-t", states, "-o", "%j"), jobPrefix(work)+"-")
}

func (b jobBed) contract(work site.Work) {
	sitetest.Run(b.T, sitetest.Subject{
		Open: func() site.Driver { return new(Driver) }, Work: work, Starts: len(work.Launches), Await: awaitJobs,
		Running: func(w site.Work) int { return b.count(w, "pending,running,completing") },
	})
}

func TestJobsKeepTheDriversContract(t *testing.T) {
	b := startJobBed(t)
	b.contract(b.work(staying, staying))
	if seen := b.observe(b.work()); !seen.Ready || seen.Present {
		t.Errorf("with nothing to launch: %+v", seen)
	}
}

func TestAJobIsTheMembersAndHasItsSlotsUntilTheBookingEnds(t *testing.T) {
	b := startJobBed(t, "PartitionName=express Nodes=n[1-2]")
	t.Log("the second reservation begins as the first ends, which must not hold the job back")
	work := b.work(`echo "$(id -un) $BERTH_ADDRESS $SLURM_TASKS_PER_NODE <$SLURM_TIME_FORMAT$GOTOOLCHAIN>"; `+staying, "", "", "")
	work.Launches = []models.Launch{{Ranks: []int{0, 1, 2, 3}, Script: work.Launches[0].Script}}
	for i := range work.Slots {
		work.Slots[i].Host, work.Slots[i].Cores, work.Slots[i].Reservation = b.Hosts()[min(i, 1)], 2, "ours"
	}
	work.Member.Account = "phys"
	work.Site.Settings.Slurm.Jobs.Tiers = map[models.Tier]models.SlurmTier{models.Gold: {Partition: "express", QOS: "high", Nice: 7}}
	end := fmt.Sprintf("uts%d", work.End)
	// A later Slurm takes only a sum, of which another reservation leaves it no more than two on the first node.
	cores := "CoreCnt=2,6"
	if must.Get(configAt(t.Context(), work.Site)).EvenCores {
		b.admin("scontrol", "create", "res", "Reservation=rest", "Nodes=n1", "CoreCnt=6", "Users=root", "StartTime=now", "EndTime="+end)
		cores = "CoreCnt=8"
	}
	b.admin("scontrol", "create", "res", "Reservation=ours", "Nodes=n1,n2", cores, "Users="+slurmtest.Member, "StartTime=now", "EndTime="+end)
	b.admin("scontrol", "create", "res", "Reservation=next", "Nodes=n1,n2", "Users="+slurmtest.Outsider, "StartTime="+end, "Duration=60")

	p := b.until(work, hasReported)[0]
	if !strings.HasPrefix(p.Output, slurmtest.Member+" 127.") || !strings.HasSuffix(p.Output, " 1,3 <>\nhello\n") || p.Report != "berth: ready\n" || p.JobState != "RUNNING" {
		t.Errorf("%+v", p)
	}
	const fields = "%v %a %P %y %C %e"
	if got, want := b.admin("squeue", "-h", "-j", p.Job, "-o", fields), fmt.Sprint("ours phys express 7 8 ", int64(work.End)); got != want {
		t.Errorf("the job has %q, want %q", got, want)
	}
	if _, err := b.Try(slurmtest.Outsider, "cat", b.folder(work)+"/0-0.output"); err == nil || !strings.Contains(err.Error(), "Permission denied") {
		t.Errorf("an outsider reading its output: %v", err)
	}

	b.admin("scontrol", "delete", "Reservation=next")
	work.End = work.End.Add(models.Hour)
	if seen := b.observe(work); seen.Calm == 0 || b.admin("squeue", "-h", "-j", p.Job, "-o", "%e") != fmt.Sprint(int64(work.End)) {
		t.Errorf("once extended: %+v\n%s", seen, b.admin("scontrol", "show", "job", p.Job))
	}

	last, err := new(Driver).Stop(t.Context(), work)
	if err != nil || last.Present || len(last.Processes) != 1 {
		t.Fatalf("%+v, %v", last, err)
	}
	if p := last.Processes[0]; !p.Over() || p.ExitCode != nil || p.Trouble != "" || !strings.Contains(p.Output, "hello") {
		t.Errorf("once stopped: %+v", p)
	}
	if _, err := os.Stat(b.folder(work)); !os.IsNotExist(err) {
		t.Errorf("its files: %v", err)
	}
}

func TestALaunchRunsOnceAndItsResultOutlastsSlurmsMemory(t *testing.T) {
	b := startJobBed(t, "MinJobAge=2")
	work := b.work("echo ran >>" + b.Scratch + "/runs; seq 10000; echo 'berth: ready' >&3; exit 3")
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			if err := new(Driver).Start(t.Context(), work); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	if n := b.count(work, "all"); n != 1 {
		t.Fatalf("%d jobs", n)
	}
	first := b.until(work, (*models.Process).Over)[0]
	awaitJobs(t, "Slurm has forgotten it", func() bool { return b.count(work, "all") == 0 })
	later := b.until(work, (*models.Process).Over)[0]
	for _, p := range []models.Process{first, later} {
		if p.ExitCode == nil || *p.ExitCode != 3 || p.JobState != "FAILED" || p.Job == "" || p.Trouble != "" || p.Report != "berth: ready\n" ||
			len(p.Output) != 16<<10 || !strings.HasSuffix(p.Output, "\n10000\n") {
			t.Errorf("%+v", p)
		}
	}
	if runs := b.admin("cat", "runs"); runs != "ran" || b.count(work, "all") != 0 {
		t.Errorf("runs: %q", runs)
	}
}

func TestALaunchThatWaitsForAnotherIsQueuedMeanwhile(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying, "")
	b.start(work)
	awaitJobs(t, "both jobs run", func() bool { return b.count(work, "running") == 2 })
	if seen := b.observe(work); seen.Ready || len(seen.Processes) != 1 {
		t.Errorf("before its turn: %+v", seen)
	}
	work.Launches[1].Script = "echo $BERTH_ADDRESS; " + staying
	b.start(work)
	if p := b.until(work, hasReported)[1]; !strings.HasPrefix(p.Output, "127.") || strings.Count(p.Output, "hello") != 1 || b.count(work, "all") != 2 {
		t.Errorf("%+v", p)
	}
}

func TestNoCredentialsAreLeftByJobsThatBerthNeverComesBackFor(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying, "")
	b.start(work)
	awaitJobs(t, "both jobs run", func() bool { return b.count(work, "running") == 2 })
	work.Launches[1].Script = "token=SESAME; " + staying
	b.until(work, hasReported)
	if ended, err := new(Driver).EndJobs(t.Context(), work.Site); err != nil || ended != 2 {
		t.Fatalf("it ended %d: %v", ended, err)
	}
	awaitJobs(t, "both are cancelled", func() bool { return b.count(work, "cancelled") == 2 })
	if left := b.admin("sh", "-c", `cat "$0"/*`, b.folder(work)); strings.Contains(left, "SESAME") || !strings.Contains(left, "hello") {
		t.Errorf("the files hold:\n%s", left)
	}
}

func TestStartEndsWhatIsNoLongerWanted(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying, staying, staying)
	before := b.until(work, hasReported)
	work.Launches[1].Attempt, work.Launches[2].Stop = 1, true
	after := b.until(work, func(p *models.Process) bool { return p.Rank < 2 && hasReported(p) || p.Rank == 2 && p.Over() })
	b.Await(before[1].Job, "CANCELLED")
	if after[0].Job != before[0].Job || after[1].Job == before[1].Job || after[1].Attempt != 1 || after[2].Trouble != "" || after[2].ExitCode != nil {
		t.Errorf("%+v", after)
	}
}

func TestWhatTheSiteDoesToAJobIsItsTrouble(t *testing.T) {
	b := startJobBed(t, "PreemptType=preempt/partition_prio", "PreemptMode=CANCEL", "PartitionName=urgent Nodes=n[1-2] PriorityTier=9")
	work := b.work(staying, staying, staying)
	b.admin("scancel", b.until(work, hasReported)[2].Job)
	b.admin("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
	b.Submit(slurmtest.Outsider, "true", "--partition=urgent", "--nodelist=n1", "--nodes=1", "--ntasks=8")
	for i, p := range b.until(work, (*models.Process).Over) {
		if want := []string{"preempted", "node failed", "cancelled"}[i]; !strings.Contains(p.Trouble, want) || p.ExitCode != nil {
			t.Errorf("want %s: %+v", want, p)
		}
	}

	b.admin("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=test")
	waiting := b.work("", staying)
	waiting.Launches = waiting.Launches[1:]
	b.until(waiting, func(p *models.Process) bool { return p.Waiting && strings.HasPrefix(p.JobState, "PENDING (") })

	refused := b.work(staying)
	refused.Site.Settings.Slurm.Jobs.Tiers = map[models.Tier]models.SlurmTier{models.Gold: {Partition: "absent"}}
	if p := b.until(refused, (*models.Process).Over)[0]; !strings.Contains(p.Trouble, "Slurm refused its job: invalid partition") {
		t.Errorf("%+v", p)
	}
}

func TestAJobIsSubmittedOnceTheControllerAndItsReservationAreBack(t *testing.T) {
	b := startJobBed(t, "MessageTimeout=2")
	work := b.work(staying)
	work.Slots[0].Reservation = "ours"
	up := b.Down()
	if _, err := new(Driver).Observe(t.Context(), work); err == nil || !strings.Contains(err.Error(), "Unable to contact") {
		t.Errorf("with the controller down: %v", err)
	}
	up()
	if err := new(Driver).Start(t.Context(), work); err == nil {
		t.Error("it was started without its reservation")
	}
	b.admin("scontrol", "create", "res", "Reservation=ours", "Nodes=n1", "Users="+slurmtest.Member, "StartTime=now", "Duration=60")
	b.until(work, hasReported)
}

func TestAHaltedSiteIsOnlyWatched(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying, staying)
	both := work.Launches
	work.Launches = both[:1]
	b.until(work, hasReported)
	before := b.admin("squeue", "-h", "-o", "%j %T %e")
	work.Launches, work.End = both, work.End.Add(models.Hour)
	paused, dry := work, work
	paused.Site.Paused, dry.Site.Settings.Slurm.DryRun = true, true
	for _, work := range []site.Work{paused, dry} {
		_, stopped := new(Driver).Stop(t.Context(), work)
		if started := new(Driver).Start(t.Context(), work); started == nil || stopped == nil || !b.observe(work).Present {
			t.Errorf("starting: %v; stopping: %v", started, stopped)
		}
	}
	if after := b.admin("squeue", "-h", "-t", "all", "-o", "%j %T %e"); after != before {
		t.Errorf("%q became %q", before, after)
	}
}

func TestEndingBerthsJobsSparesOthersWhateverAJobIsCalled(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying)
	b.until(work, hasReported)
	bystander := b.Submit(slurmtest.Member, "sleep 600")
	twoLines := b.Submit(slurmtest.Outsider, "sleep 600", "--job-name=x\n"+bystander+" "+jobPrefix(work)+"-0-0")
	b.Await(bystander, "RUNNING")
	b.Await(twoLines, "RUNNING")
	if ids, err := liveJobIDs(t.Context(), work); err != nil || len(ids) != 1 {
		t.Errorf("the part has the jobs %v: %v", ids, err)
	}
	if ended, err := new(Driver).EndJobs(t.Context(), work.Site); err != nil || ended != 1 || b.count(work, "cancelled,completing") != 1 {
		t.Errorf("it ended %d: %v", ended, err)
	}
	if states := b.State(bystander) + " " + b.State(twoLines); states != "RUNNING RUNNING" {
		t.Errorf("the others are %s", states)
	}
}

func (b jobBed) expectRefusal(work site.Work, login, why string) {
	b.Helper()
	work.Member.Login, work.UID = login, rand.Text()
	b.start(work)
	if seen := b.observe(work); !strings.Contains(seen.Failure, why) || seen.Present || b.count(work, "all") > 0 {
		b.Errorf("as %q: %+v", login, seen)
	}
	if last, err := new(Driver).Stop(b.Context(), work); err != nil || last.Present {
		b.Errorf("stopping as %q: %+v, %v", login, last, err)
	}
}

func TestOnlyAPersonsAccountRunsJobs(t *testing.T) {
	t.Parallel()
	b := jobBed{t, slurmtest.StartBare(t, 2)}
	for login, why := range map[string]string{
		"root": "system account", "daemon": "system account", "nobody": "system account", "0": "no account", "no-such-login": "no account", "": "no login",
	} {
		b.expectRefusal(b.work(staying), login, why)
	}
}

// underRule gives Berth's account another sudo rule, which only its own commands see.
func (b jobBed) underRule(work site.Work, rule string) site.Work {
	folder := b.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "berth"), []byte(rule), 0o440); err != nil {
		b.Fatal(err)
	}
	b.admin("visudo", "-cf", filepath.Join(folder, "berth"))
	b.admin("chmod", "755", folder)
	work.Site.Settings.Slurm.CommandPrefix = []string{"env", "SUDO_RULES=" + folder, b.Prefix}
	return work
}

func TestTheShippedRuleSubmitsForOneGroupAndNobodyElse(t *testing.T) {
	b := startJobBed(t)
	helper := filepath.Join(filepath.Dir(b.Conf), "berth-job")
	deploy, _ := filepath.Abs("../../../deploy")
	b.admin("install", deploy+"/berth-job", helper)
	rule := strings.NewReplacer("/usr/local/libexec/berth-job", helper, "%berth-members", "%"+b.admin("id", "-gn", slurmtest.Member), "\nberth ALL", "\n"+slurmtest.Service+" ALL").
		Replace(b.admin("cat", deploy+"/berth.sudoers")) + "\n"
	rule = regexp.MustCompile(`secure_path = "[^"]*"`).ReplaceAllLiteralString(rule, `secure_path="`+b.Path+`"`)
	work := b.underRule(b.work("id -un; "+staying), rule)
	work.Site.Settings.Slurm.Jobs.Helper = helper

	if p := b.until(work, hasReported)[0]; p.Output != slurmtest.Member+"\nhello\n" {
		t.Errorf("%+v", p)
	}
	b.contract(work)
	b.expectRefusal(work, slurmtest.Outsider, "sudo")
	for _, line := range []command{
		{"sudo", "-n", "-u", "root", helper, helperVersion, "observe", "berth-x"},
		{"sudo", "-n", "-u", slurmtest.Member, "id"},
	} {
		if _, err := line.run(t.Context(), work.Site, ""); err == nil || !refusedLine.MatchString(strings.TrimPrefix(err.Error(), "sudo: ")) {
			t.Errorf("%s: %v", line, err)
		}
	}

	t.Log("a member whom the rule no longer covers has not failed while their job runs")
	if _, err := new(Driver).Observe(t.Context(), b.underRule(work, "\n")); err == nil {
		t.Error("it was observed")
	}
}

func TestPlainSudoNeedsNothingInstalled(t *testing.T) {
	b := startJobBed(t)
	work := b.underRule(b.work("id -un; "+staying), slurmtest.Service+" ALL = (ALL) NOPASSWD: ALL\n")
	if p := b.until(work, hasReported)[0]; p.Output != slurmtest.Member+"\nhello\n" {
		t.Errorf("%+v", p)
	}
	b.expectRefusal(work, "daemon", "system account")
}

func TestRootNeedsNoSudo(t *testing.T) {
	t.Parallel()
	b := jobBed{t, slurmtest.StartBare(t, 2)}
	if p := b.until(b.work("id -un; "+staying), hasReported)[0]; p.Output != slurmtest.Member+"\nhello\n" {
		t.Errorf("%+v", p)
	}
}

func TestTestingAConnectionFindsWhatIsNamedAndMissing(t *testing.T) {
	b := startJobBed(t)
	for want, jobs := range map[string]models.SlurmJobs{
		"": {Accounts: map[string]string{"c": "phys"}, QOS: map[string]string{"c": "high"}, Tiers: map[models.Tier]models.SlurmTier{models.Gold: {Partition: "main"}}},
		"Slurm has no absent; correct slurm.tiers.gold.partition": {Tiers: map[models.Tier]models.SlurmTier{models.Gold: {Partition: "absent"}}},
		"Slurm has no absent; correct slurm.accounts.c":           {Accounts: map[string]string{"c": "absent"}},
		"Slurm has no absent; correct slurm.qos.c":                {QOS: map[string]string{"c": "absent"}},
	} {
		at, got := b.Site(), ""
		at.Settings.Slurm.Jobs = jobs
		for _, check := range new(Driver).Test(t.Context(), at, b.Hosts()) {
			got += check.Problem
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAJobThatSlurmWillNeverStartFailsAtOnceInPlainWords(t *testing.T) {
	b := startJobBed(t, "PartitionName=theirs Nodes=n[1-2] AllowAccounts=ml", "PartitionName=brief Nodes=n[1-2] MaxTime=1")
	for _, c := range []struct {
		login, partition, want string
		length                 models.Seconds
	}{
		{slurmtest.Member, "theirs", "its partition is closed to this", 0},
		{slurmtest.Member, "brief", "its partition", 0},
		{slurmtest.Short, "main", "longer than this login's jobs may run (QOSMaxWallDurationPerJobLimit)", models.Hour},
		{slurmtest.Unassociated, "main", "Slurm refused its job: Batch job submission failed: Invalid account", 0},
	} {
		work := b.work(staying)
		work.Member.Login, work.Slots[0].Partition, work.End = c.login, c.partition, work.End.Add(c.length)
		b.start(work)
		var failure string
		awaitJobs(t, "it has failed as "+c.login, func() bool { failure = b.observe(work).Failure; return failure != "" })
		if !strings.Contains(failure, c.want) {
			t.Errorf("%s in %s: %s", c.login, c.partition, failure)
		}
		must.Get(new(Driver).Stop(t.Context(), work))
	}
}

func TestAJobIsNotExtendedBeyondItsMembersLimit(t *testing.T) {
	b := startJobBed(t)
	work := b.work(staying)
	work.Member.Login, work.Member.Longest = slurmtest.Short, 20*models.Minute
	job := b.until(work, hasReported)[0].Job
	work.End = work.End.Add(models.Hour)
	b.observe(work)
	if limit := b.admin("squeue", "-h", "-j", job, "-o", "%l"); limit != "20:00" {
		t.Errorf("its limit is %s", limit)
	}
	must.Get(new(Driver).Stop(t.Context(), work))
}

func TestAJobKilledWithItsWrapperIsNoSuccess(t *testing.T) {
	b := startJobBed(t)
	if p := b.until(b.work("echo working; kill -KILL $$"), (*models.Process).Over)[0]; p.ExitCode != nil || !strings.Contains(p.Trouble, "killed") {
		t.Errorf("%+v", p)
	}
}
