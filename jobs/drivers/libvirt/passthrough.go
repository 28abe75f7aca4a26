package libvirt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/scheduler/site"
)

const pciFormat = "%04x:%02x:%02x.%x"

// passthrough takes the first of the host's GPUs that no other domain has, whether that runs or not, and its fabric card.
func passthrough(slot site.Slot, neighbours []*guest) (devices []libvirtxml.DomainHostdev, err error) {
	free := slices.Clone(slot.Host.Settings.GPUAddresses)
	for _, g := range neighbours {
		free = slices.DeleteFunc(free, g.hasDevice)
	}
	if len(free) < slot.GPUs {
		return nil, fmt.Errorf("the machine needs %d of the host's GPUs, and other domains leave %d", slot.GPUs, len(free))
	}
	taken := free[:slot.GPUs]
	if card := slot.Host.Settings.FabricAddress; slot.Fabric {
		if card == "" || slices.ContainsFunc(neighbours, func(g *guest) bool { return g.hasDevice(card) }) {
			return nil, errors.New("the machine needs the host's fabric card, and the host has no fabric_address or another domain has that")
		}
		taken = append(taken, card)
	}
	for _, text := range taken {
		address := &libvirtxml.DomainAddressPCI{Domain: new(uint), Bus: new(uint), Slot: new(uint), Function: new(uint)}
		if _, err := fmt.Sscanf(text, pciFormat, address.Domain, address.Bus, address.Slot, address.Function); err != nil {
			return nil, fmt.Errorf("the PCI address %q: %w", text, err)
		}
		source := &libvirtxml.DomainHostdevSubsysPCISource{Address: address}
		devices = append(devices, libvirtxml.DomainHostdev{Managed: "yes", SubsysPCI: &libvirtxml.DomainHostdevSubsysPCI{Source: source}})
	}
	return devices, nil
}

func (g *guest) hasDevice(address string) bool {
	return g.definition.Devices != nil && slices.ContainsFunc(g.definition.Devices.Hostdevs, func(d libvirtxml.DomainHostdev) bool {
		if d.SubsysPCI == nil || d.SubsysPCI.Source == nil || d.SubsysPCI.Source.Address == nil {
			return false
		}
		a := d.SubsysPCI.Source.Address
		return pciAddress(a.Domain, a.Bus, a.Slot, a.Function) == address
	})
}

func pciAddress(parts ...*uint) string {
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = *cmp.Or(part, new(uint))
	}
	return fmt.Sprintf(pciFormat, values...)
}

// gpus gives the devices that could be passed through. A daemon that has no list of devices shows none.
func (h *host) gpus() (addresses []string, model string, err error) {
	devices, _, err := h.ConnectListAllNodeDevices(1, uint32(virt.ConnectListNodeDevicesCapPciDev))
	for _, handle := range devices {
		var device libvirtxml.NodeDevice
		if err := decode(&device)(h.NodeDeviceGetXMLDesc(handle.Name, 0)); err != nil {
			return nil, "", err
		}
		if isGPU(device) {
			pci := device.Capability.PCI
			addresses, model = append(addresses, pciAddress(pci.Domain, pci.Bus, pci.Slot, pci.Function)), cmp.Or(model, pci.Product.Name)
		}
	}
	slices.Sort(addresses)
	return addresses, model, except(err, virt.ErrNoSupport)
}

// isGPU leaves out the display chip that every server has, by asking for NVIDIA, AMD or a device set aside for guests.
func isGPU(device libvirtxml.NodeDevice) bool {
	pci := device.Capability.PCI
	return pci != nil && strings.HasPrefix(pci.Class, "0x03") && pci.IOMMUGroup != nil &&
		(pci.Vendor.ID == "0x10de" || pci.Vendor.ID == "0x1002" || device.Driver != nil && device.Driver.Name == "vfio-pci")
}
