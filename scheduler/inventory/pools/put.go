package pools

import (
	"context"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Put creates or updates the pool of that name.
func Put(ctx context.Context, e *edit.Edit, pool models.Pool, siteName string) error {
	defer e.About(&pool.SiteID)()
	if stored := e.Before.PoolNamed(pool.Name); stored == nil {
		e.Note("Added pool %s (%s, size %s)", pool.Name, pool.Kind, sizeOf(&pool))
	} else {
		pool.ID = stored.ID
		var d edit.Differences
		d.Compare("description", stored.Description, pool.Description)
		d.Compare("kind", stored.Kind, pool.Kind)
		d.Compare("site", e.SiteName(stored.SiteID), siteName)
		d.Compare("size", sizeOf(stored), sizeOf(&pool))
		d.Compare("ends", stored.Ends, pool.Ends)
		comparePoolRules(&d, stored.Rules, pool.Rules)
		compareServers(&d, stored.Server, pool.Server)
		if !e.NoteChanges("pool "+pool.Name, d) {
			return nil
		}
		if err := lowerPool(ctx, e, stored, pool.Size); err != nil {
			return err
		}
		// What was heard of one feature says nothing of another.
		if stored.Server.Feature != pool.Server.Feature {
			if err := e.Tx.ForgetLicenceState(ctx, pool.ID); err != nil {
				return err
			}
		}
		if err := narrowPool(ctx, e, stored, &pool); err != nil {
			return err
		}
	}
	e.Tx.InventoryChanged()
	return e.Tx.SavePool(ctx, &pool)
}

func sizeOf(pool *models.Pool) edit.Phrase {
	if pool.Kind == models.PoolLink {
		return edit.Phrase(pool.Amount(pool.Size))
	}
	return edit.Phrase(strconv.Itoa(pool.Size))
}

func comparePoolRules(d *edit.Differences, from, to models.PoolRules) {
	before, after := writtenRules(from), writtenRules(to)
	d.Compare("expiry", before.Expires, after.Expires)
	d.Compare("valid sites", from.ValidSites, to.ValidSites)
	d.Compare("entitled communities", before.EntitledText(), after.EntitledText())
	d.Compare("hours", from.Hours, to.Hours)
	d.Compare("set-up", from.SetUp, to.SetUp)
	d.Compare("clear-down", from.ClearDown, to.ClearDown)
	d.Compare("approval", from.NeedsApproval, to.NeedsApproval)
	d.Compare("training", from.Training, to.Training)
	d.Compare("contact", from.Contact, to.Contact)
	d.Compare("check-in", from.CheckInWithin, to.CheckInWithin)
	d.Compare("shortest booking", from.Shortest, to.Shortest)
	d.Compare("grid", from.Grid, to.Grid)
	d.Compare("closed days", before.ClosedDays, after.ClosedDays)
	d.Compare("time zone of its days", from.TimeZone, to.TimeZone)
	d.Compare("questions", before.Questions, after.Questions)
}

func compareServers(d *edit.Differences, from, to models.LicenceServer) {
	if from.IsZero() && to.IsZero() {
		return
	}
	d.Compare("licence server", from.Address, to.Address)
	d.Compare("licence manager", string(from.Manager), string(to.Manager))
	d.Compare("seats", from.Enforcement(), to.Enforcement())
	d.Compare("feature", from.Feature, to.Feature)
	d.Compare("interval", from.Every, to.Every)
	d.Compare("timeout", from.Timeout, to.Timeout)
	// The command stays out of the log, since it may hold a password.
	if !slices.Equal(from.Command, to.Command) {
		*d = append(*d, "the command that polls it")
	}
}
