//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestQueue(t *testing.T) {
	onBoth(t, func(t *testing.T, database string, shared bool) {
		a, members, _ := open(t, apptest.Install(t, shared).Settings)
		apply := func(policy models.Policy) {
			site := fmt.Sprintf("sites: [{name: small, driver: manual, queue: %s, hosts: [{names: 's[1-8]', cores: 1, memory: 1GiB}]}]", policy)
			must.Get(a.Federation.Apply(t.Context(), models.System(), "a full site", strings.NewReader(site)))
		}
		apply(models.Adaptive)
		request := func(site string, hosts int, start models.Time, length models.Seconds) models.Request {
			return models.Request{Parts: []models.Part{{Site: site, Hosts: hosts}}, Start: start, Queued: start == 0, Duration: length}
		}
		must.Get(a.Bookings.Book(t.Context(), members[0], request("small", 8, a.Calendar.Now(), 30*models.Day), ""))
		random := rand.New(rand.NewPCG(1, 1))
		for i := range 10_000 {
			must.Get(a.Bookings.Book(t.Context(), members[i%len(members)], request("small", 1+random.IntN(8), 0, models.Seconds(60+random.IntN(3600))), ""))
		}
		for _, policy := range models.PoliciesAt(models.DriverManual) {
			apply(policy)
			must.Get(a.Queues.Pass(t.Context()))
			var passes, meanwhile timings
			var over atomic.Bool
			var others sync.WaitGroup
			others.Go(func() {
				for ; !over.Load(); time.Sleep(50 * time.Millisecond) {
					meanwhile.time(func() {
						must.Get(a.Bookings.Book(t.Context(), members[1], request("big", 1, a.Calendar.Now().Add(models.Day), models.Hour), ""))
					})
				}
			})
			for range 5 {
				// An end at their site calls for a whole pass, and has Conservative try to move every slot.
				ended := must.Get(a.Bookings.Book(t.Context(), members[0], request("small", 1, a.Calendar.Now().Add(31*models.Day), models.Hour), ""))
				must.Get(a.Bookings.Cancel(t.Context(), members[0], ended.ID))
				passes.time(func() { must.Get(a.Queues.Pass(t.Context())) })
			}
			over.Store(true)
			others.Wait()
			report(t, fmt.Sprintf("%s: a pass over 10,000 under %s", database, policy),
				fmt.Sprintf("mean %v; slowest of %d bookings meanwhile %v", passes.mean(), len(meanwhile), meanwhile.percentile(100)), "1 s")
		}
	})
}
