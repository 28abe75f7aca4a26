package federation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// Applying a file is a three-way merge of each value: what the file gave when it was last applied, what it
// gives now, and what is stored. The file's entry is checked and then written out again like the stored
// thing, so that "1TiB" and "1024GiB", or a default and a key that is left out, are one value.
// Keys that no page can set need no merge.

// author says who changed a value on which the file and the store differ.
type author int

const (
	byFile author = iota
	byPage
	byBoth
)

// merger merges one thing.
type merger struct {
	a *applier
	c check.Checker
	// thing names it in the record, and label to the operator.
	thing, label string
	// last is what the file gave before, or nil if that is not on record.
	last  *models.AppliedEntry
	given map[string]string
	// kept are the keys at which the stored value stays.
	kept []string
	// guess says who changed a value, where there is no record of what the file gave.
	guess func(file string) author
}

// merger begins on a thing that the file describes, and puts it on record.
func (a *applier) merger(c check.Checker, thing string) *merger {
	m := &merger{a: a, c: c, thing: thing, label: thing, last: a.record.last[thing], given: map[string]string{}}
	m.guess = func(file string) author { return a.history(thing).author(formerly(file)...) }
	a.record.given[thing] = &models.AppliedEntry{Given: m.given}
	return m
}

// assume takes values for what the file last gave, unless that is on record.
func (m *merger) assume(given map[string]string) {
	if m.last == nil {
		m.last = &models.AppliedEntry{Given: given}
	}
}

func (m *merger) author(key, file, stored string) author {
	if m.a.Overwrite {
		return byFile
	}
	if m.last == nil && !m.a.history(m.thing).beganOnPage() {
		return m.guess(file)
	}
	m.assume(nil)
	switch m.last.Given[key] {
	case stored:
		return byFile
	case file:
		return byPage
	}
	return byBoth
}

// takes reports whether the file's value of a key is to be stored.
func (m *merger) takes(key, file, stored string) bool {
	if file != "" {
		m.given[key] = file
	}
	if file == stored {
		return true
	}
	switch m.author(key, file, stored) {
	case byFile:
		return true
	case byPage:
		m.kept = append(m.kept, key)
		m.a.keep("%s: %s is %s; the file has %s", m.label, key, shownValue(stored), shownValue(file))
	case byBoth:
		m.conflict(m.c.In(key), "%s", m.bothChanged(key, shownValue(file), shownValue(stored)))
	}
	return false
}

func (m *merger) bothChanged(key, file, stored string) string {
	switch {
	case m.last == nil:
		return fmt.Sprintf("the file has %s, but %s has %s; it was changed on a page or by an import, and what the file had is not on record", file, m.label, stored)
	case len(m.last.Given) == 0:
		return fmt.Sprintf("the file has %s, but %s was given %s on a page", file, m.label, stored)
	}
	return fmt.Sprintf("%s had %s; the file changes that to %s, and a page has changed it to %s", m.label, shownValue(m.last.Given[key]), file, stored)
}

func shownValue(text string) string {
	if text == "" {
		return "none"
	}
	return fmt.Sprintf("%.100q", text)
}

func (m *merger) conflict(c check.Checker, format string, args ...any) {
	m.a.conflicts.Add(c.Path, format, args...)
}

// merge puts into the file's spec, which it is given by pointer, the stored values that are to stay.
// It then has the result read, since values that are each right may be wrong together.
func (m *merger) merge(spec, stored any, read func(check.Checker)) {
	if m.c.Failed() {
		return
	}
	conflicts := len(m.a.conflicts)
	eachValue("", reflect.ValueOf(spec).Elem(), reflect.ValueOf(stored), m.takes)
	if len(m.a.conflicts) > conflicts {
		return
	}
	if len(m.kept) == 0 {
		read(m.c)
		return
	}
	c := check.Checker{Path: m.c.Path, Problems: new(models.Invalid)}
	read(c)
	for _, problem := range *c.Problems {
		m.a.conflicts.Add(problem.Field, "this does not go with what a page set for %s (%s): %s", m.label, strings.Join(m.kept, ", "), problem.Message)
	}
}

// adds records a thing that is new, and of a kind that no page can remove.
func (m *merger) adds(spec any) { maps.Copy(m.given, valuesOf(spec)) }

// creates reports whether a thing that is not stored is to be. One that was removed on a page is not.
func (m *merger) creates(spec any) bool {
	m.adds(spec)
	switch {
	case m.a.Overwrite || m.last != nil && m.last.Dropped:
		return true
	case m.last == nil && !m.a.history(m.thing).filedThenChanged():
		return true
	case m.last == nil || maps.Equal(m.last.Given, m.given):
		m.a.keep("%s: removed", m.label)
	default:
		m.conflict(m.c, "the file changes %s, which was removed on a page", m.label)
	}
	return false
}

func valuesOf(spec any) map[string]string {
	values := map[string]string{}
	eachValue("", reflect.ValueOf(spec), reflect.ValueOf(spec), func(key, value, _ string) bool {
		if value != "" {
			values[key] = value
		}
		return true
	})
	return values
}

// eachValue walks two specs of one type by their YAML keys. Where takes refuses the file's value, it sets the stored one.
// A list is one value, and so is a map that is tagged merge:"whole".
func eachValue(path string, file, stored reflect.Value, takes func(key, file, stored string) bool) {
	for _, field := range reflect.VisibleFields(file.Type()) {
		name, tagged := field.Tag.Lookup("yaml")
		if !tagged {
			continue
		}
		key, f, s := path+name, file.FieldByIndex(field.Index), stored.FieldByIndex(field.Index)
		switch {
		case f.Kind() == reflect.Struct:
			eachValue(key+".", f, s, takes)
		case f.Kind() == reflect.Map && field.Tag.Get("merge") != "whole":
			eachMapValue(key+".", f.Interface().(map[string]string), s.Interface().(map[string]string), takes)
		case !takes(key, valueText(f), valueText(s)):
			f.Set(s)
		}
	}
}

func eachMapValue(path string, file, stored map[string]string, takes func(key, file, stored string) bool) {
	for _, name := range check.SortedSet(slices.AppendSeq(slices.Collect(maps.Keys(file)), maps.Keys(stored))) {
		switch {
		case takes(path+name, file[name], stored[name]):
		case stored[name] == "":
			delete(file, name)
		default:
			file[name] = stored[name]
		}
	}
}

func valueText(value reflect.Value) string {
	switch typed := value.Interface().(type) {
	case []string:
		return strings.Join(typed, ", ")
	case map[string]string:
		return check.PairsText(typed)
	}
	return value.String()
}

// hoursAsStored gives doubtful hours their stored meaning for as long as the file has the same text.
// The record keeps that text, since any other change to the thing stores them spelt out.
func (m *merger) hoursAsStored(typed string, stored models.Hours) string {
	const key = "hours as typed"
	switch {
	case m.a.Overwrite || typed == "":
	case m.last != nil && m.last.Given[key] == typed:
		m.given[key] = typed
		return m.last.Given["hours"]
	case stored.Doubtful() && stored.WereTyped(typed):
		m.given[key] = typed
		return stored.Written()
	}
	return typed
}
