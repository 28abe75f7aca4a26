package quote

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// MovePart gives a part that names no site, and has missed a claim, another one if any has room and can have its data by the start.
// It takes no more cores or GPUs there, so no price rises and no quota is broken. The other parts stay as they are.
func MovePart(ctx context.Context, view View, b *models.Booking, part int) (*models.Site, *Decision, error) {
	if b.Parts[part].Site != "" || b.Start <= view.Now() {
		return nil, nil, nil
	}
	inv, from := view.Snapshot().Inventory, b.SiteOf(part)
	whole, err := reorder(ctx, view, b)
	if err != nil || whole.resolveApplication(inv) != nil {
		return nil, nil, err
	}
	// A session must still be able to span its sites.
	whole.Start, whole.Parts = b.Start, slices.Clone(b.Parts)
	alone := true
	for i := range whole.Parts {
		if i != part {
			whole.Parts[i].Site, alone = inv.Site(b.SiteOf(i)).Name, alone && b.SiteOf(i) != from
		}
	}
	beside, tried := newGate(view.Snapshot(), view.Now(), whole), []models.ID{from}
	one := whole
	one.Parts, one.Pools = []models.Part{b.Parts[part]}, nil
	one.Parts[0].Splittable = false
	one.within = func(site *models.Site) bool {
		return !slices.Contains(tried, site.ID) && beside.open(b.Parts[part], site)
	}
	old := slices.Concat(HoldsOfPart(b, part), unwantedTransfers(b, part))
	was := SizeOn(inv, b.Parts[part], models.HostsHeld(old))
	for without := view.Snapshot().Apply(models.Edit{Drop: old}); ; {
		q, err := newQuoter(without, view.Now(), one)
		if err != nil {
			return nil, nil, nil //nolint:nilerr // No other site may take it.
		}
		fit, edit, placed := without.Place(q.demand, b.Start)
		if !placed {
			return nil, nil, nil
		}
		to := fit.Parts[0]
		items := pricing.Moved(b.Items, b.Prices, from, to.Site.ID, was, models.Size{Cores: to.Cores, GPUs: to.GPUs}, alone)
		credits, err := Cost(items, b.Length())
		tried = append(tried, to.Site.ID)
		if err != nil || credits < b.CancelFee || to.Cores > was.Cores || to.GPUs > was.GPUs {
			continue
		}
		for i := range edit.Put {
			if edit.Put[i].BookingID == 0 {
				edit.Put[i].Part = part
			}
		}
		edit.Drop = slices.Concat(old, edit.Drop)
		offer := models.Offer{Span: b.Span, Items: items, Cost: credits, Parts: b.Parts, Cores: b.Cores - was.Cores + to.Cores, GPUs: b.GPUs - was.GPUs + to.GPUs}
		return to.Site, &Decision{Offer: offer, Edit: edit}, nil
	}
}

// unwantedTransfers gives a part's, but for those whose data another part at its site reads too.
func unwantedTransfers(b *models.Booking, part int) []models.Hold {
	return slices.DeleteFunc(b.Transfers(), func(transfer models.Hold) bool {
		return transfer.Part != part || slices.ContainsFunc(b.Current(), func(h models.Hold) bool {
			return h.Part != part && slices.ContainsFunc(h.Inputs, func(in models.Input) bool { return in.CopyOf == transfer.Inputs[0].CopyOf })
		})
	})
}
