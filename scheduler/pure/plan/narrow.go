package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Narrowing is what a site's own rules leave of the classes that match a part.
type Narrowing struct {
	// Groups are the classes that may serve it together.
	Groups [][]*models.Class
	Spread
}

// Spread is how a cluster needs a part's instances to lie.
type Spread struct {
	// Evenly says that each host must have as many as another.
	Evenly bool
	// MostOnHost and HostCores are as in placement.Instance.
	MostOnHost, HostCores int
}

// instanceAt is the part's instance, with what a choice allows of a host.
func (n need) instanceAt(c choice) placement.Instance {
	in := n.instance()
	in.Most, in.HostCores = c.MostOnHost, c.HostCores
	return in
}

// Narrowed keeps each part to what the sites with rules of their own allow. It gives the first part that then could never fit, or -1.
func (d Demand) Narrowed(narrow func(part int, site *models.Site, classes []*models.Class) Narrowing) (_ Demand, impossible int) {
	hasRules := func(c choice) bool { return c.site.Rules != nil }
	if !slices.ContainsFunc(d.parts, func(n need) bool { return slices.ContainsFunc(n.choices, hasRules) }) {
		return d, -1
	}
	d.parts = slices.Clone(d.parts)
	for i := range d.parts {
		n, total := &d.parts[i], 0
		var kept []choice
		for _, c := range n.choices {
			left := Narrowing{Groups: [][]*models.Class{c.classes}}
			if hasRules(c) {
				left = narrow(i, c.site, c.classes)
			}
			for _, classes := range left.Groups {
				if capacity := n.capacity(c.site, classes); capacity >= n.amount() || capacity > 0 && n.splits() {
					kept, total = append(kept, choice{c.site, classes, left.Spread}), total+capacity
				}
			}
		}
		if total < n.amount() {
			return d, i
		}
		n.choices = kept
	}
	return d, -1
}
