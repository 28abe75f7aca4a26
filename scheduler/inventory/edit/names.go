package edit

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// TakenNames keeps a new thing from a name that differs from another's only in letter case. Pairs that exist stay usable.
type TakenNames struct {
	noun    string
	exact   map[string]bool
	byLower map[string]string
}

// NewTakenNames begins with the names that things of one kind have.
func NewTakenNames(noun string, names []string) TakenNames {
	t := TakenNames{noun, make(map[string]bool, len(names)), make(map[string]string, len(names))}
	for _, name := range names {
		t.exact[name], t.byLower[strings.ToLower(name)] = true, name
	}
	return t
}

// StoredNames reads the names that things of one kind have.
func StoredNames(ctx context.Context, st *store.Store, noun string) (TakenNames, error) {
	names, err := st.Names(ctx, noun)
	return NewTakenNames(noun, names), err
}

// Use takes the name of a thing that may exist or be new, and reports whether it can be had.
func (t TakenNames) Use(c check.Checker, name string) bool {
	if t.exact[name] {
		return true
	}
	if other := t.byLower[strings.ToLower(name)]; other != "" {
		c.Fail("%q differs only in letter case from the %s %s: write it that way if you mean that one, or choose another name", name, t.noun, other)
		return false
	}
	t.exact[name], t.byLower[strings.ToLower(name)] = true, name
	return true
}

// UseAll stops at the first that cannot be had, since a host list shares one field.
func (t TakenNames) UseAll(c check.Checker, names []string) {
	for _, name := range names {
		if !t.Use(c, name) {
			return
		}
	}
}

// CheckNewName refuses a name that a thing of that kind has, in any letter case.
func (e *Edit) CheckNewName(ctx context.Context, c check.Checker, noun, name string) error {
	taken, err := StoredNames(ctx, e.Tx.Store, noun)
	if other := taken.byLower[strings.ToLower(name)]; other != "" {
		c.In("name").Fail("there is a %s %s already: choose another name, or edit that one", noun, other)
	}
	return err
}
