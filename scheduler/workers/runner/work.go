package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/scheduler/site"
)

// bookingContext are what a visit reads of a booking beside its row, once in each round.
type bookingContext struct {
	// session is nil if the booking runs nothing.
	session      *session.Session
	reservations []models.Reservation
	works        []site.Work
}

func (v *visit) readContext(ctx context.Context, inv *models.Inventory) (err error) {
	b := v.booking
	v.bookingContext = bookingContext{}
	if slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.PoolID == 0 && inv.Site(h.SiteID).Driver.MakesReservations() }) {
		if v.reservations, err = v.Store.ReservationsOf(ctx, cmp.Or(b.Inside, b.ID)); err != nil {
			return err
		}
	}
	if !b.State.Underway() || b.IsBlock() {
		return nil
	}
	if b.IsSession() {
		if err := v.readSession(ctx, inv); err != nil {
			return err
		}
	}
	if err := v.describeWorks(ctx, inv); err != nil {
		return err
	}
	return v.describeMachines(ctx)
}

// describeWorks describes each part of the booking to its driver.
func (v *visit) describeWorks(ctx context.Context, inv *models.Inventory) error {
	b := v.booking
	works := make([]site.Work, len(b.Parts))
	for _, place := range b.Slots() {
		slot := slotOf(inv, b.Parts[place.Part], place)
		if reservation := v.reservationOf(place); reservation != nil {
			slot.Reservation, slot.Partition = reservation.Name, reservation.Partition
		}
		works[place.Part].Slots = append(works[place.Part].Slots, slot)
	}
	for i, part := range b.Parts {
		work := &works[i]
		if work.Slots == nil {
			if p := b.PlaceholderOf(i); p != nil && !p.Dropped {
				var err error
				if *work, err = v.placeholderWork(ctx, inv, *p); err != nil {
					return err
				}
			}
			continue
		}
		work.Site, work.BookingID, work.UID, work.Part, work.Span = *inv.Site(work.Slots[0].Host.SiteID), b.ID, b.UID, i, b.Span
		work.Image = inv.VersionNamed(part.Image)
		if work.Image != nil {
			work.Guest = site.Guest{Login: inv.ImageNamed(part.Image).Login, UserData: b.UserData, Mounts: mountsOf(inv, part, &work.Site)}
			var err error
			if work.Guest.Keys, err = v.admittedKeys(ctx); err != nil {
				return err
			}
		}
		if p := b.PlaceholderOf(i); p != nil {
			work.Placeholder = p.Serial
		}
		if err := v.describeMember(ctx, work); err != nil {
			return err
		}
	}
	// A part whose hold had not begun when the booking was cut short was never started, but its placeholder has the nodes already.
	v.works = slices.DeleteFunc(works, func(w site.Work) bool { return w.Slots == nil && w.Placeholder == 0 })
	return nil
}

// noteSuccessors tells the parts of a booking that is ending when their hosts are next needed.
func (v *visit) noteSuccessors(snapshot *plan.Snapshot, now models.Time) {
	for _, own := range v.booking.Current() {
		i := slices.IndexFunc(v.works, func(w site.Work) bool { return w.Part == own.Part })
		if own.PoolID != 0 || i < 0 || !v.works[i].Site.Driver.Boots() {
			continue
		}
		for next := range snapshot.HostHolds(own.SiteID, models.SpanOf(now, models.Hour)) {
			if next.BookingID != 0 && next.Start >= own.End && next.Hosts.Shared(own.Hosts) > 0 {
				v.works[i].WantedBy = min(cmp.Or(v.works[i].WantedBy, models.Forever), next.Start)
			}
		}
	}
}

// noteClosures tells the parts of a session when maintenance begins on their hosts, where their cluster may be closed for it.
func (v *visit) noteClosures(snapshot *plan.Snapshot, now models.Time) {
	for i := range v.works {
		work := &v.works[i]
		if v.session == nil || !work.Site.CanClose() {
			continue
		}
		for h := range snapshot.HostHolds(work.Site.ID, models.Span{Start: now, End: work.End}) {
			if h.MaintenanceID != 0 && h.Start > now && slices.ContainsFunc(work.Slots, func(s site.Slot) bool { return h.Hosts.Has(s.Host.ID) }) {
				work.ClosedFrom = min(cmp.Or(work.ClosedFrom, h.Start), h.Start)
			}
		}
	}
}

func (v *visit) describeMachines(ctx context.Context) error {
	if !slices.ContainsFunc(v.works, func(w site.Work) bool { return w.Site.Driver.Boots() }) {
		return nil
	}
	machines, err := v.Store.MachinesOf(ctx, v.booking.ID)
	for i := range v.works {
		work := &v.works[i]
		work.LastSeen = slices.DeleteFunc(slices.Clone(machines), func(m models.Machine) bool { return m.Part != work.Part })
	}
	return err
}

