package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Demand is a request in the planner's terms: names looked up, and hosts filtered.
type Demand struct {
	Length models.Seconds

	// now is the earliest that a hold may begin.
	now models.Time
	// startup is how much longer than its boot a site needs, for the application.
	startup func(*models.Site) models.Seconds
	parts   []need
	pools   []poolNeed
	data    DataTerms
	// reads says that some part has datasets, and splits that some part may span sites.
	reads, splits bool
	// given, if set, is the most hosts that it may have of each class.
	given map[*models.Class]int
}

// need is a part with the sites that could ever serve it.
type need struct {
	// Part has instances that are to be alone as whole hosts. asked has them as they were asked for.
	models.Part
	asked    models.Part
	version  *models.ImageVersion
	datasets []*models.Dataset
	policy   models.CoAllocation
	choices  []choice
}

// choice is a site, or one subnet of it, with its classes that match a part, the scarce ones last.
type choice struct {
	site    *models.Site
	classes []*models.Class
	Spread
}

type poolNeed struct {
	*models.Pool
	amount int
}

// amount is how many hosts or instances the part asks for.
func (n need) amount() int { return n.Hosts + n.Instances }

// resized gives the part with another number of hosts or instances.
func (n need) resized(amount int) need {
	for _, part := range []*models.Part{&n.Part, &n.asked} {
		if part.Instances > 0 {
			part.Instances = amount
		} else {
			part.Hosts = amount
		}
	}
	return n
}

func (n need) instance() placement.Instance {
	return placement.Instance{Size: n.Size, Dedicated: n.Tenancy == models.Dedicated}
}

// perHost is how much of the part an empty host of the class serves.
func (n need) perHost(site *models.Site, class *models.Class) int {
	if n.Instances == 0 {
		return 1
	}
	return placement.OfClass(site, class, nil).Room(n.instance())
}

// outweighsCores reports whether the part is of instances that would take more of some class's memory than of its cores.
func (n need) outweighsCores(classes []*models.Class) bool {
	return n.Instances > 0 && slices.ContainsFunc(classes, func(class *models.Class) bool { return class.MemoryCores(n.Size).IsPositive() })
}

// leastLoad is the least of a site's cores that the part could occupy, as models.Site.CoreLoad weighs them.
func (n need) leastLoad(c choice) int {
	smallest := slices.MinFunc(c.classes, func(a, b *models.Class) int { return a.Cores - b.Cores })
	return n.Instances*n.instanceLoad(c.site) + c.site.CoreLoad(n.Hosts*smallest.Cores, false)
}

func (n need) instanceLoad(site *models.Site) int {
	return site.CoreLoad(n.Cores, n.Tenancy != models.Dedicated)
}

// lead is how long before the start a site's hosts are held.
func (d Demand) lead(site *models.Site) models.Seconds {
	if d.startup == nil {
		return site.Boot()
	}
	return site.Boot() + d.startup(site)
}

// held is the span for which a site's hosts are held, so as to be usable over the given one.
func (d Demand) held(site *models.Site, usable models.Span) models.Span {
	return models.Span{Start: usable.Start.Add(-d.lead(site)), End: usable.End}
}

// ready is the first start for which a site has had its notice, and time to get ready.
func (d Demand) ready(site *models.Site) models.Time {
	return d.now.Add(site.Settings.Lending.Notice + d.lead(site))
}

// WithStartup gives the demand with time for an application to start, at the sites that need it.
func (d Demand) WithStartup(startup func(*models.Site) models.Seconds) Demand {
	d.startup = startup
	return d
}

// Open reports whether a part may go to a site.
type Open func(models.Part, *models.Site) bool

// Resolve turns a well-formed request into a demand. What could never fit, even
// on an empty calendar, is models.Invalid. A part that names no site may go to
// those that open accepts, and an image is named with its version.
func Resolve(inv *models.Inventory, req models.Request, now models.Time, open Open) (Demand, error) {
	d := Demand{Length: req.Duration, now: now}
	var invalid models.Invalid
	for i, part := range req.Parts {
		n := resolvePart(inv, req, part, open, "parts["+strconv.Itoa(i)+"].", &invalid)
		n.policy = req.PolicyFor(part)
		d.parts, d.reads, d.splits = append(d.parts, n), d.reads || n.datasets != nil, d.splits || n.splits()
	}
	for _, name := range slices.Sorted(maps.Keys(req.Pools)) {
		switch pool, amount := inv.PoolNamed(name), req.Pools[name]; {
		case pool == nil:
			invalid.Add("pools."+name, "there is no such pool; %s", oneOf(inv.Pools, func(p models.Pool) string { return p.Name }))
		case amount > pool.Size:
			invalid.Add("pools."+name, "%s has only %d; ask for that many or fewer", name, pool.Size)
		default:
			d.pools = append(d.pools, poolNeed{pool, amount})
		}
	}
	if invalid == nil && len(d.parts) > 1 {
		// Only counts prove it, and only if the search was not cut short.
		f := NewSnapshot(inv, nil).fitter(d, now.Add(2*inv.Ahead))
		f.countOnly = true
		if !f.run() && f.effort <= f.giveUpAt {
			invalid.Add("parts", "each part could fit alone, but together they need more hosts than there are; ask for fewer")
		}
	}
	return d, invalid.Err()
}

