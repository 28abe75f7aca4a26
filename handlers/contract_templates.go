package handlers

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/views"
)

func (p ContractPages) listTemplates(c echo.Context, inventory *display.InventoryStatus) error {
	templates, err := p.Contracts.Templates(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.TemplatesPage(templates, inventory.Inventory))
}

func (p ContractPages) namedTemplate(ctx context.Context, actor models.Actor, name string) (*models.ContractTemplate, error) {
	templates, err := p.Contracts.Templates(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(templates, func(t models.ContractTemplate) bool { return t.Name == name })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return &templates[i], nil
}

func templateSpec(name string, f *form.Reader, terms contracts.TermsSpec) contracts.TemplateSpec {
	return contracts.TemplateSpec{Name: name, Description: f.Values.Get("description"), Months: f.Values.Get("months"), TermsSpec: terms}
}

func (p ContractPages) addTemplate(c echo.Context, inventory *display.InventoryStatus) error {
	_, actor := caller(c)
	return termsEditor{
		view: views.AddTemplate(), initial: url.Values{"tier": {string(models.Silver)}, "months": {"12"}},
		save: func(ctx context.Context, f *form.Reader, typed contracts.Proposal) error {
			return reportingTo(c, views.TemplatesPath)(p.Contracts.AddTemplate(ctx, actor, templateSpec(typed.Name, f, typed.TermsSpec)))
		},
	}.answer(c, inventory.Inventory)
}

func (p ContractPages) editTemplate(c echo.Context, inventory *display.InventoryStatus) error {
	_, actor := caller(c)
	name := c.Param("name")
	return termsEditor{
		view: views.EditTemplate(name),
		stored: func(ctx context.Context) (url.Values, error) {
			template, err := p.namedTemplate(ctx, actor, name)
			if err != nil {
				return nil, err
			}
			values := termsValues(template.Terms)
			values.Set("description", template.Description)
			if template.Months > 0 {
				values.Set("months", strconv.Itoa(template.Months))
			}
			return values, nil
		},
		save: func(ctx context.Context, f *form.Reader, typed contracts.Proposal) error {
			return reportingTo(c, views.TemplatesPath)(p.Contracts.EditTemplate(ctx, actor, templateSpec(name, f, typed.TermsSpec)))
		},
	}.answer(c, inventory.Inventory)
}

func (p ContractPages) removeTemplate(c echo.Context, _ *display.InventoryStatus) error {
	ctx, actor := caller(c)
	template, err := p.namedTemplate(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	return (&editor{
		allowed: actor.IsOperator(), view: views.RemoveTemplate(template.Name),
		save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
			return p.Contracts.RemoveTemplate(ctx, actor, template.Name)
		},
	}).answer(c)
}

func (p ContractPages) listTiers(c echo.Context, inventory *display.InventoryStatus) error {
	return page.Render(c, http.StatusOK, views.TiersPage(inventory.Tiers))
}

func (p ContractPages) editTier(c echo.Context, _ *display.InventoryStatus) error {
	_, actor := caller(c)
	tier := models.Tier(c.Param("name"))
	return (&editor{
		allowed: actor.IsOperator(), view: views.EditTier(tier),
		stored: InventoryPages{Sites: p.Sites}.fromInventory(actor, func(inventory *display.InventoryStatus) (url.Values, error) { return tierValues(inventory, tier) }),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Contracts.EditTier(ctx, actor, models.TierRules{
				Tier: tier, Promise: v.Get("promise"), Preemptible: v.Get("preemptible") != "", MayPreempt: v.Get("may_preempt") != "",
				Timings: slices.DeleteFunc(models.Timings(), func(t models.Timing) bool { return v.Get(string(t)) == "" }),
			})
		},
	}).answer(c)
}

func tierValues(inventory *display.InventoryStatus, tier models.Tier) (url.Values, error) {
	i := slices.IndexFunc(inventory.Tiers, func(r models.TierRules) bool { return r.Tier == tier })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	rules := inventory.Tiers[i]
	values := url.Values{"promise": {rules.Promise}, "preemptible": form.Tick(rules.Preemptible), "may_preempt": form.Tick(rules.MayPreempt)}
	for _, timing := range rules.Timings {
		values[string(timing)] = form.Tick(true)
	}
	return values, nil
}
