package federation

import (
	"context"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// Retire takes a site, pool, community or contract out of use, and keeps all that it did. It answers *models.InUse while any booking is open there.
func (s *Service) Retire(ctx context.Context, actor models.Actor, noun models.Noun, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, _ check.Checker) error { return putRetired(ctx, e, noun, name, true) })
}

// BringBack lets a site have hosts and pools again, or a community contracts.
func (s *Service) BringBack(ctx context.Context, actor models.Actor, noun models.Noun, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, _ check.Checker) error { return putRetired(ctx, e, noun, name, false) })
}

func putRetired(ctx context.Context, e *edit.Edit, noun models.Noun, name string, retired bool) error {
	thing, err := find(ctx, e.Tx.Store, noun, name)
	switch {
	case err != nil || thing.retired == retired:
		return err
	case !retired && (noun == models.PoolNoun || noun == models.ContractNoun):
		return models.Conflict("only a site or a community is brought back: give a pool a size, or ask for another contract")
	case !retired:
		e.Note("Brought back %s %s", noun, name)
	case noun == models.PoolNoun:
		return pools.Retire(ctx, e, *e.Before.PoolNamed(name))
	case noun == models.ContractNoun:
		return retireContract(ctx, e, thing, name)
	case noun == models.SiteNoun:
		err = retireSite(ctx, e, thing.id)
	default:
		err = retireCommunity(ctx, e, thing.id, name)
	}
	if err != nil {
		return err
	}
	e.Tx.InventoryChanged()
	return e.Tx.SetRetired(ctx, noun, thing.id, retired)
}

func refuseIfOpen(ctx context.Context, e *edit.Edit, name string, filter models.BookingFilter, concerns func(*models.Booking) bool) error {
	filter.States, filter.Order = edit.OpenStates, models.Soonest
	open, err := e.Tx.Bookings(ctx, filter)
	if open = slices.DeleteFunc(open, func(b models.Booking) bool { return concerns != nil && !concerns(&b) }); len(open) > 0 {
		return &models.InUse{What: name, Bookings: open}
	}
	return err
}

// retireContract also counts the bookings that cross into it from the one that it renews.
func retireContract(ctx context.Context, e *edit.Edit, contract named, name string) error {
	err := refuseIfOpen(ctx, e, name, models.BookingFilter{Communities: []models.ID{contract.community}}, func(b *models.Booking) bool {
		return b.ContractID == contract.id || b.Contract.RenewalID == contract.id && b.End > b.Contract.Period.End
	})
	if err != nil {
		return err
	}
	return contracts.PutStanding(ctx, e, name, models.Ended)
}

func retireCommunity(ctx context.Context, e *edit.Edit, id models.ID, name string) error {
	if err := refuseIfOpen(ctx, e, name, models.BookingFilter{Communities: []models.ID{id}}, nil); err != nil {
		return err
	}
	e.NoteFor(id, "Retired community "+name)
	all, err := e.Tx.ContractsOf(ctx, id)
	if err != nil {
		return err
	}
	for _, contract := range all {
		if err := contracts.PutStanding(ctx, e, contract.Name, models.Ended); err != nil {
			return err
		}
	}
	proposals, err := e.Tx.OpenVersions(ctx, id)
	if err != nil {
		return err
	}
	for _, proposal := range proposals {
		if err := e.Tx.AnswerVersion(ctx, proposal.Name, models.Lapsed, models.NewEvent(e.Tx.Now, e.Actor, name+" was retired.")); err != nil {
			return err
		}
	}
	return e.Tx.CloseJoining(ctx, id)
}

// retireSite reads the inventory again, since a file may just have changed it.
func retireSite(ctx context.Context, e *edit.Edit, id models.ID) error {
	inv, err := e.Tx.Inventory(ctx)
	if err != nil {
		return err
	}
	site := inv.Site(id)
	if err := refuseIfSiteIsNeeded(ctx, e, inv, site); err != nil {
		return err
	}
	defer e.About(&site.ID)()
	e.Note("Retired site %s", site.Name)
	if hosts := inv.HostsAt(id); len(hosts) > 0 {
		if err := sites.RetireHosts(ctx, e, site, hosts); err != nil {
			return err
		}
	}
	for _, pool := range inv.Pools {
		if pool.SiteID == id && pool.Size > 0 {
			if err := pools.Retire(ctx, e, pool); err != nil {
				return err
			}
		}
	}
	if site.Settings.Slurm.FollowAccounts {
		if err := accounts.Release(ctx, e, site); err != nil {
			return err
		}
	}
	if site.Driver == models.DriverManual && reflect.DeepEqual(site.Settings, site.WithoutDriver().Settings) {
		return nil
	}
	// A line for each setting that goes would say no more than the first does.
	lines := len(e.Report.Changes)
	err = sites.Put(ctx, e, new(site.WithoutDriver()))
	e.Report.Changes = e.Report.Changes[:lines]
	return err
}

func refuseIfSiteIsNeeded(ctx context.Context, e *edit.Edit, inv *models.Inventory, site *models.Site) error {
	if err := refuseIfOpen(ctx, e, site.Name, models.BookingFilter{SiteID: site.ID}, nil); err != nil {
		return err
	}
	waitsThere := func(b *models.Booking) bool {
		return b.Queue != nil && b.Queue.SiteID == site.ID || slices.ContainsFunc(b.Parts, func(p models.Part) bool { return p.Site == site.Name })
	}
	if err := e.RefuseIfNeeded(ctx, site.Name, nil, waitsThere); err != nil {
		return err
	}
	if dataset := models.Find(inv.Datasets, func(d *models.Dataset) bool { return d.ReplicaAt(site.Name) != nil }); dataset != nil {
		return models.Conflictf("%s has a replica of the dataset %s: remove that first", site.Name, dataset.Name)
	}
	copies, err := e.Tx.DatasetCopies(ctx, site.ID)
	if staged := models.Find(copies, func(c *models.DatasetCopy) bool { return len(c.EraseFor) > 0 }); staged != nil {
		return models.Conflictf("%s has yet to erase its copy of %s: wait for that", site.Name, staged.Dataset)
	}
	return err
}

// takesRetired merges whether a site or a community is retired. Only a file's own word on that is on record, so the log is not asked.
func (m *merger) takesRetired(typed string, stored bool) bool {
	last := m.last
	defer func() { m.last = last }()
	m.assume(nil)
	given := m.c.In("retired").Flag(typed)
	if m.takes("retired", check.TextOf(given), check.TextOf(stored)) {
		return given
	}
	return stored
}

// putRetiredLast waits for all else, since what is retired takes nothing new.
func (a *applier) putRetiredLast(ctx context.Context, noun models.Noun, name string, was, is bool) {
	if was != is {
		a.lastWrites = append(a.lastWrites, func() error { return putRetired(ctx, a.Edit, noun, name, is) })
	}
}