func newNeed(inv *models.Inventory, part models.Part) (need, *placement.Wish) {
	n, wish := need{Part: part, asked: part}, &placement.Wish{Part: part}
	if part.Tenancy == models.Alone {
		n.Hosts, n.Instances = part.WholeHosts(), 0
	}
	if part.Image != "" {
		n.version = inv.VersionNamed(part.Image)
		if n.version != nil {
			wish.Classes = inv.ImageNamed(part.Image).Classes
		}
	}
	for _, name := range part.Datasets {
		if dataset := inv.DatasetNamed(name); dataset != nil {
			n.datasets = append(n.datasets, dataset)
		}
	}
	return n, wish
}

func resolvePart(inv *models.Inventory, req models.Request, part models.Part, open Open, path string, invalid *models.Invalid) need {
	n, wish := newNeed(inv, part)
	if named := inv.SiteNamed(part.Site); part.Site != "" && (named == nil || named.Retired) {
		invalid.Add(path+"site", "there is no site %q; %s", part.Site, oneOf(inv.OpenSites(), func(s models.Site) string { return s.Name }))
		return n
	}
	if part.Image != "" && n.version == nil {
		invalid.Add(path+"image", "there is no image %q; choose one from the catalogue", part.Image)
		return n
	}
	var lost placement.Tally
	most, mostAt, total := 0, "", 0
	for i := range inv.Sites {
		site := &inv.Sites[i]
		if site.Name != part.Site && (part.Site != "" || !open(part, site)) {
			continue
		}
		for _, classes := range placement.Groups(wish, lost.Filter(wish.At(site, req.SessionLength()), inv.ClassesAt(site.ID))) {
			capacity := n.capacity(site, classes)
			if capacity >= n.amount() || capacity > 0 && n.splits() {
				n.choices, total = append(n.choices, choice{site: site, classes: classes}), total+capacity
			}
			if capacity > most {
				most, mostAt = capacity, site.Name
			}
		}
	}
	if n.choices != nil && total < n.amount() {
		invalid.Add(path+n.unit()+"s", "the sites that are open to it can give at most %s like this between them; ask for fewer", models.Count(total, n.unit()))
	}
	if n.choices == nil {
		field, message := n.whyNever(most, mostAt, lost.PassedOver(), req.Application != "")
		if field != "duration" {
			field = path + field
		}
		invalid.Add(field, "%s", message)
	}
	return n
}

// capacity is how much of the part some classes could serve, as far as the site lends its hosts.
func (n need) capacity(site *models.Site, classes []*models.Class) (capacity int) {
	most := 0
	for _, class := range classes {
		perHost := n.perHost(site, class)
		capacity, most = capacity+class.Hosts.Len()*perHost, max(most, perHost)
	}
	if lent := site.Settings.Lending.MaxHosts; lent > 0 {
		return min(capacity, lent*most)
	}
	return capacity
}

func (n need) whyNever(most int, mostAt string, lost []models.PassedOver, application bool) (field, message string) {
	field, message = n.unit()+"s", "no host matches; ask for less, or at another site"
	if n.OneSubnet {
		mostAt = "one subnet at " + mostAt
	}
	if most > 0 {
		message = fmt.Sprintf("%s can give at most %s like this; ask for fewer", mostAt, models.Count(most, n.unit()))
		// Neither a subnet nor most applications can span sites.
		if !n.OneSubnet && !application {
			message += ", add a part at another site, or make it splittable"
		}
	}
	var passedOver []string
	for _, l := range lost {
		passedOver = append(passedOver, models.Count(l.Hosts, "host")+" with "+l.Lack)
		if most == 0 {
			field = l.Field
		}
	}
	if passedOver != nil {
		message += " (passed over: " + strings.Join(passedOver, ", ") + ")"
	}
	return field, message
}

func (n need) unit() string {
	if n.asked.Instances > 0 {
		return "instance"
	}
	return "host"
}

func oneOf[T any](items []T, name func(T) string) string {
	const most = 12
	if len(items) == 0 {
		return "an operator has yet to add any"
	}
	var names []string
	for _, item := range items[:min(most, len(items))] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, "…")
	}
	return "use one of " + strings.Join(names, ", ")
}

// Like keeps each part to the site and the classes that it has in the holds, so
// that a booking that Berth moves gets the hardware that it was priced for.
func (d Demand) Like(holds []models.Hold) Demand {
	d.parts = slices.Clone(d.parts)
	for i := range d.parts {
		var hosts models.HostSet
		for _, h := range holds {
			if h.Part == i {
				hosts = hosts.Union(h.Hosts)
			}
		}
		var kept []choice
		for _, c := range d.parts[i].choices {
			c.classes = slices.DeleteFunc(slices.Clone(c.classes), func(class *models.Class) bool { return class.Hosts.Shared(hosts) == 0 })
			if len(c.classes) > 0 {
				kept = append(kept, c)
			}
		}
		d.parts[i].choices = kept
	}
	return d
}

// At keeps each part to the site that it was offered.
func (d Demand) At(offered []models.Seating) Demand {
	d.parts = slices.Clone(d.parts)
	for i := range d.parts {
		d.parts[i].choices = slices.DeleteFunc(slices.Clone(d.parts[i].choices), func(c choice) bool { return c.site.Name != offered[i].Part.Site })
	}
	return d
}

// soonest is the earliest start that the sites could deliver, were they empty and no image needed.
func (d Demand) soonest() models.Time {
	soonest := d.now
	for _, p := range d.pools {
		soonest = max(soonest, d.now.Add(p.Rules.SetUp))
	}
	for _, n := range d.parts {
		quickest := models.Forever
		for _, c := range n.choices {
			quickest = min(quickest, d.ready(c.site))
		}
		soonest = max(soonest, quickest)
	}
	return soonest
}
