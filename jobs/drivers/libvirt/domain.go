package libvirt

import (
	"slices"

	"github.com/google/uuid"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
	"github.com/berth-portal/berth/models"
)

// hostDetails are what a domain's definition takes from its host.
type hostDetails struct {
	pool       *pool
	hardware   hardware
	neighbours []*guest
	// onlyPasst and listen are for user-mode networking.
	onlyPasst bool
	listen    string
}

func (p place) surroundings(h *host) (s hostDetails, err error) {
	if s.pool, err = h.pool(); err != nil {
		return s, err
	}
	if s.hardware, err = h.hardware(); err != nil {
		return s, err
	}
	if p.settings().UserMode() {
		_, s.listen = h.forwarding()
		if s.onlyPasst, err = h.onlyPasst(); err != nil {
			return s, err
		}
	}
	guests, err := h.guests()
	s.neighbours = slices.DeleteFunc(guests, func(g *guest) bool { return g.Name == p.name })
	return s, err
}

// domain is the slot's machine, with all that does not depend on the host.
func (p place) domain() *libvirtxml.Domain {
	domain := &libvirtxml.Domain{
		Type: p.settings().DomainType,
		Name: p.name,
		// With the same UUID, defining it again replaces it.
		UUID: uuid.NewSHA1(uuid.NameSpaceURL, []byte(tagNamespace+"/"+p.name)).String(),
		Metadata: tag{
			Mark: p.work.Site.Mark, UID: p.work.UID, Part: p.work.Part, Rank: p.slot.Rank, Digest: p.work.Image.Digest, Dedicated: len(p.slot.Pins) > 0,
		}.metadata(),
		Memory:   memoryOf(p.slot.Memory),
		VCPU:     &libvirtxml.DomainVCPU{Value: uint(p.slot.Cores)},
		OS:       &libvirtxml.DomainOS{Type: &libvirtxml.DomainOSType{Type: "hvm", Machine: "q35"}},
		Features: &libvirtxml.DomainFeatureList{ACPI: &libvirtxml.DomainFeature{}, APIC: &libvirtxml.DomainFeatureAPIC{}},
		Devices: &libvirtxml.DomainDeviceList{
			Disks:       []libvirtxml.DomainDisk{disk("vda", models.QCOW2), disk("vdb", models.Raw)},
			Interfaces:  []libvirtxml.DomainInterface{p.networkInterface()},
			Serials:     []libvirtxml.DomainSerial{{Source: &libvirtxml.DomainChardevSource{Pty: &libvirtxml.DomainChardevSourcePty{}}}},
			Controllers: []libvirtxml.DomainController{{Type: "usb", Model: "none"}},
			MemBalloon:  &libvirtxml.DomainMemBalloon{Model: "none"},
			// Some boot loaders hang without a display.
			Videos: []libvirtxml.DomainVideo{{Model: libvirtxml.DomainVideoModel{Type: "vga"}}},
		},
	}
	domain.Devices.Disks[1].ReadOnly = &libvirtxml.DomainDiskReadOnly{}
	for i, folder := range p.work.Guest.Mounts {
		domain.Devices.Filesystems = append(domain.Devices.Filesystems, share(folder, cloudinit.MountTag(i)))
	}
	if domain.Type == "kvm" {
		domain.CPU = &libvirtxml.DomainCPU{Mode: "host-model"}
	}
	if !p.settings().UserMode() {
		domain.Devices.Channels = []libvirtxml.DomainChannel{agentChannel()}
	}
	return domain
}

// equip gives a new domain what its slot has of the host.
func (p place) equip(domain *libvirtxml.Domain, s hostDetails) (err error) {
	if p.slot.Whole {
		domain.Memory = memoryOf(min(p.slot.Memory, s.hardware.guestMemory()))
	}
	if p.slot.Cores > maxCoresWithoutIOMMU {
		addIOMMU(domain)
	}
	if p.settings().UserMode() {
		if err := p.setUserMode(domain, s); err != nil {
			return err
		}
	}
	if domain.Devices.Hostdevs, err = passthrough(p.slot, s.neighbours); err != nil {
		return err
	}
	return p.fit(domain, s)
}

