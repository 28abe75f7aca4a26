package licences_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
)

func checkout(user, host string, seats int) string {
	return fmt.Sprintf("    %s %s /dev/tty (v3.0) (a/27000 101), start Mon 3/1 8:00, %d licenses\n", user, host, seats)
}

func TestCheckoutsAreMatchedToBookingsByLoginOrHost(t *testing.T) {
	for name, c := range map[string]struct {
		checkouts      string
		inUse, outside int
	}{
		"outsiders, while the booked seats lie idle": {checkout("stranger", "desk", 3), 3, 3},
		"the owner's login at a site":                {checkout("m123", "login1", 3), 3, 0},
		"the owner's address":                        {checkout("Member", "laptop", 3), 3, 0},
		"anyone on the booking's host":               {checkout("stranger", "C1.example.org", 3), 3, 0},
		"a guest of the booking's":                   {checkout("debian", "berth-1-0-0", 3), 3, 0},
		"a guest of another's":                       {checkout("debian", "berth-12-0-0", 3), 3, 3},
		"more than was booked":                       {checkout("m123", "c1", 6), 6, 2},
		"both":                                       {checkout("m123", "c1", 1) + checkout("stranger", "desk", 2), 3, 2},
		"some seats that are not listed":             {checkout("stranger", "desk", 2), 5, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Apply(`sites:
  - {name: cluster, driver: slurm, logins: {member@example.org: m123}}
  - {name: rack, hosts: [{names: c1, cores: 1, memory: 1GiB}]}`)
			must.Get(booking.New(w.Store, w.Calendar).Book(t.Context(), w.Actor("member@example.org"), models.Request{
				Start: w.Calendar.Now(), Duration: models.Hour, Pools: map[string]int{"solver": 4}, Parts: []models.Part{{Site: "rack", Hosts: 1}},
			}, ""))
			w.poll(1, totals("flow", 10, c.inUse)+c.checkouts)
			w.wantFree(10 - 4 - c.outside)
		})
	}
}
