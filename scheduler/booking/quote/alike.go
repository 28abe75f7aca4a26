package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
)

// keepAlike gives each part that names no class the one with the fewest clashes, the least scarce first.
func (w *seriesOrder) keepAlike(ctx context.Context, view View) error {
	// What is wrong with the request as it was made is said as such, and not as a lack of classes.
	if _, err := w.try(ctx, view, false, -1); !errors.Is(err, ErrNoRoom) {
		return err
	}
	inv := view.Snapshot().Inventory
	for i, part := range w.asked.Parts {
		if part.Class != "" {
			continue
		}
		var best []models.Part
		fewest := len(w.starts) + 1
		for _, class := range candidateClasses(inv, part) {
			w.Parts = slices.Clone(w.Parts)
			w.Parts[i].Site, w.Parts[i].Class = inv.Site(class.SiteID).Name, class.Name
			p, err := w.try(ctx, view, false, fewest-1)
			if errors.Is(err, ErrNoRoom) || errors.As(err, new(models.Invalid)) {
				continue
			} else if err != nil {
				return err
			}
			best, fewest = w.Parts, models.Clashes(p.Offer.Occurrences)
			if fewest == 0 {
				break
			}
		}
		if best == nil {
			return models.InvalidField("repeat.alike", "no one class of host can give %s; ask for less, or let classes mix", part)
		}
		w.Parts = best
	}
	return nil
}

func candidateClasses(inv *models.Inventory, part models.Part) []models.Class {
	classes := slices.DeleteFunc(slices.Clone(inv.Classes), func(c models.Class) bool {
		return part.Site != "" && inv.Site(c.SiteID).Name != part.Site || c.Hosts.Len() < part.WholeHosts()
	})
	slices.SortStableFunc(classes, func(a, b models.Class) int {
		return cmp.Or(cmp.Compare(a.GPUs, b.GPUs), cmp.Compare(a.Memory, b.Memory))
	})
	return classes
}
