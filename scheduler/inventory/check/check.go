// Package check reads values as people type them, in a form or a federation file, and gathers what is
// wrong with each at its field. It knows nothing of what is stored.
package check

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

// Limits of what can be described.
const (
	maxNameLength        = 63
	MaxLineLength        = 200
	MaxDescriptionLength = 2000
	// maxProblems are listed at once. A file can have a fault in each of half a million values.
	maxProblems = 1000
)

// Names appear in addresses, commands and host lists, so they need no quoting in any.
var PlainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// Checker turns what an operator typed, in a file or a form, into values, and
// collects what is wrong under each field's path, such as "sites[0].hosts[1].cores".
type Checker struct {
	Path     string
	Problems *models.Invalid
}

func New() Checker { return Checker{Problems: new(models.Invalid)} }

// In gives the checker of a field.
func (c Checker) In(key string) Checker {
	c.Path = strings.TrimPrefix(c.Path+"."+key, ".")
	return c
}

// Item gives the checker of an entry in a list.
func (c Checker) Item(i int) Checker {
	c.Path += "[" + strconv.Itoa(i) + "]"
	return c
}

func (c Checker) Fail(format string, args ...any) {
	if !c.Full() {
		c.Problems.Add(c.Path, format, args...)
	}
}

func (c Checker) Full() bool { return len(*c.Problems) >= maxProblems }

// Failed reports whether anything is wrong so far, in this field or another.
func (c Checker) Failed() bool { return len(*c.Problems) > 0 }

func (c Checker) Err() error { return WithoutConsequences(*c.Problems).Err() }

// Parse reads text with one of the parsers whose errors say how to mend it.
func Parse[T any](c Checker, text string, parse func(string) (T, error)) T {
	value, err := parse(text)
	if err != nil {
		c.Reject(text, err.Error())
	}
	return value
}

func (c Checker) Reject(text, fix string) {
	if Blank(text) {
		c.Fail("this is needed: %s", fix)
	} else {
		c.Fail("%.60q cannot be used: %s", text, fix)
	}
}

func Blank(text string) bool { return strings.TrimSpace(text) == "" }

func (c Checker) Name(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxNameLength || !PlainName.MatchString(text) {
		c.Reject(text, "write up to "+strconv.Itoa(maxNameLength)+" letters (a to z), digits, dots, hyphens and underscores, beginning with a letter or digit")
	}
	return text
}

// Once refuses a name that an earlier entry of the file has.
func (c Checker) Once(seen map[string]bool, name string) {
	if seen[name] && name != "" {
		c.Fail("%q is described twice: join the two entries, or rename one", name)
	}
	seen[name] = true
}

// Known refuses a name that nothing has.
func (c Checker) Known(names map[string]bool, noun, name string) {
	if names[name] || c.Full() {
		return
	}
	if len(names) == 0 {
		c.Fail("there is no %s %.60q: add it first", noun, name)
		return
	}
	c.Fail("there is no %s %.60q: add it, or choose from %.300s", noun, name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}

// Text reads prose, which may be empty.
func (c Checker) Text(text string, limit int) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	c.Storable(text, limit)
	return text
}

func (c Checker) Storable(text string, limit int) {
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		c.Fail("remove the control characters, and use UTF-8")
	case utf8.RuneCountInString(text) > limit:
		c.Fail("use at most %d characters", limit)
	}
}

func (c Checker) Number(text string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		c.Reject(text, "write a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

func (c Checker) Factor(text string, least, most float64) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n >= least && n <= most) {
		c.Reject(text, fmt.Sprintf("write a number from %g to %g, such as 1.5", least, most))
		return least
	}
	return n
}

func (c Checker) Length(text string, least, most models.Seconds) models.Seconds {
	length := Parse(c, text, models.ParseSeconds)
	if length < least || length > most {
		c.Reject(text, fmt.Sprintf("write a length from %s to %s", least, most))
		return least
	}
	return length
}

// Unused refuses settings that the site's driver would ignore.
func (c Checker) Unused(entry any, whose string) {
	if !reflect.ValueOf(entry).IsZero() {
		c.Fail("these settings are for %s: change the site's driver, or remove them", whose)
	}
}

func (c Checker) Flag(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		c.Reject(text, "write true or false")
	}
	return false
}

// Choice reads one of a few words, in any letter case.
func Choice[T ~string](c Checker, text string, choices ...T) T {
	words := make([]string, len(choices))
	for i, word := range choices {
		if words[i] = string(word); strings.EqualFold(words[i], strings.TrimSpace(text)) {
			return word
		}
	}
	c.Reject(text, "choose from "+strings.Join(words, ", "))
	return ""
}

func SortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// WithoutConsequences keeps the first problem of each field, and none from
// inside a field that is wrong as a whole.
func WithoutConsequences(problems models.Invalid) models.Invalid {
	wrong := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(problems), func(problem models.FieldError) bool {
		for path := problem.Field; path != ""; path = ParentOf(path) {
			if wrong[path] {
				return true
			}
		}
		wrong[problem.Field] = true
		return false
	})
}

func ParentOf(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }
