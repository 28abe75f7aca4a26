package quote

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// SizeOn is what a part occupies on some hosts.
func SizeOn(inv *models.Inventory, part models.Part, hosts models.HostSet) (size models.Size) {
	if part.WholeHosts() == 0 {
		return models.Size{Cores: part.Instances * part.Cores, GPUs: part.Instances * part.GPUs}
	}
	for _, host := range inv.Hosts(hosts) {
		size.Cores, size.GPUs = size.Cores+host.Cores, size.GPUs+host.GPUs
	}
	return size
}

// FillInSeating fills in where each part is, by name.
func FillInSeating(inv *models.Inventory, b *models.Booking) {
	b.Seating = make([]models.Seating, len(b.Parts))
	holds := b.Current()
	for i, part := range b.Parts {
		var hosts models.HostSet
		for j := range holds {
			if h := &holds[j]; h.PoolID == 0 && h.Part == i {
				hosts, part.Site = hosts.Union(h.Hosts), inv.Site(h.SiteID).Name
			}
		}
		b.Seating[i] = models.Seating{Part: part, Hosts: inv.HostNames(hosts)}
	}
}

// CutAt ends holds at a time, or once an instrument has been cleared down after it. Those that had not begun by then go.
func CutAt(inv *models.Inventory, holds []models.Hold, end models.Time) models.Edit {
	var edit models.Edit
	for _, h := range holds {
		shorter := h
		shorter.End = end
		if pool := inv.Pool(h.PoolID); pool != nil {
			shorter.End = end.Add(pool.Rules.ClearDown)
		}
		switch {
		case h.Start >= end:
			edit.Drop = append(edit.Drop, h)
		case shorter.End < h.End:
			edit.Drop, edit.Put = append(edit.Drop, h), append(edit.Put, shorter)
		}
	}
	return edit
}

// Spare finds places for n more of a part's slots until the booking's end, on other hosts than some, with the re-seating that they need.
func Spare(snapshot *plan.Snapshot, now models.Time, b *models.Booking, part, n int, avoid models.HostSet) ([]models.Slot, models.Edit, bool) {
	if b.PlaceholderOf(part) != nil && (b.IsJob() || b.State.Underway()) {
		return nil, models.Edit{}, false // A job cannot be given other nodes.
	}
	if b.Inside != 0 {
		return nil, models.Edit{}, false // The calendar's spare hosts are outside its block.
	}
	beside := HoldsOfPart(b, part)[0]
	again := b.Again()
	return snapshot.Spare(b.Parts[part], again.SessionLength(), beside, max(now, beside.Start), n, avoid)
}

// Occupied is what some slots are charged for, with the site of the first.
func Occupied(inv *models.Inventory, b *models.Booking, slots []models.Slot) plan.Usage {
	sum := plan.Usage{Site: inv.Site(b.SiteOf(slots[0].Part))}
	for _, slot := range slots {
		size, host := b.Parts[slot.Part].Size, inv.Host(slot.HostID)
		if b.Parts[slot.Part].WholeHosts() > 0 {
			size = host.Size
		}
		sum.Cores, sum.GPUs, sum.MemoryCores = sum.Cores+size.Cores, sum.GPUs+size.GPUs, sum.MemoryCores.Add(host.MemoryCores(size))
	}
	return sum
}

// HoldsOfPart gives those that a part has not vacated.
func HoldsOfPart(b *models.Booking, part int) []models.Hold {
	return slices.DeleteFunc(b.Current(), func(h models.Hold) bool { return h.PoolID != 0 || h.Part != part })
}
