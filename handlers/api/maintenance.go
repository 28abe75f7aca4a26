package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

type planMaintenanceInput struct {
	DryRunQuery
	Body wire.MaintenanceRequest
}

func (a API) planMaintenance(ctx context.Context, actor models.Actor, in *planMaintenanceInput) (*statusAnswer[wire.MaintenanceAnswer], error) {
	planned, err := a.saveMaintenance(ctx, actor, 0, in.Body, in.DryRun)
	return &statusAnswer[wire.MaintenanceAnswer]{in.statusOr(http.StatusCreated), planned}, err
}

type changeMaintenanceInput struct {
	ID string `path:"id"`
	DryRunQuery
	Body wire.MaintenanceRequest
}

func (a API) changeMaintenance(ctx context.Context, actor models.Actor, in *changeMaintenanceInput) (*answer[wire.MaintenanceAnswer], error) {
	stored, err := a.Maintenance.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	changed, err := a.saveMaintenance(ctx, actor, stored.ID, in.Body, in.DryRun)
	return &answer[wire.MaintenanceAnswer]{changed}, err
}

// saveMaintenance plans some that is new unless it has an ID.
func (a API) saveMaintenance(ctx context.Context, actor models.Actor, id models.ID, asked wire.MaintenanceRequest, dryRun bool) (saved wire.MaintenanceAnswer, _ error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return saved, err
	}
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return saved, err
	}
	m, err := maintenanceOn(inventory.Inventory, asked.MaintenanceTarget)
	if err != nil {
		return saved, err
	}
	m.ID, m.Start, m.End, m.Reason = id, wire.TimeOf(asked.Start), wire.TimeOf(asked.End), asked.Reason
	m.ClosesCluster = asked.CloseAtCluster == nil || *asked.CloseAtCluster
	var impact display.MaintenanceImpact
	if dryRun {
		impact, err = a.Maintenance.Preview(ctx, actor, m)
	} else {
		impact, err = a.Maintenance.Schedule(ctx, actor, &m)
	}
	if err != nil {
		return saved, err
	}
	saved = maintenanceOf(inventory.Inventory, &impact.Planned)
	saved.Impact = wire.MaintenanceImpactOf(impact)
	return saved, nil
}

// siteOrPool finds the one of the two that maintenance or an outage names.
func siteOrPool(inv *models.Inventory, siteName, hosts, poolName string) (*models.Site, *models.Pool, error) {
	site, pool := inv.SiteNamed(siteName), inv.PoolNamed(poolName)
	switch {
	case poolName != "" && (siteName != "" || hosts != ""):
		return nil, nil, models.InvalidField("pool", "name hosts or a pool; leave out the site and the hosts, or send the other separately")
	case poolName != "" && pool == nil:
		return nil, nil, models.InvalidField("pool", "there is no pool %.100q; GET /pools lists them", poolName)
	case pool == nil && site == nil:
		return nil, nil, models.InvalidField("site", "name a site that GET /sites lists, or a pool")
	}
	return site, pool, nil
}

func maintenanceOn(inv *models.Inventory, target wire.MaintenanceTarget) (m models.Maintenance, err error) {
	if target.Amount != 0 && target.Pool == "" {
		return m, models.InvalidField("amount", "an amount is of a pool; name one, or leave this out")
	}
	site, pool, err := siteOrPool(inv, target.Site, target.Hosts, target.Pool)
	switch {
	case err != nil:
		return m, err
	case pool != nil:
		return models.Maintenance{PoolID: pool.ID, Amount: target.Amount, Whole: target.Amount == 0}, nil
	}
	m.SiteID, m.Whole = site.ID, target.Hosts == ""
	if !m.Whole {
		m.Hosts, err = sites.FindHosts(inv, site, "hosts", target.Hosts)
	}
	return m, err
}

type listMaintenanceInput struct {
	From  time.Time `query:"from" doc:"Only what ends after this. By default now."`
	Until time.Time `query:"until" doc:"Only what starts before this."`
}

func (a API) listMaintenance(ctx context.Context, actor models.Actor, in *listMaintenanceInput) (*answer[wire.List[wire.MaintenanceAnswer]], error) {
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	found, err := a.Maintenance.List(ctx, actor, models.Span{Start: cmp.Or(wire.TimeOrNone(in.From), a.Now()), End: cmp.Or(wire.TimeOrNone(in.Until), models.Forever)})
	return replyList(found, err, func(m *models.Maintenance) wire.MaintenanceAnswer { return maintenanceOf(inventory.Inventory, m) })
}

func maintenanceOf(inv *models.Inventory, m *models.Maintenance) wire.MaintenanceAnswer {
	var target wire.MaintenanceTarget
	if pool := inv.Pool(m.PoolID); pool != nil {
		target.Pool = pool.Name
	} else {
		target.Site = inv.Site(m.SiteID).Name
	}
	if !m.Whole {
		target.Hosts, target.Amount = hostlist.Compress(inv.HostNames(m.Hosts)), m.Amount
	}
	return wire.MaintenanceAnswer{
		ID: wire.TextOf(m.ID), MaintenanceTarget: target, Start: m.Start.UTC(), End: wire.Instant(m.End), Reason: m.Reason, CloseAtCluster: m.ClosesCluster,
	}
}

func (a API) getMaintenance(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.MaintenanceAnswer], error) {
	m, err := a.Maintenance.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	closure, err := a.Maintenance.Closure(ctx, actor, *m)
	if err != nil {
		return nil, err
	}
	body := maintenanceOf(inventory.Inventory, m)
	body.ClusterProblem = closure.Problem
	if closure.Made {
		body.Reservation = closure.Name
	}
	return &answer[wire.MaintenanceAnswer]{body}, nil
}

func (a API) removeMaintenance(ctx context.Context, actor models.Actor, in *bookingInput) (*struct{}, error) {
	return new(struct{}), a.Maintenance.Remove(ctx, actor, id(in.ID))
}
