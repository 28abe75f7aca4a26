//go:build guests

package guests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const twoGuests = `"parts": [{"hosts": 2, "image": "debian", "datasets": ["numbers", "factor"]}]`

// Each rank adds up a file of the folder, and multiplies that by what the file-dataset holds.
const summing = `import os, socket
from mpi4py import MPI
world = MPI.COMM_WORLD
own = sum(map(int, open(os.environ["BERTH_DATASET_NUMBERS"] + "/" + str(world.rank)))) * int(open(os.environ["BERTH_DATASET_FACTOR"]).read())
total, hosts = world.allreduce(own), world.allgather(socket.gethostname())
print("total", total, "on", len(set(hosts)), "machines")
`

const inNotebook = `import os, socket
def add(n):
    return socket.gethostname(), sum(map(int, open(os.environ["BERTH_DATASET_NUMBERS"] + "/" + str(n))))
parts = [client.submit(add, n, workers=[worker]).result() for n, worker in enumerate(client.nthreads())]
print(len({host for host, _ in parts}), sum(part for _, part in parts) * int(open(os.environ["BERTH_DATASET_FACTOR"]).read()))
`

const trespassing = `#!/bin/bash
sudo mount -o remount,rw "$BERTH_DATASET_NUMBERS"
sudo touch "$BERTH_DATASET_NUMBERS/new" 2>/dev/null || echo "as $(id -un): cannot write"
[ -e "$BERTH_DATASET_NUMBERS/../secret" ] || echo "sees nothing beside it"
trap 'sleep 3; $BERTH_CHECKPOINT; exit' TERM
while sleep 1; do :; done
`

func TestApplicationsInGuests(t *testing.T) {
	c := newCloud(t)
	t.Run("MPI", func(t *testing.T) { c.in(t).runMPI() })
	t.Run("notebook", func(t *testing.T) { c.in(t).runNotebook() })
	t.Run("preempted", func(t *testing.T) { c.in(t).preempt() })
}

func (c cloud) runMPI() {
	program := filepath.Join(c.data, "numbers", "sum.py")
	must.OK(c.T, os.WriteFile(program, []byte(summing), 0o644))
	b := c.book(fmt.Sprintf(`"application": "mpi", "parameters": {"program": "python3 %s"}, %s`, program, twoGuests))
	if b = c.untilState(b, "done"); !b.printed("total 15150 on 2 machines") {
		c.Errorf("%+v", b)
	}
}

func (c cloud) runNotebook() {
	b := c.untilState(c.book(`"application": "jupyter-dask", `+twoGuests), "active")
	defer c.end(b)
	var ticket struct{ URL string }
	c.call(http.MethodPost, "/bookings/"+b.ID+"/links/notebook", "", &ticket)
	tab := apptest.NewVisitor(c.T, c.Address)
	tab.Open(ticket.URL)
	if got := tab.StartKernel().Run(inNotebook); got != "2 15150" {
		c.Errorf("the notebook printed %q", got)
	}
	stored := must.Get(c.Store.BookingWithHolds(c.Context(), must.Get(models.ParseID(b.ID))))
	if spread, _ := stored.Delivery.Spread(); spread == 0 || !stored.StartsJointly() || b.Parts[0].Machines[0].AssumedUp {
		c.Errorf("the workers were ready %s apart, in %+v", spread, b)
	}
}

func (c cloud) preempt() {
	b := c.book(`"contract": "bronze", "queued": true, "script": ` + asJSON(trespassing) + `, "parts": [{"hosts": 1, "image": "debian", "datasets": ["numbers"]}]`)
	b = c.until(c.untilState(b, "active"), "it has tried", func(b booking) bool { return b.printed("sees nothing beside it") })
	if _, err := os.Stat(filepath.Join(c.data, "numbers", "new")); err == nil || !b.printed("as debian: cannot write") {
		c.Errorf("%v: %+v", err, b)
	}
	// Only whole minutes count as done.
	started := c.Calendar.Now()
	c.until(b, "it has worked", func(booking) bool { return c.Calendar.Now() > started.Add(models.Minute) })
	gold := c.book(`"urgent": true, "parts": [{"hosts": 2, "image": "debian"}]`)
	// Only the checkpoint that it reports when it is warned can make it shorter.
	if left := must.Get(models.ParseSeconds(c.untilState(b, "queued").Duration)); left >= 40*models.Minute || left < 30*models.Minute {
		c.Errorf("it is queued for %s", left)
	}
	c.end(b)
	c.end(gold)
}
