package models

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// Class is the interchangeable hosts of a site. Classes are derived from the
// hosts' hardware, and on a cluster from their partitions. They are never stored.
type Class struct {
	// Index is the class's place in Inventory.Classes.
	Index  int
	SiteID ID
	// Name is unique within the site, such as "64c-512GiB-4xA100".
	Name string
	// Kind is the name without the partitions that tell it from others of the same hardware.
	Kind string
	Hardware
	Node  Node
	Hosts HostSet
	// Headroom is kept for short sessions.
	Headroom bool
}

// Inventory is everything that can be booked. It is shared, and never changed.
type Inventory struct {
	Sites []Site
	Pools []Pool
	// Classes are ordered by site, and within a site with the scarce ones last.
	Classes []Class
	// Tiers are here since every booking consults them, and they change as seldom.
	Tiers []TierRules
	// Images, Datasets and the Applications that operators have described are in order of name.
	Datasets     []Dataset
	Images       []Image
	Applications []Application
	// Ahead is how long from now a booking may start.
	Ahead Seconds
	// Unit is what the federation calls its credits, such as EUR. It may be empty.
	Unit string

	hosts map[ID]*Host
}

// NewInventory sorts hosts into classes.
func NewInventory(sites []Site, hosts []Host, pools []Pool) *Inventory {
	inv := &Inventory{Sites: sites, Pools: pools, Ahead: DefaultAhead, hosts: make(map[ID]*Host, len(hosts))}
	for i := range sites {
		if sites[i].Rules != nil {
			describeNodes(&sites[i], hosts)
		}
	}
	members := map[string][]ID{}
	var keys []string
	for i := range hosts {
		host := &hosts[i]
		inv.hosts[host.ID] = host
		if host.Retired {
			continue
		}
		if len(host.Labels) == 0 {
			host.Labels = nil // An empty list is no other hardware.
		}
		_, headroom := slices.BinarySearch(inv.Site(host.SiteID).Settings.Headroom.Hosts, host.Name)
		key := fmt.Sprintf("%d %t %#v %v", host.SiteID, headroom, host.Hardware, host.Node)
		if members[key] == nil {
			keys = append(keys, key)
			inv.Classes = append(inv.Classes, Class{SiteID: host.SiteID, Hardware: host.Hardware, Node: host.Node, Headroom: headroom})
		}
		members[key] = append(members[key], host.ID)
	}
	for i, key := range keys {
		inv.Classes[i].Hosts = HostsOf(members[key]...)
	}
	slices.SortStableFunc(inv.Classes, commonFirst)
	inv.nameClasses()
	// Limits count threads, so they allow more of the hosts that have fewer.
	slices.SortStableFunc(inv.Classes, func(a, b Class) int { return cmp.Or(commonFirst(a, b), cmp.Compare(a.Node.Threads, b.Node.Threads)) })
	for i := range inv.Classes {
		inv.Classes[i].Index = i
	}
	return inv
}

// commonFirst keeps GPUs, then large memory, then many cores, for those who ask for them.
// Hosts kept for sessions sort last, so ordinary hosts fill first.
func commonFirst(a, b Class) int {
	kept := map[bool]int{true: 1}
	return cmp.Or(
		cmp.Compare(a.SiteID, b.SiteID),
		cmp.Compare(a.GPUs, b.GPUs),
		cmp.Compare(a.Memory, b.Memory),
		cmp.Compare(a.Cores, b.Cores),
		cmp.Compare(kept[a.Headroom], kept[b.Headroom]),
		cmp.Compare(len(a.Labels), len(b.Labels)),
	)
}

func (inv *Inventory) nameClasses() {
	type siteName struct {
		site ID
		name string
	}
	uses := map[siteName]int{}
	unique := func(site ID, name string) string {
		uses[siteName{site, name}]++
		if n := uses[siteName{site, name}]; n > 1 {
			return fmt.Sprintf("%s-%d", name, n)
		}
		return name
	}
	alike := map[string][]*Class{}
	for i := range inv.Classes {
		class := &inv.Classes[i]
		key := fmt.Sprintf("%d %t %#v", class.SiteID, class.Headroom, class.Hardware)
		if alike[key] == nil {
			class.Kind = unique(class.SiteID, class.hardwareName())
		} else {
			class.Kind = alike[key][0].Kind
		}
		class.Name, alike[key] = class.Kind, append(alike[key], class)
	}
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		for _, class := range alike[key] {
			if len(alike[key]) > 1 {
				class.Name = unique(class.SiteID, class.Kind+"-"+cmp.Or(strings.Join(class.Node.Partitions, "+"), "unlent"))
			}
		}
	}
}

func (c *Class) hardwareName() string {
	name := fmt.Sprintf("%dc-%s", c.Cores, c.Memory)
	if c.GPUs > 0 {
		name += fmt.Sprintf("-%dx%s", c.GPUs, strings.ReplaceAll(cmp.Or(c.GPUModel, "GPU"), " ", ""))
	}
	if c.Headroom {
		name += "-headroom"
	}
	return name
}

