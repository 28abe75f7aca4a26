package models

import (
	"database/sql/driver"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// HostRun is the hosts whose IDs lie in [From, To).
type HostRun struct{ From, To uint32 }

// HostSet is an immutable set of hosts, as ascending runs that do not touch.
// It is stored as text: "1-4,9".
type HostSet []HostRun

// HostsOf gathers IDs, in any order, into a set.
func HostsOf(ids ...ID) HostSet {
	var set HostSet
	for _, id := range slices.Sorted(slices.Values(ids)) {
		set = set.extended(HostRun{uint32(id), uint32(id) + 1})
	}
	return set
}

// extended adds, in place, a run that starts no earlier than the last.
func (s HostSet) extended(run HostRun) HostSet {
	if last := len(s) - 1; last >= 0 && run.From <= s[last].To {
		s[last].To = max(s[last].To, run.To)
		return s
	}
	return append(s, run)
}

// Len counts the hosts.
func (s HostSet) Len() int {
	n := 0
	for _, run := range s {
		n += int(run.To - run.From)
	}
	return n
}

// All yields the IDs in ascending order.
func (s HostSet) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, run := range s {
			for id := run.From; id < run.To; id++ {
				if !yield(ID(id)) {
					return
				}
			}
		}
	}
}

// Has reports whether the host is in the set.
func (s HostSet) Has(id ID) bool {
	return slices.ContainsFunc(s, func(run HostRun) bool { return ID(run.From) <= id && id < ID(run.To) })
}

// First gives the n hosts with the lowest IDs, or all if there are fewer.
func (s HostSet) First(n int) HostSet {
	var first HostSet
	for _, run := range s {
		if n <= 0 {
			break
		}
		size := min(n, int(run.To-run.From))
		first = append(first, HostRun{run.From, run.From + uint32(size)})
		n -= size
	}
	return first
}

// Union gives the hosts in either set.
func (s HostSet) Union(other HostSet) HostSet {
	union := make(HostSet, 0, len(s)+len(other))
	for len(s)+len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].From < s[0].From {
			s, other = other, s
		}
		union, s = union.extended(s[0]), s[1:]
	}
	return union
}

// common yields the runs that both sets share.
func (s HostSet) common(other HostSet) iter.Seq[HostRun] {
	return func(yield func(HostRun) bool) {
		for i, j := 0, 0; i < len(s) && j < len(other); {
			run := HostRun{max(s[i].From, other[j].From), min(s[i].To, other[j].To)}
			if run.From < run.To && !yield(run) {
				return
			}
			if s[i].To < other[j].To {
				i++
			} else {
				j++
			}
		}
	}
}

// Intersect gives the hosts in both sets.
func (s HostSet) Intersect(other HostSet) HostSet { return slices.Collect(s.common(other)) }

// Shared counts the hosts in both sets.
func (s HostSet) Shared(other HostSet) int {
	// A class is mostly one run, which has all of a hold's many.
	if len(other) == 1 && len(s) > 0 && other[0].From <= s[0].From && s[len(s)-1].To <= other[0].To {
		return s.Len()
	}
	n := 0
	for run := range s.common(other) {
		n += int(run.To - run.From)
	}
	return n
}

// Meets reports whether any host is in both sets.
func (s HostSet) Meets(other HostSet) bool {
	for range s.common(other) {
		return true
	}
	return false
}

// Without gives the hosts that are not in the other set.
func (s HostSet) Without(other HostSet) HostSet {
	var rest HostSet
	for _, run := range s {
		for len(other) > 0 && other[0].From < run.To {
			if other[0].From > run.From {
				rest = append(rest, HostRun{run.From, other[0].From})
			}
			run.From = max(run.From, other[0].To)
			if other[0].To > run.To {
				break
			}
			other = other[1:]
		}
		if run.From < run.To {
			rest = append(rest, run)
		}
	}
	return rest
}

// MarshalText implements encoding.TextMarshaler.
func (s HostSet) MarshalText() ([]byte, error) {
	text := make([]byte, 0, 10*len(s))
	for i, run := range s {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, uint64(run.From), 10)
		if run.To > run.From+1 {
			text = strconv.AppendUint(append(text, '-'), uint64(run.To-1), 10)
		}
	}
	return text, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *HostSet) UnmarshalText(text []byte) error { return s.Scan(string(text)) }

// Value implements driver.Valuer.
func (s HostSet) Value() (driver.Value, error) {
	text, err := s.MarshalText()
	return string(text), err
}

// Scan implements sql.Scanner.
func (s *HostSet) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("a host set is stored as text, not as %T", stored)
	}
	if text == "" {
		*s = nil
		return nil
	}
	set := make(HostSet, 0, strings.Count(text, ",")+1)
	for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, ",") {
		from, after, ok := cutHostID(rest)
		to := from
		if last, isRange := strings.CutPrefix(after, "-"); ok && isRange {
			to, after, ok = cutHostID(last)
		}
		if !ok || after != "" && after[0] != ',' || to < from || len(set) > 0 && from < set[len(set)-1].To {
			item, _, _ := strings.Cut(rest, ",")
			return fmt.Errorf("host set %q: %q is not an ascending run of IDs", text, item)
		}
		set, rest = set.extended(HostRun{from, to + 1}), after
	}
	*s = set
	return nil
}

// cutHostID reads the number that a text begins with. Loading a large calendar reads a hundred million, for which strconv is too slow.
func cutHostID(text string) (id uint32, rest string, ok bool) {
	var number uint64
	digits := 0
	for ; digits < len(text) && text[digits]-'0' <= 9 && number <= math.MaxInt32; digits++ {
		number = 10*number + uint64(text[digits]-'0')
	}
	return uint32(number), text[digits:], digits > 0 && number <= math.MaxInt32
}
