package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Tasks is a demand for some whole hosts, any that match, as joint allocation sees it.
type Tasks struct {
	Count      int
	Splittable bool
	// Classes are those that it may use. Sparing are those of them that it should take only if it must.
	Classes, Sparing []*models.Class
}

// Tasks reports false for a demand whose hosts must be chosen by more than their number and speed.
func (d Demand) Tasks() (Tasks, bool) {
	if len(d.parts) != 1 || d.parts[0].Hosts == 0 || d.parts[0].OneSubnet || d.parts[0].datasets != nil {
		return Tasks{}, false
	}
	n := d.parts[0]
	t := Tasks{Count: n.Hosts, Splittable: d.splits && len(n.choices) <= models.MaxParts}
	for _, c := range n.choices {
		for _, class := range c.classes {
			t.Classes = append(t.Classes, class)
			onlyLarger := slices.ContainsFunc(c.classes, func(other *models.Class) bool {
				return other.Memory < class.Memory && other.GPUs <= class.GPUs && !other.Headroom && other.CoreSpeed() >= class.CoreSpeed()
			})
			if onlyLarger || class.Headroom || class.GPUs > 0 && n.GPUs == 0 || c.site.Settings.Lending.Notice > 0 {
				t.Sparing = append(t.Sparing, class)
			}
		}
	}
	return t, true
}

// heldAtOnce is when a demand would hold a site's hosts if it started there as soon as it could.
func (d Demand) heldAtOnce(site *models.Site) models.Span {
	return d.held(site, models.SpanOf(d.ready(site), d.Length))
}

// Room is the most hosts of a class that a demand could have as soon as their site can deliver.
func (s *Snapshot) Room(d Demand, class *models.Class) int {
	site := s.Inventory.Site(class.SiteID)
	room := s.freeByReseating(class, d.heldAtOnce(site))
	if lent := s.lentUse[site.ID]; lent != nil {
		return max(0, min(room, site.Settings.Lending.MaxHosts-lent.Peak(d.heldAtOnce(site))))
	}
	return room
}

// Room is Snapshot.Room by the tally's counts.
func (t *Tally) Room(d Demand, class *models.Class) int {
	return t.counts.FreeHosts(*class, d.heldAtOnce(t.counts.Inventory.Site(class.SiteID)))
}

// On keeps a demand that has Tasks to so many hosts of each class, and gives the parts that it then has: one for each
// site. The classes may be an earlier inventory's. It reports false if they are not all open to it, or are too few.
func (d Demand) On(shares []Share) (Demand, []models.Part, bool) {
	whole := d.parts[0]
	d = d.Whole()
	d.parts, d.given = nil, map[*models.Class]int{}
	var parts []models.Part
	missing := whole.Hosts
	for _, c := range whole.choices {
		here := 0
		for _, share := range shares {
			if i := slices.IndexFunc(c.classes, share.isOf); i >= 0 {
				d.given[c.classes[i]], here = share.Hosts, here+share.Hosts
			}
		}
		if here == 0 {
			continue
		}
		n := whole.at(c, here)
		missing -= here
		if here < whole.Hosts {
			n.asked.Site, n.asked.Splittable, n.asked.SplitOf = c.site.Name, false, whole.Hosts
		}
		d.parts, parts = append(d.parts, n), append(parts, n.asked)
	}
	return d, parts, missing == 0 && (len(parts) == 1 || whole.splits())
}

func (s Share) isOf(class *models.Class) bool {
	return class.SiteID == s.Class.SiteID && class.Name == s.Class.Name
}

// Prompt is Soonest, unless the demand fits only at a site that takes longer to get ready. Then it is when that site could deliver.
func (s *Snapshot) Prompt(d Demand) models.Time {
	starts := []models.Time{s.Soonest(d)}
	for _, n := range d.parts {
		for _, c := range n.choices {
			if ready := d.ready(c.site); ready > starts[0] && c.site.Settings.Lending.Notice == 0 {
				starts = append(starts, ready)
			}
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	if len(starts) > 1 {
		for _, start := range starts {
			if _, fits := s.Fits(d, start); fits {
				return start
			}
		}
	}
	return starts[0]
}
