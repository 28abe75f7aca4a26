package feeds

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// version digests all that a feed's entries are made from. A booking's own fields change only
// with its sequence, so few bookings are read for it. Whatever else an entry shows must be noted here.
type version struct{ digest hash.Hash }

func (v version) note(values ...any) {
	_ = json.NewEncoder(v.digest).Encode(values) // They are plain values, and a digest takes whatever it is given.
}

func (s *Service) versionOf(ctx context.Context, inv *models.Inventory, selected *selection) (string, error) {
	v := version{sha256.New()}
	v.note(selected.feed.Title(), selected.cutAt, selected.maintenance, selected.owner.Email)
	for _, grant := range selected.owner.Grants {
		v.note(grant.Scope)
	}
	v.noteRevisions(inv, selected.bookings)
	if err := v.noteNames(ctx, s.store, selected.bookings); err != nil {
		return "", err
	}
	if err := v.noteSecuring(ctx, s.store, inv, selected, s.calendar.Now()); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", v.digest.Sum(nil)), nil
}

func (v version) noteRevisions(inv *models.Inventory, bookings []store.BookingRevision) {
	var numbers []byte
	add := func(n models.ID) { numbers = binary.AppendVarint(numbers, int64(n)) }
	named := map[store.Place]bool{}
	for _, r := range bookings {
		add(r.ID)
		add(r.OwnerID)
		add(models.ID(r.Sequence))
		add(models.ID(len(r.Places)))
		for _, place := range r.Places {
			add(place.SiteID)
			add(place.PoolID)
			if !named[place] {
				named[place] = true
				v.notePlace(inv, place)
			}
		}
	}
	v.note(numbers)
}

func (v version) notePlace(inv *models.Inventory, place store.Place) {
	if site := inv.Site(place.SiteID); site != nil {
		v.note(site.Name)
	}
	if pool := inv.Pool(place.PoolID); pool != nil {
		v.note(pool.Share(1))
	}
}

// noteNames notes the owners and the communities, which can be renamed without their bookings changing.
func (v version) noteNames(ctx context.Context, st *store.Store, bookings []store.BookingRevision) error {
	owners, booking := map[models.ID]bool{}, map[models.ID]bool{}
	for _, r := range bookings {
		owners[r.OwnerID], booking[r.CommunityID] = true, true
	}
	people, err := st.PeopleWithIDs(ctx, slices.Collect(maps.Keys(owners)))
	if err != nil {
		return err
	}
	for _, person := range people {
		v.note(person.Label())
	}
	communities, err := st.Communities(ctx)
	for _, community := range communities {
		if booking[community.ID] {
			v.note(community.Name)
		}
	}
	return err
}

// noteSecuring notes how far sites have secured the bookings, which changes with what they answer and as time passes.
func (v version) noteSecuring(ctx context.Context, st *store.Store, inv *models.Inventory, selected *selection, now models.Time) error {
	if !inv.AnySecuring() {
		return nil
	}
	secures := func(place store.Place) bool {
		site := inv.Site(place.SiteID)
		return place.PoolID != 0 || site != nil && (site.Driver.MakesReservations() || site.IsPaused())
	}
	var ids []models.ID
	for _, r := range selected.bookings {
		// Attendees from elsewhere are told whether it is guaranteed, so any booking with a place there counts.
		if !r.State.Final() && slices.ContainsFunc(r.Places, secures) {
			ids = append(ids, r.ID)
		}
	}
	read := func(batch []models.ID) ([]models.Booking, error) {
		bookings, err := st.BookingsToSecure(ctx, batch)
		if err != nil {
			return nil, err
		}
		return bookings, st.FillInSecuring(ctx, inv, bookings, now)
	}
	for b, err := range store.InBatches(ids, read) {
		if err != nil {
			return err
		}
		v.note(b.Unguaranteed())
		if b.VisibleTo(selected.owner) {
			v.note(securingLines(&b))
		}
	}
	return nil
}