// IsNamed reports whether a name is the class's own, or that of its kind.
func (c *Class) IsNamed(name string) bool { return name == c.Name || name == c.Kind }

// Find gives the first item that matches, or nil.
func Find[T any](items []T, matches func(*T) bool) *T {
	for i := range items {
		if matches(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// Site finds a site, or gives nil.
func (inv *Inventory) Site(id ID) *Site {
	return Find(inv.Sites, func(s *Site) bool { return s.ID == id })
}

// SiteNamed finds a site, or gives nil.
func (inv *Inventory) SiteNamed(name string) *Site {
	return Find(inv.Sites, func(s *Site) bool { return s.Name == name })
}

// Pool finds a pool, or gives nil.
func (inv *Inventory) Pool(id ID) *Pool {
	return Find(inv.Pools, func(p *Pool) bool { return p.ID == id })
}

// SiteOf gives a pool's site, or with no pool the one that it is given.
func (inv *Inventory) SiteOf(site, pool ID) ID {
	if p := inv.Pool(pool); p != nil {
		return p.SiteID
	}
	return site
}

// PoolNamed finds a pool, or gives nil.
func (inv *Inventory) PoolNamed(name string) *Pool {
	return Find(inv.Pools, func(p *Pool) bool { return p.Name == name })
}

// RulesOf gives a tier's rules. An unknown tier may do nothing.
func (inv *Inventory) RulesOf(tier Tier) TierRules {
	if rules := Find(inv.Tiers, func(r *TierRules) bool { return r.Tier == tier }); rules != nil {
		return *rules
	}
	return TierRules{Tier: tier}
}

// Host finds a host, retired or not, or gives nil.
func (inv *Inventory) Host(id ID) *Host { return inv.hosts[id] }

// ClassesAt gives a site's classes, the scarce ones last.
func (inv *Inventory) ClassesAt(site ID) []Class {
	bySite := func(c Class, site ID) int { return cmp.Compare(c.SiteID, site) }
	from, _ := slices.BinarySearchFunc(inv.Classes, site, bySite)
	to, _ := slices.BinarySearchFunc(inv.Classes, site+1, bySite)
	return inv.Classes[from:to:to]
}

// ClassesOf gives the classes that some hosts of a site are in.
func (inv *Inventory) ClassesOf(site ID, hosts HostSet) (classes []*Class) {
	all := inv.ClassesAt(site)
	for i := range all {
		if all[i].Hosts.Shared(hosts) > 0 {
			classes = append(classes, &all[i])
		}
	}
	return classes
}

// Hosts gives the hosts of a set, in the order in which they were added.
func (inv *Inventory) Hosts(ids HostSet) []Host {
	hosts := make([]Host, 0, ids.Len())
	for id := range ids.All() {
		hosts = append(hosts, *inv.hosts[id])
	}
	return hosts
}

// AllHostIDs indexes a site's hosts, retired or not, by name.
func (inv *Inventory) AllHostIDs(site ID) map[string]ID {
	byName := map[string]ID{}
	for id, host := range inv.hosts {
		if host.SiteID == site {
			byName[host.Name] = id
		}
	}
	return byName
}

// AllHostNames names them, in order of name.
func (inv *Inventory) AllHostNames(site ID) []string {
	return slices.Sorted(maps.Keys(inv.AllHostIDs(site)))
}

// HostNames names the hosts of a set, in the order in which they were added.
func (inv *Inventory) HostNames(set HostSet) []string {
	names := make([]string, 0, set.Len())
	for id := range set.All() {
		names = append(names, inv.hosts[id].Name)
	}
	return names
}

// MemoryCores adds up the Hardware.MemoryCores of the instances in some holds.
func (inv *Inventory) MemoryCores(holds []Hold) (sum decimal.Decimal) {
	for _, h := range holds {
		for _, class := range inv.ClassesAt(h.SiteID) {
			if n := h.Instances * h.Hosts.Shared(class.Hosts); n > 0 {
				sum = sum.Add(class.MemoryCores(h.Size).Mul(decimal.NewFromInt(int64(n))))
			}
		}
	}
	return sum
}

// ClassUse is what one part of a booking has of a class.
type ClassUse struct {
	Part  int
	Class *Class
	// Slots are its instances there, or its whole hosts.
	Slots, Hosts int
	// On are those hosts, if they have been chosen.
	On HostSet
}

// ClassUses gives what some holds have of each class, at the sites that have rules.
func (inv *Inventory) ClassUses(holds ...Hold) (uses []ClassUse) {
	for _, h := range holds {
		if h.PoolID != 0 || inv.Site(h.SiteID).Rules == nil {
			continue
		}
		for _, class := range inv.ClassesOf(h.SiteID, h.Hosts) {
			hosts := class.Hosts.Intersect(h.Hosts)
			uses = append(uses, ClassUse{h.Part, class, hosts.Len() * max(1, h.Instances), hosts.Len(), hosts})
		}
	}
	return uses
}
