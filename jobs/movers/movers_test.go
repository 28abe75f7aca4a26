package movers_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/movers"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestPathsStayTextWithAndWithoutAPrefix(t *testing.T) {
	for _, prefix := range [][]string{nil, {"sh", "-c", `echo "Welcome to the login node"; sh -c "$0"`}} {
		ctx, shell, root := t.Context(), movers.Shell{}, t.TempDir()
		site := &models.Site{Name: "north"}
		site.Settings.Data = models.DataSettings{CommandPrefix: prefix, Transfer: []string{"cp", "-Rp", "{source}", "{target}"}}
		const odd = `it's $HOME; * "x"`
		source, partial, kept := filepath.Join(root, odd), filepath.Join(root, "cache", "a~partial"), filepath.Join(root, "cache", "a")
		must.OK(t, os.MkdirAll(source+"/inner", 0o700))
		must.OK(t, os.WriteFile(source+"/inner/one", []byte("1234"), 0o400))
		must.OK(t, os.Chmod(source+"/inner", 0o500))
		t.Cleanup(func() { _ = os.Chmod(source+"/inner", 0o700) })
		must.OK(t, shell.Fetch(ctx, site, source, partial, 100))
		must.OK(t, shell.Keep(ctx, site, filepath.Join(partial, odd), kept))

		file := fmt.Sprintf("%x", sha256.Sum256([]byte("1234")))
		for path, want := range map[string]string{kept + "/inner/one": file, kept: fmt.Sprintf("%x", sha256.Sum256([]byte(file+"  ./inner/one\n")))} {
			size, err := shell.Measure(ctx, site, path)
			must.OK(t, err)
			if digest, err := shell.Digest(ctx, site, path); size != 4 || digest != want {
				t.Errorf("%s has %d bytes and the digest %s: %v", path, size, digest, err)
			}
		}
		must.OK(t, shell.Remove(ctx, site, kept, partial))
		if _, err := shell.Measure(ctx, site, kept); !errors.Is(err, models.ErrNotFound) {
			t.Errorf("after removing: %v", err)
		}
		if left, _ := os.ReadDir(filepath.Dir(kept)); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	}
}

func TestAFailureHasTheEndOfWhatTheCommandSaid(t *testing.T) {
	site := &models.Site{}
	site.Settings.Data.Transfer = []string{"sh", "-c", `seq 100000 >&2; echo "too slow at $0 KiB/s, $1 Mb/s" >&2; exit 12`, "{kib_per_second}", "{mbit_per_second}"}
	err := movers.Shell{}.Fetch(t.Context(), site, "/nowhere", t.TempDir(), 800)
	if err == nil || len(err.Error()) > 500 || !strings.HasSuffix(err.Error(), "too slow at 97656 KiB/s, 800 Mb/s") {
		t.Errorf("got %v", err)
	}
}