// maxCoresWithoutIOMMU is as many as interrupts can address unless an IOMMU remaps them.
const maxCoresWithoutIOMMU = 255

// addIOMMU does what libvirt does by itself from 10.10 on, but with the caching mode that a GPU behind it needs.
func addIOMMU(domain *libvirtxml.Domain) {
	domain.Features.IOAPIC = &libvirtxml.DomainFeatureIOAPIC{Driver: "qemu"}
	domain.Devices.IOMMUs = []libvirtxml.DomainIOMMU{{Model: "intel", Driver: &libvirtxml.DomainIOMMUDriver{IntRemap: "on", CachingMode: "on", EIM: "on"}}}
}

// fit sets what may differ between the hosts of a guest that migrates.
func (p place) fit(domain *libvirtxml.Domain, s hostDetails) error {
	devices := domain.Devices
	devices.Disks[0].Source = fileSource(s.pool.path(p.name + overlayEnding))
	devices.Disks[0].BackingStore = backing(s.pool, p.base())
	devices.Disks[1].Source = fileSource(s.pool.path(p.name + seedEnding))
	devices.Serials[0].Log = &libvirtxml.DomainChardevLog{File: s.pool.path(p.name + consoleEnding), Append: "on"}
	// libvirt makes the console again, as a copy of the serial port.
	devices.Consoles = nil
	if err := p.forwardThroughPasst(domain, s); err != nil {
		return err
	}
	return pin(domain, p.slot, s.hardware, s.neighbours)
}

func (p place) base() base { return baseOf(p.work.Site.Mark, *p.work.Image) }

func memoryOf(size models.Bytes) *libvirtxml.DomainMemory {
	return &libvirtxml.DomainMemory{Value: uint(size / models.MiB), Unit: "MiB"}
}

func disk(device string, format models.ImageFormat) libvirtxml.DomainDisk {
	return libvirtxml.DomainDisk{
		Device: "disk",
		Driver: &libvirtxml.DomainDiskDriver{Name: "qemu", Type: string(format)},
		Target: &libvirtxml.DomainDiskTarget{Dev: device, Bus: "virtio"},
	}
}

// share uses 9p, which QEMU itself keeps read-only. Before 11.0, libvirt cannot have that of virtiofs.
func share(folder, tag string) libvirtxml.DomainFilesystem {
	return libvirtxml.DomainFilesystem{
		AccessMode: "squash", MultiDevs: "remap", ReadOnly: &libvirtxml.DomainFilesystemReadOnly{},
		Source: &libvirtxml.DomainFilesystemSource{Mount: &libvirtxml.DomainFilesystemSourceMount{Dir: folder}},
		Target: &libvirtxml.DomainFilesystemTarget{Dir: tag},
	}
}

func fileSource(path string) *libvirtxml.DomainDiskSource {
	return &libvirtxml.DomainDiskSource{File: &libvirtxml.DomainDiskSourceFile{File: path}}
}

// backing states the base's format and that nothing is behind it, so that neither is read from the member's bytes.
func backing(p *pool, b base) *libvirtxml.DomainDiskBackingStore {
	source := fileSource(p.path(b.volume))
	if b.offset > 0 {
		source.Slices = &libvirtxml.DomainDiskSlices{Slices: []libvirtxml.DomainDiskSlice{{Type: "storage", Offset: uint(b.offset), Size: uint(b.length - b.offset)}}}
	}
	return &libvirtxml.DomainDiskBackingStore{
		Format: &libvirtxml.DomainDiskFormat{Type: string(b.Format)}, Source: source, BackingStore: &libvirtxml.DomainDiskBackingStore{},
	}
}
