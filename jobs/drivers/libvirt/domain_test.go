package libvirt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// These check what a small test machine cannot show: two NUMA nodes, GPUs, traffic shaping and passt.

// twoSockets has 64 GiB and numbers its CPUs as many servers do: the nodes take turns, and a core's second thread is 4 on.
func twoSockets(t *testing.T) hardware {
	cells := ""
	for node := range 2 {
		cells += fmt.Sprintf(`<cell id="%d"><memory unit="KiB">33554432</memory><cpus>`, node)
		for id := node; id < 8; id += 2 {
			cells += fmt.Sprintf(`<cpu id="%d" socket_id="%d" core_id="%d"/>`, id, node, id%4/2)
		}
		cells += `</cpus></cell>`
	}
	var capabilities libvirtxml.Caps
	if err := capabilities.Unmarshal(`<capabilities><host><cpu/><topology><cells>` + cells + `</cells></topology></host></capabilities>`); err != nil {
		t.Fatal(err)
	}
	actual, err := hardwareOf(capabilities)
	if err != nil {
		t.Fatal(err)
	}
	return actual
}

func TestGeneratedConfiguration(t *testing.T) {
	host := models.Host{Hardware: models.Hardware{Size: models.Size{Cores: 8}, NUMANodes: 2}}
	host.Settings.GPUAddresses = []string{"0000:3b:00.0", "0000:af:00.0"}
	host.Settings.FabricAddress = "0000:5e:00.1"
	smaller := host
	smaller.Cores = 4
	generate := func(slot site.Slot, neighbours ...*guest) (*guest, error) {
		work := site.Work{UID: "uid", Image: &models.ImageVersion{Format: models.QCOW2}}
		work.Site.Settings.Libvirt = models.LibvirtSettings{DomainType: "kvm", Network: "research", Floor: slot.Bandwidth == 400}
		p := placeOf(work, slot, nil)
		domain := p.domain()
		err := p.equip(domain, hostDetails{pool: &pool{folder: "/pool"}, hardware: twoSockets(t), neighbours: neighbours})
		return &guest{definition: *domain, tag: tag{Dedicated: slot.Pins != nil}}, err
	}
	neighbour, err := generate(site.Slot{Host: host, Size: models.Size{Cores: 2, GPUs: 1}, Pins: []int{0, 1}})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		slot site.Slot
		want []string
	}{
		"dedicated cores are threads of one core, with their node's memory": {
			site.Slot{Host: host, Size: models.Size{Cores: 2}, Pins: []int{6, 7}},
			[]string{`vcpu="0" cpuset="3"`, `vcpu="1" cpuset="7"`, `emulatorpin cpuset="3,7"`, `mode="strict" nodeset="1"`},
		},
		"a host declared smaller gives the first cores of each node": {
			site.Slot{Host: smaller, Size: models.Size{Cores: 1}, Pins: []int{2}}, []string{`vcpu="0" cpuset="1"`, `nodeset="1"`},
		},
		"a shared guest has the cores that are left": {
			site.Slot{Host: host, Size: models.Size{Cores: 2}}, []string{`vcpu="1" cpuset="1-3,5-7"`, `<source network="research">`, `mode="host-model"`},
		},
		"a core that the host lacks": {site.Slot{Host: host, Pins: []int{8}}, []string{"there is no core 8"}},
		"the GPU that is free":       {site.Slot{Host: host, Size: models.Size{GPUs: 1}}, []string{`managed="yes"`, `bus="0xaf"`}},
		"more GPUs than are free":    {site.Slot{Host: host, Size: models.Size{GPUs: 2}}, []string{"other domains leave 1"}},
		"bandwidth":                  {site.Slot{Host: host, Size: models.Size{Bandwidth: 1000}}, []string{`<inbound average="125000"`, `<outbound average="125000"`}},
		"a floor":                    {site.Slot{Host: host, Size: models.Size{Bandwidth: 400}}, []string{`<inbound average="50000" floor="50000"`, `<outbound average="50000">`}},
		"a fabric card beside a GPU": {site.Slot{Host: host, Size: models.Size{GPUs: 1}, Fabric: true}, []string{`bus="0xaf"`, `bus="0x5e" slot="0x00" function="0x1"`}},
		"a fabric with no card":      {site.Slot{Fabric: true}, []string{"has no fabric_address"}},
		"a whole host keeps some memory": {
			site.Slot{Host: host, Size: models.Size{Memory: 64 * models.GiB}, Whole: true}, []string{`<memory unit="MiB">63488<`},
		},
	} {
		g, err := generate(test.slot, neighbour)
		text, _ := g.definition.Marshal()
		if err != nil {
			text = err.Error()
		}
		if slices.ContainsFunc(test.want, func(part string) bool { return !strings.Contains(text, part) }) {
			t.Errorf("%s: want %q in\n%s", name, test.want, text)
		}
	}
}

