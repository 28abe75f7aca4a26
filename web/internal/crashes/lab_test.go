//go:build full

package crashes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// lab is a local site whose processes say what really ran. Each notes its start, and locks its host's file for as long as it lives.
type lab struct{ folder string }

func newLab(t *testing.T) lab {
	folder, err := os.MkdirTemp("/tmp", "berth-lab") //nolint:usetesting // The test's own folder is closed to the site's account.
	if err == nil {
		err = os.Chmod(folder, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return lab{folder}
}

func (l lab) file() string {
	return fmt.Sprintf(`
sites: [{name: lab, driver: local, local: {user: nobody, worker: w0}, hosts: [{names: "l[1-8]", cores: 1, memory: 1GiB}]}]
applications:
  - name: occupy
    command:
      - sh
      - -c
      - |
        cd %s
        echo "$BERTH_BOOKING-$BERTH_RANK" >> starts
        flock --nonblock --conflict-exit-code 99 "$BERTH_HOST.host" sleep 300
        [ $? != 99 ] || echo "$BERTH_BOOKING on $BERTH_HOST" >> clashes
`, l.folder)
}

func (l lab) check(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(l.folder, "starts"))
	if err != nil {
		t.Fatalf("nothing ran: %v", err)
	}
	starts := strings.Fields(string(text))
	if distinct := slices.Compact(slices.Sorted(slices.Values(starts))); len(distinct) != len(starts) {
		t.Errorf("some processes were started twice: %v", starts)
	}
	if clashes, err := os.ReadFile(filepath.Join(l.folder, "clashes")); err == nil {
		t.Errorf("these found their hosts in use:\n%s", clashes)
	}
	hosts, _ := filepath.Glob(filepath.Join(l.folder, "*.host"))
	for _, host := range hosts {
		file, err := os.Open(host)
		if err != nil {
			t.Fatal(err)
		}
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
			t.Errorf("something is left running on %s", filepath.Base(host))
		}
		_ = file.Close()
	}
	t.Logf("%d processes ran", len(starts))
}
