// Package libvirttest starts real libvirt hosts, and builds disks that boot on them.
// It is for tests only, and needs root. Guests must have the domain type qemu.
package libvirttest

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

//go:embed host.sh
var hostScript string

// Host is a libvirt daemon with an empty storage pool, named default.
type Host struct {
	Name, URI string
	// Socket is the file that URI names.
	Socket string
	// Stop ends the host and its guests, as a power cut would. The test's end does so too.
	Stop func()

	t      testing.TB
	daemon int
}

// Start runs a host until the test ends, or its binary does.
func Start(t testing.TB, name string) *Host {
	t.Helper()
	return start(t, name, "")
}

// StartSmall runs a host whose pool has only so much room.
func StartSmall(t testing.TB, name string, room models.Bytes) *Host {
	t.Helper()
	return start(t, name, strconv.FormatInt(int64(room), 10))
}

func start(t testing.TB, name, room string) *Host {
	t.Helper()
	var problems bytes.Buffer
	cmd := exec.Command("bash", "-c", hostScript, "host.sh", name, cacheFolder(t), room) //nolint:noctx // killing it would skip its cleaning up
	cmd.Stderr = &problems
	lifeline, err := cmd.StdinPipe()
	must.OK(t, err)
	output, err := cmd.StdoutPipe()
	must.OK(t, err)
	must.OK(t, cmd.Start())
	h := &Host{Name: name, t: t, Stop: sync.OnceFunc(func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	})}
	t.Cleanup(h.Stop)
	var folder string
	if _, err := fmt.Fscanln(output, &folder, &h.daemon); err != nil {
		h.Stop()
		t.Fatalf("start libvirt (.ci/run lists the Debian packages): %s", &problems)
	}
	h.Socket = filepath.Join(folder, "run", "libvirt-sock")
	h.URI = "qemu+unix:///system?socket=" + h.Socket
	return h
}

// Model describes the host as the inventory would, with two cores and 2 GiB.
func (h *Host) Model() models.Host {
	size := models.Size{Cores: 2, Memory: 2 * models.GiB}
	return models.Host{Name: h.Name, Hardware: models.Hardware{Size: size}, Settings: models.HostSettings{URI: h.URI}}
}

// Virsh runs a command that must succeed, and gives what it printed.
func (h *Host) Virsh(args ...string) string {
	h.t.Helper()
	return run(h.t, "virsh", append([]string{"-q", "-c", h.URI}, args...)...)
}

// Guests names the domains, running or not.
func (h *Host) Guests() []string { return strings.Fields(h.Virsh("list", "--all", "--name")) }

// Running names the domains that run.
func (h *Host) Running() []string {
	return strings.Fields(h.Virsh("list", "--state-running", "--name"))
}

// Pool is where this process finds the pool's folder.
func (h *Host) Pool() string { return fmt.Sprintf("/proc/%d/root/var/lib/libvirt/images", h.daemon) }

// Files names what is in the pool's folder, without asking libvirt.
func (h *Host) Files() (names []string) {
	h.t.Helper()
	entries, err := os.ReadDir(h.Pool())
	must.Get(h.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Inside runs a command on the host's own network, which is only a loopback.
func (h *Host) Inside(command ...string) string {
	h.t.Helper()
	return run(h.t, "nsenter", append([]string{"--net", "--target", strconv.Itoa(h.daemon)}, command...)...)
}

// Freeze makes the host take connections and answer nothing, until thaw is called.
func (h *Host) Freeze() (thaw func()) {
	must.Get(h.t, syscall.Kill(h.daemon, syscall.SIGSTOP))
	return func() { must.Get(h.t, syscall.Kill(h.daemon, syscall.SIGCONT)) }
}

// cacheFolder keeps what is slow to make between runs.
func cacheFolder(t testing.TB) string {
	folder, err := os.UserCacheDir()
	must.OK(t, err)
	return filepath.Join(folder, "berth-libvirttest")
}

func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	var problems bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %.200q: %v: %s", program, args, err, &problems)
	}
	return strings.TrimSpace(string(output))
}
