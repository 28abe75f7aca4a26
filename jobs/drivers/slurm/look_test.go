package slurm

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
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

func TestReadingReservations(t *testing.T) {
	records := readRecords(`ReservationName=course StartTime=100 EndTime=200 Duration=00:01:40
   Nodes=n[08-10] NodeCnt=3 CoreCnt=6 Flags=WEEKLY,MAINT
     NodeName=n08 CoreIDs=0-1
   Users=b,a Licenses=matlab:2,ansys@db State=INACTIVE
ReservationName=local StartTime=2025-08-26T07:00:00 EndTime=2025-08-29T20:00:00`, "ReservationName")
	r, err := readReservation(records[0])
	if err != nil || r.Length() != 100 || !slices.Equal(r.Nodes, []string{"n08", "n09", "n10"}) || r.Cores != 6 || r.RepeatsEvery != 7 || !r.Overlaps ||
		!slices.Equal(r.Users, []string{"a", "b"}) || models.LicenceList(r.Licences) != "ansys@db:1,matlab:2" {
		t.Errorf("%+v, %v", r, err)
	}
	if _, err := readReservation(records[1]); err == nil {
		t.Error("times in an unknown zone were taken")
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
