package record

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// movePart gives a part that names no site, and has missed a claim, another one if any has room and can have its data by the start.
// It takes no more cores or GPUs there, so no price rises and no quota is broken. The other parts stay as they are.
func movePart(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int) (*models.Site, error) {
	if b.Parts[part].Site != "" || b.Start <= tx.Now {
		return nil, nil
	}
	inv, from := tx.Snapshot().Inventory, b.SiteOf(part)
	whole, err := quote.Reorder(ctx, tx.Store, b)
	if err != nil || whole.SettleApplication(inv) != nil {
		return nil, err
	}
	// A session must still be able to span its sites.
	whole.Start, whole.Parts = b.Start, slices.Clone(b.Parts)
	alone := true
	for i := range whole.Parts {
		if i != part {
			whole.Parts[i].Site, alone = inv.Site(b.SiteOf(i)).Name, alone && b.SiteOf(i) != from
		}
	}
	beside, tried := quote.NewGate(tx.Snapshot(), tx.Now, whole), []models.ID{from}
	one := whole
	one.Parts, one.Pools = []models.Part{b.Parts[part]}, nil
	one.Parts[0].Splittable = false
	one.Within = func(site *models.Site) bool {
		return !slices.Contains(tried, site.ID) && beside.Open(b.Parts[part], site)
	}
	old := slices.Concat(quote.HoldsOfPart(b, part), unwantedTransfers(b, part))
	was := quote.SizeOn(inv, b.Parts[part], models.HostsHeld(old))
	for without := tx.Snapshot().Apply(models.Edit{Drop: old}); ; {
		q, err := quote.NewQuoter(without, tx.Now, one)
		if err != nil {
			return nil, nil //nolint:nilerr // No other site may take it.
		}
		fit, edit, placed := without.Place(q.Demand, b.Start)
		if !placed {
			return nil, nil
		}
		to := fit.Parts[0]
		items := pricing.Moved(b.Items, b.Prices, from, to.Site.ID, was, models.Size{Cores: to.Cores, GPUs: to.GPUs}, alone)
		credits, err := quote.Cost(items, b.Length())
		if tried = append(tried, to.Site.ID); err != nil || credits < b.CancelFee || to.Cores > was.Cores || to.GPUs > was.GPUs {
			continue
		}
		for i := range edit.Put {
			if edit.Put[i].BookingID == 0 {
				edit.Put[i].Part = part
			}
		}
		edit.Drop = slices.Concat(old, edit.Drop)
		offer := models.Offer{Span: b.Span, Items: items, Cost: credits, Parts: b.Parts, Cores: b.Cores - was.Cores + to.Cores, GPUs: b.GPUs - was.GPUs + to.GPUs}
		return to.Site, Retime(ctx, tx, b, offer, edit)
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
