package libvirt

import (
	"context"
	"fmt"
	"slices"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

// Test tries each host, and the connection to each that is listed to be discovered.
func (d Driver) Test(ctx context.Context, s models.Site, hosts []models.Host) []models.Check {
	all := slices.Concat(hosts, candidates(s, hosts))
	if len(all) == 0 {
		return []models.Check{{What: "Hosts", Problem: "There are none. In the federation file, add hosts with a uri, or list addresses under libvirt.discover."}}
	}
	checks := make([][]models.Check, len(all))
	inParallel(all, func(i int, model models.Host) {
		checks[i] = []models.Check{{What: "Connection to " + model.Name}}
		if err := d.on(ctx, s, model, func(h *host) error {
			actual, err := h.hardware()
			if err == nil {
				checks[i] = append(checks[i], h.checks(model, actual)...)
			}
			if s.Settings.Images.Relays() && i < len(hosts) {
				checks[i] = append(checks[i], models.Check{What: "Relay on " + h.name, Problem: h.relayProblem(hosts[(i+1)%len(hosts)])})
			}
			return err
		}); err != nil {
			checks[i][0].Problem = fmt.Sprintf("%s. Check the host's uri, that libvirtd runs there, and that the worker's account may use its socket.", err)
		}
	})
	return slices.Concat(checks...)
}

func (h *host) checks(model models.Host, actual hardware) []models.Check {
	settings := h.site.Settings.Libvirt
	check := func(what, problem string) models.Check {
		return models.Check{What: what + " on " + h.name, Problem: problem}
	}
	checks := []models.Check{
		check("Storage pool "+settings.Pool, h.poolProblem()),
		check("Domain type "+settings.DomainType, domainTypeProblem(settings.DomainType, actual)),
	}
	if settings.Network != "" {
		checks = append(checks, check("Network "+settings.Network, h.networkProblem(settings.Network)))
	}
	if settings.Bridge != "" {
		checks = append(checks, check("Bridge "+settings.Bridge, h.bridgeProblem(settings.Bridge)))
	}
	if settings.Confined() {
		checks = append(checks, check("Keeping guests from their host", h.confinementProblem()))
	}
	if model.Cores > 0 {
		checks = append(checks, check("Cores and memory", sizeProblem(model.Hardware, actual)))
	}
	if model.GPUs > 0 {
		checks = append(checks, check("GPUs", h.gpuProblem(model.Settings.GPUAddresses)))
	}
	return checks
}

func (h *host) poolProblem() string {
	name := h.site.Settings.Libvirt.Pool
	pool, err := h.pool()
	if is(err, virt.ErrNoStoragePool) {
		return fmt.Sprintf("There is no such pool. Make it with virsh pool-define-as %s dir --target /var/lib/libvirt/images and start it, or set libvirt.pool.", name)
	} else if err != nil {
		return fmt.Sprintf("It cannot be used: %s. Set libvirt.pool to one of type dir.", err)
	}
	if active, _ := h.StoragePoolIsActive(pool.handle); active == 0 {
		return fmt.Sprintf("It is not started. Run virsh pool-start %s and virsh pool-autostart %[1]s.", name)
	}
	return ""
}

func domainTypeProblem(wanted string, actual hardware) string {
	switch {
	case slices.Contains(actual.domainTypes, wanted):
		return ""
	case len(actual.domainTypes) == 0:
		return "The host can run no guests. Install QEMU there."
	default:
		return "The host has no KVM. Turn on virtualisation in its firmware and check /dev/kvm, or set libvirt.domain_type to qemu, which is far slower."
	}
}

func (h *host) networkProblem(name string) string {
	network, err := h.NetworkLookupByName(name)
	if err != nil {
		return fmt.Sprintf("It was not found: %s. Define it with virsh net-define, or change libvirt.network.", err)
	}
	if active, _ := h.NetworkIsActive(network); active == 0 {
		return fmt.Sprintf("It is not started. Run virsh net-start %s and virsh net-autostart %[1]s.", name)
	}
	var definition libvirtxml.Network
	if err := decode(&definition)(h.NetworkGetXMLDesc(network, 0)); err != nil {
		return fmt.Sprintf("It cannot be read: %s.", err)
	}
	if h.site.Settings.Libvirt.Floor && (definition.Bandwidth == nil || definition.Bandwidth.Inbound == nil) {
		return "It has no bandwidth of its own to keep a share of. Give it <bandwidth><inbound average='…'/></bandwidth> with the host's network in kB/s, or remove libvirt.floor."
	}
	return ""
}

func (h *host) bridgeProblem(name string) string {
	if _, err := h.InterfaceLookupByName(name); err != nil {
		return fmt.Sprintf("It was not found: %s. Add it to the host's network settings, or change libvirt.bridge.", err)
	}
	return ""
}

func (h *host) confinementProblem() string {
	onlyPasst, err := h.onlyPasst()
	switch {
	case err != nil:
		return fmt.Sprintf("What the host can do cannot be read: %s.", err)
	case onlyPasst:
		return errOnlyPasst.Error()
	}
	return ""
}

func sizeProblem(declared models.Hardware, actual hardware) string {
	switch {
	case declared.Cores > len(actual.cpus):
		return fmt.Sprintf("It is declared with %d cores and has %d. Lower cores; to pack more guests, set the site's overcommit.", declared.Cores, len(actual.cpus))
	case declared.Memory > actual.memory:
		return fmt.Sprintf("It is declared with %s and has %s. Lower memory to %s, which leaves the host some.",
			declared.Memory, actual.memory/models.MiB*models.MiB, actual.guestMemory()/models.MiB*models.MiB)
	case declared.NUMANodes > 0 && declared.NUMANodes != actual.nodes:
		return fmt.Sprintf("It is declared with %d NUMA nodes. Set numa_nodes to %d, which it has.", declared.NUMANodes, actual.nodes)
	}
	return ""
}

func (h *host) gpuProblem(declared []string) string {
	actual, _, err := h.gpus()
	if err != nil {
		return fmt.Sprintf("The host's devices cannot be listed: %s.", err)
	}
	if i := slices.IndexFunc(declared, func(address string) bool { return !slices.Contains(actual, address) }); i >= 0 {
		return fmt.Sprintf("There is no GPU at %s that can be passed through. Check gpu_addresses against lspci -D, and that the IOMMU is on.", declared[i])
	}
	return ""
}
