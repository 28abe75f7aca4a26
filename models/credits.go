package models

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"
)

// Credits is an amount of credit, in millionths.
type Credits int64

const (
	// Credit is one whole credit.
	Credit Credits = 1_000_000
	// MaxCredits bounds every price, cost and budget, so that sums of a few cannot overflow.
	MaxCredits = 1_000_000_000_000 * Credit

	creditDigits = 6
)

var (
	// errTooManyCredits reports an amount above MaxCredits.
	errTooManyCredits = errors.New("use at most 1000000000000 credits")

	plainDecimal = regexp.MustCompile(`^\d{1,30}(\.\d{1,30})?$`)
)

// ParseAmount reads a price or an amount of credit exactly, such as "0.25".
func ParseAmount(text string) (decimal.Decimal, error) {
	text = strings.TrimSpace(text)
	if !plainDecimal.MatchString(text) {
		return decimal.Zero, errors.New("write a number from 0 up, with a point for decimals and no separators, such as 1500 or 0.25")
	}
	amount := decimal.RequireFromString(text)
	_, err := RoundCredits(amount)
	return amount, err
}

// ParseCredits reads an amount of credit, to the nearest millionth.
func ParseCredits(text string) (Credits, error) {
	amount, err := ParseAmount(text)
	if err != nil {
		return 0, err
	}
	return RoundCredits(amount)
}

// RoundCredits rounds half up to a millionth.
func RoundCredits(amount decimal.Decimal) (Credits, error) {
	if amount.Abs().GreaterThan(MaxCredits.Decimal()) {
		return 0, errTooManyCredits
	}
	return Credits(amount.Round(creditDigits).Shift(creditDigits).IntPart()), nil
}

// Decimal gives the amount in whole credits.
func (c Credits) Decimal() decimal.Decimal { return decimal.New(int64(c), -creditDigits) }

// String writes the exact amount, without trailing zeros.
func (c Credits) String() string { return c.Decimal().String() }

// Text is the one way to write an amount for people: to the hundredth, or in full where that would show nothing.
func (c Credits) Text() string {
	if rounded := c.Decimal().Round(2); !rounded.IsZero() {
		return PriceText(rounded)
	}
	return PriceText(c.Decimal())
}

// PriceText writes all of a number's digits and at least its hundredths, such as "1,250.50" or "0.002".
func PriceText(price decimal.Decimal) string {
	_, fraction, _ := strings.Cut(price.String(), ".")
	text := humanize.Comma(price.Abs().IntPart()) + "." + fraction + strings.Repeat("0", max(0, 2-len(fraction)))
	if price.IsNegative() {
		return "−" + text
	}
	return text
}