func (v *visit) describeMember(ctx context.Context, work *site.Work) error {
	work.Member.PersonID = v.booking.OwnerID
	if !work.Site.Driver.NeedsLogin() || v.session == nil && work.Placeholder == 0 {
		return nil
	}
	contract, err := v.Store.Contract(ctx, v.booking.ContractID)
	if err != nil {
		return err
	}
	logins, err := v.Store.LoginsOf(ctx, v.booking.OwnerID)
	jobs := work.Site.Settings.Slurm.Jobs
	work.Member = site.Member{PersonID: v.booking.OwnerID, Login: logins[work.Site.ID], Account: jobs.AccountOf(contract), QOS: jobs.QOSOf(contract), Tier: contract.Tier}
	for i, slot := range work.Slots {
		if i > 0 && slot.Partition == work.Slots[i-1].Partition {
			continue
		}
		if longest := quote.LongestJob(&work.Site, work.Member.Login, contract, slot.Partition); longest > 0 {
			work.Member.Longest = min(cmp.Or(work.Member.Longest, longest), longest)
		}
	}
	return err
}

// reservationOf gives a seat that of its block which has its host.
func (v *visit) reservationOf(slot models.Slot) *models.Reservation {
	return models.Find(v.reservations, func(r *models.Reservation) bool {
		if v.booking.Inside != 0 {
			return slices.ContainsFunc(r.Slots, func(s models.Slot) bool { return s.HostID == slot.HostID })
		}
		return r.Covers(slot)
	})
}

// unadmitted finds the parts of a seat whose owner its block's reservation has yet to admit.
func (v *visit) unadmitted() (parts []int) {
	for _, work := range v.works {
		isShut := func(slot site.Slot) bool {
			r := v.reservationOf(models.Slot{HostID: slot.Host.ID})
			return r != nil && r.Admitted != nil && !slices.Contains(r.Admitted, work.Member.Login)
		}
		if v.booking.Inside != 0 && work.Member.Login != "" && slices.ContainsFunc(work.Slots, isShut) {
			parts = append(parts, work.Part)
		}
	}
	return parts
}

// unsecured finds the parts with a slot that their site has yet to reserve, or at a paused site that reserves nothing.
func (v *visit) unsecured(inv *models.Inventory) (parts []int) {
	for _, h := range v.booking.Current() {
		if h.PoolID != 0 || v.booking.PlaceholderOf(h.Part).Taken() {
			continue
		}
		if at := inv.Site(h.SiteID); !at.Driver.MakesReservations() {
			if at.IsPaused() {
				parts = append(parts, h.Part)
			}
			continue
		}
		if slices.ContainsFunc(v.booking.Slots(), func(s models.Slot) bool { return s.Part == h.Part && !s.Leaving && v.reservationOf(s) == nil }) {
			parts = append(parts, h.Part)
		}
	}
	return parts
}

func mountsOf(inv *models.Inventory, part models.Part, at *models.Site) (folders []string) {
	for _, name := range part.Datasets {
		if dataset := inv.DatasetNamed(name); dataset != nil && at.Settings.Libvirt.ShareData {
			folders = append(folders, models.SharedFolder(dataset.PathAt(at)))
		}
	}
	return folders
}

func slotOf(inv *models.Inventory, part models.Part, place models.Slot) site.Slot {
	slot := site.Slot{Rank: place.Rank, Host: *inv.Host(place.HostID), Size: part.Size, PerGPU: part.PerGPU, Whole: part.WholeHosts() > 0, Pins: place.Pins}
	slot.Fabric = part.Fabric != ""
	if part.Hosts > 0 {
		slot.Size, slot.Bandwidth = slot.Host.Size, 0
	}
	if place.From != nil {
		slot.From = inv.Host(place.From.HostID)
	}
	return slot
}

// admittedKeys are the SSH keys of the booking's owner, and of the co-owners whom the owner lets in and who are still in the community.
func (v *visit) admittedKeys(ctx context.Context) (lines []string, err error) {
	companions, err := v.Store.Companions(ctx, v.booking.ID)
	if err != nil {
		return nil, err
	}
	people := []models.ID{v.booking.OwnerID}
	for _, companion := range companions {
		other, err := v.Store.Actor(ctx, companion.ID)
		if err != nil {
			return nil, err
		}
		if v.booking.OwnedBy(other.At(v.Calendar.Now())) {
			people = append(people, other.ID)
		}
	}
	for _, id := range people {
		keys, err := v.Store.SSHKeysOf(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			lines = append(lines, key.Line)
		}
	}
	return lines, nil
}
