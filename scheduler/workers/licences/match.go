package licences

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// holder is a booking's seats of a pool, and the names under which it would check them out. All names are in small letters.
type holder struct {
	idle          int
	logins, hosts []string
	// machines begins the host names of its libvirt guests, and uid is in those of its OpenStack servers.
	machines, uid string
}

func (h *holder) hasLogin(c models.Checkout) bool {
	return slices.Contains(h.logins, strings.ToLower(c.User))
}

func (h *holder) hasHost(c models.Checkout) bool {
	host := shortName(c.Host)
	return slices.Contains(h.hosts, host) || strings.HasPrefix(host, h.machines) || strings.Contains(host, h.uid)
}

// shortName drops the domain, which a site and a licence server need not agree on.
func shortName(host string) string {
	if _, err := netip.ParseAddr(host); err != nil {
		host, _, _ = strings.Cut(host, ".")
	}
	return strings.ToLower(host)
}

// outsideUse counts the seats in use that are no booking's. Booked is the most that bookings held at once.
// Seats that the server counts without saying whose they are get the benefit of the doubt.
func outsideUse(feature models.Feature, holders []holder, booked int) int {
	checkouts := slices.Clone(feature.Checkouts)
	unnamed, matched := feature.InUse, 0
	for _, c := range checkouts {
		unnamed -= c.Seats
	}
	// The surer matches go first, so that a doubtful one takes no seat that they need.
	for _, matches := range []func(*holder, models.Checkout) bool{
		func(h *holder, c models.Checkout) bool { return h.hasLogin(c) && h.hasHost(c) }, (*holder).hasHost, (*holder).hasLogin,
	} {
		for i := range checkouts {
			for j := range holders {
				c, h := &checkouts[i], &holders[j]
				if seats := min(c.Seats, h.idle); seats > 0 && matches(h, *c) {
					c.Seats, h.idle, matched = c.Seats-seats, h.idle-seats, matched+seats
				}
			}
		}
	}
	return max(0, feature.InUse-min(booked, matched+max(0, unnamed)))
}

// holders describes the bookings that some holds belong to.
func (s *Service) holders(ctx context.Context, holds []models.Hold) (holders []holder, err error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, hold := range holds {
		b, err := s.store.BookingWithHolds(ctx, hold.BookingID)
		if err != nil {
			return nil, err
		}
		h := holder{idle: hold.Amount, machines: "berth-" + b.ID.String() + "-", uid: strings.ToLower(b.UID)}
		if h.logins, err = s.loginsOf(ctx, b); err != nil {
			return nil, err
		}
		for _, slot := range b.Slots() {
			host := snapshot.Inventory.Host(slot.HostID)
			h.hosts = append(h.hosts, shortName(host.Name))
			if account := snapshot.Inventory.Site(host.SiteID).Settings.Local.User; account != "" && b.IsSession() {
				h.logins = append(h.logins, strings.ToLower(account))
			}
		}
		holders = append(holders, h)
	}
	return holders, nil
}

// loginsOf gives those of a booking's owners at every site, and the first parts of their addresses, which workstations often use.
func (s *Service) loginsOf(ctx context.Context, b *models.Booking) (logins []string, err error) {
	for _, id := range b.Owners() {
		person, err := s.store.Person(ctx, id)
		if err != nil {
			return nil, err
		}
		atSites, err := s.store.LoginsOf(ctx, id)
		if err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(person.Email, "@")
		logins = append(logins, strings.ToLower(name))
		for _, login := range atSites {
			logins = append(logins, strings.ToLower(login))
		}
	}
	return logins, nil
}
