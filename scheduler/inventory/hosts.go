package inventory

import (
	"context"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Limits of hosts. Cores, memory and GPUs times the most hosts stay within 64 bits.
const (
	// maxHosts bounds one file, and one host list.
	maxHosts  = 100_000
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

// hostsEntry adds to some hosts what only the file may say.
type hostsEntry struct {
	HostsSpec
	// URI has {host} where each one's name goes.
	URI          string   `yaml:"uri"`
	GPUAddresses []string `yaml:"gpu_addresses"`
}

var pciAddress = regexp.MustCompile(`^[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)

func (entry hostsEntry) checkSettings(c checker, driver models.Driver, group hostGroup) *models.HostSettings {
	settings := &models.HostSettings{URI: c.in("uri").text(entry.URI, maxDescriptionLength)}
	if driver != models.DriverLibvirt {
		c.in("uri").unused(entry.URI, "the libvirt driver")
		c.in("gpu_addresses").unused(entry.GPUAddresses, "the libvirt driver")
		return settings
	}
	if uri, err := url.Parse(strings.ReplaceAll(settings.URI, hostInURI, "host")); err != nil || !strings.HasPrefix(uri.Scheme, "qemu") {
		c.in("uri").reject(entry.URI, "write where libvirt listens, such as qemu+ssh://{host}.example.org/system")
	} else if len(group.names) > 1 && !strings.Contains(settings.URI, hostInURI) {
		c.in("uri").fail("each host needs an address of its own: write {host} where its name goes, or give each an entry")
	}
	for i, address := range entry.GPUAddresses {
		if address = strings.ToLower(strings.TrimSpace(address)); !pciAddress.MatchString(address) {
			c.in("gpu_addresses").item(i).reject(address, "write a PCI address as lspci -D does, such as 0000:3b:00.0")
		}
		settings.GPUAddresses = append(settings.GPUAddresses, address)
	}
	if len(settings.GPUAddresses) != group.GPUs {
		c.in("gpu_addresses").fail("list the PCI address of each of the %s", models.Count(group.GPUs, "GPU"))
	}
	return settings
}

const hostInURI = "{host}"

type hostGroup struct {
	names []string
	models.Hardware
	// settings are nil where the hosts keep those that they have.
	settings *models.HostSettings
}

func (g hostGroup) settingsOf(name string) (settings models.HostSettings) {
	if g.settings != nil {
		settings = *g.settings
		settings.URI = strings.ReplaceAll(settings.URI, hostInURI, name)
	}
	return settings
}

func (spec HostsSpec) checkHardware(c checker) models.Hardware {
	h := models.Hardware{
		GPUModel: c.in("gpu_model").text(spec.GPUModel, maxLineLength),
		CPUModel: c.in("cpu_model").text(spec.CPUModel, maxLineLength),
		Fabric:   c.in("fabric").text(spec.Fabric, maxLineLength),
		Subnet:   c.in("subnet").text(spec.Subnet, maxLineLength),
	}
	h.Cores = c.in("cores").number(spec.Cores, 1, maxCores)
	h.Memory = parsed(c.in("memory"), spec.Memory, func(text string) (models.Bytes, error) {
		memory, err := models.ParseBytes(text)
		if err == nil && (memory < models.MiB || memory > maxMemory) {
			err = fmt.Errorf("write a size from 1MiB to %s", maxMemory)
		}
		return memory, err
	})
	if !blank(spec.Speed) {
		h.Speed = c.in("speed").factor(spec.Speed, 0.01, models.MaxSpeed)
	}
	if !blank(spec.Network) {
		h.Bandwidth = parsed(c.in("network"), spec.Network, models.ParseBandwidth)
	}
	if !blank(spec.NUMANodes) {
		h.NUMANodes = c.in("numa_nodes").number(spec.NUMANodes, 1, max(1, h.Cores))
	}
	if !blank(spec.GPUs) {
		h.GPUs = c.in("gpus").number(spec.GPUs, 0, maxGPUs)
	}
	if blank(spec.GPUs) && h.GPUModel != "" {
		c.in("gpus").fail("say how many GPUs each host has, or remove their model")
	}
	h.Labels = sortedSet(strings.Fields(strings.ReplaceAll(strings.Join(spec.Labels, ","), ",", " ")))
	if len(h.Labels) > maxLabels {
		c.in("labels").fail("use at most %d labels", maxLabels)
	}
	c.in("labels").storable(strings.Join(h.Labels, ""), maxDescriptionLength)
	return h
}

// hostNames expands a host list, whose names must be new to seen.
func (c checker) hostNames(list string, seen map[string]bool) []string {
	names, err := hostlist.Expand(list, maxHosts)
	if err != nil {
		c.fail("%s", err)
	}
	var repeated []string
	for _, name := range names {
		if seen[name] {
			repeated = append(repeated, name)
		}
		seen[name] = true
	}
	if len(repeated) > 0 {
		c.fail("name each host of a site once; named again: %s", listed(repeated))
	}
	return names
}

// checkHostGroups reads a site's hosts, and takes them from the room that the file has left.
func checkHostGroups(list checker, driver models.Driver, specs []hostsEntry, room *int) []hostGroup {
	var groups []hostGroup
	seen := map[string]bool{}
	for i, spec := range specs {
		if *room < 0 {
			break
		}
		c := list.item(i)
		group := hostGroup{c.in("names").hostNames(strings.Join(spec.Names, ","), seen), spec.checkHardware(c), nil}
		group.settings = spec.checkSettings(c, driver, group)
		if *room -= len(group.names); *room < 0 {
			c.in("names").fail("describe at most %d hosts in one file", maxHosts)
		}
		groups = append(groups, group)
	}
	return groups
}

// listed writes names as a host list that fits in a sentence.
func listed(names []string) string {
	list := hostlist.Compress(names)
	if len(list) > maxLineLength {
		return fmt.Sprintf("%s… (%d in all)", list[:maxLineLength], len(names))
	}
	return list
}

func describe(h models.Hardware) string {
	words := []string{models.Count(h.Cores, "core"), h.Memory.String(), h.CPUModel}
	if h.GPUs > 0 || h.GPUModel != "" {
		words = append(words, models.Count(h.GPUs, strings.TrimSpace(h.GPUModel+" GPU")))
	}
	words = append(words, h.Performance()...)
	if len(h.Labels) > 0 {
		words = append(words, "labelled "+strings.Join(h.Labels, " "))
	}
	return strings.Join(slices.DeleteFunc(words, blank), ", ")
}

func sameHardware(a, b models.Hardware) bool {
	sameLabels := slices.Equal(a.Labels, b.Labels)
	a.Labels, b.Labels = nil, nil
	return sameLabels && reflect.DeepEqual(a, b)
}

// putHosts creates, updates or brings back a site's hosts by name. New ones get
// their IDs in the order given, which keeps sets of neighbours short.
func (e *edit) putHosts(ctx context.Context, site *models.Site, groups []hostGroup) error {
	stored, err := e.hostsByName(ctx, site)
	if err != nil {
		return err
	}
	var added []models.Host
	var shrunk []shrunkHost
	for _, group := range groups {
		var arriving, altered []string
		var updated []models.ID
		for _, name := range group.names {
			switch host := stored[name]; {
			case host == nil:
				arriving, added = append(arriving, name), append(added, models.Host{SiteID: site.ID, Name: name, Hardware: group.Hardware, Settings: group.settingsOf(name)})
				continue
			case host.Retired:
				arriving = append(arriving, name)
			case !sameHardware(host.Hardware, group.Hardware):
				altered = append(altered, name)
			default:
				continue
			}
			updated = append(updated, stored[name].ID)
			if exceeds(stored[name].Size, group.Size) {
				shrunk = append(shrunk, shrunkHost{stored[name], group.Size})
			}
		}
		if err := e.putHostSettings(ctx, site, group, stored); err != nil {
			return err
		}
		e.noteHosts("Added %s at %s: %s (%s)", site, arriving, group.Hardware)
		e.noteHosts("Changed %s at %s: %s (now %s)", site, altered, group.Hardware)
		e.altered = e.altered.Union(models.HostsOf(updated...))
		if err := e.tx.SetHardware(ctx, models.HostsOf(updated...), group.Hardware); err != nil {
			return err
		}
	}
	if err := e.tx.AddHosts(ctx, added); err != nil {
		return err
	}
	return e.lowerHosts(ctx, site, shrunk)
}

func (e *edit) putHostSettings(ctx context.Context, site *models.Site, group hostGroup, stored map[string]*models.Host) error {
	for _, name := range group.names {
		host, settings := stored[name], group.settingsOf(name)
		if host == nil || group.settings == nil || reflect.DeepEqual(host.Settings, settings) {
			continue
		}
		e.note("Changed how %s at %s is reached", name, site.Name)
		e.tx.InventoryChanged()
		if err := e.tx.SetHostSettings(ctx, host.ID, settings); err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) noteHosts(format string, site *models.Site, names []string, hardware models.Hardware) {
	if len(names) > 0 {
		e.note(format, models.Count(len(names), "host"), site.Name, listed(names), describe(hardware))
		e.tx.InventoryChanged()
	}
}

func (e *edit) hostsByName(ctx context.Context, site *models.Site) (map[string]*models.Host, error) {
	hosts, err := e.tx.HostsAt(ctx, site.ID)
	byName := make(map[string]*models.Host, len(hosts))
	for i := range hosts {
		byName[hosts[i].Name] = &hosts[i]
	}
	return byName, err
}
