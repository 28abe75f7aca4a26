package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// PairsText writes a map on one line: "biology, physics: 4".
func PairsText(pairs map[string]string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		entries = append(entries, strings.TrimSuffix(name+": "+pairs[name], ": "))
	}
	return strings.Join(entries, ", ")
}

// TextOf writes a value as people would type it. Zero and false are left out.
func TextOf(value any) string {
	switch text := fmt.Sprint(value); text {
	case "0", "0s", "false":
		return ""
	default:
		return text
	}
}

// PeriodBoundText writes one end of a period as a date, if it lies that far into a day.
func PeriodBoundText(t models.Time, intoDay models.Seconds) string {
	switch {
	case t == 0 || t == models.Forever:
		return ""
	case models.Seconds(t)%models.Day == 0:
		return t.Add(-intoDay).UTC().Format(time.DateOnly)
	}
	return t.String()
}
