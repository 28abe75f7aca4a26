package inventory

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
	maxLineLength        = 200
	maxDescriptionLength = 2000
	// maxProblems are listed at once. A file can have a fault in each of half a million values.
	maxProblems = 1000
)

// Names appear in addresses, commands and host lists, so they need no quoting in any.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// checker turns what an operator typed, in a file or a form, into values, and
// collects what is wrong under each field's path, such as "sites[0].hosts[1].cores".
type checker struct {
	path     string
	problems *models.Invalid
}

func newChecker() checker { return checker{problems: new(models.Invalid)} }

// in gives the checker of a field.
func (c checker) in(key string) checker {
	c.path = strings.TrimPrefix(c.path+"."+key, ".")
	return c
}

// item gives the checker of an entry in a list.
func (c checker) item(i int) checker {
	c.path += "[" + strconv.Itoa(i) + "]"
	return c
}

func (c checker) fail(format string, args ...any) {
	if !c.full() {
		c.problems.Add(c.path, format, args...)
	}
}

func (c checker) full() bool { return len(*c.problems) >= maxProblems }

// failed reports whether anything is wrong so far, in this field or another.
func (c checker) failed() bool { return len(*c.problems) > 0 }

func (c checker) err() error { return withoutConsequences(*c.problems).Err() }

// parsed reads text with one of the parsers whose errors say how to mend it.
func parsed[T any](c checker, text string, parse func(string) (T, error)) T {
	value, err := parse(text)
	if err != nil {
		c.reject(text, err.Error())
	}
	return value
}

func (c checker) reject(text, fix string) {
	if blank(text) {
		c.fail("this is needed: %s", fix)
	} else {
		c.fail("%.60q cannot be used: %s", text, fix)
	}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (c checker) name(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxNameLength || !plainName.MatchString(text) {
		c.reject(text, "write up to "+strconv.Itoa(maxNameLength)+" letters (a to z), digits, dots, hyphens and underscores, beginning with a letter or digit")
	}
	return text
}

// once refuses a name that an earlier entry of the file has.
func (c checker) once(seen map[string]bool, name string) {
	if seen[name] && name != "" {
		c.fail("%q is described twice: join the two entries, or rename one", name)
	}
	seen[name] = true
}

// known refuses a name that nothing has.
func (c checker) known(names map[string]bool, noun, name string) {
	if names[name] || c.full() {
		return
	}
	if len(names) == 0 {
		c.fail("there is no %s %.60q: add it first", noun, name)
		return
	}
	c.fail("there is no %s %.60q: add it, or choose from %.300s", noun, name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}

// text reads prose, which may be empty.
func (c checker) text(text string, limit int) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	c.storable(text, limit)
	return text
}

func (c checker) storable(text string, limit int) {
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		c.fail("remove the control characters, and use UTF-8")
	case utf8.RuneCountInString(text) > limit:
		c.fail("use at most %d characters", limit)
	}
}

func (c checker) number(text string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		c.reject(text, "write a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

func (c checker) factor(text string, least, most float64) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n >= least && n <= most) {
		c.reject(text, fmt.Sprintf("write a number from %g to %g, such as 1.5", least, most))
		return least
	}
	return n
}

func (c checker) length(text string, least, most models.Seconds) models.Seconds {
	length := parsed(c, text, models.ParseSeconds)
	if length < least || length > most {
		c.reject(text, fmt.Sprintf("write a length from %s to %s", least, most))
		return least
	}
	return length
}

// unused refuses settings that the site's driver would ignore.
func (c checker) unused(entry any, whose string) {
	if !reflect.ValueOf(entry).IsZero() {
		c.fail("these settings are for %s: change the site's driver, or remove them", whose)
	}
}

func (c checker) flag(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		c.reject(text, "write true or false")
	}
	return false
}

// choice reads one of a few words, in any letter case.
func choice[T ~string](c checker, text string, choices ...T) T {
	words := make([]string, len(choices))
	for i, word := range choices {
		if words[i] = string(word); strings.EqualFold(words[i], strings.TrimSpace(text)) {
			return word
		}
	}
	c.reject(text, "choose from "+strings.Join(words, ", "))
	return ""
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// withoutConsequences keeps the first problem of each field, and none from
// inside a field that is wrong as a whole.
func withoutConsequences(problems models.Invalid) models.Invalid {
	wrong := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(problems), func(problem models.FieldError) bool {
		for path := problem.Field; path != ""; path = parentOf(path) {
			if wrong[path] {
				return true
			}
		}
		wrong[problem.Field] = true
		return false
	})
}

func parentOf(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }
