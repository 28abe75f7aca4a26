package api

import (
	"context"
	"net/http"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

type planMaintenanceInput struct {
	DryRun bool `query:"dry_run" doc:"Answers 200 with what would happen, and changes nothing."`
	Body   wire.MaintenanceRequest
}

type planMaintenanceOutput struct {
	Status int
	Body   wire.MaintenanceAnswer
}

func (a API) planMaintenance(ctx context.Context, actor models.Actor, in *planMaintenanceInput) (*planMaintenanceOutput, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, err
	}
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	m, err := maintenanceOn(inventory.Inventory, in.Body.MaintenanceTarget)
	if err != nil {
		return nil, err
	}
	m.Start, m.End, m.Reason = wire.TimeOf(in.Body.Start), wire.TimeOf(in.Body.End), in.Body.Reason
	m.ClosesCluster = in.Body.CloseAtCluster == nil || *in.Body.CloseAtCluster

	var impact display.MaintenanceImpact
	out := &planMaintenanceOutput{Status: http.StatusCreated}
	if in.DryRun {
		out.Status = http.StatusOK
		impact, err = a.Maintenance.Preview(ctx, actor, m)
	} else {
		impact, err = a.Maintenance.Schedule(ctx, actor, &m)
	}
	if err != nil {
		return nil, err
	}
	out.Body = maintenanceOf(inventory.Inventory, &impact.Planned)
	out.Body.Impact = wire.MaintenanceImpactOf(impact)
	return out, nil
}

func maintenanceOn(inv *models.Inventory, target wire.MaintenanceTarget) (m models.Maintenance, err error) {
	site, pool := inv.SiteNamed(target.Site), inv.PoolNamed(target.Pool)
	switch {
	case target.Pool != "" && (target.Site != "" || target.Hosts != ""):
		return m, models.InvalidField("pool", "maintenance is on hosts or on a pool; leave out the site and the hosts, or plan the other separately")
	case target.Pool != "" && pool == nil:
		return m, models.InvalidField("pool", "there is no pool %.100q; GET /pools lists them", target.Pool)
	case target.Pool != "":
		return models.Maintenance{PoolID: pool.ID, Amount: target.Amount, Whole: target.Amount == 0}, nil
	case target.Amount != 0:
		return m, models.InvalidField("amount", "an amount is of a pool; name one, or leave this out")
	case site == nil:
		return m, models.InvalidField("site", "name a site that GET /sites lists, or a pool")
	}
	m.SiteID, m.Whole = site.ID, target.Hosts == ""
	if !m.Whole {
		m.Hosts, err = sites.FindHosts(inv, site, "hosts", target.Hosts)
	}
	return m, err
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
