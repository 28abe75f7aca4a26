//go:build full

package app_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestKilledProcessesLeaveNoHalfOfAnImage(t *testing.T) {
	in := apptest.Install(t, true)
	in.Admin(schedulertest.Federation, "apply", "-")
	in.Admin(`{sites: [{name: lab, driver: local, local: {user: nobody}, images: {at_once: 1}, hosts: [{names: "l[1-4]", cores: 1, memory: 1GiB}]}],
  applications: [{name: read, command: [sh, -c, 'sha256sum <"$BERTH_IMAGE"']}]}`, "apply", "-")
	count := func(pattern string) int {
		files, _ := filepath.Glob(filepath.Join(in.Data, pattern))
		return len(files)
	}
	disk, portal := diskstest.Raw("large", 64<<20), in.Serve("--no-workers")
	c := apptest.Client{Address: portal.Address, Token: in.Admin("", "token", "operator@example.org")}

	never, hold, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = hold.Close() }()
	go func() {
		upload, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, portal.Address+"/api/v1/images/large", io.MultiReader(bytes.NewReader(disk[:1<<20]), never))
		upload.Header.Set("Authorization", "Bearer "+in.Admin("", "token", "operator@example.org"))
		if response, err := http.DefaultClient.Do(upload); err == nil {
			_ = response.Body.Close()
		}
	}()
	apptest.Await(t, "the upload has begun", func() bool { return count("images/*") == 1 })
	portal.Kill()
	worker := in.Worker()
	apptest.Await(t, "a worker has tidied it away", func() bool { return count("images/*") == 0 })

	c.Address = in.Serve("--no-workers").Address
	call[struct{}](t, c, http.MethodPut, "/images/large", string(disk))
	c.Token = in.Admin("", "token", "member@example.org")
	b := call[bookingJSON](t, c, http.MethodPost, "/bookings", request(time.Now(), "10m", `"application": "read", "parts": [{"site": "lab", "hosts": 4, "image": "large"}]`))
	// With four transfers in a row, one is nearly always under way once the first has begun.
	apptest.Await(t, "a transfer has begun", func() bool { return count("local/images/lab/*/*") > 0 })
	worker.Kill()
	in.Worker()
	awaitAll(t, c, 1, "done")

	if whole, all := count("local/images/lab/*/"+diskstest.Digest(disk)), count("local/images/lab/*/*"); whole != 4 || all != 4 {
		t.Errorf("the hosts have %d files, of which %d are whole", all, whole)
	}
	processes := call[struct{ Items []struct{ Output string } }](t, c, http.MethodGet, "/bookings/"+b.ID+"/processes", "").Items
	if want := fmt.Sprintf("%s  -\n", diskstest.Digest(disk)); len(processes) != 4 || processes[3].Output != want {
		t.Errorf("the application printed %q", processes)
	}
	in.Admin("", "check")
}
