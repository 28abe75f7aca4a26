package sheet

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Column is one that a file may have.
type Column struct {
	Name     string
	Kind     Kind
	Required bool
	// Also are other headings that people give it.
	Also []string
}

// Names lists the columns as a header has them.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// header is a row, read as one.
type header struct {
	record
	places                     []place
	missing, repeated, ignored []string
}

// place is where a file has a column, with the unit that its heading gives.
type place struct {
	Column
	index int
	unit  string
}

func readHeader(r record, columns []Column) *header {
	h := &header{record: r}
	has := func(name string) bool {
		return slices.ContainsFunc(h.places, func(p place) bool { return p.Name == name })
	}
	headings := r.cells[:min(len(r.cells), maxColumns)]
	for i, heading := range headings {
		p, known := placeOf(trim(heading), columns, headings)
		p.index = i
		switch {
		case known && has(p.Name):
			h.repeated = append(h.repeated, p.Name)
		case known:
			h.places = append(h.places, p)
		case trim(heading) != "":
			h.ignored = append(h.ignored, trim(heading))
		}
	}
	for _, column := range columns {
		if column.Required && !has(column.Name) {
			h.missing = append(h.missing, column.Name)
		}
	}
	return h
}

// A unit stands in brackets or, if it is one of size, as the last word: "Memory (GiB)", "memory_gb".
var headingWithUnit = regexp.MustCompile(`^(.+?)(?:\s*[(\[](?:in )?([A-Za-z/]+)[)\]]|(?: in)?[ _/]+((?i:[MGT]i?B)))$`)

func splitUnit(heading string) (name, unit string) {
	if match := headingWithUnit.FindStringSubmatch(trim(heading)); match != nil {
		return match[1], match[2] + match[3]
	}
	return heading, ""
}

// placeOf finds a heading's column. Another name counts only where no heading has the column's own.
func placeOf(heading string, columns []Column, headings []string) (place, bool) {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == heading }); i >= 0 {
		return place{Column: columns[i]}, true
	}
	name, unit := splitUnit(heading)
	for _, c := range columns {
		if spelledLike(heading)(c.Name) {
			return place{Column: c}, true
		}
		hasOwnName := func(other string) bool {
			name, _ := splitUnit(other)
			return spelledLike(name)(c.Name)
		}
		named := spelledLike(name)(c.Name) || slices.ContainsFunc(c.Also, spelledLike(name)) && !slices.ContainsFunc(headings, hasOwnName)
		if named && (unit == "" || c.Kind == Quantity) {
			return place{Column: c, unit: unit}, true
		}
	}
	return place{}, false
}

// spelledLike disregards letter case, spaces and punctuation: "GPU Model" is gpu_model.
func spelledLike(heading string) func(string) bool {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
	}
	want := letters(heading)
	return func(name string) bool { return letters(name) == want }
}

func (h *header) complete() bool { return len(h.missing) == 0 }

func (h *header) err() error {
	missing := strings.Join(h.missing, ", ")
	switch {
	case len(h.places) == 0:
		return unusable("there is no header in the first %d rows: put one above the data, with the columns %s", maxTitleRows, missing)
	case !h.complete():
		return unusable("the header in row %d has no column for %s: add or rename one", h.number, missing)
	case h.repeated != nil:
		return unusable("the header in row %d has more than one column for %s: keep one", h.number, strings.Join(h.repeated, ", "))
	}
	return nil
}
