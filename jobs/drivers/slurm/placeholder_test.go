//go:build full

package slurm

import (
	"os"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestAPlaceholderIsSubmittedOnceRunsEachLaunchOnceAndWaitsOnlySoLong(t *testing.T) {
	b := startJobBed(t)
	ask := site.Ask{
		Part: models.Part{Instances: 2, Size: models.Size{Cores: 5}}, Among: b.Hosts(),
		Length: models.Minute, Patience: models.Minute, Licences: map[string]int{"matlab": 2},
	}
	var last site.Claimed
	claim := func(work site.Work) site.Claimed {
		seen, err := new(Driver).Claim(t.Context(), work, ask)
		if err != nil {
			t.Error(err)
		}
		return seen
	}
	work := b.work()
	work.Placeholder = 1
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() { claim(work) })
	}
	workers.Wait()
	awaitJobs(t, "it has its nodes", func() bool { last = claim(work); return last.Tasks != nil })
	if n, licences := b.count(work, "all"), b.admin("squeue", "-h", "-o", "%W"); n != 1 || last.Tasks["n1"] != 1 || last.Tasks["n2"] != 1 || licences != "matlab:2" {
		t.Fatalf("%d jobs, with %s: %+v", n, licences, last)
	}

	count := b.Scratch + "/count"
	running := b.work("echo >>"+count+"; "+staying, staying)
	work.Slots, work.Launches = running.Slots, running.Launches
	b.start(work)
	b.until(work, hasReported)
	work.Launches[1].Stop = true
	after := b.until(work, func(p *models.Process) bool { return p.Running == (p.Rank == 0) })
	if ran, _ := os.ReadFile(count); len(ran) != 1 || after[0].Job != last.Job || after[1].Trouble != "" {
		t.Errorf("it ran %d times: %+v", len(ran), after)
	}
	if seen, err := new(Driver).Stop(t.Context(), work); err != nil || seen.Present {
		t.Errorf("%+v, %v", seen, err)
	}

	forgotten := b.work()
	forgotten.Placeholder, ask.Patience = 1, 1
	awaitJobs(t, "it gives its nodes back", func() bool { last = claim(forgotten); return last.Gone != "" })
	if last.Cancelled || b.count(forgotten, "all") != 1 {
		t.Errorf("%+v", last)
	}
}
