//go:build full

package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestAFullDiskIsNamed(t *testing.T) {
	data := t.TempDir()
	if err := syscall.Mount("tmpfs", data, "tmpfs", 0, "size=8m,mode=700"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(data, syscall.MNT_DETACH) })
	berth := apptest.Start(t, apptest.Options{Settings: app.Settings{Data: data}, NoWorkers: true})
	awaitReady(t, berth)

	filler := filepath.Join(data, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	if ready, says := readiness(t, berth); ready || !strings.Contains(says, "disk is full") {
		t.Errorf("/readyz says %q", says)
	}
	expect(t, berth.Settings, 0, "FAIL Data folder: .*disk is full.*make room")

	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
	awaitReady(t, berth)
	expect(t, berth.Settings, 0, "ok Data folder: .* free")
}
