package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// draft is a what-if: a snapshot, and the edits that led to it from the real
// one. It is a value, so going back is keeping the earlier draft. Holds that
// exist only in a draft have negative IDs.
type draft struct {
	*Snapshot
	edits  []models.Edit
	lastID models.ID
	// spent counts the work done on this draft and on those that were given up, if anyone is counting.
	spent *int
	// ignoreCaches seats parts as if no host had their images.
	ignoreCaches bool
}

// preferred gives the hosts of a class that have a hold's image.
func (d draft) preferred(class *models.Class, h *models.Hold) models.HostSet {
	if h.VersionID == 0 || d.ignoreCaches {
		return nil
	}
	return d.Cached(h.VersionID).Intersect(class.Hosts)
}

// fresh gives the holds that the draft has added for a part of a new booking.
func (d draft) fresh(part int) (holds []models.Hold) {
	for _, edit := range d.edits {
		for _, gone := range edit.Drop {
			holds = slices.DeleteFunc(holds, func(h models.Hold) bool { return h.ID == gone.ID })
		}
		for _, h := range edit.Put {
			if h.ID < 0 && h.BookingID == 0 && h.Part == part {
				holds = append(holds, h)
			}
		}
	}
	slices.SortFunc(holds, func(a, b models.Hold) int { return cmp.Compare(a.ID, b.ID) })
	return holds
}

func (d draft) spend(effort int) {
	if d.spent != nil {
		*d.spent += effort
	}
}

func (d draft) apply(edit models.Edit) draft {
	d.spend(1)
	d.Snapshot, d.edits = d.Apply(edit), append(slices.Clip(d.edits), edit)
	return d
}

// add puts a new hold, and gives it back with its ID.
func (d draft) add(h models.Hold) (draft, models.Hold) {
	d.lastID--
	h.ID = d.lastID
	return d.apply(models.Edit{Put: []models.Hold{h}}), h
}

// latest finds a hold as it is now, since re-seating may have changed its hosts.
func (d draft) latest(h models.Hold) models.Hold {
	for found := range d.holdsAt(h.SiteID, models.SpanOf(h.Start, 1), kindOf(&h)) {
		if found.ID == h.ID {
			return *found
		}
	}
	return h
}

// edit sums up the draft: each stored hold that changed is dropped and put once.
func (d draft) edit() models.Edit {
	was, is := map[models.ID]models.Hold{}, map[models.ID]models.Hold{}
	for _, edit := range d.edits {
		for _, h := range edit.Drop {
			if _, seen := was[h.ID]; !seen && h.ID > 0 {
				was[h.ID] = h
			}
			delete(is, h.ID)
		}
		for _, h := range edit.Put {
			is[h.ID] = h
		}
	}
	var sum models.Edit
	for _, id := range slices.Sorted(maps.Keys(was)) {
		sum.Drop = append(sum.Drop, was[id])
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(is))) {
		h := is[id]
		h.ID = max(h.ID, 0)
		sum.Put = append(sum.Put, h)
	}
	return sum
}
