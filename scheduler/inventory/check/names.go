package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Unique refuses a name that an earlier entry of the file has.
func (c Checker) Unique(seen map[string]bool, name string) {
	if seen[name] && name != "" {
		c.Fail("%q is described twice: join the two entries, or rename one", name)
	}
	seen[name] = true
}

// Known refuses a name that nothing has.
func (c Checker) Known(names map[string]bool, noun, name string) {
	if names[name] || c.Full() {
		return
	}
	if len(names) == 0 {
		c.Fail("there is no %s %.60q: add it first", noun, name)
		return
	}
	c.Fail("there is no %s %.60q: add it, or choose from %.300s", noun, name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}

// SortedSet gives the items in order, each once.
func SortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// SiteList reads names that must all be among some sites'.
func (c Checker) SiteList(names []string, sites map[string]bool) []string {
	for _, name := range names {
		c.Known(sites, "site", name)
	}
	return SortedSet(names)
}

// MaxHosts bounds one file, and one host list.
const MaxHosts = 100_000

// HostNames expands a host list, whose names must be new to seen.
func (c Checker) HostNames(list string, seen map[string]bool) []string {
	names, err := hostlist.Expand(list, MaxHosts)
	if err != nil {
		c.Fail("%s", err)
	}
	var repeated []string
	for _, name := range names {
		if seen[name] {
			repeated = append(repeated, name)
		}
		seen[name] = true
	}
	if len(repeated) > 0 {
		c.Fail("name each host of a site once; named again: %s", HostListText(repeated))
	}
	return names
}

// HostListText writes names as a host list that fits in a sentence.
func HostListText(names []string) string {
	list := hostlist.Compress(names)
	if len(list) > MaxLineLength {
		return fmt.Sprintf("%s… (%d in all)", list[:MaxLineLength], len(names))
	}
	return list
}
