//go:build full

package sessions

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// asMachines runs, as root on this host, the scripts that three guests would get, and gives the instructions to connect.
func asMachines(t *testing.T, application, setUp string) map[string]string {
	cloud := models.Site{ID: 1, Driver: models.DriverLibvirt}
	cloud.Settings.Sessions.SetUp = setUp
	one := models.Hardware{Size: models.Size{Cores: 1}}
	hosts := []models.Host{{ID: 1, SiteID: 1, Hardware: one}, {ID: 2, SiteID: 1, Hardware: one}, {ID: 3, SiteID: 1, Hardware: one}}
	inv := models.NewInventory([]models.Site{cloud}, hosts, nil)
	s, _ := session.New(inv, &models.Booking{
		Details: models.Details{Application: application}, Parts: []models.Part{{Hosts: 3}}, Holds: []models.Hold{{Hosts: models.HostsOf(1, 2, 3)}},
	})
	s.Keys.Key = shell(t, ".", "openssl ecparam -name prime256v1 -genkey -noout")
	consoles := map[int]string{}
	apptest.Await(t, "all are ready", func() bool {
		var machines []models.Machine
		for _, launch := range s.Launches(0) {
			if launch.Script != "" && consoles[launch.Rank] == "" {
				consoles[launch.Rank] = boot(t, session.InMachine(launch.Script))
			}
			if console, err := os.ReadFile(consoles[launch.Rank]); err == nil {
				machines = append(machines, models.Machine{Rank: launch.Rank, State: models.Running, Console: string(console)})
				if strings.Contains(string(console), "berth: exit") {
					t.Fatalf("%s", console)
				}
			}
		}
		s.Note(0, session.OfMachines(s.Launches(0), machines))
		return s.ReadyWorkers() == 3
	})
	return s.Connect("")
}

// boot gives the path of the console.
func boot(t *testing.T, script string) string {
	console, err := os.Create(filepath.Join(t.TempDir(), "console"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Env, cmd.Dir = []string{"PATH=/usr/bin:/bin", "BERTH_ADDRESS=127.0.0.1"}, "/"
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = console, console, &syscall.SysProcAttr{Setpgid: true}, 5*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Wait(), console.Close() })
	return console.Name()
}

func TestTheScriptsForMachinesRunMPIAndPROOF(t *testing.T) {
	if !isolated(t) {
		return
	}
	folder, setUp := programs(t), activateROOT(t)
	// Shared memory would join ranks that Open MPI takes to be on different hosts.
	line := asMachines(t, "mpi", "export OMPI_MCA_btl=self,tcp")["machine"]
	expectIn(t, shell(t, folder, strings.Replace(line, "PROGRAM", "./ranks", 1)), "3 ranks add up to 3")
	expectIn(t, shell(t, folder, strings.Replace(line, "PROGRAM", "sh -c 'echo $SSH_CONNECTION' | grep . | sort -u | wc -l", 1)), "3\n")
	expectIn(t, shell(t, folder, setUp+"\n"+selecting("root -l", asMachines(t, "proof", setUp)["root"])), "100000 entries from 3 workers")
}
