package sheet

import (
	"encoding/csv"
	"errors"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// openText reads CSV with the separator under which it has a header.
func openText(content []byte, columns []Column) (*File, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	switch {
	case err != nil || strings.ContainsRune(text, 0):
		return nil, unusable("this is not text in UTF-8, or in UTF-16 with a byte-order mark: %s", saveAsUTF8)
	case trim(text) == "":
		return nil, unusable("the file is empty")
	}
	var best *header
	var rest source
	var d dialect
	for _, separator := range ",;\t|" {
		next := records(text, separator)
		h, err := findHeader(next, columns)
		if err != nil {
			return nil, err
		}
		if best == nil || nearer(best, h) == h {
			best, rest, d = h, next, dialect{separator: separator}
		}
	}
	return readRows(rest, best, d)
}

// records is strict about quotes: a stray one would otherwise swallow the rows after it unnoticed.
func records(text string, separator rune) source {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	linesInCells := 0
	return func() (record, error) {
		cells, err := r.Read()
		if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
			return record{number: wrong.StartLine - linesInCells, fault: `a double quote is out of place or not closed: put quotes around the whole value, and write "" for one inside it`}, nil
		}
		if err != nil {
			return record{}, err
		}
		line, _ := r.FieldPos(0)
		number := line - linesInCells
		for _, cell := range cells {
			linesInCells += strings.Count(cell, "\n")
		}
		return record{number: number, cells: cells}, nil
	}
}
