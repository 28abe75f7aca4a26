//go:build full

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models/must"
)

const deploy = "../../../deploy"

// run gives all that a command printed, which must succeed.
func run(t *testing.T, folder string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestEachAlertFiresWhenItShouldAndNotBefore(t *testing.T) {
	run(t, deploy+"/prometheus", "promtool", "check", "rules", "alerts.yaml")
	run(t, deploy+"/prometheus", "promtool", "test", "rules", "alerts_test.yaml")
}

func TestComposeReadsItsFile(t *testing.T) {
	folder := t.TempDir()
	run(t, deploy, "cp", "compose.yaml", folder)
	run(t, deploy, "cp", "berth.env.example", filepath.Join(folder, "berth.env"))
	must.OK(t, os.WriteFile(filepath.Join(folder, ".env"), []byte("POSTGRES_PASSWORD=one\nREDIS_PASSWORD=two\n"), 0o600))
	read := run(t, folder, "docker-compose", "config")
	for _, setting := range []string{"postgres://berth:one@postgres/", "redis://:two@redis:", "BERTH_LISTEN: 0.0.0.0:8080", "BERTH_RATE_LIMIT"} {
		if strings.Count(read, setting) < 2 {
			t.Errorf("the portal and the workers should have %s:\n%s", setting, read)
		}
	}
}

func TestSystemdReadsTheUnitsAndFindsThemGuarded(t *testing.T) {
	folder := t.TempDir()
	must.OK(t, os.CopyFS(folder, os.DirFS(deploy+"/systemd")))
	run(t, folder, "sh", "-c", "sed -i s,/usr/local/bin/berth,/bin/true, *.service")
	if complaints := run(t, folder, "sh", "-c", "systemd-analyze verify ./*.service ./*.timer"); complaints != "" {
		t.Error(complaints)
	}
	// Exposure is out of 100, and a unit with no sandbox has 90.
	exposureUnder := func(threshold string) {
		run(t, folder, "sh", "-c", "systemd-analyze security --offline=true --threshold="+threshold+" ./*.service")
	}
	exposureUnder("20")
	must.OK(t, os.Remove(filepath.Join(folder, "berth-.service.d/no-sudo.conf")))
	exposureUnder("70")
}
