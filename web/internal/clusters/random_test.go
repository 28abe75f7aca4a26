//go:build full

package clusters

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models/must"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random bookings")
	seeds     = flag.Uint64("seeds", 2, "how many seeds to try")
)

// trial is random requests by random logins, on a centre with others' jobs.
type trial struct {
	centre
	*rand.Rand
	accepted, refused, startedAtOnce int
}

func TestWhatIsAcceptedRunsAndWhatCouldRunIsOffered(t *testing.T) {
	tr := &trial{centre: startCentre(t)}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Log("seed", seed)
		tr.Rand = rand.New(rand.NewPCG(seed, 0))
		tr.startOthers()
		for range 6 {
			tr.compareWithSrun()
		}
		var running []func()
		for range 10 {
			if cancel := tr.bookAndRun(); cancel != nil {
				running = append(running, cancel)
			}
		}
		for _, cancel := range running {
			cancel()
		}
		tr.Run("scancel", "--state=running")
		tr.await("the cluster is empty", func() bool { return tr.Run("squeue", "-h") == "" && len(tr.Reservations()) == 0 })
	}
	t.Logf("%d accepted, %d refused; srun started %d", tr.accepted, tr.refused, tr.startedAtOnce)
	if tr.accepted == 0 || tr.refused == 0 || tr.startedAtOnce == 0 {
		t.Error("that is too few to show anything")
	}
}

func oneOf[T any](tr *trial, choices ...T) T { return choices[tr.IntN(len(choices))] }

func (tr *trial) startOthers() {
	for range 8 {
		login, options := outsider, []string{"--time=60", "--output=/dev/null", fmt.Sprintf("--mem-per-cpu=%d", oneOf(tr, 500, 1000, 3000))}
		switch tr.IntN(6) {
		case 0:
			options = append(options, "--partition=smt", fmt.Sprint("--ntasks=", 1+tr.IntN(4)))
		case 1:
			login, options = slurmtest.ML, append(options, "--partition=gpu", oneOf(tr, "--gres=gpu:1", "--gres=gpu:2", "--gres=shard:2"))
		case 2:
			options = append(options, "--nodes=2", fmt.Sprint("--ntasks=", 2+tr.IntN(4)))
		default:
			options = append(options, fmt.Sprint("--nodelist=n", 1+tr.IntN(4)), fmt.Sprint("--cpus-per-task=", 1+tr.IntN(3)))
		}
		tr.Submit(login, "sleep 600", options...)
	}
	// What Slurm has given no reason for has not been looked at yet.
	tr.await("Slurm has placed them", func() bool {
		return !strings.Contains(tr.Run("squeue", "-h", "-t", "pending", "-o", "%r"), "None")
	})
	tr.Run("scancel", "--state=pending")
	tr.seen()
}

// compareWithSrun asks Berth first, since the cluster is busier for a moment after srun.
func (tr *trial) compareWithSrun() {
	who, tasks, cores, gpus := oneOf(tr, "member", "member", "capped", "short", "ml"), 1+tr.IntN(oneOf(tr, 4, 24)), oneOf(tr, 1, 1, 2, 3), 0
	options := []string{"srun", "--immediate=2", "--time=10", fmt.Sprint("--cpus-per-task=", cores)}
	if tr.IntN(4) == 0 {
		tasks, gpus = 1+tr.IntN(4), 1
		options = append(options, "--partition=gpu", "--gpus-per-task=1")
	}
	fields := instances(tasks, cores, fmt.Sprint(`"gpus": `, gpus))
	if cores == 1 && gpus == 0 {
		fields = oneOf(tr, "", staying) + fields
	}
	offered := tr.as(who).fits(0, fields)
	if _, err := tr.Try("berth-"+who, append(options, fmt.Sprint("--ntasks=", tasks), "true")...); err != nil {
		return
	}
	tr.startedAtOnce++
	if !offered {
		tr.Errorf("srun starts for %s what is not offered: %s\n%s", who, fields, tr.Run("scontrol", "-d", "-o", "show", "jobs"))
	}
	tr.await("its job is gone", func() bool { return !strings.Contains(tr.Run("squeue", "-h", "-o", "%j"), "true") })
	tr.seen()
}

// bookAndRun gives what ends the booking, if it was accepted.
func (tr *trial) bookAndRun() (cancel func()) {
	who, cores := oneOf(tr, "member", "member", "capped", "short", "ml", "ml", "none"), oneOf(tr, 1, 1, 2, 4)
	var more []string
	if memory := oneOf(tr, 0, 0, 1, 5); memory > 0 {
		more = append(more, fmt.Sprintf(`"memory": "%dGiB"`, memory))
	}
	if tr.IntN(4) == 0 {
		more = append(more, `"gpus": 1`)
	}
	runs, parts := oneOf(tr, "", staying, workers), instances(1+tr.IntN(5), cores, more...)
	if tr.IntN(6) == 0 {
		parts, cores = oneHost, 1
	}
	p, body := tr.as(who), lasting(oneOf(tr, "10m", "10m", "30m"), runs+parts)
	status, text := p.member.Call(tr.T, http.MethodPost, "/bookings", body)
	tr.T.Log(who, body, status)
	if status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		tr.refused++
		return nil
	}
	var b answer
	must.OK(tr.T, json.Unmarshal(text, &b))
	b = p.state(b, "active")
	tr.accepted++
	if runs == "" {
		tr.runInside("berth-"+who, b, fmt.Sprint("--cpus-per-task=", cores))
	}
	return func() { p.cancel(b) }
}
