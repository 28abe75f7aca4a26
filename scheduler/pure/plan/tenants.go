package plan

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// tenancy finds a site's instance holds by their hosts. Thousands may overlap in time, as a sweep's do,
// and seating one more must not have to look at them all.
type tenancy struct {
	// single has the holds on one host, each in that host's own stretch of the index. The others are in several.
	single, several holdIndex
	// firsts has the first hold of each stack, which stands for the rest where only hosts and times matter.
	firsts holdIndex
	// unfilled has the stacks of single holds that leave some of their host's cores.
	unfilled timeline.Index[stack]
}

// stack is the holds on one host that have the same span.
type stack struct {
	// first is nil if it has none.
	first *models.Hold
	host  models.ID
	// taken has its cores as models.Site.CoreLoad weighs them.
	taken models.Size
}

// hostStretch is longer than all the time that can be booked.
const hostStretch = 1 << 36

// onHost moves a span to a host's own stretch of an index.
func onHost(host models.ID, span models.Span) models.Span {
	offset := models.Time(host) * hostStretch
	return models.Span{Start: offset + max(span.Start, 0), End: offset + min(span.End, hostStretch)}
}

func onlyHost(h *models.Hold) models.ID { return models.ID(h.Hosts[0].From) }

// house adds a hold of instances to its site's tenancy, or takes it out.
func (e editor) house(h *models.Hold, sign int) {
	if h.PoolID != 0 || kindOf(h) != shared {
		return
	}
	t := e.tenancies[h.SiteID]
	switch {
	case h.Hosts.Len() != 1 && sign > 0:
		t.several = t.several.With(h.Span, h.ID, h)
	case h.Hosts.Len() != 1:
		t.several, _ = t.several.Without(h.Start, h.ID)
	default:
		t.restack(e.Inventory, h, sign)
	}
	e.tenancies[h.SiteID] = t
}

// restack has a hold on one host join its stack, or leave it.
func (t *tenancy) restack(inv *models.Inventory, h *models.Hold, sign int) {
	site, host := inv.Site(h.SiteID), onlyHost(h)
	if first := t.stackOn(site, host, h.Span).first; first != nil {
		t.firsts, _ = t.firsts.Without(h.Start, first.ID)
		t.unfilled, _ = t.unfilled.Without(h.Start, first.ID)
	}
	if sign > 0 {
		t.single = t.single.With(onHost(host, h.Span), h.ID, h)
	} else {
		t.single, _ = t.single.Without(onHost(host, h.Span).Start, h.ID)
	}
	s := t.stackOn(site, host, h.Span)
	if s.first == nil {
		return
	}
	t.firsts = t.firsts.With(h.Span, s.first.ID, s.first)
	if hardware := inv.Host(host); hardware != nil && s.taken.Cores < site.CoreLoad(hardware.Cores, false) {
		t.unfilled = t.unfilled.With(h.Span, s.first.ID, s)
	}
}

func (t *tenancy) stackOn(site *models.Site, host models.ID, span models.Span) stack {
	s := stack{host: host}
	for h := range t.single.Overlapping(onHost(host, models.SpanOf(span.Start, 1))) {
		if h.Span == span {
			s.first = cmp.Or(s.first, h)
			s.taken.Cores += h.Instances * site.CoreLoad(h.Cores, h.SharesCores())
			s.taken.Memory += models.Bytes(h.Instances) * h.Memory
			s.taken.GPUs += h.Instances * h.GPUs
		}
	}
	return s
}

// occupying is holdsAt for whoever asks only which hosts are taken, and when. Of the holds in a stack it yields one.
func (s *Snapshot) occupying(site models.ID, span models.Span, wanted ...kind) iter.Seq[*models.Hold] {
	return func(yield func(*models.Hold) bool) {
		for _, k := range wanted {
			indexes := [2]holdIndex{s.hostHolds[site][k]}
			if k == shared {
				indexes = [2]holdIndex{s.tenancies[site].firsts, s.tenancies[site].several}
			}
			for _, index := range indexes {
				for h := range index.Overlapping(span) {
					if !yield(h) {
						return
					}
				}
			}
		}
	}
}

// tenantsOf yields the instance holds on one host during a span.
func (s *Snapshot) tenantsOf(site, host models.ID, span models.Span) iter.Seq[*models.Hold] {
	return func(yield func(*models.Hold) bool) {
		t := s.tenancies[site]
		for h := range t.single.Overlapping(onHost(host, span)) {
			if !yield(h) {
				return
			}
		}
		for h := range t.several.Overlapping(span) {
			if h.Hosts.Has(host) && !yield(h) {
				return
			}
		}
	}
}

// tenants gives the instance holds on some hosts during a span, by host.
func (s *Snapshot) tenants(site models.ID, hosts models.HostSet, span models.Span) map[models.ID][]*models.Hold {
	return byHost(s.hostHolds[site][shared], hosts, span)
}

func byHost(index holdIndex, hosts models.HostSet, span models.Span) map[models.ID][]*models.Hold {
	tenants := map[models.ID][]*models.Hold{}
	for h := range index.Overlapping(span) {
		for host := range h.Hosts.Intersect(hosts).All() {
			tenants[host] = append(tenants[host], h)
		}
	}
	return tenants
}

// tenantsWithRoom is tenants for those of some hosts of a class that may have room for an instance. It leaves out some that have none.
func (s *Snapshot) tenantsWithRoom(class *models.Class, hosts models.HostSet, span models.Span, in placement.Instance) map[models.ID][]*models.Hold {
	site, t := s.Inventory.Site(class.SiteID), s.tenancies[class.SiteID]
	tenants := byHost(t.several, hosts, span)
	most := models.Size{Cores: site.CoreLoad(class.Cores, false) - site.CoreLoad(in.Cores, !in.Dedicated), Memory: class.Memory - in.Memory, GPUs: class.GPUs - in.GPUs}
	for stack := range t.unfilled.Overlapping(span) {
		if taken := stack.taken; taken.Cores <= most.Cores && (in.Memory == 0 || taken.Memory <= most.Memory) && (in.GPUs == 0 || taken.GPUs <= most.GPUs) && hosts.Has(stack.host) {
			tenants[stack.host] = slices.Clip(tenants[stack.host])
		}
	}
	for host := range tenants {
		tenants[host] = slices.AppendSeq(tenants[host], t.single.Overlapping(onHost(host, span)))
	}
	return tenants
}
