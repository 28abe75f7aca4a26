package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// List gives the catalogue as the actor may see it. An image with no versions is shown only to those who can add one.
func (s *Service) List(ctx context.Context, actor models.Actor) (*display.ImageList, error) {
	stock, err := sites.New(s.store, s.calendar).Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	list := &display.ImageList{Inventory: stock.Inventory}
	for _, image := range stock.Images {
		if image.SeenBy(actor) && len(image.Versions) > 0 || image.ManagedBy(actor) {
			list.Seen = append(list.Seen, image)
		}
	}
	communities, err := s.store.Communities(ctx)
	list.Communities = slices.DeleteFunc(communities, func(c models.Community) bool { return !actor.Sees(c.ID) })
	return list, err
}

// Detail says which hosts hold an image's versions, and which of the contracts that the actor sees have frozen each.
func (s *Service) Detail(ctx context.Context, actor models.Actor, name string) (*display.ImageDetail, error) {
	list, err := s.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Seen, func(image models.Image) bool { return image.Name == name })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	w := &display.ImageDetail{ImageList: list, Image: list.Seen[i], LockedBy: map[models.ID][]string{}}
	for _, version := range slices.Backward(w.Image.Versions) {
		copies, err := s.store.CopiesOf(ctx, version.Digest)
		if err != nil {
			return nil, err
		}
		w.Copies = append(w.Copies, place(list.Inventory, copies, version.String(), actor.Operates)...)
		for _, id := range version.LockedBy {
			contract, err := s.store.Contract(ctx, id)
			if err != nil {
				return nil, err
			}
			if actor.Sees(contract.CommunityID) && !contract.Over(s.calendar.Now()) {
				w.LockedBy[version.ID] = append(w.LockedBy[version.ID], contract.Name)
			}
		}
	}
	return w, nil
}

// place gathers the copies of one file that are alike, and keeps each running transfer apart.
// A driver's errors may tell how its site is reached, so not everyone gets them.
func place(inv *models.Inventory, copies []models.ImageCopy, version string, seesErrors func(site models.ID) bool) []display.CopyGroup {
	alike := func(c models.ImageCopy) models.ImageCopy {
		if c.State != models.CopySending {
			c.HostID, c.Sent = 0, 0
		}
		if !seesErrors(c.SiteID) {
			c.Error = ""
		}
		if c.Origin != models.ByForecast {
			c.Origin = ""
		}
		return models.ImageCopy{CopyKey: c.CopyKey, SiteID: c.SiteID, State: c.State, Origin: c.Origin, Pinned: c.Pinned, Size: c.Size, Sent: c.Sent, Error: c.Error}
	}
	var placed []display.CopyGroup
	for _, group := range groupBy(copies, alike) {
		var names []string
		for _, c := range group {
			names = append(names, inv.Host(c.HostID).Name)
		}
		placed = append(placed, display.CopyGroup{ImageCopy: alike(group[0]), Site: inv.Site(group[0].SiteID).Name, Hosts: hostlist.Compress(names), Version: version})
	}
	return placed
}

// groupBy keeps the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}

// Caches says what a site's hosts hold. Only its operators learn the names of other communities' images.
func (s *Service) Caches(ctx context.Context, actor models.Actor, siteName string) (*display.SiteCaches, error) {
	list, err := s.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	at := list.SiteNamed(siteName)
	if at == nil || !at.Driver.TakesImages() {
		return nil, models.ErrNotFound
	}
	copies, err := s.store.CopiesAt(ctx, at.ID)
	if err != nil {
		return nil, err
	}
	caches := &display.SiteCaches{ImageList: list, Site: *at, Use: cacheUse(list.Inventory, at.ID, copies)}
	if actor.Operates(at.ID) {
		tally, err := s.store.Guesses(ctx, at.ID)
		if err != nil {
			return nil, err
		}
		caches.Guesses = openGuesses(tally, copies)
	}
	for _, group := range groupBy(copies, func(c models.ImageCopy) string { return c.Digest }) {
		name := ""
		for _, version := range list.VersionsOf(group[0].Digest) {
			if list.ImageNamed(version.Image).SeenBy(actor) || name == "" && actor.Operates(at.ID) {
				name = version.String()
			}
		}
		caches.Copies = append(caches.Copies, place(list.Inventory, group, name, actor.Operates)...)
	}
	return caches, nil
}

// cacheUse gathers the hosts that hold as much, the fullest first.
func cacheUse(inv *models.Inventory, site models.ID, copies []models.ImageCopy) (uses []display.CacheUse) {
	byHost := map[models.ID]display.CacheUse{}
	for _, c := range copies {
		if c.State != models.CopyWaiting && c.State != models.CopyFailed {
			use := byHost[c.HostID]
			byHost[c.HostID] = display.CacheUse{Used: use.Used + c.Size, Images: use.Images + 1}
		}
	}
	for _, hosts := range groupBy(slices.Collect(inv.HostsAt(site).All()), func(host models.ID) display.CacheUse { return byHost[host] }) {
		use := byHost[hosts[0]]
		use.Hosts = hostlist.Compress(inv.HostNames(models.HostsOf(hosts...)))
		uses = append(uses, use)
	}
	slices.SortStableFunc(uses, func(a, b display.CacheUse) int { return cmp.Compare(b.Used, a.Used) })
	return uses
}

// Transfers says how far each part's image has come, for a booking that the caller was allowed to read, with its holds.
func (s *Service) Transfers(ctx context.Context, b *models.Booking) (parts []display.ImageDelivery, err error) {
	holds := slices.DeleteFunc(slices.Clone(b.Current()), func(h models.Hold) bool { return h.VersionID == 0 })
	if len(holds) == 0 || b.State.Final() {
		return nil, nil
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range groupBy(holds, func(h models.Hold) int { return h.Part }) {
		delivered, err := s.delivered(ctx, snapshot.Inventory, part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, delivered)
	}
	return parts, nil
}

func (s *Service) delivered(ctx context.Context, inv *models.Inventory, part []models.Hold) (display.ImageDelivery, error) {
	at, version := inv.Site(part[0].SiteID), inv.Version(part[0].VersionID)
	if version == nil {
		return display.ImageDelivery{}, fmt.Errorf("booking %s has a version that was deleted", part[0].BookingID)
	}
	d := display.ImageDelivery{Version: *version, Site: at.Name}
	if !part[0].Pinned {
		d.From = part[0].Staging.Start.Add(-at.Settings.Images.Ahead)
		return d, nil
	}
	var hosts models.HostSet
	for _, h := range part {
		hosts = hosts.Union(h.Hosts)
	}
	copies, err := s.store.CopiesOf(ctx, version.Digest)
	copies = slices.DeleteFunc(copies, func(c models.ImageCopy) bool { return !hosts.Has(c.HostID) || c.State == models.CopyRemoving })
	var stored []models.ID
	for _, c := range copies {
		stored = append(stored, c.HostID)
	}
	for host := range hosts.Without(models.HostsOf(stored...)).All() {
		copies = append(copies, models.ImageCopy{CopyKey: models.CopyKey{HostID: host, Digest: version.Digest}, SiteID: at.ID, State: models.CopyWaiting, Size: version.Size})
	}
	d.Copies = place(inv, copies, version.String(), func(models.ID) bool { return true })
	return d, err
}
