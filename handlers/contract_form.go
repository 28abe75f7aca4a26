package handlers

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/views"
)

// proposalFields pairs the form's plain fields with the proposal's.
func proposalFields(p *contracts.Proposal) map[string]*string {
	s, g := &p.Steering, &p.Guarantees
	return map[string]*string{
		"name": &p.Name, "note": &p.Note, "start": &p.Start, "end": &p.End, "carry_over": &p.CarryOver, "carry_up_to": &p.CarryUpTo,
		"tier": &p.Tier, "budget": &p.Budget, "hours": &p.Hours, "time_zone": &p.TimeZone, "data.erase": &p.Data.Erase,
		"prices.core_hour": &p.Prices.CoreHour, "prices.gpu_hour": &p.Prices.GPUHour, "prices.count_memory": &p.Prices.CountMemory,
		"steering.gap_surcharge": &s.GapSurcharge, "steering.gap_under": &s.GapUnder,
		"steering.window_discount": &s.WindowDiscount, "steering.window_times": &s.WindowTimes,
		"steering.idle_discount": &s.IdleDiscount, "steering.idle_under": &s.IdleUnder, "steering.idle_within": &s.IdleWithin,
		"steering.cancel_fee": &s.CancelFee, "steering.cancel_within": &s.CancelWithin, "steering.rebate": &s.Rebate,
		"guarantees.start_within": &g.StartWithin, "guarantees.spread_within": &g.SpreadWithin,
		"guarantees.availability": &g.Availability, "guarantees.deadline": &g.Deadline,
		"guarantees.penalty": &g.Penalty, "guarantees.joint_cost_on": &g.JointCostOn,
	}
}

func proposalOf(v url.Values, inv *models.Inventory) contracts.Proposal {
	var p contracts.Proposal
	for name, field := range proposalFields(&p) {
		*field = v.Get(name)
	}
	p.Prices.PoolHour, p.Data.ForbiddenSites = map[string]string{}, listedName.FindAllString(v.Get("data.forbidden_sites"), -1)
	for _, pool := range inv.Pools {
		p.Prices.PoolHour[pool.Name] = v.Get(views.PoolPriceField(pool.Name))
	}
	for _, site := range inv.Sites {
		if v.Get(views.CoveredSiteField(site.Name)) != "" {
			p.Sites = append(p.Sites, site.Name)
		}
	}
	return p
}

func termsValues(terms models.Terms) url.Values {
	p := contracts.Proposal{Spec: contracts.SpecOf(terms), CarryOver: string(terms.CarryOver.Rule)}
	if terms.CarryOver.Rule == models.CarryUpTo {
		p.CarryUpTo = terms.CarryOver.Limit.String()
	}
	v := url.Values{"data.forbidden_sites": {strings.Join(p.Data.ForbiddenSites, ", ")}}
	for name, field := range proposalFields(&p) {
		v.Set(name, *field)
	}
	v["data.erase"] = form.Tick(terms.Data.Erase)
	for pool, price := range p.Prices.PoolHour {
		v.Set(views.PoolPriceField(pool), price)
	}
	for _, site := range p.Sites {
		v.Set(views.CoveredSiteField(site), "on")
	}
	return v
}

// termsEditor is a form for terms. Its save sends the answer, unless it fails.
type termsEditor struct {
	view    views.TermsEditor
	initial url.Values
	stored  form.Stored
	save    func(context.Context, *form.Reader, contracts.Proposal) error
}

func (e termsEditor) answer(c echo.Context, inv *models.Inventory) error {
	ctx := c.Request().Context()
	if c.Request().Method == http.MethodGet {
		opened, err := form.Open(ctx, e.stored, e.initial)
		if err != nil {
			return err
		}
		return page.Render(c, http.StatusOK, views.TermsPage(e.view, inv, opened))
	}
	f, err := form.Read(c)
	if err != nil {
		return err
	}
	err = f.Edit(ctx, e.stored, func(ctx context.Context) error { return e.save(ctx, f, proposalOf(f.Values, inv)) })
	if f.Rejected(err) {
		return page.Render(c, statusOf(err), views.TermsPage(e.view, inv, f.Form))
	}
	return err
}

// reportingTo gives a function that shows the report of a direct change, or gives back the change's error.
func reportingTo(c echo.Context, next string) func(models.InventoryReport, error) error {
	return func(report models.InventoryReport, err error) error {
		if err != nil {
			return err
		}
		return showReport(c, report, next)
	}
}
