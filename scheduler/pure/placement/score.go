package placement

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// The most that each term can be. Each outweighs all below it: a scarce host is the last
// resort, and an empty host with the image comes before a busy one without.
const (
	scarcity = -100
	cache    = 50
	packing  = 40
)

// Score rates the host for one more instance, or for a part that takes it whole if that has no cores.
// The cache counts only while the host would not be overcommitted, so that
// one image's users do not pile onto the few hosts that have it.
func (h Host) Score(in Instance, cached bool) (score models.Score) {
	if in.Cores > 0 && len(h.Tenants) > 0 {
		empty := Host{Site: h.Site, Hardware: h.Hardware, Node: h.Node}
		score.Packing = packing * (1 - float64(h.Room(in))/float64(max(1, empty.Room(in))))
	}
	if cached && (in.Cores == 0 || h.CachedRoom(in) > 0) {
		score.Cache = cache
	}
	return score
}

// Scarcity rates a class among those that match a wish.
func Scarcity(class *models.Class, matching []*models.Class) float64 {
	if slices.ContainsFunc(matching, func(other *models.Class) bool {
		return other.GPUs < class.GPUs || other.GPUs == class.GPUs && other.Memory < class.Memory
	}) {
		return scarcity
	}
	return 0
}