func TestAHostWithOnlyPasstForwardsAPortOrSaysWhyItBootsNothing(t *testing.T) {
	lacks := func(backends string) bool {
		var capabilities libvirtxml.DomainCaps
		if err := capabilities.Unmarshal(`<domainCapabilities><devices>` + backends + `</devices></domainCapabilities>`); err != nil {
			t.Fatal(err)
		}
		return lacksSLIRP(capabilities)
	}
	const listing = `<interface supported="yes"><enum name="backendType">%s<value>passt</value></enum></interface>`
	if lacks("") || lacks(fmt.Sprintf(listing, "<value>default</value>")) || !lacks(fmt.Sprintf(listing, "")) {
		t.Error("SLIRP is missing only where libvirt lists back ends and leaves it out")
	}

	generate := func(outbound bool, neighbours ...*guest) (*guest, error) {
		work := site.Work{UID: "uid", Image: &models.ImageVersion{Format: models.QCOW2}}
		work.Site.Settings.Libvirt.Outbound = outbound
		p := placeOf(work, site.Slot{Size: models.Size{Cores: 1}}, nil)
		domain := p.domain()
		err := p.equip(domain, hostDetails{pool: &pool{}, hardware: twoSockets(t), neighbours: neighbours, onlyPasst: true})
		return &guest{definition: *domain, host: &host{site: work.Site, uri: &url.URL{Scheme: "qemu+ssh", Host: "h1.example.org"}}}, err
	}
	if _, err := generate(false); !errors.Is(err, errOnlyPasst) {
		t.Errorf("with no key: %v", err)
	}
	first, _ := generate(true)
	second, err := generate(true, first)
	if err != nil {
		t.Fatal(err)
	}
	// The host has no connection, so asking QEMU's monitor would fail the test.
	address, port := second.sshAddress()
	text, _ := second.definition.Marshal()
	if address != "h1.example.org" || port == passtPort(&first.definition) || !strings.Contains(text, fmt.Sprintf(`<range start="%d" to="22"`, port)) {
		t.Errorf("it is reached at %s:%d, and is\n%s", address, port, text)
	}
}

func TestContentionLeavesOutGuestsThatCameOrRestarted(t *testing.T) {
	before := map[string]time.Duration{"busy": time.Second, "idle": 0, "restarted": time.Hour}
	after := map[string]time.Duration{"busy": 1600 * time.Millisecond, "idle": 0, "restarted": 0, "new": time.Hour}
	if share := waitingShare(before, after, time.Second); share != 30 {
		t.Errorf("%d%%", share)
	}
}

func TestAnAddressIsARoutableOneOfTheGuestsOwnCard(t *testing.T) {
	const mac = "52:54:00:aa:bb:cc"
	g := guest{definition: libvirtxml.Domain{Devices: &libvirtxml.DomainDeviceList{
		Interfaces: []libvirtxml.DomainInterface{{MAC: &libvirtxml.DomainInterfaceMAC{Address: mac}}},
	}}}
	if address := g.addressAmong([]virt.DomainInterface{
		{Hwaddr: virt.OptString{"02:42:00:00:00:01"}, Addrs: []virt.DomainIPAddr{{Addr: "172.17.0.1"}}},
		{Hwaddr: virt.OptString{mac}, Addrs: []virt.DomainIPAddr{{Addr: "not an address"}, {Addr: "fe80::1"}, {Addr: "192.0.2.7"}}},
	}); address != "192.0.2.7" {
		t.Errorf("%q", address)
	}
}

func TestAConsoleIsMadePrintable(t *testing.T) {
	if text := printable([]byte("\x1b[0;32m OK \x1b[0m\x00caf\xc3\xa9\xff\r\n")); text != " OK café?\n" {
		t.Errorf("%q", text)
	}
}

func TestAStreamFollowsItsReplyAndEndsOnce(t *testing.T) {
	packet := func(kind, status uint32, payload string) string {
		header, _ := binary.Append(nil, binary.BigEndian, [7]uint32{uint32(headerLength + len(payload)), 0, 0, 0, kind, 1, status})
		return string(header) + payload
	}
	reply, data, end := packet(replyType, okStatus, ""), packet(streamType, continueStatus, "data"), packet(streamType, continueStatus, "")
	client, daemon := net.Pipe()
	go func() {
		_, _ = io.WriteString(daemon, data+reply+end+end)
		_ = daemon.Close()
	}()
	if got, _ := io.ReadAll(&inOrder{Conn: client, calls: map[uint32]callState{}}); string(got) != reply+data+end {
		t.Errorf("%q", got)
	}
}

func TestOnlyAGuestUnderKVMRunsWhileItsMemoryIsSent(t *testing.T) {
	for domainType, live := range map[string]bool{"kvm": true, "qemu": false} {
		if got := migrationFlags(domainType)&virt.MigrateLive != 0; got != live {
			t.Errorf("%s: live is %t", domainType, got)
		}
	}
}
