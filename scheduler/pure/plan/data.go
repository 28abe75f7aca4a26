package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// DataTerms are what the planner must know of whoever reads a demand's datasets.
type DataTerms struct {
	// Community decides which links may be used, and Erase is its contract's demand.
	Community string
	Erase     bool
	// Leeway puts transfers off, so that an offer still works when it is taken a little later.
	Leeway models.Seconds
}

// WithData gives the demand with the terms for its datasets.
func (d Demand) WithData(terms DataTerms) Demand {
	d.data = terms
	return d
}

// lacks gives how much of a part's datasets a site would have to fetch for a hold that begins at a time, and the least time that takes.
func (s *Snapshot) lacks(d Demand, n need, site *models.Site, begins models.Time) (size models.Bytes, takes models.Seconds) {
	for _, dataset := range n.datasets {
		of := models.CopyOf{Dataset: dataset.Name, SiteID: site.ID}
		if dataset.ReplicaAt(site.Name) == nil && (!s.stocked[of] || !s.staysUntil(of, site, d.now, begins)) {
			size, takes = size+dataset.Size, takes+quickest(Routes(s.Inventory, dataset, site, d.data.Community), dataset.Size)
		}
	}
	return size, takes
}

// staysUntil reports whether a hold that begins at a time may count on a copy that is there from another.
func (s *Snapshot) staysUntil(of models.CopyOf, site *models.Site, from, begins models.Time) bool {
	return begins <= from.Add(site.Settings.Data.Keep) && !s.erasedBefore(of, models.Span{Start: from, End: begins})
}

// supply is a way to bring a demand's datasets to its sites.
type supply struct {
	// Snapshot has the transfers so far.
	*Snapshot
	// inputs has each dataset once for each site.
	inputs    []models.Input
	transfers []models.Hold
	// start is the first that it allows, and late the input that decides that.
	start models.Time
	late  models.Input
	// crowded says that the late one waits for space, and not for a link.
	crowded bool
}

// bookData plans the transfers for the sites that were chosen: with time to spare for another
// try if it can, and otherwise as soon as may be. If that is too late, it notes when it would not be.
func (f *fitter) bookData() bool {
	f.supply = f.planSupply(true)
	if f.supply.start > f.span.Start {
		f.supply = f.planSupply(false)
	}
	if f.supply.start <= f.span.Start {
		return true
	}
	if f.late == nil || f.supply.start < f.late.start {
		f.late = new(f.supply)
	}
	f.stagedBy = min(f.stagedBy, f.supply.start)
	return false
}

func (f *fitter) planSupply(spare bool) supply {
	sup := supply{Snapshot: f.snapshot}
	for part, n := range f.demand.parts {
		site := f.chosen[part].site
		for _, dataset := range n.datasets {
			of := models.CopyOf{Dataset: dataset.Name, SiteID: site.ID}
			if sup.start < models.Forever && !slices.ContainsFunc(sup.inputs, func(in models.Input) bool { return in.CopyOf == of }) {
				f.effort++
				sup.add(f.demand, part, dataset, site, f.held(site), spare)
			}
		}
	}
	return sup
}

