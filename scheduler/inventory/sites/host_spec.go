package sites

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// Limits of hosts. Cores, memory and GPUs times the most hosts stay within 64 bits.
const (
	maxCores  = 100_000
	maxGPUs   = 1000
	maxMemory = 64 * models.TiB
	maxLabels = 64
)

// HostsSpec is some hosts with the same hardware, as an operator types them.
type HostsSpec struct {
	// Names are host lists.
	Names     []string `yaml:"names"`
	Cores     string   `yaml:"cores"`
	Memory    string   `yaml:"memory"`
	GPUs      string   `yaml:"gpus"`
	GPUModel  string   `yaml:"gpu_model"`
	CPUModel  string   `yaml:"cpu_model"`
	Speed     string   `yaml:"speed"`
	Network   string   `yaml:"network"`
	Fabric    string   `yaml:"fabric"`
	Subnet    string   `yaml:"subnet"`
	NUMANodes string   `yaml:"numa_nodes"`
	// Labels may each hold several, between commas or spaces.
	Labels []string `yaml:"labels"`
}

// HostsEntry adds to some hosts what only the file may say.
type HostsEntry struct {
	HostsSpec
	// URI has {host} where each one's name goes.
	URI           string   `yaml:"uri"`
	GPUAddresses  []string `yaml:"gpu_addresses"`
	FabricAddress string   `yaml:"fabric_address"`
}

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

func checkPCIAddress(c check.Checker, address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	if !pciAddress.MatchString(address) {
		c.Reject(address, "write a PCI address as lspci -D does, such as 0000:3b:00.0")
	}
	return address
}

func (entry HostsEntry) checkSettings(c check.Checker, driver models.Driver, group HostGroup) *models.HostSettings {
	settings := &models.HostSettings{URI: c.In("uri").Text(entry.URI, check.MaxDescriptionLength)}
	if driver != models.DriverLibvirt {
		c.In("uri").Unused(entry.URI, "the libvirt driver")
		c.In("gpu_addresses").Unused(entry.GPUAddresses, "the libvirt driver")
		c.In("fabric_address").Unused(entry.FabricAddress, "the libvirt driver")
		return settings
	}
	if uri, err := url.Parse(strings.ReplaceAll(settings.URI, models.HostPlaceholder, "host")); err != nil || !strings.HasPrefix(uri.Scheme, "qemu") {
		c.In("uri").Reject(entry.URI, "write where libvirt listens, such as qemu+ssh://{host}.example.org/system")
	} else if len(group.Names) > 1 && !strings.Contains(settings.URI, models.HostPlaceholder) {
		c.In("uri").Fail("each host needs an address of its own: write {host} where its name goes, or give each an entry")
	}
	for i, address := range entry.GPUAddresses {
		settings.GPUAddresses = append(settings.GPUAddresses, checkPCIAddress(c.In("gpu_addresses").Item(i), address))
	}
	if !check.Blank(entry.FabricAddress) {
		settings.FabricAddress = checkPCIAddress(c.In("fabric_address"), entry.FabricAddress)
		if group.Fabric == "" {
			c.In("fabric").Fail("name the fabric that the card at fabric_address is on, such as infiniband")
		}
	}
	if len(settings.GPUAddresses) != group.GPUs {
		c.In("gpu_addresses").Fail("list the PCI address of each of the %s", models.Count(group.GPUs, "GPU"))
	}
	return settings
}

// HostGroup is some hosts of a site that are to have the same hardware.
type HostGroup struct {
	Names []string
	models.Hardware
	// Settings are nil where the hosts keep those that they have.
	Settings *models.HostSettings
}

func (g HostGroup) settingsOf(name string) (settings models.HostSettings) {
	if g.Settings != nil {
		settings = *g.Settings
		settings.URI = strings.ReplaceAll(settings.URI, models.HostPlaceholder, name)
	}
	return settings
}

// CheckHardware reads all of the spec but its names.
func (spec HostsSpec) CheckHardware(c check.Checker) models.Hardware {
	h := models.Hardware{
		GPUModel: c.In("gpu_model").Text(spec.GPUModel, check.MaxLineLength),
		CPUModel: c.In("cpu_model").Text(spec.CPUModel, check.MaxLineLength),
		Fabric:   c.In("fabric").Text(spec.Fabric, check.MaxLineLength),
		Subnet:   c.In("subnet").Text(spec.Subnet, check.MaxLineLength),
	}
	h.Cores = c.In("cores").Number(spec.Cores, 1, maxCores)
	h.Memory = check.Parse(c.In("memory"), spec.Memory, func(text string) (models.Bytes, error) {
		memory, err := models.ParseBytes(text)
		if err == nil && (memory < models.MiB || memory > maxMemory) {
			err = fmt.Errorf("write a size from 1MiB to %s", maxMemory)
		}
		return memory, err
	})
	if !check.Blank(spec.Speed) {
		h.Speed = c.In("speed").Factor(spec.Speed, 0.01, models.MaxSpeed)
	}
	if !check.Blank(spec.Network) {
		h.Bandwidth = check.Parse(c.In("network"), spec.Network, models.ParseBandwidth)
	}
	if !check.Blank(spec.NUMANodes) {
		h.NUMANodes = c.In("numa_nodes").Number(spec.NUMANodes, 1, max(1, h.Cores))
	}
	if !check.Blank(spec.GPUs) {
		h.GPUs = c.In("gpus").Number(spec.GPUs, 0, maxGPUs)
	}
	if check.Blank(spec.GPUs) && h.GPUModel != "" {
		c.In("gpus").Fail("say how many GPUs each host has, or remove their model")
	}
	h.Labels = check.SortedSet(strings.Fields(strings.ReplaceAll(strings.Join(spec.Labels, ","), ",", " ")))
	if len(h.Labels) > maxLabels {
		c.In("labels").Fail("use at most %d labels", maxLabels)
	}
	c.In("labels").Storable(strings.Join(h.Labels, ""), check.MaxDescriptionLength)
	return h
}

// CheckHostGroups reads a site's hosts, and takes them from the room that the file has left.
func CheckHostGroups(list check.Checker, driver models.Driver, specs []HostsEntry, room *int) []HostGroup {
	var groups []HostGroup
	seen := map[string]bool{}
	for i, spec := range specs {
		if *room < 0 {
			break
		}
		c := list.Item(i)
		group := HostGroup{c.In("names").HostNames(strings.Join(spec.Names, ","), seen), spec.CheckHardware(c), nil}
		group.Settings = spec.checkSettings(c, driver, group)
		*room -= len(group.Names)
		if *room < 0 {
			c.In("names").Fail("describe at most %d hosts in one file", check.MaxHosts)
		}
		groups = append(groups, group)
	}
	return groups
}

// HostsSpecOf writes hardware as an operator would type it, leaving out what is not known.
func HostsSpecOf(h models.Hardware) HostsSpec {
	spec := HostsSpec{
		Cores: strconv.Itoa(h.Cores), Memory: h.Memory.String(), GPUs: strconv.Itoa(h.GPUs),
		GPUModel: h.GPUModel, CPUModel: h.CPUModel, Fabric: h.Fabric, Subnet: h.Subnet, Labels: h.Labels,
	}
	if h.Speed != 0 {
		spec.Speed = strconv.FormatFloat(h.Speed, 'f', -1, 64)
	}
	if h.Bandwidth != 0 {
		spec.Network = h.Bandwidth.String()
	}
	if h.NUMANodes != 0 {
		spec.NUMANodes = strconv.Itoa(h.NUMANodes)
	}
	return spec
}
