package sites

import (
	"context"
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Put creates or updates the site of that name, and gives it its ID.
func Put(ctx context.Context, e *edit.Edit, site *models.Site) error {
	defer e.About(&site.ID)()
	if stored := e.Before.SiteNamed(site.Name); stored == nil {
		site.Mark = strings.ToLower(rand.Text()[:markLength])
		site.Folder = site.Name
		if slices.ContainsFunc(e.Before.Sites, func(other models.Site) bool { return other.Folder == site.Name }) {
			site.Folder += "-" + site.Mark
		}
		e.Note("Added site %s", site.Name)
	} else {
		site.ID = stored.ID
		var d edit.Differences
		d.Compare("description", stored.Description, site.Description)
		d.Compare("driver", stored.Driver, site.Driver)
		d.Compare("time zone", stored.TimeZone, site.TimeZone)
		d.Compare("boot time", stored.BootTime, site.BootTime)
		compareSettings(&d, stored.Settings, site.Settings)
		if !e.NoteChanges("site "+site.Name, d) {
			return nil
		}
		if err := lowerOvercommit(ctx, e, stored, site); err != nil {
			return err
		}
	}
	e.Tx.InventoryChanged()
	if err := e.Tx.SaveSite(ctx, site); err != nil {
		return err
	}
	// Its copies may no longer fit, or belong in another folder.
	if stored := e.Before.SiteNamed(site.Name); stored != nil && stored.Stages() {
		if err := e.Tx.WakeSiteDuty(ctx, site, models.DutyData, e.Tx.Now); err != nil {
			return err
		}
	}
	// A site that no longer reserves has a last pass, to forget what its cluster told of.
	if stored := e.Before.SiteNamed(site.Name); site.Driver.MakesReservations() || stored != nil && stored.Driver.MakesReservations() {
		for _, duty := range []models.Duty{models.DutyRules, models.DutyReserve} {
			if err := e.Tx.WakeSiteDuty(ctx, site, duty, e.Tx.Now); err != nil {
				return err
			}
		}
	}
	if err := switchCharging(ctx, e, site); err != nil {
		return err
	}
	if !site.Driver.CanSurvey() {
		return nil
	}
	return e.Tx.WakeSiteDuty(ctx, site, models.DutySurvey, e.Tx.Now)
}

// switchCharging notes the moment from which outside jobs are charged.
func switchCharging(ctx context.Context, e *edit.Edit, site *models.Site) error {
	if !site.Settings.Slurm.ChargeOutsideJobs {
		return e.Tx.StopJobReading(ctx, site.ID)
	}
	if err := e.Tx.StartJobReading(ctx, site.ID, e.Tx.Now); err != nil {
		return err
	}
	return e.Tx.WakeSiteDuty(ctx, site, models.DutyCharge, e.Tx.Now)
}

// compareSettings goes by the settings' stored form, so that none can be forgotten.
func compareSettings(d *edit.Differences, from, to models.SiteSettings) {
	before, after := map[string]any{}, map[string]any{}
	flatten(before, "", reflect.ValueOf(from))
	flatten(after, "", reflect.ValueOf(to))
	// Whether a file or the cluster named a contract's account changes nothing there.
	delete(after, "slurm added_contracts")
	for _, name := range slices.Sorted(maps.Keys(after)) {
		d.Compare(name, before[name], after[name])
	}
}

func flatten(into map[string]any, path string, value reflect.Value) {
	if value.Kind() != reflect.Struct {
		into[path] = value.Interface()
		return
	}
	for field, inner := range value.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		flatten(into, strings.TrimSpace(path+" "+name), inner)
	}
}
