// Package placement says which hosts could serve a part, how much of it each
// has room for, and which suit it best. It knows nothing of time: it is told
// what else is on a host.
package placement

import (
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Wish is what a part asks of a host.
type Wish struct {
	models.Part
	// Classes are the only ones that its image runs on. None means all.
	Classes []string
	// MayUseHeadroom is for a session that the site counts as short.
	MayUseHeadroom bool
}

// constraint is one thing that a part asks of a host.
type constraint struct {
	field, lack string
	met         func(*Wish, *models.Class) bool
}

var constraints = [...]constraint{
	{"class", "another class", func(w *Wish, c *models.Class) bool { return w.Class == "" || c.IsNamed(w.Class) }},
	{"image", "a class that the image does not run on", func(w *Wish, c *models.Class) bool {
		return len(w.Classes) == 0 || slices.Contains(w.Classes, c.Name)
	}},
	{"gpus", "too few GPUs", func(w *Wish, c *models.Class) bool { return c.GPUs >= w.GPUs }},
	{"gpu_model", "another GPU model", func(w *Wish, c *models.Class) bool {
		return w.GPUModel == "" || strings.EqualFold(w.GPUModel, c.GPUModel)
	}},
	{"cpu_model", "another CPU model", func(w *Wish, c *models.Class) bool {
		return w.CPUModel == "" || strings.Contains(strings.ToLower(c.CPUModel), strings.ToLower(w.CPUModel))
	}},
	{"speed", "slower cores", func(w *Wish, c *models.Class) bool { return c.CoreSpeed() >= w.Speed }},
	{"cores", "too few cores", func(w *Wish, c *models.Class) bool { return c.Cores >= w.Cores }},
	{"cores", "too few cores in one NUMA node", func(w *Wish, c *models.Class) bool {
		return w.Tenancy != models.Dedicated || c.NodeCores() >= w.Cores
	}},
	{"memory", "too little memory", func(w *Wish, c *models.Class) bool { return c.Memory >= w.Memory }},
	{"fabric", "another fabric, or none", func(w *Wish, c *models.Class) bool { return w.Fabric == "" || strings.EqualFold(w.Fabric, c.Fabric) }},
	{"bandwidth", "too little bandwidth", func(w *Wish, c *models.Class) bool { return c.Bandwidth >= w.Bandwidth }},
	{"labels", "a label missing", func(w *Wish, c *models.Class) bool {
		return !slices.ContainsFunc(w.Labels, func(label string) bool { return !slices.Contains(c.Labels, label) })
	}},
	{"duration", "headroom, which is kept for short sessions", func(w *Wish, c *models.Class) bool { return !c.Headroom || w.MayUseHeadroom }},
}

// IsOfKind reports whether a class has the models, the speed, the fabric and the labels that a part asks for, whatever its size.
func IsOfKind(part models.Part, class *models.Class) bool {
	wish := &Wish{Part: part, MayUseHeadroom: true}
	wish.Size, wish.Class = models.Size{}, ""
	return !slices.ContainsFunc(constraints[:], func(c constraint) bool { return !c.met(wish, class) })
}

// At gives the wish at a site, for a session of some length, or of none if it is no session.
func (w Wish) At(site *models.Site, session models.Seconds) *Wish {
	w.MayUseHeadroom = session > 0 && session <= site.Settings.Headroom.MaxLength
	return &w
}

// Tally counts the hosts lost to each constraint. A host is lost to the first that it does not meet.
type Tally [len(constraints)]int

// Filter gives the classes that meet a wish, in their order, and counts the hosts of the rest.
func (t *Tally) Filter(w *Wish, classes []models.Class) (matching []*models.Class) {
	for i := range classes {
		class := &classes[i]
		if unmet := slices.IndexFunc(constraints[:], func(c constraint) bool { return !c.met(w, class) }); unmet >= 0 {
			t[unmet] += class.Hosts.Len()
		} else {
			matching = append(matching, class)
		}
	}
	return matching
}

// PassedOver lists the constraints that lost any host.
func (t *Tally) PassedOver() (passed []models.PassedOver) {
	for i, c := range constraints {
		if t[i] > 0 {
			passed = append(passed, models.PassedOver{Field: c.field, Lack: c.lack, Hosts: t[i]})
		}
	}
	return passed
}

// Groups splits a site's matching classes into those that may serve a wish together: one group for
// each subnet, if it asks for that. Hosts that name no subnet are taken to be on the site's only one.
func Groups(w *Wish, classes []*models.Class) [][]*models.Class {
	if !w.OneSubnet {
		return [][]*models.Class{classes}
	}
	var groups [][]*models.Class
	for _, class := range classes {
		if i := slices.IndexFunc(groups, func(g []*models.Class) bool { return g[0].Subnet == class.Subnet }); i >= 0 {
			groups[i] = append(groups[i], class)
		} else {
			groups = append(groups, []*models.Class{class})
		}
	}
	return groups
}
