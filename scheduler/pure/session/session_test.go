package session_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// trial is a session that starts at second 100 on three hosts, and may be 40 s late.
func trial(driver models.Driver, recipe models.Recipe) *session.Session {
	hosts := []models.Host{{ID: 1, SiteID: 1, Name: "a"}, {ID: 2, SiteID: 1, Name: "b"}, {ID: 3, SiteID: 1, Name: "c"}}
	inv := models.NewInventory([]models.Site{{ID: 1, Driver: driver}}, hosts, []models.Pool{
		{Name: "flow-3d", Server: models.LicenceServer{Address: "1@a", Manager: models.FlexLM}},
		{Name: "mesh", Server: models.LicenceServer{Address: "1@a", Manager: models.FlexLM}},
		{Name: "optics", Server: models.LicenceServer{Address: "2@b", Manager: models.FlexLM}},
		{Name: "paint", Server: models.LicenceServer{Address: "3@c", Manager: models.RLM}},
		{Name: "scope"},
	})
	inv.Applications = []models.Application{{Name: "trial", Recipe: recipe}}
	s, _ := session.New(inv, &models.Booking{
		Details: models.Details{Application: "trial"}, State: models.Starting, Span: models.SpanOf(100, 600), Guarantees: models.Guarantees{StartWithin: 40},
		Parts: []models.Part{{Hosts: 3}}, Holds: []models.Hold{{Hosts: models.HostsOf(1, 2, 3)}},
	})
	return s
}

var roles = models.Recipe{Master: models.ApplicationRole{Run: "master"}, Worker: models.ApplicationRole{Run: "worker"}}

func reports(s *session.Session, rank int, report string) {
	s.Note(0, []models.Process{{Rank: rank, Running: true, Report: report}})
}

func launched(s *session.Session) (ranks []int) {
	for _, launch := range s.Launches(0) {
		if launch.Script != "" {
			ranks = append(ranks, launch.Rank)
		}
	}
	return ranks
}

func TestRolesStartInEitherOrder(t *testing.T) {
	s := trial(models.DriverSlurm, roles)
	before := launched(s)
	reports(s, 0, "berth: master port=1 name=$(id) Key=2\n")
	script := s.Launches(0)[1].Script
	if !slices.Equal(before, []int{0}) || !strings.Contains(script, "export BERTH_MASTER_PORT=1\n") || strings.Contains(script, "BERTH_MASTER_NAME") {
		t.Errorf("first %v, and then:\n%.600s", before, script)
	}

	workersFirst := roles
	workersFirst.WorkersFirst = true
	s = trial(models.DriverSlurm, workersFirst)
	reports(s, 1, "berth: worker port=11\nberth: ready\n")
	before = launched(s)
	reports(s, 2, "berth: worker port=12\nberth: ready\n")
	script = s.Launches(0)[0].Script
	if !slices.Equal(before, []int{1, 2}) || !strings.Contains(script, `BERTH_WORKER_LIST=$'port=11\nport=12\n'`) {
		t.Errorf("first %v, and then:\n%.600s", before, script)
	}
}

func TestALateWorkerIsRetriedAtHalfTheToleranceAndGivenUpAtItsEnd(t *testing.T) {
	s := trial(models.DriverSlurm, roles)
	reports(s, 0, "berth: master\nberth: ready\n")
	reports(s, 1, "berth: ready\n")
	s.Note(0, []models.Process{{Rank: 2, Waiting: true}})
	for now, want := range map[models.Time]session.Kind{119: session.Nothing, 120: session.Retry, 140: session.GiveUp} {
		if need := s.Next(now); need.Kind != want || want != session.Nothing && need.Slot.Rank != 2 {
			t.Errorf("at %d: %+v", now, need)
		}
	}
	if s.Observe(0, models.Observation{Present: true, Ready: true}).Ready {
		t.Error("the part is ready without its third worker")
	}
}

func TestAFailureOfTheMembersOwnLinesIsNotTheSites(t *testing.T) {
	for _, setUp := range []string{"", "module load nothing"} {
		s := trial(models.DriverSlurm, roles)
		s.Run.SetUp = setUp
		s.Note(0, []models.Process{{Host: "a", ExitCode: new(1), Output: "one\nno such module\n"}})
		if need := s.Next(90); need.MembersFault != (setUp != "") || need.Why != "The master failed on a: exit code 1" {
			t.Errorf("with %q: %+v", setUp, need)
		}
	}
}

func TestOutputIsQuotedOnlyWhereNoMembersCodeRuns(t *testing.T) {
	for driver, quoted := range map[models.Driver]string{models.DriverLocal: ": last words", models.DriverSlurm: "", models.DriverLibvirt: ""} {
		s := trial(driver, roles)
		s.Note(0, []models.Process{{Host: "a", ExitCode: new(1), Output: "one\nlast words\n"}})
		if need := s.Next(90); need.Why != "The master failed on a: exit code 1"+quoted {
			t.Errorf("on %s: %+v", driver, need)
		}
	}
}

func TestOnlyAMembersScriptCanPrintTheToken(t *testing.T) {
	for script, want := range map[string]string{"": "see /?token=[token]", "serve": "see /?token=SESAME"} {
		s := trial(models.DriverSlurm, roles)
		s.Keys.Token, s.Run.Script = "SESAME", script
		s.Note(0, []models.Process{{Running: true, Output: "see /?token=SESAME"}})
		if got := s.Processes[0].Output; got != want {
			t.Errorf("with the script %q: %q", script, got)
		}
	}
}

func TestAMachineRunsItsScriptAndReportsOnItsConsole(t *testing.T) {
	s := trial(models.DriverLibvirt, models.Recipe{Worker: models.ApplicationRole{
		Run: `echo "$BERTH_HOST $LM_LICENSE_FILE $RLM_LICENSE $BERTH_LICENCE_FLOW_3D $PWD $GREETING"; exit 4`,
	}})
	s.Pools, s.Run = map[string]int{"flow-3d": 1, "mesh": 1, "optics": 1, "paint": 1, "scope": 1}, models.Run{SetUp: "GREETING=hello", Directory: "/usr"}
	launches := s.Launches(0)
	console, err := exec.CommandContext(t.Context(), "bash", "-c", session.InMachine(launches[1].Script)).CombinedOutput()
	if err != nil || !strings.Contains(string(console), "b 1@a:2@b 3@c 1@a /usr hello\n") {
		t.Fatalf("%v: %s", err, console)
	}
	serial := "[ 9.1] " + strings.ReplaceAll(string(console), "\n", "\r\n")
	s.Note(0, session.OfMachines(launches, []models.Machine{{Rank: 1, State: models.Running, Console: serial}}))
	if p := s.Processes[0]; p.Rank != 1 || !p.Progress.Ready || p.Running || *p.ExitCode != 4 {
		t.Errorf("%+v", p)
	}
}
