// Package models holds Berth's words as plain types: sites, hosts, pools,
// communities, contracts, bookings and holds. It knows nothing of how they are
// planned, queried or shown.
package models

import (
	"database/sql/driver"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ID identifies a stored row. Zero means none, and is stored as NULL so that
// foreign keys accept it.
type ID int64

// ParseID reads an ID from an address. Anything unreadable names nothing.
func ParseID(text string) (ID, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n <= 0 {
		return 0, ErrNotFound
	}
	return ID(n), nil
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Value implements driver.Valuer.
func (id ID) Value() (driver.Value, error) {
	if id == 0 {
		return nil, nil
	}
	return int64(id), nil
}

// Count writes an amount with its noun: "1 host", "4 hosts".
func Count[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// IsText reports whether both databases can store a string.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// Storable makes such a string of whatever a site or a program said.
func Storable(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD")
}

// Clipped is the Storable start of a string, of at most about so many bytes.
func Clipped(s string, most int) string { return Storable(s[:min(len(s), most)]) }
