// Package check reads values as people type them, in a form or a federation file, and gathers what is
// wrong with each at its field. It knows nothing of what is stored.
package check

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Limits of what can be described.
const (
	MaxNameLength        = 63
	MaxLineLength        = 200
	MaxDescriptionLength = 2000
	// maxProblems are listed at once. A file can have a fault in each of half a million values.
	maxProblems = 1000
)

// Checker turns what an operator typed, in a file or a form, into values, and
// collects what is wrong under each field's path, such as "sites[0].hosts[1].cores".
type Checker struct {
	Path     string
	Problems *models.Invalid
}

// New gives a checker with no problems yet.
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

// Fail adds a problem at the checker's field.
func (c Checker) Fail(format string, args ...any) {
	if !c.Full() {
		c.Problems.Add(c.Path, format, args...)
	}
}

// Full reports whether no more problems will be listed.
func (c Checker) Full() bool { return len(*c.Problems) >= maxProblems }

// Failed reports whether anything is wrong so far, in this field or another.
func (c Checker) Failed() bool { return len(*c.Problems) > 0 }

// Err gives the problems as models.Invalid, or nil if there are none.
func (c Checker) Err() error { return RootCauses(*c.Problems).Err() }

// Parse reads text with one of the parsers whose errors say how to mend it.
func Parse[T any](c Checker, text string, parse func(string) (T, error)) T {
	value, err := parse(text)
	if err != nil {
		c.Reject(text, err.Error())
	}
	return value
}

// Reject adds a problem that quotes what was typed, and says how to mend it.
func (c Checker) Reject(text, fix string) {
	if Blank(text) {
		c.Fail("this is needed: %s", fix)
	} else {
		c.Fail("%.60q cannot be used: %s", text, fix)
	}
}

// Unused refuses settings that the site's driver would ignore.
func (c Checker) Unused(entry any, whose string) {
	if !reflect.ValueOf(entry).IsZero() {
		c.Fail("these settings are for %s: change the site's driver, or remove them", whose)
	}
}

// RootCauses keeps the first problem of each field, and none from
// inside a field that is wrong as a whole.
func RootCauses(problems models.Invalid) models.Invalid {
	wrong := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(problems), func(problem models.FieldError) bool {
		for path := problem.Field; path != ""; path = ParentPath(path) {
			if wrong[path] {
				return true
			}
		}
		wrong[problem.Field] = true
		return false
	})
}

// ParentPath gives the path of the field or list around a field.
func ParentPath(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }
