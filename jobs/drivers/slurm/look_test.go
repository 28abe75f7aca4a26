package slurm

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestReadingNodes(t *testing.T) {
	records := readRecords(`Welcome to the login host
NodeName=g1 CoresPerSocket=16 CPUEfctv=60 CPUTot=64 AvailableFeatures=ib,avx2 Gres=gpu:a100:2(S:0,1),gpu:a100:2(S:1),shard:8 OS=Linux 6.1 #1 SMP RealMemory=2048 MemSpecLimit=1024 Sockets=2 State=MIXED+DRAIN Partitions=gpu,long  Reason=swap a disk, then State=IDLE [root@1]
NodeName=old CoresPerSocket=4 CPUTot=4 AvailableFeatures=(null) Gres=gpu:1 RealMemory=1 Sockets=1 State=DOWN*
`, "NodeName")
	host, node := readHost(records[0]), readNode(records[0])
	if host.Size != (models.Size{Cores: 30, Memory: models.GiB, GPUs: 4}) || host.GPUModel != "a100" || !slices.Equal(host.Labels, []string{"avx2", "ib"}) {
		t.Errorf("%+v", host)
	}
	if node.Down != "" || !strings.Contains(node.Drained, "swap a disk") || !slices.Equal(node.Partitions, []string{"gpu", "long"}) {
		t.Errorf("%+v", node)
	}
	if host, node := readHost(records[1]), readNode(records[1]); host.GPUs != 1 || host.GPUModel != "" || host.Cores != 4 || node.Down == "" {
		t.Errorf("%+v %+v", host, node)
	}
}

// BERTH_SLURM_SAMPLES may name a folder with the output of another version.
func TestReadingTheNodesOfSlurm2411(t *testing.T) {
	text, err := os.ReadFile(os.Getenv("BERTH_SLURM_SAMPLES") + "/scontrol-nodes-24.11.txt")
	if err != nil {
		t.Skip(err)
	}
	gpus := map[string]int{}
	for _, r := range readRecords(string(text), "NodeName") {
		host, node := readHost(r), readNode(r)
		gpus[host.GPUModel] += host.GPUs
		if host.Cores == 0 || host.Memory == 0 || node.Partitions == nil || node.Down+node.Drained != "" {
			t.Errorf("%+v %+v", host, node)
		}
	}
	if !maps.Equal(gpus, map[string]int{"": 8, "model_a": 16, "model_b": 16}) {
		t.Errorf("the GPUs are %v", gpus)
	}
}

func TestANodeThatDoesNotRespondTakesNoMore(t *testing.T) {
	for state, takesNone := range map[string]bool{
		"IDLE+NOT_RESPONDING": true, "MIXED*": true, "IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING": false, "IDLE+PLANNED": false,
	} {
		if down, drained, _ := readState(readRecords("NodeName=n State="+state, "NodeName")[0]); down != "" || (drained != "") != takesNone {
			t.Errorf("%s: down is %q, and drained %q", state, down, drained)
		}
	}
}

func TestReadingReservations(t *testing.T) {
	records := readRecords(`ReservationName=course StartTime=100 EndTime=200 Duration=00:01:40
   Nodes=n[08-10] NodeCnt=3 CoreCnt=6 Flags=WEEKDAY,MAINT
     NodeName=n08 CoreIDs=0-1,4
   TRES=cpu=6,gres/gpu=3 Users=b,a Licenses=matlab:2,ansys@db State=INACTIVE`, "ReservationName")
	r := readReservation(records[0])
	if records[0].problem != nil || r.Length() != 100 || !slices.Equal(r.Nodes, []string{"n08", "n09", "n10"}) || r.Cores != 6 || r.Repeats != site.Weekdays || !r.Overlaps ||
		r.Spread["n08"] != 3 || r.GPUs != 3 || !slices.Equal(r.Users, []string{"a", "b"}) || models.LicenceList(r.Licences) != "ansys@db:1,matlab:2" {
		t.Errorf("%+v, %v", r, records[0].problem)
	}
}

// printing is a site at which every command prints the same.
func printing(output string) (at models.Site) {
	at.Settings.Slurm.CommandPrefix = []string{"sh", "-c", `printf %s "$0"`, output}
	return at
}

