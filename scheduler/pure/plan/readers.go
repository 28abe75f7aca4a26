package plan

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Stocked reports whether a site holds a staged copy of a dataset.
func (s *Snapshot) Stocked(of models.CopyOf) bool { return s.stocked[of] }

// Has reports whether a site has a dataset now, as a replica or as a staged copy.
func (s *Snapshot) Has(of models.CopyOf) bool {
	dataset := s.Inventory.DatasetNamed(of.Dataset)
	return dataset != nil && (s.stocked[of] || dataset.ReplicaAt(s.Inventory.Site(of.SiteID).Name) != nil)
}

func (s *Snapshot) restock(gone, arrived []models.CopyOf) {
	if len(gone)+len(arrived) == 0 {
		return
	}
	stocked := map[models.CopyOf]bool{}
	maps.Copy(stocked, s.stocked)
	for _, of := range gone {
		delete(stocked, of)
	}
	for _, of := range arrived {
		stocked[of] = true
	}
	s.stocked = stocked
}

// Reader is one input of a hold on hosts, for which a copy is kept from its Since until the End.
type Reader struct {
	models.Input
	BookingID models.ID
	Part      int
	// Span is the hold's.
	models.Span
}

// Readers yields those at a site, or for none at any, for which a copy is kept at some time in a span.
func (s *Snapshot) Readers(site models.ID, span models.Span) iter.Seq[Reader] {
	return func(yield func(Reader) bool) {
		for h := range s.reading.Overlapping(span) {
			for _, in := range h.Inputs {
				if (site == 0 || h.SiteID == site) && in.Since < span.End && !yield(Reader{in, h.BookingID, h.Part, h.Span}) {
					return
				}
			}
		}
	}
}

// read adds a hold on hosts to those that read datasets, or takes it out.
func (e editor) read(h *models.Hold, sign int) {
	if len(h.Inputs) == 0 || h.PoolID != 0 {
		return
	}
	since := slices.MinFunc(h.Inputs, func(a, b models.Input) int { return cmp.Compare(a.Since, b.Since) }).Since
	if sign > 0 {
		e.reading = e.reading.With(models.Span{Start: since, End: h.End}, h.ID, h)
	} else {
		e.reading, _ = e.reading.Without(since, h.ID)
	}
}

// hasTwin reports whether another booking holds the link for the very same transfer. Each
// has a hold, so that either can be cancelled, and the bandwidth counts once.
func (s *Snapshot) hasTwin(h *models.Hold) bool {
	for other := range s.PoolHolds(h.PoolID, h.Span) {
		if other.IsTransfer() && other.Inputs[0].CopyOf == h.Inputs[0].CopyOf && other.Span == h.Span && other.Amount == h.Amount {
			return true
		}
	}
	return false
}

// roomFrom is the first time from which a site's space has room for a dataset until an end, beside what is kept
// for others. Those that the same booking stages there are kept for as long as it is, so no waiting helps against them.
func (s *Snapshot) roomFrom(site *models.Site, dataset *models.Dataset, own []models.Input, span models.Span) models.Time {
	type edge struct {
		at      models.Time
		dataset *models.Dataset
		readers int
	}
	var edges []edge
	keep := func(in models.Input, until models.Time) {
		if other := s.Inventory.DatasetNamed(in.Dataset); in.SiteID == site.ID && other != nil && other != dataset && other.ReplicaAt(site.Name) == nil {
			edges = append(edges, edge{in.Since, other, +1}, edge{until, other, -1})
		}
	}
	for r := range s.Readers(site.ID, span) {
		keep(r.Input, r.End)
	}
	for _, in := range own {
		keep(in, models.Forever)
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), a.readers-b.readers) })
	from, free, readers := span.Start, site.Settings.Data.Space-dataset.Size, map[*models.Dataset]int{}
	for _, e := range edges {
		if free < 0 {
			from = max(from, e.at)
		}
		readers[e.dataset] += e.readers
		if readers[e.dataset] == max(0, e.readers) {
			free -= models.Bytes(e.readers) * e.dataset.Size
		}
	}
	return from
}

// erasedBefore reports whether a copy is to be erased, for another booking's sake, between two times.
func (s *Snapshot) erasedBefore(of models.CopyOf, span models.Span) bool {
	var last models.Time
	for r := range s.Readers(of.SiteID, span) {
		if r.CopyOf == of && r.Erase {
			last = max(last, r.End)
		}
	}
	return last != 0 && last < span.End
}

// spaceShortages says which of a hold's staged copies cannot be kept for a further span.
func (s *Snapshot) spaceShortages(h models.Hold, extra models.Span) (shortages []models.Shortage) {
	for _, in := range h.Inputs {
		dataset, site := s.Inventory.DatasetNamed(in.Dataset), s.Inventory.Site(in.SiteID)
		if dataset == nil || dataset.ReplicaAt(site.Name) != nil {
			continue
		}
		var own []models.Input
		for r := range s.Readers(site.ID, models.SpanOf(h.End-1, 1)) {
			if r.BookingID == h.BookingID {
				own = append(own, r.Input)
			}
		}
		if s.roomFrom(site, dataset, own, extra) > extra.Start {
			shortages = append(shortages, models.Shortage{
				What: "space for " + dataset.Name + " at " + site.Name, Needed: dataset.Size.Rounded(), Free: "less", Span: extra,
				Limit: "it is kept for other bookings' datasets",
			})
		}
	}
	return shortages
}
