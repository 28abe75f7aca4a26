package models

// AppliedEntry is what a federation file gave some things when it was last applied.
type AppliedEntry struct {
	ID ID
	// Things are named as in "pool solver". Hosts that were described alike share an entry.
	Things []string `gorm:"serializer:json"`
	// Given has the values that are not empty, by key, such as "prices.core_hour".
	Given map[string]string `gorm:"serializer:json"`
	// File is the same for all things that were applied together.
	File string
	// Dropped says that the file has since been applied without them.
	Dropped bool
}
