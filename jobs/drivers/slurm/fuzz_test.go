package slurm

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Nothing that scontrol prints gives an amount below zero.
func FuzzScontrol(f *testing.F) {
	f.Add("NodeName=g1 CoresPerSocket=16 CPUEfctv=60 CPUTot=64 Gres=gpu:a100:2(S:0,1) RealMemory=2048 MemSpecLimit=1024 Sockets=2 State=MIXED+DRAIN Reason=a b=c")
	f.Add("NodeName=r StartTime=100 EndTime=200\n Nodes=n[08-10] CoreCnt=6 Flags=WEEKLY Users=b,a Licenses=matlab:2,ansys@db|x*3 MaxTime=2-00:00:00")
	f.Add("NodeName=n RealMemory=1 MemSpecLimit=2 CPUTot=-4 MaxTime=999999999999999999:00:00 Licenses=a:9223372036854775807,a")
	f.Add("NodeName=j TRES=cpu=1,mem=1e99G Nodes=g[1-2] CPU_IDs=0-1,4 Mem=1500 GRES=gpu:a100:1(IDX:0),shard:2(0/4,2/4)")
	f.Fuzz(func(t *testing.T, output string) {
		for _, r := range readRecords(output, "NodeName") {
			host, partition, reservation := readHost(r), readPartition(r), readReservation(r)
			if host.Cores < 0 || host.Memory < 0 || host.GPUs < 0 || partition.MaxTime < 0 || reservation.Start < 0 || reservation.Cores < 0 || reservation.GPUs < 0 {
				t.Errorf("%v gives %+v, %+v and %+v", r, host, partition, reservation)
			}
			for _, share := range readShares(output) {
				if share.CPUs < 0 || share.Memory < 0 || share.GPUs < 0 {
					t.Errorf("%q gives %+v", output, share)
				}
			}
			for name, seats := range reservation.Licences {
				if seats < 1 {
					t.Errorf("%v gives %d of %s", r, seats, name)
				}
			}
		}
	})
}

// A member can write to the files that the helper lists. No text there makes up a launch, or a node with no task.
func FuzzJobs(f *testing.F) {
	f.Add("folder\n7|0-0|RUNNING|0|200|None|100|n[1-2]|\n\n==> .//./0-0.job <==\njob 7\nexit 3\n\n==> .//./0-0.report <==\nberth: ready\n")
	f.Add("folder\nkept\nlater 1-0\n8|held-1|RUNNING|0|200|None|100|n[1-3]|\n\n==> .//./held-1.job <==\njob 8\ntasks 2(x2),1\nended 150\n")
	work := site.Work{Placeholder: 1, Launches: []models.Launch{{Rank: 0}, {Rank: 1}}, Slots: []site.Slot{{Rank: 0}, {Rank: 1}}}
	f.Fuzz(func(t *testing.T, output string) {
		found, _ := readPartJobs(nil, output)
		for _, processes := range [][]models.Process{found.processes(work, false), observeWithin(work, found).Processes} {
			contradicts := func(p models.Process) bool { return p.Running && (p.Waiting || p.ExitCode != nil) }
			if len(processes) > len(work.Launches) || slices.ContainsFunc(processes, contradicts) {
				t.Errorf("got %+v", processes)
			}
		}
		claimed, _ := found.claimed(work)
		for node, tasks := range claimed.Tasks {
			if node == "" || tasks < 1 || claimed.Until == 0 {
				t.Errorf("got %+v", claimed)
			}
		}
	})
}
