package images

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Order has a site's operator send, pin, unpin or remove a version on some of its hosts. It says what will happen.
func (s *Service) Order(ctx context.Context, actor models.Actor, site models.ID, order models.CopyOrder, version string, hosts models.HostSet) (news string, err error) {
	if !actor.Known() {
		return "", models.ErrUnauthenticated
	}
	if !actor.Operates(site) {
		return "", models.ErrForbidden
	}
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		inv := tx.Snapshot().Inventory
		at, v := inv.Site(site), inv.VersionNamed(version)
		switch {
		case at == nil || !at.Driver.TakesImages() || len(hosts.Without(inv.HostsAt(site))) > 0:
			return models.ErrNotFound
		// A site's operators may clear its hosts of any image, and send only those that they can see.
		case v == nil || !inv.ImageNamed(version).SeenBy(actor) && (order == models.OrderSend || order == models.OrderPin):
			return models.InvalidField("image", "choose a version from the catalogue, such as debian@2")
		case order.Doing() == "":
			return models.InvalidField("order", "choose from send, pin, unpin and remove")
		}
		situation, err := readSituation(ctx, tx.Store, tx.Snapshot(), at, tx.Now)
		if err != nil {
			return err
		}
		changed, err := situation.ordered(order, v, hosts)
		if err != nil {
			return err
		}
		if changed == nil {
			return models.InvalidField("hosts", "none of these hosts has %s", v)
		}
		if err := saveCopies(ctx, tx, changed...); err != nil {
			return err
		}
		news = fmt.Sprintf(order.Doing(), v, hostlist.Compress(inv.HostNames(hosts))) + " at " + at.Name
		if err := tx.Log(ctx, models.NewEvent(tx.Now, actor, news)); err != nil {
			return err
		}
		return tx.WakeSiteDuty(ctx, at, models.DutyStage, tx.Now)
	})
	return news, err
}

// ordered gives the copies as an order leaves them.
func (s *siteState) ordered(order models.CopyOrder, v *models.ImageVersion, hosts models.HostSet) (changed []models.ImageCopy, err error) {
	for _, host := range s.snapshot.Inventory.Hosts(hosts) {
		key := models.CopyKey{HostID: host.ID, Digest: v.Digest}
		c, stored := s.copies[key]
		switch {
		case order == models.OrderSend || order == models.OrderPin:
			if !c.State.There() && c.State != models.CopySending {
				c = moved(models.ImageCopy{CopyKey: key, SiteID: host.SiteID, Size: v.Size, Pinned: c.Pinned}, models.CopyWaiting, s.Now)
			}
			c.Origin, c.Pinned, c.UsedAt = models.ByHand, c.Pinned || order == models.OrderPin, max(c.UsedAt, s.Now)
		case !stored:
			continue
		case order == models.OrderUnpin:
			c.Pinned = false
		case s.InUse[key] || slices.ContainsFunc(s.pinned, func(h *models.Hold) bool { return h.Hosts.Has(host.ID) && s.digestOf(h) == v.Digest }):
			return nil, models.Conflictf("a booking needs %s on %s: leave that host out, or wait until the booking has ended", v, host.Name)
		default:
			c = evicted(c, s.Now)
		}
		changed = append(changed, c)
	}
	return changed, nil
}
