package sites

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// PutHosts creates, updates or brings back a site's hosts by name. New ones get
// their IDs in the order given, which keeps sets of neighbours short.
func PutHosts(ctx context.Context, e *edit.Edit, site *models.Site, groups []HostGroup) error {
	defer e.About(&site.ID)()
	stored, err := HostsByName(ctx, e, site)
	if err != nil {
		return err
	}
	var added []models.Host
	var shrunk []ShrunkHost
	for _, group := range groups {
		var arriving, altered []string
		var updated []models.ID
		for _, name := range group.Names {
			switch host := stored[name]; {
			case host == nil:
				arriving, added = append(arriving, name), append(added, models.Host{SiteID: site.ID, Name: name, Hardware: group.Hardware, Settings: group.settingsOf(name)})
				continue
			case host.Retired:
				arriving = append(arriving, name)
			case !SameHardware(host.Hardware, group.Hardware):
				altered = append(altered, name)
			default:
				continue
			}
			updated = append(updated, stored[name].ID)
			if edit.Exceeds(stored[name].Size, group.Size) {
				shrunk = append(shrunk, ShrunkHost{stored[name], group.Size})
			}
		}
		if err := putHostSettings(ctx, e, site, group, stored); err != nil {
			return err
		}
		noteHosts(e, "Added %s at %s: %s (%s)", site, arriving, group.Hardware)
		noteHosts(e, "Changed %s at %s: %s (now %s)", site, altered, group.Hardware)
		e.Altered = e.Altered.Union(models.HostsOf(updated...))
		if err := e.Tx.SetHardware(ctx, models.HostsOf(updated...), group.Hardware); err != nil {
			return err
		}
	}
	if err := e.Tx.AddHosts(ctx, added); err != nil {
		return err
	}
	return lowerHosts(ctx, e, site, shrunk)
}

func putHostSettings(ctx context.Context, e *edit.Edit, site *models.Site, group HostGroup, stored map[string]*models.Host) error {
	for _, name := range group.Names {
		host, settings := stored[name], group.settingsOf(name)
		if host == nil || group.Settings == nil || reflect.DeepEqual(host.Settings, settings) {
			continue
		}
		e.Note("Changed how %s at %s is reached", name, site.Name)
		e.Tx.InventoryChanged()
		if err := e.Tx.SetHostSettings(ctx, host.ID, settings); err != nil {
			return err
		}
	}
	return nil
}

func noteHosts(e *edit.Edit, format string, site *models.Site, names []string, hardware models.Hardware) {
	if len(names) > 0 {
		e.Note(format, models.Count(len(names), "host"), site.Name, check.HostListText(names), DescribeHardware(hardware))
		e.Tx.InventoryChanged()
	}
}

// HostsByName reads a site's hosts, retired ones included.
func HostsByName(ctx context.Context, e *edit.Edit, site *models.Site) (map[string]*models.Host, error) {
	hosts, err := e.Tx.HostsAt(ctx, site.ID)
	byName := make(map[string]*models.Host, len(hosts))
	for i := range hosts {
		byName[hosts[i].Name] = &hosts[i]
	}
	return byName, err
}

// DescribeHardware words a host's hardware for a report.
func DescribeHardware(h models.Hardware) string {
	words := []string{models.Count(h.Cores, "core"), h.Memory.String(), h.CPUModel}
	if h.GPUs > 0 || h.GPUModel != "" {
		words = append(words, models.Count(h.GPUs, strings.TrimSpace(h.GPUModel+" GPU")))
	}
	words = append(words, h.Performance()...)
	if len(h.Labels) > 0 {
		words = append(words, "labelled "+strings.Join(h.Labels, " "))
	}
	return strings.Join(slices.DeleteFunc(words, check.Blank), ", ")
}

// SameHardware reports whether two hosts are alike in every respect.
func SameHardware(a, b models.Hardware) bool {
	sameLabels := slices.Equal(a.Labels, b.Labels)
	a.Labels, b.Labels = nil, nil
	return sameLabels && reflect.DeepEqual(a, b)
}
