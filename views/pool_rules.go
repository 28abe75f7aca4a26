package views

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth-portal/berth/models"
)

// poolKindText is "licence", or "link between north and south".
func poolKindText(pool models.Pool) string {
	if len(pool.Ends) > 0 {
		return string(pool.Kind) + " between " + english.WordSeries(pool.Ends, "and")
	}
	return string(pool.Kind)
}

// expiryWarning is "expires in 12 days", or nothing while that is far off.
func expiryWarning(pool models.Pool, now models.Time) (colouring, string) {
	switch left := models.Seconds(pool.Rules.Expires - now); {
	case pool.Rules.Expires == 0, pool.Size == 0, left > models.ExpiryNotice:
		return tonePlain, ""
	case left <= 0:
		return toneBad, "has expired"
	case left < models.Day:
		return toneWarn, "expires within a day"
	default:
		return toneWarn, "expires in " + models.Count(left/models.Day, "day")
	}
}

// ruleSentences says who may book a pool, where and when.
func ruleSentences(ctx context.Context, pool models.Pool, site *models.Site) []string {
	rules := pool.Rules
	sentences := []string{entitledSentence(pool)}
	if len(rules.ValidSites) > 0 {
		sentences = append(sentences, "It is valid only with hosts at "+english.WordSeries(rules.ValidSites, "or")+".")
	}
	if rules.Hours.Always() {
		sentences = append(sentences, "It can be booked for any time of day.")
	} else {
		sentences = append(sentences, "It is open "+rules.Hours.String()+".")
	}
	if margins := marginsText(rules); margins != "" {
		sentences = append(sentences, "Each booking also holds it for "+margins+". That time is not charged.")
		if !rules.Hours.Always() {
			sentences = append(sentences, "Set-up and clear-down must fall within the opening hours too.")
		}
	}
	sentences = append(sentences, instrumentSentences(rules, ViewerOf(ctx).Now)...)
	if rules.NeedsApproval && site != nil {
		sentences = append(sentences, "Each booking waits for an operator of "+site.Name+" to approve it, and keeps its place meanwhile.")
	} else if rules.NeedsApproval {
		sentences = append(sentences, "Each booking waits for an operator to approve it, and keeps its place meanwhile.")
	}
	if rules.Expires != 0 {
		sentences = append(sentences, "Bookings must end by "+TimeText(ctx, rules.Expires)+", when it expires.")
	}
	return sentences
}

func entitledSentence(pool models.Pool) string {
	if len(pool.Rules.Entitled) == 0 {
		return "Every community may book it."
	}
	names := slices.Sorted(maps.Keys(pool.Rules.Entitled))
	for i, name := range names {
		if limit := pool.Rules.Entitled[name]; limit > 0 {
			names[i] += " (up to " + pool.Amount(limit) + " at once)"
		}
	}
	return "Only " + english.WordSeries(names, "and") + " may book it."
}

func marginsText(rules models.PoolRules) string {
	var margins []string
	if rules.SetUp > 0 {
		margins = append(margins, models.LengthText(rules.SetUp)+" before, to set up")
	}
	if rules.ClearDown > 0 {
		margins = append(margins, models.LengthText(rules.ClearDown)+" after, to clear down")
	}
	return english.WordSeries(margins, "and")
}

func instrumentSentences(rules models.PoolRules, now models.Time) (sentences []string) {
	say := func(applies bool, sentence string) {
		if applies {
			sentences = append(sentences, sentence)
		}
	}
	rules.Closed = slices.DeleteFunc(slices.Clone(rules.Closed), func(days models.Span) bool { return days.End <= now })
	var questions []string
	for _, question := range rules.Questions {
		questions = append(questions, "“"+string(question)+"”")
	}
	say(len(rules.Closed) > 0, "It is closed on "+strings.ReplaceAll(english.WordSeries(rules.ClosedDays(), "and"), "..", " to ")+".")
	say(rules.Training, "Only people who have been trained on it may book it.")
	say(rules.Shortest > 0, "A booking lasts at least "+models.LengthText(rules.Shortest)+".")
	say(rules.Grid > 0, "Bookings start every "+models.LengthText(rules.Grid)+", or right away if it is free.")
	say(rules.CheckInWithin > 0, "Check in within "+models.LengthText(rules.CheckInWithin)+" of the start, or the booking is released and pays the cancellation fee.")
	say(questions != nil, "Each booking is asked for "+english.WordSeries(questions, "and")+".")
	say(rules.Contact != "", "For questions, ask "+strings.TrimSuffix(rules.Contact, ".")+".")
	return sentences
}
