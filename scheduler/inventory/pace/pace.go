// Package pace learns how fast each site really boots machines and moves images,
// so that offers allow the time that it needs. It measures nothing itself.
package pace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const (
	// remembered is how many of the latest samples count.
	remembered = 20
	// margin, in percent, is allowed over what the site has mostly needed.
	margin = 25
)

// NoteBoot takes the time from asking a site for a part until that was ready.
func NoteBoot(ctx context.Context, tx *calendar.Tx, site *models.Site, took models.Seconds) error {
	samples, err := tx.AddPaceSample(ctx, site.ID, "boot", int64(took), remembered)
	if err != nil {
		return err
	}
	// Times are whole seconds, and a part is looked at once in each.
	learned := models.Seconds(nearlyWorst(samples)*(100+margin)/100) + 2
	if near(site.LearnedBoot, learned) {
		return nil
	}
	return learn(ctx, tx, site, learned, site.LearnedRate, fmt.Sprintf("%s to boot", learned))
}

// NoteRate takes the bytes a second at which a site's transfers, all together, have just been sent and verified.
func NoteRate(ctx context.Context, tx *calendar.Tx, site *models.Site, rate models.Bytes) error {
	// The rate is stored negated, so that the worst sample is the greatest, as it is for times.
	samples, err := tx.AddPaceSample(ctx, site.ID, "rate", -int64(rate), remembered)
	if err != nil {
		return err
	}
	learned := models.Bytes(max(1, -nearlyWorst(samples)*100/(100+margin)))
	if near(site.LearnedRate, learned) {
		return nil
	}
	return learn(ctx, tx, site, site.LearnedBoot, learned, fmt.Sprintf("%d Mb/s for images", learned*8/1e6))
}

// NoteOverhead takes what the transfer of a small image has just taken, beyond its bytes' time on the link.
func NoteOverhead(ctx context.Context, tx *calendar.Tx, site *models.Site, took time.Duration) error {
	samples, err := tx.AddPaceSample(ctx, site.ID, "overhead", int64(took), remembered)
	if err != nil {
		return err
	}
	// Finer differences are noise, and what rounds to nothing is within the second that every transfer is allowed.
	learned := time.Duration(nearlyWorst(samples) * (100 + margin) / 100).Round(100 * time.Millisecond)
	if learned == site.LearnedOverhead || near(site.LearnedOverhead, learned) {
		return nil
	}
	tx.InventoryChanged()
	return tx.SetOverhead(ctx, site.ID, learned)
}

// nearlyWorst leaves out the worst tenth, so that one bad day does not slow every offer.
func nearlyWorst(samples []int64) int64 {
	slices.Sort(samples)
	return samples[len(samples)-1-len(samples)/10]
}

// near reports whether a new figure is within a tenth of the stored one. The margin covers that, and storing it would have every process read the inventory again.
func near[N ~int64](known, learned N) bool {
	return known != 0 && 10*max(known-learned, learned-known) <= known
}

func learn(ctx context.Context, tx *calendar.Tx, site *models.Site, boot models.Seconds, rate models.Bytes, what string) error {
	tx.InventoryChanged()
	if err := tx.SetPace(ctx, site.ID, boot, rate); err != nil {
		return err
	}
	return tx.Log(ctx, models.NewEvent(tx.Now, models.System(), fmt.Sprintf("Offers at %s allow %s, from what it has shown", site.Name, what)).AtSite(site.ID))
}
