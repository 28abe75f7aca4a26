package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

func (a API) mountOutages(r router) {
	route(r, "GET /outages", "list-outages", "List the outages, the latest first", a.listOutages)
	route(r, "POST /outages", "record-outage", "Record an outage, and credit the bookings under it", a.recordOutage, created, takesDryRun[wire.OutageAnswer](r))
	route(r, "GET /outages/{id}", "get-outage", "Read an outage", a.getOutage)
	route(r, "PUT /outages/{id}", "correct-outage", "Close or correct an outage", a.correctOutage)
	route(r, "DELETE /outages/{id}", "withdraw-outage", "Withdraw an outage that was a mistake, and take its credits back", a.withdrawOutage)
}

func outageOf(inv *models.Inventory, o *models.Outage) wire.OutageAnswer {
	request := wire.OutageRequest{Hosts: hostlist.Compress(inv.HostNames(o.Hosts)), Start: o.Start.UTC(), End: wire.Instant(o.End), Reason: o.Reason}
	if pool := inv.Pool(o.PoolID); pool != nil {
		request.Pool = pool.Name
	} else {
		request.Site = inv.Site(o.SiteID).Name
	}
	return wire.OutageAnswer{ID: wire.TextOf(o.ID), OutageRequest: request, RecordedBy: o.RecordedBy, Withdrawn: o.Withdrawn}
}

func outageOn(inv *models.Inventory, r wire.OutageRequest) (o models.Outage, err error) {
	o.Start, o.End, o.Reason = wire.TimeOf(r.Start), cmp.Or(wire.TimeOrNone(wire.OrZero(r.End)), models.Forever), r.Reason
	site, pool, err := siteOrPool(inv, r.Site, r.Hosts, r.Pool)
	switch {
	case err != nil:
	case pool != nil:
		o.SiteID, o.PoolID = pool.SiteID, pool.ID
	case r.Hosts == "":
		o.SiteID = site.ID
	default:
		o.SiteID = site.ID
		o.Hosts, err = sites.FindPastHosts(inv, site, "hosts", r.Hosts)
	}
	return o, err
}

type listOutagesInput struct {
	Site  string `query:"site"`
	Limit int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Skip  int    `query:"skip" minimum:"0" doc:"So many of the latest are left out."`
}

func (a API) listOutages(ctx context.Context, actor models.Actor, in *listOutagesInput) (*answer[wire.List[wire.OutageAnswer]], error) {
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	site := cmp.Or(inventory.SiteNamed(in.Site), new(models.Site))
	if site.Name != in.Site {
		return nil, models.InvalidField("site", "name a site that GET /sites lists")
	}
	outages, err := a.Outages.List(ctx, actor, site.ID, models.Search{Skip: in.Skip, Take: in.Limit})
	return replyList(outages, err, func(o *models.Outage) wire.OutageAnswer { return outageOf(inventory.Inventory, o) })
}

func (a API) getOutage(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[wire.OutageAnswer], error) {
	o, err := a.Outages.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	inventory, err := a.Sites.Status(ctx, actor)
	return reply(o, err, func(o *models.Outage) wire.OutageAnswer { return outageOf(inventory.Inventory, o) })
}

// saveOutage has the outage made once it is known that the actor operates anything, so that others learn nothing from its faults.
func (a API) saveOutage(ctx context.Context, actor models.Actor, dryRun bool, outage func(*models.Inventory) (models.Outage, error)) (*answer[wire.OutageAnswer], error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, err
	}
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	o, err := outage(inventory.Inventory)
	if err != nil {
		return nil, err
	}
	if dryRun {
		credits, err := a.Outages.Preview(ctx, actor, o)
		body := outageOf(inventory.Inventory, &o)
		body.Credits = wire.Each(credits, func(c *display.OutageCredit) wire.OutageCredit {
			return wire.OutageCredit{Booking: c.ID.String(), Credit: c.Credit().String()}
		})
		return &answer[wire.OutageAnswer]{body}, err
	}
	credited, err := a.Outages.Save(ctx, actor, &o)
	body := outageOf(inventory.Inventory, &o)
	body.Credited = credited.String()
	return &answer[wire.OutageAnswer]{body}, err
}

type recordOutageInput struct {
	DryRunQuery
	Body wire.OutageRequest
}

func (a API) recordOutage(ctx context.Context, actor models.Actor, in *recordOutageInput) (*statusAnswer[wire.OutageAnswer], error) {
	saved, err := a.saveOutage(ctx, actor, in.DryRun, func(inv *models.Inventory) (models.Outage, error) { return outageOn(inv, in.Body) })
	if err != nil {
		return nil, err
	}
	return &statusAnswer[wire.OutageAnswer]{in.statusOr(http.StatusCreated), saved.Body}, nil
}

type correctOutageInput struct {
	ID string `path:"id"`
	DryRunQuery
	Body wire.OutageRequest
}

func (a API) correctOutage(ctx context.Context, actor models.Actor, in *correctOutageInput) (*answer[wire.OutageAnswer], error) {
	stored, err := a.Outages.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	return a.saveOutage(ctx, actor, in.DryRun, func(inv *models.Inventory) (models.Outage, error) {
		o, err := outageOn(inv, in.Body)
		o.ID = stored.ID
		return o, err
	})
}

type withdrawOutageInput struct {
	ID string `path:"id"`
	DryRunQuery
}

func (a API) withdrawOutage(ctx context.Context, actor models.Actor, in *withdrawOutageInput) (*answer[wire.OutageAnswer], error) {
	o, err := a.Outages.Get(ctx, actor, id(in.ID))
	if err != nil {
		return nil, err
	}
	o.Withdrawn = true
	return a.saveOutage(ctx, actor, in.DryRun, func(*models.Inventory) (models.Outage, error) { return *o, nil })
}
