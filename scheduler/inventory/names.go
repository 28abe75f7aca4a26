package inventory

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models/store"
)

// takenNames keeps a new thing from a name that differs from another's only in letter case. Pairs that exist stay usable.
type takenNames struct {
	noun    string
	exact   map[string]bool
	byLower map[string]string
}

func newTakenNames(noun string, names []string) takenNames {
	t := takenNames{noun, make(map[string]bool, len(names)), make(map[string]string, len(names))}
	for _, name := range names {
		t.exact[name], t.byLower[strings.ToLower(name)] = true, name
	}
	return t
}

func storedNames(ctx context.Context, st *store.Store, noun string) (takenNames, error) {
	names, err := st.Names(ctx, noun)
	return newTakenNames(noun, names), err
}

// use takes the name of a thing that may exist or be new, and reports whether it can be had.
func (t takenNames) use(c checker, name string) bool {
	if t.exact[name] {
		return true
	}
	if other := t.byLower[strings.ToLower(name)]; other != "" {
		c.fail("%q differs only in letter case from the %s %s: write it that way if you mean that one, or choose another name", name, t.noun, other)
		return false
	}
	t.exact[name], t.byLower[strings.ToLower(name)] = true, name
	return true
}

// useAll stops at the first that cannot be had, since a host list shares one field.
func (t takenNames) useAll(c checker, names []string) {
	for _, name := range names {
		if !t.use(c, name) {
			return
		}
	}
}

// checkNewName refuses a name that a thing of that kind has, in any letter case.
func (e *edit) checkNewName(ctx context.Context, c checker, noun, name string) error {
	taken, err := storedNames(ctx, e.tx.Store, noun)
	if other := taken.byLower[strings.ToLower(name)]; other != "" {
		c.in("name").fail("there is a %s %s already: choose another name, or edit that one", noun, other)
	}
	return err
}
