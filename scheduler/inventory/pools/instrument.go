package pools

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const maxQuestionLength = 100

// checkInstrument reads the rules that only an instrument has.
func (spec RulesSpec) checkInstrument(c check.Checker, rules *models.PoolRules, kind models.PoolKind, zone string) {
	rules.Training, rules.Contact = c.In("training").Flag(spec.Training), c.In("contact").Text(spec.Contact, check.MaxLineLength)
	rules.CheckInWithin, rules.Shortest = margin(c.In("check_in_within"), spec.CheckInWithin, kind), margin(c.In("shortest"), spec.Shortest, kind)
	rules.Grid = margin(c.In("grid"), spec.Grid, kind)
	if rules.Grid > 0 && models.Day%rules.Grid != 0 {
		c.In("grid").Reject(spec.Grid, "write a step that a day divides into, such as 15m or 2h")
	}
	rules.Closed, rules.Questions = closedDays(c.In("closed_days"), spec.ClosedDays, models.Zone(zone)), questions(c.In("questions"), spec.Questions)
	if rules.Grid > 0 || rules.Closed != nil {
		rules.TimeZone = zone
	}
	for key, isSet := range map[string]bool{"training": rules.Training, "closed_days": rules.Closed != nil, "questions": rules.Questions != nil} {
		if isSet && !c.Failed() {
			onlyFor(c.In(key), models.PoolInstrument, kind)
		}
	}
}

// closedDays puts them in order, and joins those that touch.
func closedDays(c check.Checker, texts []string, zone *time.Location) (closed []models.Span) {
	if len(texts) > models.MaxClosedDays {
		c.Fail("list at most %d days or ranges: leave out those that have passed", models.MaxClosedDays)
		return nil
	}
	var spans []models.Span
	for _, text := range texts {
		from, to, _ := strings.Cut(text, "..")
		first, badFirst := time.ParseInLocation(time.DateOnly, strings.TrimSpace(from), zone)
		last, badLast := time.ParseInLocation(time.DateOnly, strings.TrimSpace(cmp.Or(to, from)), zone)
		if badFirst != nil || badLast != nil || last.Before(first) || first.Year() < 2000 {
			c.Reject(text, "write a day such as 2027-05-01, or a range such as 2027-12-24..2027-12-31")
			continue
		}
		spans = append(spans, models.Span{Start: models.TimeOf(first), End: models.TimeOf(last.AddDate(0, 0, 1))})
	}
	slices.SortFunc(spans, func(a, b models.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		if n := len(closed); n > 0 && span.Start <= closed[n-1].End {
			closed[n-1].End = max(closed[n-1].End, span.End)
		} else {
			closed = append(closed, span)
		}
	}
	return closed
}

func questions(c check.Checker, texts []string) (all []models.PoolQuestion) {
	for _, text := range texts {
		question := models.PoolQuestion(c.Text(text, maxQuestionLength))
		switch {
		case len(all) == models.MaxQuestions:
			c.Fail("ask at most %d questions", models.MaxQuestions)
			return all
		case question.Key() == "":
			c.Reject(text, "write a few words, such as Cost code")
		case slices.ContainsFunc(all, func(other models.PoolQuestion) bool { return other.Key() == question.Key() }):
			c.Fail("%q is asked twice: keep one", question)
		}
		all = append(all, question)
	}
	return all
}