func TestWhatCannotBeReadIsAnErrorWithTheCommandAndTheLine(t *testing.T) {
	ctx, d := t.Context(), Driver{}
	const heading = "JOBID|STATE\n"
	jobs := func(at models.Site) error { return must.ErrorOf(everyonesJobs(ctx, at)) }
	nodes := func(at models.Site) error { return must.ErrorOf(nodesAt(ctx, at)) }
	reservations := func(at models.Site) error { return must.ErrorOf(d.Reservations(ctx, at)) }
	for _, c := range []struct {
		read                  func(models.Site) error
		before, line, command string
	}{
		{nodes, "", "NodeName=n1 CPUTot=many Sockets=1 CoresPerSocket=8 RealMemory=1 State=IDLE", "show nodes"},
		{nodes, "", "NodeName=n1 CPUTot=8 Sockets=1 CoresPerSocket=8 State=IDLE", "show nodes"},
		{nodes, "", "Your password has expired", "show nodes"},
		{reservations, "", "ReservationName=r StartTime=2025-08-26T07:00:00 EndTime=2025-08-29T20:00:00 CoreCnt=1", "show reservations"},
		{reservations, "", "Your password has expired", "show reservations"},
		{func(at models.Site) error { return must.ErrorOf(partitionsAt(ctx, at)) }, "", "PartitionName=p MaxTime=2days State=UP", "show partitions"},
		{func(at models.Site) error { return must.ErrorOf(licencesAt(ctx, at)) }, "", "LicenseName=l Total=-1", "show licenses"},
		{func(at models.Site) error { return must.ErrorOf(configAt(ctx, at)) }, "", "SLURM_VERSION = next", "show config"},
		{jobs, "", "Your password has expired", "squeue"},
		{jobs, heading, "7|RUNNING|100", "squeue"},
		{jobs, heading, "7|RUNNING|100|tomorrow|n1|(null)|cpu=1|me|normal|main|(null)", "squeue"},
		{jobs, heading, "7|RUNNING|100|200|n1|(null)|cpu=1,mem=lots|me|normal|main|(null)", "squeue"},
		{jobs, heading, "7|RUNNING|100|200|n1|(null)||me|normal|main|(null)", "squeue"},
		{func(at models.Site) error { return readQOS(ctx, at, &models.Accounting{QOS: map[string]models.QOS{}}) }, "Name|Flags\n", "short||20 minutes|||||||||||||", "sacctmgr"},
		{func(at models.Site) error { return must.ErrorOf(d.Layouts(ctx, at, []string{"7"})) }, "", "Your password has expired", "scontrol"},
		{func(at models.Site) error {
			return must.ErrorOf(d.Observe(ctx, site.Work{Site: at, Member: site.Member{Login: "me"}, Launches: []models.Launch{{}}}))
		}, "", "7|0-0|COMPLETED|fine|200|None|100|n1|", "berth-job"},
	} {
		err := c.read(printing(c.before + c.line + "\n"))
		if err == nil || !strings.Contains(err.Error(), c.command) || !strings.Contains(err.Error(), c.line) {
			t.Errorf("%s: %v", c.line, err)
		}
	}
	greeted, err := everyonesJobs(ctx, printing("Welcome | to the login host\n"+heading+"7|RUNNING|100|NONE|n[1-2]|(null)|cpu=3,mem=1.50G,billing=1K|me|normal|main|a:|b:\n +2!\n"))
	if err != nil || len(greeted) != 1 || greeted[0].End != models.Forever || greeted[0].Resources["mem"] != 1536 || models.LicenceList(greeted[0].Licences) != "a:1,b:2" {
		t.Errorf("after a greeting: %+v, %v", greeted, err)
	}
}

func TestAKilledJobIsNoSuccessInEitherWayOfSayingSo(t *testing.T) {
	work := site.Work{Launches: []models.Launch{{}}}
	for status, want := range map[string]string{"768": "3", "3:0": "3", "9": "killed", "0:9": "killed", "0:0": "killed"} {
		found := must.Get(readPartJobs(nil, "folder\n7|0-0|FAILED|"+status+"|200|None|100|n1|\n\n==> .//./0-0.output <==\nworking\n"))
		p := found.processes(work, false)[0]
		got := p.Trouble
		if p.ExitCode != nil {
			got = strconv.Itoa(*p.ExitCode)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s is read as %q", status, got)
		}
	}
}

func TestEachVersionsRefusalOfAnUpdateIsARefusal(t *testing.T) {
	for _, said := range []string{"Error updating the reservation: Invalid time specified", "slurm_update error: Invalid time specified"} {
		at := models.Site{Mark: "m"}
		at.Settings.Slurm.CommandPrefix = []string{"sh", "-c", `echo "$0" >&2; exit 1`, said}
		r := &site.Reservation{Name: "berth-m-1-1"}
		if refusal, is := errors.AsType[*site.Refusal](Driver{}.Apply(t.Context(), at, site.Change{From: r, To: r})); !is || refusal.Reason != "Invalid time specified" {
			t.Errorf("%s: %+v", said, refusal)
		}
	}
}

func TestNothingIsWrittenWhileHaltedOrToOthersReservations(t *testing.T) {
	ran := t.TempDir() + "/ran"
	at := models.Site{Name: "north", Mark: "abc", Driver: models.DriverSlurm}
	at.Settings.Slurm.CommandPrefix = []string{"sh", "-c", "touch " + ran}
	paused, dry, d := at, at, new(Driver)
	paused.Paused, dry.Settings.Slurm.DryRun = true, true
	remove := func(at models.Site, name string) error {
		return d.Apply(t.Context(), at, site.Change{From: &site.Reservation{Name: name}})
	}
	work := site.Work{Site: paused, Member: site.Member{Login: "member"}, Slots: []site.Slot{{}}, Launches: []models.Launch{{Script: "true"}}}
	_, stopping := d.Stop(t.Context(), work)
	for i, err := range []error{remove(paused, "berth-abc-1"), remove(dry, "berth-abc-1"), remove(at, "berth-abcd-1"), d.Start(t.Context(), work), stopping} {
		if _, missing := os.Stat(ran); err == nil || missing == nil {
			t.Fatalf("write %d went ahead: %v", i, err)
		}
	}
	if err := remove(at, "berth-abc-1"); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(ran); err != nil {
		t.Error(err)
	}
}
