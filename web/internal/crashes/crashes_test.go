//go:build full

package crashes

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/apptest"
)

var crashCount = flag.Int("crashes", 8, "how many times something is killed or emptied")

const clients = 4

// federation is two portals and two workers.
type federation struct {
	*apptest.Installation
	token   string
	portals [2]atomic.Pointer[apptest.Process]
	workers [2]apptest.Process
}

func (f *federation) startPortal(i int) { f.portals[i].Store(new(f.Serve("--no-workers"))) }

// Only the first worker can run the lab's applications.
func (f *federation) startWorker(i int) { f.workers[i] = f.Worker(fmt.Sprint("--worker-name=w", i)) }

func TestNothingIsLostOverbookedChargedTwiceOrLeftRunning(t *testing.T) {
	f := &federation{Installation: apptest.Install(t, true)}
	lab := newLab(t)
	f.Admin(strings.Replace(schedulertest.Federation, "budget: 100000", "budget: 100000000", 1), "apply", "-")
	f.Admin(lab.file(), "apply", "-")
	f.token = f.Admin("", "token", "member@example.org")
	for i := range 2 {
		f.startPortal(i)
		f.startWorker(i)
	}

	loading, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	members := make([]*member, clients)
	for i := range members {
		members[i] = &member{t: t, federation: f, name: fmt.Sprint(i)}
		load.Go(func() { members[i].work(loading) })
	}
	crashes := []func(i int){
		func(i int) { f.portals[i].Load().Kill(); f.startPortal(i) },
		func(i int) { f.workers[i].Kill(); f.startWorker(i) },
		func(int) {
			if err := f.Redis.FlushAll(t.Context()).Err(); err != nil {
				t.Fatal(err)
			}
		},
		func(int) { storetest.CrashPostgres(t) },
	}
	for n := 0; n < *crashCount && !t.Failed(); n++ {
		if n%len(crashes) == 0 {
			rand.Shuffle(len(crashes), func(i, j int) { crashes[i], crashes[j] = crashes[j], crashes[i] })
		}
		time.Sleep(500*time.Millisecond + rand.N(2*time.Second))
		crashes[n%len(crashes)](n / len(crashes) % 2)
	}
	stop()
	load.Wait()

	checkBooks(t, f, members)
	lab.check(t)
	f.Admin("", "check")
}
