package models

import (
	"maps"
	"slices"
	"strings"
)

// Wording is the booking's name, and those of the sites and pools that it asked for. Searches find it by them.
func (b *Booking) Wording() string {
	names := []string{b.Name}
	for i := range b.Parts {
		names = append(names, b.Parts[i].Site)
	}
	return strings.Join(append(names, slices.Sorted(maps.Keys(b.Pools))...), " ")
}
