package images

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Reconcile takes the digests that a host really held when a survey began. A copy that is lost
// no longer counts, and is sent again if it is needed. One that Berth had no record of is removed,
// unless it was never in the catalogue: those digests are left alone, and given back to be reported.
// Nil digests mean that the site does not tell.
func (s *Service) Reconcile(ctx context.Context, host models.Host, digests []string, began models.Time) (unknown []string, err error) {
	if digests == nil {
		return nil, nil
	}
	// Nearly always all is well, which can be seen without the lock.
	corrected, unknown, err := compare(ctx, s.store, host, digests, began)
	if err != nil || corrected == nil {
		return unknown, err
	}
	return unknown, s.write(ctx, func(tx *calendar.Tx) error {
		corrected, _, err := compare(ctx, tx.Store, host, digests, began)
		if err != nil {
			return err
		}
		for _, c := range corrected {
			if c.State != models.CopyWaiting {
				continue
			}
			if err := tx.Log(ctx, models.NewEvent(tx.Now, models.System(), fmt.Sprintf("Host %s has lost its copy of image %.12s", host.Name, c.Digest))); err != nil {
				return err
			}
		}
		if err := saveCopies(ctx, tx, corrected...); err != nil {
			return err
		}
		return tx.WakeSiteDuty(ctx, tx.Snapshot().Inventory.Site(host.SiteID), models.DutyStage, tx.Now)
	})
}

func compare(ctx context.Context, st *store.Store, host models.Host, digests []string, began models.Time) (corrected []models.ImageCopy, unknown []string, err error) {
	copies, err := st.CopiesOn(ctx, host.ID)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range copies {
		switch seen := slices.Contains(digests, c.Digest); {
		case c.Since >= began: // The survey may have looked before it arrived.
		case c.State == models.CopyRequested && seen:
			corrected = append(corrected, moved(c, models.CopyHeld, began))
		case c.State == models.CopyHeld && !seen:
			c.Origin = models.ForBooking
			if c.Pinned {
				c.Origin = models.ByHand
			}
			corrected = append(corrected, moved(c, models.CopyWaiting, began))
		}
	}
	for _, digest := range slices.Compact(slices.Sorted(slices.Values(digests))) {
		if slices.ContainsFunc(copies, func(c models.ImageCopy) bool { return c.Digest == digest }) {
			continue
		}
		version, err := st.LastVersionOf(ctx, digest)
		if errors.Is(err, models.ErrNotFound) {
			unknown = append(unknown, digest)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		// It is not adopted, since the survey may have looked just before it was removed.
		stray := models.ImageCopy{CopyKey: models.CopyKey{HostID: host.ID, Digest: digest}, SiteID: host.SiteID, Origin: models.ForBooking, Size: version.Size}
		corrected = append(corrected, moved(stray, models.CopyRemoving, began))
	}
	return corrected, unknown, nil
}
