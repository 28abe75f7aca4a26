package client

import (
	"encoding/csv"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth-portal/berth/handlers/api/wire"
)

// flag has no value if it is a switch.
type flag struct{ name, value string }

// commandLine writes a command that a shell reads back as these flags.
func (s *session) commandLine(command string, flags []flag) string {
	if s.Zone != "" {
		flags = append(flags, flag{"zone", s.Zone})
	}
	words := []string{"berth", command}
	for _, f := range flags {
		switch {
		case f.value == "":
			words = append(words, "--"+f.name)
		case strings.HasPrefix(f.value, "-"):
			words = append(words, "--"+f.name+"="+quote(f.value))
		default:
			words = append(words, "--"+f.name, quote(f.value))
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^\w[\w@%+=:,./-]*$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	quoted, _ := syntax.Quote(strings.ReplaceAll(word, "\x00", ""), syntax.LangBash) // Bash can quote all else.
	return quoted
}

// flagsFor undoes read, for a request that the portal has changed. Its files are those that the user named.
func (f *requestFlags) flagsFor(r *wire.BookingRequest, typed func(time.Time) string) []flag {
	var flags []flag
	add := func(name, value string) {
		if value != "" {
			flags = append(flags, flag{name, value})
		}
	}
	for i, p := range r.Parts {
		if i == 0 {
			flags = flagsOf(p)
		} else {
			add("part", partFlag(p))
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(r.Pools)) {
		add("pool", pool+"="+strconv.Itoa(r.Pools[pool]))
	}
	if r.Start != nil {
		add("start", typed(*r.Start))
	}
	if r.Window != nil {
		add("earliest", typed(r.Window.Earliest))
		add("latest-end", typed(r.Window.LatestEnd))
	}
	add("duration", r.Duration)
	if r.Repeat != nil {
		add("repeat", r.Repeat.Rule)
		flags = append(flags, flagsOf(*r.Repeat)...)
	}
	for _, share := range flagsOf(wire.OrZero(r.Each)) {
		add("each-"+share.name, share.value)
	}
	add("script", f.Script)
	for _, input := range f.Inputs {
		add("input", input)
	}
	add("user-data", f.UserData)
	return append(flags, flagsOf(*r)...)
}

// flagsOf lists the fields of a struct that are set, by their name tags.
func flagsOf(fields any) (flags []flag) {
	for field, value := range reflect.ValueOf(fields).Fields() {
		if field.Anonymous {
			flags = append(flags, flagsOf(value.Interface())...)
		}
		name := field.Tag.Get("name")
		if name == "" || value.IsZero() {
			continue
		}
		switch value := reflect.Indirect(value).Interface().(type) {
		case bool:
			flags = append(flags, flag{name: name})
		case []string:
			for _, item := range value {
				flags = append(flags, flag{name, strings.ReplaceAll(item, ",", `\,`)})
			}
		case map[string]int:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				flags = append(flags, flag{name, key + "=" + strconv.Itoa(value[key])})
			}
		case map[string]string:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				flags = append(flags, flag{name, key + "=" + value[key]})
			}
		default:
			flags = append(flags, flag{name, fmt.Sprint(value)})
		}
	}
	return flags
}

// partFlag writes a part as parsePart reads it.
func partFlag(p wire.PartRequest) string {
	var cells []string
	for _, f := range flagsOf(p) {
		if f.value == "" {
			cells = append(cells, f.name)
		} else {
			cells = append(cells, f.name+"="+f.value)
		}
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // A builder takes whatever it is given.
	return strings.TrimSuffix(line.String(), "\n")
}

// commandFor gives the command that takes an offer. One that starts at once says so, since its second will soon have passed.
func (f *requestFlags) commandFor(s *session, r *wire.BookingRequest) string {
	return s.commandLine("book", f.flagsFor(r, func(t time.Time) string {
		if t.Sub(s.now).Abs() < 5*time.Second {
			return "now"
		}
		return s.typed(t)
	}))
}
