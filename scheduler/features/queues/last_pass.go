package queues

import (
	"encoding/binary"
	"hash/crc64"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// lastPass is what this process's last pass found, if that was only that nothing has room.
type lastPass struct {
	// noRoom has all that waited as one entry, under the digest of their revisions.
	noRoom watch.List[uint64]
	want   watch.Want
	// at is when it was made, and next when it foresaw the need for another.
	at, next models.Time
}

func digestOf(all []*waiting) uint64 {
	var revisions []byte
	for _, w := range all {
		revisions = binary.AppendVarint(binary.AppendVarint(revisions, int64(w.ID)), int64(w.Sequence))
	}
	return crc64.Checksum(revisions, crc64.MakeTable(crc64.ECMA))
}

// note remembers a pass that left all these waiting for room.
func (l *lastPass) note(inv *models.Inventory, all []*waiting, at, next models.Time) {
	want, kinds := watch.Want{Span: models.Span{End: models.Forever}}, map[string]bool{}
	for _, w := range all {
		if kinds[w.kind] {
			continue
		}
		kinds[w.kind] = true
		own := watch.WantOf(inv, w.Again(), want.Span)
		want.Sites, want.Pools = append(want.Sites, own.Sites...), append(want.Pools, own.Pools...)
		want.AnySite, want.Supplied = want.AnySite || own.AnySite, want.Supplied || own.Supplied
	}
	slices.Sort(want.Sites)
	slices.Sort(want.Pools)
	want.Sites, want.Pools = slices.Compact(want.Sites), slices.Compact(want.Pools)
	l.want, l.at, l.next = want, at, next
	l.noRoom.Add(digestOf(all), want, false)
}

// stands reports whether the same bookings wait, and nothing that they could use has been freed or has reached its end.
func (l *lastPass) stands(snapshot *plan.Snapshot, all []*waiting, now models.Time) bool {
	if now >= l.next || !l.noRoom.Has(digestOf(all)) {
		return false
	}
	lately := models.Span{Start: l.at.Add(-every), End: now + 1}
	anyEnded := func(holds iter.Seq[*models.Hold]) bool {
		for h := range holds {
			if h.End <= now {
				return true
			}
		}
		return false
	}
	for _, site := range snapshot.Inventory.Sites {
		if (l.want.AnySite || slices.Contains(l.want.Sites, site.ID)) && anyEnded(snapshot.HostHolds(site.ID, lately)) {
			return false
		}
	}
	return !slices.ContainsFunc(l.want.Pools, func(pool models.ID) bool { return anyEnded(snapshot.PoolHolds(pool, lately)) })
}
