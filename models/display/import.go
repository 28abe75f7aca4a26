package display

import (
	"crypto/sha256"
	"fmt"

	"github.com/berth-portal/berth/models"
)

// Import is what a file of hosts or members changes, or would.
type Import struct {
	Changes []ImportChange
	// Unchanged counts the hosts or members that are already as the file has them.
	Unchanged int
	// Ignored are the headings of the columns that mean nothing to Berth.
	Ignored  []string
	Excesses []models.Excess
	// Applied is false for a preview, and if there was nothing to change.
	Applied bool
}

// ImportChange is one member, or some hosts that change alike.
type ImportChange struct {
	New       bool
	Count     int
	Who, What string
}

// counts gives how many hosts or members are added, and how many are changed.
func (i *Import) counts() (added, changed int) {
	for _, change := range i.Changes {
		if change.New {
			added += change.Count
		} else {
			changed += change.Count
		}
	}
	return added, changed
}

// Summary words the counts of a noun, as what was done or what would be.
func (i *Import) Summary(noun string) string {
	added, changed := i.counts()
	switch {
	case len(i.Changes) == 0:
		return fmt.Sprintf("Nothing to change: the file has %s, and no difference.", models.Count(i.Unchanged, noun))
	case i.Applied:
		return fmt.Sprintf("Added %s and changed %d; %d unchanged.", models.Count(added, noun), changed, i.Unchanged)
	}
	return fmt.Sprintf("This would add %s and change %d; %d unchanged.", models.Count(added, noun), changed, i.Unchanged)
}

// Digest tells whether an import is still the one that was previewed.
func (i *Import) Digest() string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%#v", i.Changes)
	for _, excess := range i.Excesses {
		for _, b := range excess.Bookings {
			_, _ = fmt.Fprintln(sum, b.ID)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
