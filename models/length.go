package models

import (
	"errors"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

var lengthTerm = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,9})?)\s*([a-z]+)[\s,]*`)

// ParseLength reads a length of time as people write it: "2h", "90 min", "1.5 hours", "3 days 4 h".
func ParseLength(text string) (Seconds, error) {
	var total decimal.Decimal
	for rest := strings.ToLower(strings.TrimSpace(text)); rest != ""; {
		term := lengthTerm.FindStringSubmatch(rest)
		if term == nil || unitOf(term[2]) == 0 {
			return 0, errors.New("write a length with its unit, such as 2 h, 90 min or 3 days")
		}
		total = total.Add(decimal.RequireFromString(term[1]).Mul(decimal.NewFromInt(int64(unitOf(term[2])))))
		rest = rest[len(term[0]):]
	}
	if total.GreaterThan(decimal.NewFromInt(int64(100 * MaxDuration))) {
		return 0, errors.New("use a shorter length")
	}
	if !total.IsInteger() || total.IsZero() {
		return 0, errors.New("use a length of one or more whole seconds")
	}
	return Seconds(total.IntPart()), nil
}

func unitOf(word string) Seconds {
	switch word {
	case "s", "sec", "secs", "second", "seconds":
		return 1
	case "m", "min", "mins", "minute", "minutes":
		return Minute
	case "h", "hr", "hrs", "hour", "hours":
		return Hour
	case "d", "day", "days":
		return Day
	case "w", "week", "weeks":
		return 7 * Day
	}
	return 0
}
