//go:build full

package libvirt_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (b *bed) problems(hosts ...models.Host) (text string) {
	for _, check := range b.driver.Test(b.Context(), b.work.Site, hosts) {
		if check.Problem != "" {
			text += check.What + ": " + check.Problem + "\n"
		}
	}
	return text
}

func TestATestSaysWhatIsWrongAndTheFix(t *testing.T) {
	b := sectorBed(t, "h1")
	large, roomy, misplaced := b.hosts[0].Model(), b.hosts[0].Model(), b.hosts[0].Model()
	large.Cores, roomy.Memory, misplaced.Settings.URI = 9999, 60*models.TiB, b.hosts[0].URI+".missing"
	large.GPUs, large.Settings.GPUAddresses = 1, []string{"0000:fe:1f.7"}
	b.expectIn(b.problems(large, roomy, misplaced), "declared with 9999 cores", "Lower memory to", "GPUs on h1: ", "no such file or directory. Check the host's uri")
	b.expectIn(b.problems(), "libvirt.discover")

	b.hosts[0].Virsh("pool-destroy", "default")
	b.settings().Bridge = "br9"
	b.expectIn(b.problems(b.models()...), "virsh pool-start default", "Bridge br9 on h1: It was not found")
	b.expectIn(b.survey().Hosts[0].Down, "not active")
	*b.settings() = models.LibvirtSettings{DomainType: "xen", Pool: "other", Network: "research"}
	b.expectIn(b.problems(b.models()...), "virsh pool-define-as other", "libvirt.domain_type", "virsh net-define")
}

func TestListedHostsAreDiscovered(t *testing.T) {
	b := sectorBed(t, "h1", "h2")
	known := b.hosts[0].Model()
	known.Labels = []string{"ssd"}
	b.settings().Discover = []string{b.hosts[0].URI, b.hosts[1].URI + ".missing", b.hosts[1].URI}
	found, err := b.driver.Discover(t.Context(), b.work.Site, []models.Host{known})
	must.OK(b, err)
	if len(found) != 2 || !slices.Equal(found[0].Labels, known.Labels) || found[1].Name != "h2" || found[1].Settings.URI != b.hosts[1].URI ||
		found[1].Cores < runtime.NumCPU() || found[1].NUMANodes < 1 || found[1].CPUModel == "" {
		t.Fatalf("%+v", found)
	}
	b.settings().Discover = nil
	if problems := b.problems(found...); problems != "" {
		t.Error(problems)
	}
}

func TestGuestsThatWaitForACoreAreContention(t *testing.T) {
	b := newBed(t, libvirttest.Linux(t, models.QCOW2), "h1")
	b.settings().ReadyText = ""
	// Two guests that are booting on one core can each have it only half of the time.
	b.work.Slots[0].Pins = []int{0}
	b.another().boot()
	b.boot()
	await(t, "the survey shows it", func() bool { return b.survey().Hosts[0].Contention >= 30 })
}

func TestAHostIsReachedThroughSSH(t *testing.T) {
	b := emptyBed(t, libvirttest.Sector(t, models.QCOW2), libvirttest.Start(t, "h1"))
	folder := t.TempDir()
	write := func(name string, content []byte) string {
		must.OK(b, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		return filepath.Join(folder, name)
	}
	newKey := func(name string) (string, ssh.PublicKey) {
		public, private, _ := ed25519.GenerateKey(nil)
		block, _ := ssh.MarshalPrivateKey(private, "")
		key, _ := ssh.NewPublicKey(public)
		return write(name, pem.EncodeToMemory(block)), key
	}
	hostFile, hostKey := newKey("host")
	workerFile, workerKey := newKey("worker")
	config := write("config", fmt.Appendf(nil, "HostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nUsePAM no\n", hostFile, write("allowed", ssh.MarshalAuthorizedKey(workerKey))))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must.OK(b, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			// sshd wants a folder in /run, which it is given in a namespace of its own.
			server := exec.CommandContext(t.Context(), "unshare", "--mount", "sh", "-c", `mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec /usr/sbin/sshd -i -f "$0"`, config)
			server.Stdin, server.Stdout = conn, conn
			go func() { _, _ = server.Run(), conn.Close() }()
		}
	}()
	trusting := func(key ssh.PublicKey) models.Host {
		host, address := b.hosts[0].Model(), listener.Addr().String()
		known := write("known", []byte(knownhosts.Line([]string{address}, key)+"\n"))
		host.Settings.URI = fmt.Sprintf("qemu+ssh://root@%s/system?socket=%s&keyfile=%s&known_hosts=%s", address, b.hosts[0].Socket, workerFile, known)
		return host
	}
	b.expectIn(b.problems(trusting(workerKey)), "key mismatch")
	must.OK(b, b.stage(0))
	b.work.Slots[0].Host = trusting(hostKey)
	b.expectIn(b.boot().Machines[0].Console, "BOOT-OK")
	b.stop()
	b.expectOnlyImages(b.hosts...)
}

func TestAHostTellsAFolderFromAFileWhichNoGuestCanMount(t *testing.T) {
	b := sectorBed(t, "h1")
	const folder, file = "/usr/share", "/etc/os-release"
	folders, err := b.driver.Folders(t.Context(), b.work.Site, b.hosts[0].Model(), []string{file, folder, "/no/such/folder"})
	if err != nil || !slices.Equal(folders, []string{folder}) {
		t.Errorf("%q, %v", folders, err)
	}
	b.work.Guest.Mounts = []string{file}
	if err := b.driver.Start(t.Context(), b.work); err == nil || !strings.Contains(err.Error(), "fsdev") {
		t.Errorf("a guest that was given a file: %v", err)
	}
}
