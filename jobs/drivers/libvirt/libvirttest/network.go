package libvirttest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth-portal/berth/models/must"
)

// Network is a switch that joins some hosts and a portal, each in a namespace of its own. The machine's own network is not touched.
type Network struct {
	t testing.TB
	// rate is each link's, both ways, as tc writes it. Empty is no limit.
	rate string
	// hub and portal are the IDs of processes in those namespaces.
	hub, portal string
	plugged     int
	folder      string
}

// NewNetwork has no hosts yet.
func NewNetwork(t testing.TB, rate string) *Network {
	t.Helper()
	n := &Network{t: t, rate: rate, folder: t.TempDir()}
	namespace := func() string {
		return n.serve("made", "unshare", "--net", "sh", "-c", "echo made >&2; exec sleep infinity")
	}
	n.hub, n.portal = namespace(), namespace()
	n.in(n.hub, "ip link add hub up type bridge; ip address add 10.77.0.254/16 dev hub")
	n.plug(n.portal)
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", n.file("key"))
	n.write("known_hosts", "* "+string(must.Get(os.ReadFile(n.file("key.pub")))))
	return n
}

func (n *Network) file(name string) string { return filepath.Join(n.folder, name) }

func (n *Network) write(name, text string) {
	file := must.Get(os.OpenFile(n.file(name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	must.Get(file.WriteString(text))
	must.OK(n.t, file.Close())
}

func (n *Network) in(namespace, lines string) string {
	n.t.Helper()
	return run(n.t, "nsenter", "--net", "--target", namespace, "sh", "-ec", lines)
}

// serve runs a command until the test ends, and gives its process's ID once it has printed a word.
func (n *Network) serve(word string, command ...string) string {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), command[0], command[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	lines := bufio.NewScanner(must.Get(cmd.StderrPipe()))
	must.OK(n.t, cmd.Start())
	n.t.Cleanup(func() { _ = cmd.Wait() })
	for last := ""; !strings.Contains(last, word); last = lines.Text() {
		if !lines.Scan() {
			n.t.Fatalf("%q ended with: %s", command, last)
		}
	}
	go func() {
		for lines.Scan() { // It would stall once the pipe was full.
		}
	}()
	return strconv.Itoa(cmd.Process.Pid)
}

// plug gives a namespace a bridge br0 on the switch, and returns its address there.
func (n *Network) plug(namespace string) string {
	n.plugged++
	address, port := fmt.Sprint("10.77.0.", n.plugged), fmt.Sprint("port", n.plugged)
	limit := func(device string) string {
		if n.rate == "" {
			return ""
		}
		return fmt.Sprintf("; tc qdisc add dev %s root tbf rate %s burst 128k latency 20ms", device, n.rate)
	}
	n.in(n.hub, fmt.Sprintf("ip link add %s up master hub type veth peer eth0 netns %s", port, namespace)+limit(port))
	n.in(namespace, "ip link add br0 up type bridge; ip link set eth0 up master br0; ip address add "+address+"/16 dev br0"+limit("eth0"))
	return address
}

// Plug gives a host the bridge br0, and an SSH server that admits the portal and the other hosts as root.
func (n *Network) Plug(h *Host) {
	n.t.Helper()
	daemon := strconv.Itoa(h.daemon)
	n.write("ssh_config", fmt.Sprintf("Host %s\n  HostName %s\n", h.Name, n.plug(daemon)))
	// The machine's root may have a profile that takes seconds.
	n.serve("listening", "nsenter", "--net", "--mount", "--target", daemon, "sh", "-ec", `mkdir /run/sshd; mount -t tmpfs tmpfs /root
exec /usr/sbin/sshd -D -e -f /dev/null -h "$0" -o "AuthorizedKeysFile=$0.pub" -o StrictModes=no -o PidFile=none -o UsePAM=yes`, n.file("key"))
}

// Unplug cuts the link of the host that was plugged in nth, from 0.
func (n *Network) Unplug(nth int) { n.in(n.hub, fmt.Sprint("ip link set down port", nth+2)) }

// ServeAddresses answers guests' DHCP.
func (n *Network) ServeAddresses() {
	n.serve("IP range", "nsenter", "--net", "--target", n.hub, "dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping",
		"--leasefile-ro", "--dhcp-range=10.77.1.1,10.77.1.250,255.255.0.0")
}

// FromPortal is what goes before a command that is to use the portal's link.
func (n *Network) FromPortal() []string { return []string{"nsenter", "--net", "--target", n.portal} }

// Relay is ssh, for images.relay. Run from the machine's own network, it first steps into the portal's.
func (n *Network) Relay() []string {
	step := fmt.Sprintf(`[ "$(readlink /proc/self/ns/net)" != '%s' ] || set -- %s "$@"; exec "$@"`, must.Get(os.Readlink("/proc/self/ns/net")), strings.Join(n.FromPortal(), " "))
	return []string{
		"sh", "-c", step, "sh", "ssh", "-F", n.file("ssh_config"), "-i", n.file("key"), "-o", "UserKnownHostsFile=" + n.file("known_hosts"),
		"-o", "BatchMode=yes", "-o", "KexAlgorithms=curve25519-sha256", "-c", "aes128-gcm@openssh.com", "root@{host}",
	}
}

// SentByPortal counts the bytes that have left it, headers and all.
func (n *Network) SentByPortal() int64 {
	return must.Get(strconv.ParseInt(n.in(n.portal, `awk '$1 == "eth0:" {print $10}' /proc/net/dev`), 10, 64))
}
