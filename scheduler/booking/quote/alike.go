package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxAlikeTrials bounds how often a whole series is tried on one class or another, for all its parts together.
const maxAlikeTrials = 12

// candidate is a class for a part, with the occurrences that the counts say it would miss.
type candidate struct {
	class   *models.Class
	clashes int
}

// keepAlike gives each part that names no class the one with the fewest clashes, the least scarce first.
func (w *seriesOrder) keepAlike(ctx context.Context, view View) error {
	mixed, err := w.try(ctx, view, markClashes)
	if err != nil || mixed.Decisions == nil {
		return err
	}
	q, trialsLeft := mixed.Decisions[0].quoter, maxAlikeTrials
	given := map[*models.Class][]int{}
	for i, part := range w.asked.Parts {
		if part.Class != "" {
			continue
		}
		best, err := w.bestOf(ctx, view, i, q.candidates(i, given, mixed.Offer.Occurrences), &trialsLeft)
		if err != nil {
			return err
		}
		if best == nil {
			return models.InvalidField("repeat.alike", "no one class of host can give %s; ask for less, or let classes mix", part)
		}
		w.keepTo(view, i, best.class)
		given[best.class] = append(given[best.class], i)
	}
	return nil
}

// bestOf tries the series on a part's candidates for as long as one could do better. With no trials left it goes by the counts.
func (w *seriesOrder) bestOf(ctx context.Context, view View, part int, candidates []candidate, trialsLeft *int) (best *candidate, _ error) {
	for _, c := range candidates {
		if best != nil && (c.clashes >= best.clashes || *trialsLeft == 0) {
			break
		}
		if *trialsLeft > 0 {
			*trialsLeft--
			w.keepTo(view, part, c.class)
			p, err := w.try(ctx, view, markClashes)
			if errors.As(err, new(models.Invalid)) {
				continue
			} else if err != nil {
				return nil, err
			}
			c.clashes = models.Clashes(p.Offer.Occurrences)
		}
		if best == nil || c.clashes < best.clashes {
			best = &c
		}
	}
	return best, nil
}

func (w *seriesOrder) keepTo(view View, part int, class *models.Class) {
	w.Parts = slices.Clone(w.Parts)
	w.Parts[part].Site, w.Parts[part].Class = view.Snapshot().Inventory.Site(class.SiteID).Name, class.Name
}

// candidates ranks the classes that could serve a part beside those that they have been given. What clashes when classes mix clashes on each.
func (q *Quoter) candidates(part int, given map[*models.Class][]int, mixed []models.Occurrence) (all []candidate) {
	snapshot := q.snapshot
	if yielded, _ := q.yielded(); yielded != nil {
		snapshot = yielded
	}
	for i := range snapshot.Inventory.Classes {
		c := candidate{class: &snapshot.Inventory.Classes[i]}
		demand, possible := q.demand.Only(append(slices.Clip(given[c.class]), part), c.class)
		if !possible {
			continue
		}
		for _, o := range mixed {
			if o.Clash != nil || !snapshot.HasRoomByCount(demand, c.class, o.Span) {
				c.clashes++
			}
		}
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.clashes, b.clashes), cmp.Compare(a.class.GPUs, b.class.GPUs), cmp.Compare(a.class.Memory, b.class.Memory))
	})
	return all
}
