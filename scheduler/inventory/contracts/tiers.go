package contracts

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// EditTier changes what a tier's contracts may book from now on. What is booked stays.
func (s *Service) EditTier(ctx context.Context, actor models.Actor, rules models.TierRules) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		if !slices.ContainsFunc(e.Before.Tiers, func(r models.TierRules) bool { return r.Tier == rules.Tier }) {
			return models.ErrNotFound
		}
		rules.Promise = c.In("promise").Text(rules.Promise, check.MaxLineLength)
		if rules.Promise == "" {
			c.In("promise").Reject("", "tell members in a few words what the tier is for")
		}
		all := models.Timings()
		var chosen []models.Timing
		for _, timing := range rules.Timings {
			chosen = append(chosen, check.Choice(c.In("timings"), string(timing), all...))
		}
		rules.Timings = slices.DeleteFunc(all, func(t models.Timing) bool { return !slices.Contains(chosen, t) })
		if err := c.Err(); err != nil {
			return err
		}
		stored := e.Before.RulesOf(rules.Tier)
		var d edit.Differences
		d.Compare("timings", stored.Timings, rules.Timings)
		d.Compare("promise", stored.Promise, rules.Promise)
		d.Compare("may be preempted", stored.Preemptible, rules.Preemptible)
		d.Compare("may preempt", stored.MayPreempt, rules.MayPreempt)
		if !e.NoteChanges("tier "+string(rules.Tier), d) {
			return nil
		}
		e.Tx.InventoryChanged()
		return e.Tx.SaveTier(ctx, &rules)
	})
}
