package views

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/berth-portal/berth/models"
)

// CreditsText writes "1,250.50 credits", in the federation's own unit.
func CreditsText(ctx context.Context, amount models.Credits) string {
	return amount.Text() + " " + unitOf(ctx)
}

const credits = "credits"

// unitOf is the federation's name for its credits.
func unitOf(ctx context.Context) string {
	if unit := ViewerOf(ctx).Unit; unit != nil {
		return cmp.Or(unit(), credits)
	}
	return credits
}

func unitHeading(ctx context.Context) string { return strings.TrimSuffix(Sentence(unitOf(ctx)), ".") }

var (
	amountInMessage  = regexp.MustCompile(`(^|[ (])(\d+(?:\.\d+)?) credits?\b`)
	creditsInMessage = regexp.MustCompile(`\bcredits( in | at the price)`)
)

// inUnit has a service's words, which the API shares, write amounts as pages do.
func inUnit(ctx context.Context, message string) string {
	message = amountInMessage.ReplaceAllStringFunc(message, func(match string) string {
		found := amountInMessage.FindStringSubmatch(match)
		return found[1] + numberText(found[2], true) + " " + unitOf(ctx)
	})
	return creditsInMessage.ReplaceAllString(message, strings.ReplaceAll(unitOf(ctx), "$", "$$")+"${1}")
}

// numberText rewrites a number, a sum of credit or a length that a service has written. It leaves anything else as it is.
func numberText(written string, isCredits bool) string {
	if length, err := time.ParseDuration(written); err == nil && written != "0" {
		return models.LengthText(models.Seconds(length / time.Second))
	}
	if amount, err := models.ParseCredits(written); err == nil && isCredits {
		return amount.Text()
	}
	if number, err := strconv.ParseFloat(written, 64); err == nil {
		return humanize.Commaf(number)
	}
	return written
}

// limitAmountText writes an amount of what a limit counts.
func limitAmountText(l models.Limit, n int64) string {
	return numberText(l.Rough(n), l.What() == credits)
}

// limitText reads as a rule: "at most 8,000.00 credits a month".
func limitText(ctx context.Context, l models.Limit) string {
	if l.What() == credits {
		return inUnit(ctx, l.String())
	}
	return strings.Replace(l.String(), l.Amount(l.Most), limitAmountText(l, l.Most), 1)
}
