package views

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// maxRows bounds each of the lists on a site's page that has no pages of its own.
const maxRows = 100

// Revision changes when the page of a surveyed site has something new to show.
func (s SiteDetails) Revision() string {
	if s.Condition == nil {
		return ""
	}
	condition, digest := *s.Condition, fnv.New64a()
	condition.At = (condition.At + 59) / 60                                                               // A pass that finds nothing new is hardly news.
	_ = json.NewEncoder(digest).Encode([]any{condition, s.HostLists, s.Maintenance, s.Cluster, s.Paused}) // Plain data, to a writer that cannot fail.
	return strconv.FormatUint(digest.Sum64(), 36)
}

func (s SiteDetails) newsAddress(ctx context.Context) string {
	return listing{path: SitePath(s.Name) + "/news", query: ViewerOf(ctx).Query}.with("seen", s.Revision(), "page", ViewerOf(ctx).Query.Get("page"))
}

func (s SiteDetails) pollEvery() string {
	if c := s.Condition; c.Test.Waiting() || c.Discovery.Waiting() || c.At+c.SilentSince == 0 {
		return "every 1s"
	}
	return "every 5s"
}

func (s SiteDetails) hostsDown() (n int) {
	for _, state := range s.Condition.Hosts {
		if state.Down() {
			n++
		}
	}
	return n
}

func adoptable(findings []display.HostFinding) int {
	return len(slices.DeleteFunc(slices.Clone(findings), func(f display.HostFinding) bool { return f.Found == nil }))
}

func firstRows[T any](rows []T) []T { return rows[:min(len(rows), maxRows)] }

func hardwareText(h models.Hardware) string {
	return strings.TrimSuffix(sizeText(h.Size, h.GPUModel)+" · "+hardwareDetails(h), " · ")
}

// hostVerdict words a host's state, and gives the reason if the viewer may know it.
func hostVerdict(c *display.SiteCondition, host models.ID) (tone colouring, word, why string) {
	switch state := c.Hosts[host]; {
	case state.Down():
		return toneBad, "down", state.Fault
	case c.At == 0 || c.SilentSince != 0:
		return tonePlain, "unknown", ""
	case state.Misses > 0:
		return toneWarn, "not answering", state.Fault
	case state.Draining():
		return toneWarn, "drained", cmp.Or(state.Drained, "By "+state.DrainedBy)
	case state.ContendedSince != 0:
		return toneWarn, "contended", ""
	}
	return toneGood, "up", ""
}

func driverText(site models.Site) string {
	if site.Claims() {
		return "Slurm, where Berth cannot reserve: it claims the nodes with jobs shortly before the start, so no booking here is guaranteed."
	}
	switch site.Driver {
	case models.DriverLocal:
		return "Local: Berth runs your application here, and ends it on time."
	case models.DriverSlurm:
		return "Slurm: Berth reserves the nodes and licences for you, on a cluster that others use too."
	case models.DriverLibvirt:
		return "libvirt: Berth boots your machines from an image, and removes them at the end."
	case models.DriverOpenStack:
		return "OpenStack: Berth boots your machines from an image, and removes them at the end."
	default:
		return "Manual: the calendar is the agreement, and Berth starts nothing."
	}
}
