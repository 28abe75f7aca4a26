package check

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

const (
	maxArguments      = 256
	MaxArgumentLength = 16_000
)

// Parameters and instructions become variables and keys, in any language.
var identifier = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// Shell reads lines for bash.
func (c Checker) Shell(text string) string {
	text = c.Text(text, MaxArgumentLength)
	if _, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		c.Fail("bash cannot read this (%s): mend it, counting lines from its first", err)
	}
	return text
}

func (c Checker) Identifier(text string) string {
	if !identifier.MatchString(text) {
		c.Reject(text, "write up to 32 small letters, digits and underscores, beginning with a letter")
	}
	return text
}

// Command reads a program with its arguments.
func (c Checker) Command(command Arguments) []string {
	switch {
	case len(command) == 0 || Blank(command[0]):
		c.Reject("", `write the program and each argument as a list, such as [sleep, "60"]`)
	case len(command) > maxArguments:
		c.Fail("use at most %d arguments: put the rest in a script", maxArguments)
	}
	for i, argument := range command {
		c.Item(i).Storable(argument, MaxArgumentLength)
	}
	return command
}

// Bound reads one end of a period. A bare date stands for that far into its day.
func (c Checker) Bound(text string, intoDay models.Seconds, open models.Time) models.Time {
	if text = strings.TrimSpace(text); text == "" {
		return open
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && day.Unix() > 0 {
		return models.TimeOf(day).Add(intoDay)
	}
	if instant, err := time.Parse(time.RFC3339, text); err == nil && instant.Unix() > 0 {
		return models.TimeOf(instant)
	}
	c.Reject(text, "write a date after 1970 such as 2027-12-31, or a time with its offset such as 2027-12-31T18:00:00+01:00")
	return open
}

// Arguments is a list in which a lone word cannot stand for a list of one,
// since whoever wrote it expects a shell to split it.
type Arguments []string

// MaxHosts bounds one file, and one host list.
const MaxHosts = 100_000

// HostNames expands a host list, whose names must be new to seen.
func (c Checker) HostNames(list string, seen map[string]bool) []string {
	names, err := hostlist.Expand(list, MaxHosts)
	if err != nil {
		c.Fail("%s", err)
	}
	var repeated []string
	for _, name := range names {
		if seen[name] {
			repeated = append(repeated, name)
		}
		seen[name] = true
	}
	if len(repeated) > 0 {
		c.Fail("name each host of a site once; named again: %s", Listed(repeated))
	}
	return names
}

// Listed writes names as a host list that fits in a sentence.
func Listed(names []string) string {
	list := hostlist.Compress(names)
	if len(list) > MaxLineLength {
		return fmt.Sprintf("%s… (%d in all)", list[:MaxLineLength], len(names))
	}
	return list
}

func (c Checker) Digest(text string) string {
	if Blank(text) {
		return ""
	}
	return Parse(c, text, models.ParseDigest)
}

// Printable makes a file's name fit to be stored. It is only ever shown, so nothing is refused for it.
func Printable(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r < ' ' }), " "))
	return string(runes[:min(len(runes), MaxLineLength)])
}

// Word reads text without spaces, which may be empty.
func (c Checker) Word(text string, limit int, example string) string {
	if text = c.Text(text, limit); len(strings.Fields(text)) > 1 {
		c.Reject(text, "write it without spaces, such as "+example)
	}
	return text
}

func (c Checker) SiteList(names []string, sites map[string]bool) []string {
	for _, name := range names {
		c.Known(sites, "site", name)
	}
	return SortedSet(names)
}

const maxPathLength = 1000

// Absolute reads the path of a file or a folder at a site.
func (c Checker) Absolute(text string) string {
	clean := path.Clean(c.Text(text, maxPathLength))
	if !path.IsAbs(clean) || clean == "/" || strings.ContainsFunc(clean, unicode.IsControl) {
		c.Reject(text, "write its whole path on one line, such as /data/run-3")
	}
	return clean
}

func (c Checker) SomeBytes(text string) models.Bytes {
	size := Parse(c, text, models.ParseBytes)
	if size == 0 {
		c.Reject(text, "write a size above zero, such as 500GiB")
	}
	return size
}

func Within(folder, file string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }

func OrElse(text, otherwise string) string { return cmp.Or(strings.TrimSpace(text), otherwise) }

func (c Checker) ZoneName(text string) string {
	name := OrElse(text, "UTC")
	// "Local" would mean something else in each process.
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		c.Reject(text, "write a zone's name, such as Europe/Berlin or UTC")
	}
	return name
}

func WithoutPercentSign(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), "%") }

func (c Checker) Percent(text string) int {
	return c.Number(WithoutPercentSign(OrElse(text, "0")), 0, 100)
}
