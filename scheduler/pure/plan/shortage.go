package plan

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// Lack is why a demand does not fit at a start, and how much of it would.
type Lack struct {
	Shortages []models.Shortage
	// Parts and Pools are the most of each that fits, all together. A part may be left with nothing.
	Parts []models.Part
	Pools map[string]int
}

// Explain says what is short at a start. Each part is judged beside what fits of those before it.
func (s *Snapshot) Explain(d Demand, start models.Time) Lack {
	span := models.SpanOf(start, d.Length)
	lack := Lack{Pools: map[string]int{}}
	switch f := s.fitter(d, start); {
	case f.run():
	case f.late != nil:
		lack.Shortages = []models.Shortage{f.lateness()}
		d.parts = s.nearData(d, start)
		if d.parts == nil {
			return lack
		}
	case f.stagedBy != models.Forever:
		needed := models.Span{Start: d.now, End: f.stagedBy}
		lack.Shortages = []models.Shortage{{
			What: "time to send the image", Span: needed, Needed: needed.Length().String(), Free: models.Seconds(start - d.now).String(),
		}}
		return lack
	}
	fitting := Demand{Length: d.Length, now: d.now, startup: d.startup, data: d.data, reads: d.reads, splits: d.splits}
	for _, n := range d.parts {
		most := s.mostOf(n, fitting, start)
		if most < n.amount() {
			lack.Shortages = append(lack.Shortages, shortage(n.describe(), n.amount(), most, s.whenShort(d, n, span)))
			lack.Shortages[len(lack.Shortages)-1].Limit = s.otherClaims(n, span)
		}
		if most > 0 {
			fitting.parts = append(fitting.parts, n.resized(most))
		}
		lack.Parts = append(lack.Parts, n.resized(most).asked)
	}
	for _, p := range d.pools {
		lack.Pools[p.Name] = min(p.amount, s.FreeInPool(*p.Pool, p.Held(span)))
		lack.Shortages = append(lack.Shortages, s.poolShortage(p, p.Held(span))...)
	}
	return lack
}

// nearData keeps each part to the sites that have its datasets. It gives nil if some part has none.
func (s *Snapshot) nearData(d Demand, start models.Time) []need {
	parts := slices.Clone(d.parts)
	for i, n := range parts {
		parts[i].choices = slices.DeleteFunc(slices.Clone(n.choices), func(c choice) bool {
			size, _ := s.lacks(d, n, c.site, start.Add(-d.lead(c.site)))
			return size > 0
		})
		if len(parts[i].choices) == 0 {
			return nil
		}
	}
	return parts
}

func (s *Snapshot) mostOf(n need, beside Demand, start models.Time) int {
	before := slices.Clip(beside.parts)
	fits := func(amount int) bool {
		beside.parts = append(before, n.resized(amount))
		_, ok := s.Fits(beside, start)
		return ok
	}
	if fits(n.amount()) {
		return n.amount()
	}
	return sort.Search(n.amount()-1, func(i int) bool { return !fits(i + 1) })
}

func shortage(what string, needed, free int, when models.Span) models.Shortage {
	return models.Shortage{What: what, Needed: strconv.Itoa(needed), Free: strconv.Itoa(free), Span: when}
}

func (s *Snapshot) poolShortage(p poolNeed, span models.Span) []models.Shortage {
	free := s.FreeInPool(*p.Pool, span)
	if free >= p.amount {
		return nil
	}
	what := p.Name
	if p.Kind == models.PoolLicence {
		what += " seats"
	}
	if p.Kind == models.PoolLink {
		what = p.Unit() + " of " + what
	}
	short := shortage(what, p.amount, free, whileAbove(s.poolUse[p.ID], span, p.Size-p.amount))
	if p.Kind == models.PoolInstrument && p.Size == 1 {
		short.Sentence = "the " + p.Name + " is not free for all of that time"
	}
	if outside := s.OutsideHold(p.ID, short.Span); outside.Amount > 0 {
		short.Limit = p.Amount(outside.Amount) + " in use outside Berth, or not issued by the licence server"
	}
	for h := range s.PoolHolds(p.ID, short.Span) {
		if h.ReporterID != 0 && short.Limit == "" {
			short.Limit = p.Amount(h.Amount) + " in use outside Berth, at " + s.Inventory.Site(h.ReporterID).Name
		}
	}
	return []models.Shortage{short}
}

// OutsideHold gives a pool's one hold for what its licence server gives to others, if it overlaps a span, or else the zero hold.
func (s *Snapshot) OutsideHold(pool models.ID, span models.Span) models.Hold {
	for h := range s.PoolHolds(pool, span) {
		if h.Outside && h.ReporterID == 0 {
			return *h
		}
	}
	return models.Hold{}
}

// describe names what a part draws on: "GPU hosts at north".
func (n need) describe() string {
	what := n.unit() + "s"
	switch {
	case n.Class != "":
		what = n.Class + " " + what
	case n.GPUs > 0 || n.GPUModel != "":
		what = "GPU " + what
	}
	if len(n.choices) == 1 {
		return what + " at " + n.choices[0].site.Name
	}
	if n.splits() {
		return what + " at all sites together"
	}
	return what + " at any one site"
}

// otherClaims says what, besides bookings, keeps a part from the one site that it could go to.
func (s *Snapshot) otherClaims(n need, span models.Span) string {
	if len(n.choices) != 1 {
		return ""
	}
	site := n.choices[0].site
	var claims []string
	if lent := site.Settings.Lending.MaxHosts; lent > 0 {
		claims = append(claims, "it lends Berth "+models.Count(lent, "host")+" at once")
	}
	var outside []models.ID
	for h := range s.holdsAt(site.ID, span, shared, closed) {
		if h.Outside {
			outside = slices.AppendSeq(outside, h.Hosts.All())
		}
	}
	if len(outside) > 0 {
		claims = append(claims, models.Count(models.HostsOf(outside...).Len(), "host")+" in use outside Berth")
	}
	return strings.Join(claims, "; ")
}

// whenShort narrows a shortage of whole hosts at one site down to the time that causes it.
func (s *Snapshot) whenShort(d Demand, n need, span models.Span) models.Span {
	if n.Instances > 0 || len(n.choices) != 1 {
		return span
	}
	span = d.held(n.choices[0].site, span)
	inUse, hosts := timeline.New(), 0
	for _, class := range n.choices[0].classes {
		hosts += class.Hosts.Len()
		for stretch, level := range s.classUse[class.Index].Levels(span) {
			inUse.Add(stretch, level)
		}
	}
	return whileAbove(inUse, span, hosts-n.Hosts)
}

// whileAbove is the whole span if no one moment of it is to blame.
func whileAbove(use *timeline.Timeline, span models.Span, limit int) models.Span {
	if above, found := use.Above(span, limit); found {
		return above
	}
	return span
}
