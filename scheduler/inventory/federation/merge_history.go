package federation

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// A thing has no record if it was added on a page, or applied by the first release, which kept none. The log then
// tells whether a person has changed it since a file did, and often from what. What it leaves open is a conflict.

// history is the log's lines about one thing.
type history struct {
	// filed is the last line by an admin command, and earlier are the others.
	filed, earlier string
	// since are people's lines after that.
	since string
}

func (h history) beganOnPage() bool { return h.filed == "" && h.since != "" }

func (h history) filedThenChanged() bool { return h.filed != "" && h.since != "" }

// author works out from the log who changed a value. A line with any of the phrases shows that a page changed it from the file's.
func (h history) author(phrases ...string) author {
	switch {
	case h.since == "":
		return byFile
	case slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(h.since, phrase) }):
		return byPage
	}
	return byBoth
}

func (h history) with(line models.Event) history {
	if line.PersonID != 0 {
		h.since += line.What + "\n"
		return h
	}
	return history{filed: line.What, earlier: h.earlier + h.filed}
}

// formerly gives the ways in which edit.Differences writes a change from a value.
func formerly(value string) (phrases []string) {
	forms := []string{value, fmt.Sprintf("%q", value), "[" + strings.ReplaceAll(value, ", ", " ") + "]"}
	if value == "" {
		forms = []string{`""`, "[]", "0s", "false", "at all times"}
	}
	for _, form := range forms {
		phrases = append(phrases, " from "+form+" to ", " from "+form+" (", " from "+form+" Mb/s to ")
	}
	return phrases
}

var (
	thingLine   = regexp.MustCompile(`^(?:Added|Changed|Removed) ((?:site|pool|community|template|dataset|image) [\w.-]+)(?:$|[:@ ])`)
	hostsLine   = regexp.MustCompile(`^(?:Added|Changed|Retired) \d+ hosts? at ([\w.-]+): (\S+)`)
	renamedLine = regexp.MustCompile(`^Renamed (\w+) (\S+) to (\S+)$`)
	loginLine   = regexp.MustCompile(`^(?:Gave (\S+)|Took) the (login \S+ at \S+)`)
	frozenLine  = regexp.MustCompile(`^(Froze|Unfroze) (([\w.-]+)@\d+) in contract (\S+)$`)
	defaultLine = regexp.MustCompile(`^(?:Made contract (\S+)|(\S+) was made) the default$`)
)

// history reads the log when it is first asked. Apply checks historyErr before it writes.
func (a *applier) history(thing string) history {
	if a.histories == nil {
		a.histories, a.historyErr = a.readHistories()
	}
	return a.histories[thing]
}

func histories(ctx context.Context, e *edit.Edit) (map[string]history, error) {
	lines, err := e.Tx.InventoryEvents(ctx)
	histories := map[string]history{}
	for _, line := range lines {
		if m := renamedLine.FindStringSubmatch(line.What); m != nil {
			renamed := map[string]history{}
			for thing, h := range histories {
				renamed[renamedThing(thing, models.Renaming{Noun: models.Noun(m[1]), From: m[2], To: m[3]})] = h
			}
			histories = renamed
		}
		things, exact := thingsIn(e, line.What)
		for _, thing := range things {
			h := histories[thing]
			if exact || line.PersonID != 0 {
				h = h.with(line)
			} else if h.filed == "" {
				h.filed = line.What
			}
			histories[thing] = h
		}
	}
	return histories, err
}

// thingsIn gives those that a line is about. A host list that was cut short may be about any at its site.
func thingsIn(e *edit.Edit, line string) (things []string, exact bool) {
	if m := thingLine.FindStringSubmatch(line); m != nil {
		return []string{m[1]}, true
	}
	if m := loginLine.FindStringSubmatch(line); m != nil {
		return []string{m[2]}, true
	}
	if m := frozenLine.FindStringSubmatch(line); m != nil {
		return []string{versionLockThing(m[3], m[4])}, true
	}
	if m := defaultLine.FindStringSubmatch(line); m != nil {
		return []string{defaultThing(m[1] + m[2])}, true
	}
	m := hostsLine.FindStringSubmatch(line)
	if m == nil || e.Before.SiteNamed(m[1]) == nil {
		return nil, true
	}
	names, err := hostlist.Expand(m[2], check.MaxHosts)
	if err != nil {
		names = e.Before.AllHostNames(e.Before.SiteNamed(m[1]).ID)
	}
	for _, name := range names {
		things = append(things, hostThing(name, m[1]))
	}
	return things, err == nil
}