func (sup *supply) add(d Demand, part int, dataset *models.Dataset, site *models.Site, held models.Span, spare bool) {
	in := models.Input{CopyOf: models.CopyOf{Dataset: dataset.Name, SiteID: site.ID}, Since: held.Start}
	if dataset.ReplicaAt(site.Name) != nil {
		sup.inputs = append(sup.inputs, in)
		return
	}
	in.Erase = dataset.Rules.Erase || d.data.Erase
	room := sup.roomFrom(site, dataset, sup.inputs, models.Span{Start: d.now, End: held.End})
	if sup.stocked[in.CopyOf] && room <= d.now && sup.staysUntil(in.CopyOf, site, d.now, held.Start) {
		in.Since = d.now
		sup.inputs = append(sup.inputs, in)
		return
	}
	routes, verifying := Routes(sup.Inventory, dataset, site, d.data.Community), site.TimeToVerify(dataset.Size)
	from, by := max(room, d.now.Add(d.data.Leeway)), held.Start.Add(-verifying)
	if spare {
		from = max(from, by.Add(-site.Settings.Data.Ahead-quickest(routes, dataset.Size)))
	}
	transfer, found := sup.FirstTransfer(routes, dataset, site, from)
	endsBy := models.Forever
	if found {
		endsBy = max(by, transfer.End)
	}
	if shared := sup.underway(routes, in.CopyOf, models.Span{Start: d.now, End: endsBy}, room, held.Start); shared != nil {
		transfer, found = models.Hold{Span: shared.Span, PoolID: shared.PoolID, Amount: shared.Amount, Inputs: shared.Inputs}, true
	}
	start := models.Forever
	if found {
		in.Since, in.Source, in.Takes = max(d.now, transfer.Start), transfer.Inputs[0].Source, transfer.Inputs[0].Takes
		transfer.Part, transfer.Inputs, start = part, []models.Input{in}, transfer.End.Add(verifying+d.lead(site))
		sup.inputs, sup.transfers = append(sup.inputs, in), append(sup.transfers, transfer)
		transfer.ID = models.ID(-len(sup.transfers))
		sup.Snapshot = sup.Apply(models.Edit{Put: []models.Hold{transfer}})
	}
	if start > sup.start {
		sup.start, sup.late, sup.crowded = start, in, room > d.now
	}
}

// underway finds the first transfer that another booking has, that ends within a span from now, and that a hold which begins at a time could share.
func (s *Snapshot) underway(routes []Route, of models.CopyOf, within models.Span, room, begins models.Time) (first *models.Hold) {
	site := s.Inventory.Site(of.SiteID)
	for _, r := range routes {
		for h := range s.PoolHolds(r.Link.ID, models.Span{Start: max(within.Start, begins.Add(-site.Settings.Data.Keep)), End: within.End}) {
			since := max(within.Start, h.Start)
			if h.IsTransfer() && h.Inputs[0].CopyOf == of && h.End <= within.End && since >= room &&
				(first == nil || h.End < first.End) && s.staysUntil(of, site, since, max(since, begins)) {
				first = h
			}
		}
	}
	return first
}

// inputsOf gives a part's, once the data has been booked.
func (f *fitter) inputsOf(part int) (inputs []models.Input) {
	for _, in := range f.supply.inputs {
		if in.SiteID == f.chosen[part].site.ID && slices.Contains(f.demand.parts[part].Datasets, in.Dataset) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// MoveOf describes a hold that is a transfer.
func MoveOf(inv *models.Inventory, h *models.Hold) models.Move {
	in := h.Inputs[0]
	move := models.Move{
		Dataset: in.Dataset, From: in.Source, To: inv.Site(in.SiteID).Name,
		Span: h.Span, Link: inv.Pool(h.PoolID).Name, Bandwidth: models.Bandwidth(h.Amount),
	}
	if dataset := inv.DatasetNamed(in.Dataset); dataset != nil {
		move.Size = dataset.Size
	}
	return move
}

// lateness says why the data that would come soonest is not there for a start.
func (f *fitter) lateness() models.Shortage {
	inv, late, now := f.snapshot.Inventory, f.late, f.demand.now
	dataset, site := inv.DatasetNamed(late.late.Dataset), inv.Site(late.late.SiteID)
	short := models.Shortage{What: "time to move " + dataset.Name + " to " + site.Name, Needed: "more", Free: models.Seconds(f.span.Start - now).String()}
	short.Limit = "no link to it is open for long enough"
	if late.start < models.Forever {
		short.Span, short.Needed = models.Span{Start: now, End: late.start}, models.Seconds(late.start-now).String()
		move := MoveOf(inv, &late.transfers[slices.IndexFunc(late.transfers, func(h models.Hold) bool { return h.Inputs[0].CopyOf == late.late.CopyOf })])
		short.Limit = "its " + dataset.Size.Rounded() + " take " + move.Length().String() + " from " + move.From + ", at " + move.Bandwidth.String() + " of " + move.Link
		if !late.crowded && move.Start > now.Add(f.demand.data.Leeway) {
			short.Limit += ", which is not free sooner"
		}
	}
	if late.crowded {
		short.Limit = "the " + site.Settings.Data.Space.Rounded() + " that it has for staged copies are kept for other datasets"
	}
	return short
}
