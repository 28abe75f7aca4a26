package plan

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// maxScored bounds the hosts whose scores are listed.
const maxScored = 12

// WhyHere says which hosts a part could not have had, and scores those that it has, on a calendar without its holds.
func (s *Snapshot) WhyHere(part models.Part, session models.Seconds, holds []models.Hold, open Open) (p models.Placement) {
	n, wish := newNeed(s.Inventory, part)
	held, own := holds[0], models.HostsHeld(holds)
	var lost placement.Tally
	var closed, busy, elsewhere int
	for i := range s.Inventory.Sites {
		site := &s.Inventory.Sites[i]
		hosts := s.Inventory.HostsAt(site.ID).Len()
		p.Considered += hosts
		if site.ID != held.SiteID && (part.Site != "" || !open(part, site)) {
			closed += hosts
			continue
		}
		matching := lost.Filter(wish.At(site, session), s.Inventory.ClassesAt(site.ID))
		for _, class := range matching {
			if part.OneSubnet && (site.ID != held.SiteID || class.Subnet != s.Inventory.Host(models.ID(own[0].From)).Subnet) {
				elsewhere += class.Hosts.Len()
				continue
			}
			free := s.withRoom(n, site, class, held.Span).Union(own.Intersect(class.Hosts)).Len()
			p.Eligible, busy = p.Eligible+free, busy+class.Hosts.Len()-free
			p.Scores = append(p.Scores, s.scores(n, class, matching, held, own)...)
		}
	}
	p.PassedOver = slices.DeleteFunc(slices.Concat(
		[]models.PassedOver{{Field: "site", Lack: "another site, or one that this booking may not use", Hosts: closed}},
		lost.PassedOver(),
		[]models.PassedOver{{Field: "one_subnet", Lack: "another subnet", Hosts: elsewhere}, {Lack: "no room at that time", Hosts: busy}},
	), func(passed models.PassedOver) bool { return passed.Hosts == 0 })
	slices.SortStableFunc(p.Scores, func(a, b models.HostScore) int { return cmp.Compare(b.Total(), a.Total()) })
	p.Scores = p.Scores[:min(len(p.Scores), maxScored)]
	return p
}

// withRoom gives the hosts of a class that could take some of a part, with nothing re-seated.
func (s *Snapshot) withRoom(n need, site *models.Site, class *models.Class, span models.Span) models.HostSet {
	free := bitsOf(class.Hosts)
	for h := range s.holdsAt(site.ID, span, movable, pinned, closed) {
		free.remove(h.Hosts)
	}
	for id, tenants := range s.tenants(site.ID, free.set(), span) {
		if n.Instances == 0 || placement.OfClass(site, class, tenants).Room(n.instance()) == 0 {
			free.remove(models.HostsOf(id))
		}
	}
	return free.set()
}

func (s *Snapshot) scores(n need, class *models.Class, matching []*models.Class, held models.Hold, own models.HostSet) (scores []models.HostScore) {
	var in placement.Instance
	if n.Instances > 0 {
		in = n.instance()
	}
	own = own.Intersect(class.Hosts).First(maxScored)
	tenants := s.tenants(class.SiteID, own, held.Span)
	for id := range own.All() {
		host := placement.OfClass(s.Inventory.Site(class.SiteID), class, tenants[id])
		score := host.Score(in, s.Cached(held.VersionID).Has(id))
		score.Scarcity = placement.Scarcity(class, matching)
		scores = append(scores, models.HostScore{Host: s.Inventory.Host(id).Name, Score: score})
	}
	return scores
}

// Standings says how each site stands for a part, on a calendar without its holds. Closed gives the reason why one is not open to it.
func (s *Snapshot) Standings(part models.Part, session models.Seconds, holds []models.Hold, now models.Time, data DataTerms, closed func(*models.Site) string) (sites []models.SiteStanding) {
	n, wish := newNeed(s.Inventory, part)
	held, own := holds[0], models.HostsHeld(holds)
	for i := range s.Inventory.Sites {
		site := &s.Inventory.Sites[i]
		standing := models.SiteStanding{Site: site.Name}
		if site.ID != held.SiteID {
			standing.Closed = closed(site)
		}
		if standing.Closed == "" {
			for _, class := range new(placement.Tally).Filter(wish.At(site, session), s.Inventory.ClassesAt(site.ID)) {
				standing.Free += s.withRoom(n, site, class, held.Span).Union(own.Intersect(class.Hosts)).Len()
			}
			standing.ToMove, standing.Transfer = s.lacks(Demand{now: now, data: data}, n, site, held.Start)
		}
		sites = append(sites, standing)
	}
	return sites
}
