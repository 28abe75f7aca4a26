package models

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Bytes is an amount of memory or storage.
type Bytes int64

// Binary units.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

const maxBytes = 1 << 60

// humanize would read "16" as bytes, "16G" as decimal and "1,5GiB" as 15 GiB:
// none is safe to guess.
var sizeWithUnit = regexp.MustCompile(`(?i)^\d+(\.\d+)? ?([kmgtp]i?)?b$`)

// ParseBytes reads a size with its unit, such as "16GiB" or "500 GB".
func ParseBytes(text string) (Bytes, error) {
	text = strings.TrimSpace(text)
	if !sizeWithUnit.MatchString(text) {
		return 0, errors.New(doubtAboutSize(text) + "write a number and its unit, such as 16GiB, 1.5TiB or 500MB")
	}
	n, err := humanize.ParseBytes(text)
	if err != nil || n > maxBytes {
		return 0, errors.New("use a size of at most 1024PiB")
	}
	return Bytes(n), nil
}

// doubtAboutSize says why a size that a person would understand is refused.
func doubtAboutSize(text string) string {
	switch {
	case sizeWithUnit.MatchString(strings.ReplaceAll(text, ",", "")):
		return "a comma could mark decimals or thousands; "
	case sizeWithUnit.MatchString(text + "GiB"):
		return "the unit is missing; "
	case sizeWithUnit.MatchString(text + "iB"):
		return "the unit could be decimal or binary; "
	}
	return ""
}

// String writes the exact size in the largest unit that divides it.
func (b Bytes) String() string { return strings.Replace(b.Text(), " ", "", 1) }

// Text is String for people: "128 GiB".
func (b Bytes) Text() string {
	units := []struct {
		size Bytes
		name string
	}{{TiB, "TiB"}, {GiB, "GiB"}, {1e9, "GB"}, {MiB, "MiB"}, {1e6, "MB"}, {KiB, "KiB"}}
	for _, unit := range units {
		if b != 0 && b%unit.size == 0 {
			return strconv.FormatInt(int64(b/unit.size), 10) + " " + unit.name
		}
	}
	return strconv.FormatInt(int64(b), 10) + " B"
}

// Rounded writes the size for a reader, such as "1.9 GiB".
func (b Bytes) Rounded() string {
	return strings.Replace(humanize.IBytes(uint64(max(0, b))), ".0 ", " ", 1)
}
