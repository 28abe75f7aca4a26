package federation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

func hostThing(name, site string) string { return "host " + name + " at " + site }

// hostState is all that decides how a host merges. Those that share it are merged, and reported, as one.
type hostState struct {
	stored, retired bool
	// hardware is empty if it is the file's.
	hardware string
	last     *models.AppliedEntry
	history  history
}

// mergeHosts gives the file's hosts as they are to be stored, without those that stay removed.
func (a *applier) mergeHosts(ctx context.Context, list check.Checker, site string, entries []sites.HostsEntry, groups []sites.HostGroup) (merged []sites.HostGroup, err error) {
	var stored map[string]*models.Host
	var known []string
	if before := a.Before.SiteNamed(site); before != nil {
		known = a.Before.AllHostNames(before.ID)
		if stored, err = sites.HostsByName(ctx, a.Edit, before); err != nil {
			return nil, err
		}
	}
	var described []string
	for _, group := range groups {
		described = append(described, group.Names...)
	}
	taken, doubts := edit.NewTakenNames("host", known), sites.SuspectRanges(known, described)
	for i, group := range groups {
		sites.RefuseSuspectRanges(list.Item(i).In("names"), doubts, strings.Join(entries[i].Names, ","), group.Names)
		taken.UseAll(list.Item(i).In("names"), group.Names)
		var asGiven []string
		for _, names := range a.alikeHosts(site, group, stored) {
			alike := sites.HostGroup{Names: names, Hardware: group.Hardware, Settings: group.Settings}
			switch {
			case !a.mergeAlikeHosts(list.Item(i), site, &alike, stored[names[0]]):
			case sites.SameHardware(alike.Hardware, group.Hardware) && alike.Settings != nil:
				asGiven = append(asGiven, names...)
			default:
				merged = append(merged, alike)
			}
		}
		merged = append(merged, sites.HostGroup{Names: asGiven, Hardware: group.Hardware, Settings: group.Settings})
	}
	return merged, nil
}

func (a *applier) alikeHosts(site string, group sites.HostGroup, stored map[string]*models.Host) (alike [][]string) {
	indexOf := map[hostState]int{}
	for _, name := range group.Names {
		var state hostState
		if host := stored[name]; host != nil {
			state = hostState{stored: true, retired: host.Retired, last: a.record.last[hostThing(name, site)]}
			if !sites.SameHardware(host.Hardware, group.Hardware) {
				state.hardware = fmt.Sprintf("%#v", host.Hardware)
			}
			if state.last == nil && (state.retired || state.hardware != "") {
				state.history = a.history(hostThing(name, site))
			}
		}
		if _, seen := indexOf[state]; !seen {
			indexOf[state], alike = len(alike), append(alike, nil)
		}
		alike[indexOf[state]] = append(alike[indexOf[state]], name)
	}
	return alike
}

// mergeAlikeHosts is given the first of them as it is stored, and reports whether they are to be put.
func (a *applier) mergeAlikeHosts(c check.Checker, site string, group *sites.HostGroup, stored *models.Host) bool {
	m := a.merger(c, hostThing(group.Names[0], site))
	m.label = hostThing(check.HostListText(group.Names), site)
	for _, name := range group.Names[1:] {
		a.record.given[hostThing(name, site)] = a.record.given[m.thing]
	}
	spec := sites.HostsEntry{HostsSpec: sites.HostsSpecOf(group.Hardware), URI: group.Settings.URI, GPUAddresses: group.Settings.GPUAddresses, FabricAddress: group.Settings.FabricAddress}
	switch {
	case stored == nil:
		m.adds(spec)
		return true
	case stored.Retired:
		return m.creates(spec)
	}
	hardware := sites.DescribeHardware(group.Hardware) + ")"
	m.guess = func(string) author { return a.history(m.thing).hardwareAuthor(hardware) }
	last := m.last
	asStored := spec
	asStored.HostsSpec = sites.HostsSpecOf(stored.Hardware)
	m.merge(&spec, asStored, func(c check.Checker) { group.Hardware = spec.CheckHardware(c) })
	// Discovery may have told better how they are reached.
	unchanged := last != nil && !slices.ContainsFunc([]string{"uri", "gpu_addresses", "fabric_address"}, func(key string) bool { return last.Given[key] != m.given[key] })
	if spec.URI != "" && unchanged && !a.Overwrite {
		group.Settings = nil
	}
	return true
}

// hardwareAuthor is given how a line of the log would end for the file's hardware.
func (h history) hardwareAuthor(ending string) author {
	switch {
	case h.since != "" && strings.HasSuffix(h.filed, ending):
		return byPage
	// The last line may be that of an import, which the log does not tell from a file.
	case h.since != "" || strings.Contains(h.earlier, ending):
		return byBoth
	}
	return byFile
}
