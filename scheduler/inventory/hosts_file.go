package inventory

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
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
func (a *applier) mergeHosts(ctx context.Context, list checker, site string, entries []hostsEntry, groups []hostGroup) (merged []hostGroup, err error) {
	var stored map[string]*models.Host
	var known []string
	if before := a.before.SiteNamed(site); before != nil {
		known = a.before.AllHostNames(before.ID)
		if stored, err = a.hostsByName(ctx, before); err != nil {
			return nil, err
		}
	}
	var described []string
	for _, group := range groups {
		described = append(described, group.names...)
	}
	taken, doubts := newTakenNames("host", known), rangeDoubts(known, described)
	for i, group := range groups {
		list.item(i).in("names").refuseDoubts(doubts, strings.Join(entries[i].Names, ","), group.names)
		taken.useAll(list.item(i).in("names"), group.names)
		var asGiven []string
		for _, names := range a.alikeHosts(site, group, stored) {
			alike := hostGroup{names, group.Hardware, group.settings}
			switch {
			case !a.mergeAlikeHosts(list.item(i), site, &alike, stored[names[0]]):
			case sameHardware(alike.Hardware, group.Hardware) && alike.settings != nil:
				asGiven = append(asGiven, names...)
			default:
				merged = append(merged, alike)
			}
		}
		merged = append(merged, hostGroup{asGiven, group.Hardware, group.settings})
	}
	return merged, nil
}

func (a *applier) alikeHosts(site string, group hostGroup, stored map[string]*models.Host) (alike [][]string) {
	indexOf := map[hostState]int{}
	for _, name := range group.names {
		var state hostState
		if host := stored[name]; host != nil {
			state = hostState{stored: true, retired: host.Retired, last: a.record.last[hostThing(name, site)]}
			if !sameHardware(host.Hardware, group.Hardware) {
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
func (a *applier) mergeAlikeHosts(c checker, site string, group *hostGroup, stored *models.Host) bool {
	m := a.merger(c, hostThing(group.names[0], site))
	m.label = hostThing(listed(group.names), site)
	for _, name := range group.names[1:] {
		a.record.given[hostThing(name, site)] = a.record.given[m.thing]
	}
	spec := hostsEntry{HostsSpecOf(group.Hardware), group.settings.URI, group.settings.GPUAddresses}
	switch {
	case stored == nil:
		m.adds(spec)
		return true
	case stored.Retired:
		return m.creates(spec)
	}
	hardware := describe(group.Hardware) + ")"
	m.guess = func(string) author { return a.history(m.thing).hardwareAuthor(hardware) }
	last := m.last
	m.merge(&spec, hostsEntry{HostsSpecOf(stored.Hardware), spec.URI, spec.GPUAddresses}, func(c checker) { group.Hardware = spec.checkHardware(c) })
	// Discovery may have told better how they are reached.
	unchanged := last != nil && last.Given["uri"] == m.given["uri"] && last.Given["gpu_addresses"] == m.given["gpu_addresses"]
	if spec.URI != "" && unchanged && !a.Overwrite {
		group.settings = nil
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
