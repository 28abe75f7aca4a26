package federation

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// record is what files last gave, and what this one gives, by thing.
type record struct {
	last, given map[string]*models.AppliedEntry
}

func loadRecord(ctx context.Context, st *store.Store) (record, error) {
	entries, err := st.AppliedEntries(ctx)
	r := record{map[string]*models.AppliedEntry{}, map[string]*models.AppliedEntry{}}
	for i := range entries {
		for _, thing := range entries[i].Things {
			r.last[thing] = &entries[i]
		}
	}
	return r, err
}

// drop notes that the file itself has taken a thing away, so that it can give it again.
func (r record) drop(thing string) {
	r.given[thing] = &models.AppliedEntry{Given: map[string]string{}, Dropped: true}
}

// save stores the record, and reports whether that changed it.
func (r record) save(ctx context.Context, st *store.Store) (changed bool, err error) {
	next := r.next()
	same := func(a, b *models.AppliedEntry) bool {
		return a.File == b.File && a.Dropped == b.Dropped && maps.Equal(a.Given, b.Given)
	}
	if maps.EqualFunc(r.last, next, same) {
		return false, nil
	}
	var entries []models.AppliedEntry
	indexOf := map[*models.AppliedEntry]int{}
	for _, thing := range slices.Sorted(maps.Keys(next)) {
		entry := next[thing]
		if _, listed := indexOf[entry]; !listed {
			indexOf[entry] = len(entries)
			entries = append(entries, models.AppliedEntry{Given: entry.Given, File: entry.File, Dropped: entry.Dropped})
		}
		listed := &entries[indexOf[entry]]
		listed.Things = append(listed.Things, thing)
	}
	return true, st.ReplaceAppliedEntries(ctx, entries)
}

// next keeps what other files gave. A file may come by any name or by standard input, so it
// counts as a later form of another, which has dropped the rest, if it describes most of the same things.
func (r record) next() map[string]*models.AppliedEntry {
	described := map[string]int{} // less those that are left out, by file
	for thing, entry := range r.last {
		if r.given[thing] != nil {
			described[entry.File]++
		} else if !entry.Dropped {
			described[entry.File]--
		}
	}
	next := maps.Clone(r.last)
	dropped := map[*models.AppliedEntry]*models.AppliedEntry{}
	for thing, entry := range r.last {
		if described[entry.File] <= 0 {
			continue
		}
		if dropped[entry] == nil {
			dropped[entry] = &models.AppliedEntry{Given: entry.Given, File: entry.File, Dropped: true}
		}
		next[thing] = dropped[entry]
	}
	things := slices.DeleteFunc(slices.Sorted(maps.Keys(r.given)), func(thing string) bool { return r.given[thing].Dropped })
	file := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(things, "\n"))))
	for thing, entry := range r.given {
		entry.File, next[thing] = file, entry
	}
	return next
}
