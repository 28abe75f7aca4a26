package quote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

func checkAnswers(invalid *models.Invalid, answers map[string]string) {
	if len(answers) > models.MaxQuestions*models.MaxPools {
		invalid.Add("answers", "give only those that its instruments ask for")
		return
	}
	for _, key := range slices.Sorted(maps.Keys(answers)) {
		CheckName(invalid, "answers."+key, answers[key])
	}
}

// training is how the owner stands with one instrument that needs it.
type training struct {
	until models.Time
	// ask says who could train them.
	ask string
}

// readTraining asks nothing of the view unless the order has an instrument that needs it.
func (o *Order) readTraining(ctx context.Context, view View) error {
	o.training = nil
	for name := range o.Pools {
		pool := view.Snapshot().Inventory.PoolNamed(name)
		if pool == nil || !pool.Rules.Training {
			continue
		}
		until, err := view.TrainingOf(ctx, o.owner)
		if err != nil {
			return err
		}
		t := training{until: until[pool.ID]}
		if t.until != models.Forever {
			if t.ask, err = view.WhomToAsk(ctx, pool, view.Now()); err != nil {
				return err
			}
		}
		if o.training == nil {
			o.training = map[models.ID]training{}
		}
		o.training[pool.ID] = t
	}
	return nil
}

func (g gate) admitInstrument(invalid *models.Invalid, pool *models.Pool) {
	field, whose := "pools."+pool.Name, "your"
	if g.agent != nil || g.asker.ID != g.owner {
		whose = "its owner's"
	}
	switch t := g.training[pool.ID]; {
	case pool.Rules.Training && t.until == 0:
		invalid.Add(field, "%s is only for people who have been trained on it, and %s training is not on record; ask %s", pool.Name, whose, t.ask)
	case pool.Rules.Training && t.until < g.earliestEnd():
		invalid.Add(field, "%s training on %s counts until %s, and a booking must have ended by then; ask %s to renew it", whose, pool.Name, t.until, t.ask)
	case g.Duration < pool.Rules.Shortest:
		invalid.Add("duration", "%s", tooShort(pool))
	}
}

func tooShort(pool *models.Pool) string {
	return fmt.Sprintf("%s is booked for at least %s; book that long, and release it when you are done", pool.Name, models.LengthText(pool.Rules.Shortest))
}

// admitAnswers holds a new booking to its instruments' questions.
func (g gate) admitAnswers(invalid *models.Invalid) {
	if g.changing != nil {
		return
	}
	var asked []string
	for _, pool := range g.pools {
		for _, question := range pool.Rules.Questions {
			key := question.Key()
			if !question.IsOptional() && strings.TrimSpace(g.Answers[key]) == "" && invalid.For("answers."+key) == "" {
				invalid.Add("answers."+key, "%s asks for “%s”; give an answer", pool.Name, question)
			}
			asked = append(asked, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(g.Answers)) {
		if !slices.Contains(asked, key) {
			invalid.Add("answers."+key, "nothing here asks for this; the questions are: %s", cmp.Or(strings.Join(asked, ", "), "none"))
		}
	}
}

// judgeGrid lets whoever finds an instrument free have it at once, and a booking keep the start that it has.
func (g gate) judgeGrid(o *obstacles, start models.Time) {
	if g.Queued || g.atOnce && start == g.Start || g.changing != nil && start == g.changing.Start {
		return
	}
	for _, pool := range g.pools {
		if next := pool.Rules.NextOnGrid(start); next != start {
			shortage := models.ShortageByRule(fmt.Sprintf("bookings of %s start every %s; the next such time is %s", pool.Name, pool.Rules.Grid, next))
			o.add(shortage, next)
		}
	}
}

// closedText says why a pool cannot be held for a span.
func closedText(pool *models.Pool, held models.Span) string {
	if i := slices.IndexFunc(pool.Rules.Closed, held.Overlaps); i >= 0 {
		return "it is closed on " + strings.Replace(pool.Rules.ClosedDays()[i], "..", " to ", 1)
	}
	return "it is open " + pool.Rules.Hours.String() + margins(pool)
}

// checkIn gives what a new booking needs, by the strictest of its instruments, or nil.
func (g gate) checkIn() (needed *models.CheckIn) {
	for _, pool := range g.pools {
		if within := pool.Rules.CheckInWithin; within > 0 && (needed == nil || within < needed.Within) {
			needed = &models.CheckIn{Within: within}
		}
	}
	return needed
}
