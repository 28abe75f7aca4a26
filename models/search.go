package models

import "strings"

const (
	// MaxSearch is the most characters of a search that count.
	MaxSearch      = 200
	maxSearchWords = 8
	// MaxExport is the most rows of a stored list that one file may have. A spreadsheet opens few more.
	MaxExport = 1_000_000
)

// Search asks for some rows of a list. The zero Search asks for all, in the list's own order.
type Search struct {
	// Text has words that a row must all have, in any letter case.
	Text string
	// Sort names a column. One that the list does not know leaves its own order.
	Sort       string
	Descending bool
	Skip, Take int
	// After, for a list in order of ID, leaves out the rows up to that one.
	After ID
}

// Words are those of the text, in lower case.
func (s Search) Words() []string {
	words := strings.Fields(strings.ToLower(s.Text))
	return words[:min(len(words), maxSearchWords)]
}
