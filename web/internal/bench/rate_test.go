//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const (
	bookingsToMake = 5000
	perHour        = 125
)

func TestDurableBookings(t *testing.T) {
	var slurm float64
	t.Run("Slurm", func(t *testing.T) { slurm = slurmRate(t) })
	onBoth(t, func(t *testing.T, database string, shared bool) {
		for _, members := range []int{1, 16} {
			t.Run(fmt.Sprint(members), func(t *testing.T) {
				in := apptest.Install(t, shared)
				in.Admin(federation(1000, 2), "apply", "-")
				portal, clients := in.Serve(), make([]apptest.Client, members)
				for i := range clients {
					clients[i] = apptest.Client{Address: portal.Address, Token: in.Admin("", "token", member(i))}
				}
				limitEverything(t, services(t, in.Settings))
				book(t, clients[0], time.Now().AddDate(1, 0, 0), 1) // for the entries to belong to
				addMillionEntries(t, in.Settings, "ledger_entries")
				before := cpuTime(portal.ID)
				took, each := bookMany(t, clients)
				rate, cpu := float64(len(each))/took.Seconds(), (cpuTime(portal.ID)-before)/bookingsToMake
				report(t, database+", "+models.Count(members, "member"),
					fmt.Sprintf("%.0f/s, %.1f times Slurm; %v of the portal's CPU each; first 100 %v, last 100 %v", rate, rate/slurm, rounded(cpu), each[:100].mean(), each[len(each)-100:].mean()),
					"5 times, with 16 members; last at most twice first")
			})
		}
	})
}

// slurmRate has Slurm make the same bookings, told their nodes, for 150 seconds at most, and gives how many it made a second.
func slurmRate(t *testing.T) float64 {
	// Nodes that are powered down can be reserved, and need no daemons.
	cluster := slurmtest.StartBare(t, 1, "NodeName=off[1-1000] State=CLOUD", "PrivateData=cloud", "SuspendProgram=/bin/true", "ResumeProgram=/bin/true",
		"PartitionName=off Nodes=off[1-1000] MaxTime=INFINITE SuspendTime=600")
	t.Setenv("SLURM_CONF", cluster.Conf)
	made, began := 0, time.Now()
	for ; made < bookingsToMake && time.Since(began) < 150*time.Second; made++ {
		first := 1 + 4*(made%perHour)
		must.Get(exec.CommandContext(t.Context(), "scontrol", "create", "reservation", fmt.Sprint("ReservationName=r", made), "Users=root",
			fmt.Sprint("StartTime=uts", startOf(made, began).Unix()), "Duration=60", fmt.Sprintf("Nodes=off[%d-%d]", first, first+3)).Output())
	}
	rate := float64(made) / time.Since(began).Seconds()
	if whole := strings.Count(cluster.Run("scontrol", "-o", "show", "reservation"), " NodeCnt=4 "); whole != made {
		t.Errorf("only %d of %d reservations have four nodes", whole, made)
	}
	report(t, "Slurm: reservations", fmt.Sprintf("%.0f/s, over %d", rate, made), "")
	return rate
}

// startOf spreads the bookings over the hours from this time tomorrow.
func startOf(booking int, now time.Time) time.Time {
	return now.Truncate(time.Hour).Add(time.Duration(24+booking/perHour) * time.Hour)
}

// serve starts a portal with its workers on 1,000 hosts.
func serve(in *apptest.Installation) apptest.Client {
	in.Admin(federation(1000, 1), "apply", "-")
	return apptest.Client{Address: in.Serve().Address, Token: in.Admin("", "token", member(0))}
}

func book(t *testing.T, c apptest.Client, start time.Time, hosts int) {
	body := fmt.Sprintf(`{"start": %q, "duration": "1h", "parts": [{"hosts": %d}]}`, start.UTC().Format(time.RFC3339), hosts)
	if status, answer := c.Call(t, http.MethodPost, "/api/v1/bookings", body); status != http.StatusCreated {
		t.Errorf("%d %s", status, answer)
	}
}

func bookMany(t *testing.T, clients []apptest.Client) (time.Duration, timings) {
	each := make(timings, bookingsToMake)
	var taken atomic.Int64
	var group sync.WaitGroup
	began := time.Now()
	for _, c := range clients {
		group.Go(func() {
			for i := taken.Add(1) - 1; int(i) < len(each) && !t.Failed(); i = taken.Add(1) - 1 {
				sent := time.Now()
				book(t, c, startOf(int(i), began), 4)
				each[i] = time.Since(sent)
			}
		})
	}
	group.Wait()
	return time.Since(began), each
}
