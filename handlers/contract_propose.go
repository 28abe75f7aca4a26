package handlers

import (
	"context"
	"net/url"
	"regexp"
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

// proposed leads to the contract's page after a proposal, or gives back the proposal's error.
func proposed(c echo.Context, name string, err error) error {
	if err != nil {
		return err
	}
	return page.Redirect(c, views.ContractPath(name), "Proposed. The other side now finds it under “Your turn” on their Contracts page.")
}

func (p ContractPages) request(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	list, err := p.Contracts.Overview(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Communities, func(community display.CommunityContracts) bool { return community.Name == c.Param("name") })
	if i < 0 {
		return models.ErrNotFound
	}
	community := list.Communities[i]
	side := actor.SideIn(community.ID)
	if side == "" {
		return models.ErrForbidden
	}
	templates, err := p.Contracts.Templates(ctx, actor)
	if err != nil {
		return err
	}
	return termsEditor{
		view: views.NewContract(community.Name, side, templates), initial: newContractValues(c, community, list.Open, templates),
		save: func(ctx context.Context, f *form.Reader, proposal contracts.Proposal) error {
			name := typedName(f.Values)
			if f.Checked("direct") {
				return reportingTo(c, views.ContractPath(name))(p.Contracts.Add(ctx, actor, community.Name, proposal.Spec))
			}
			return proposed(c, name, p.Contracts.Request(ctx, actor, community.Name, proposal))
		},
	}.answer(c, inventory.Inventory)
}

// newContractValues fills the form from the template in the address, if any, and suggests a name that the community has not used.
func newContractValues(c echo.Context, community display.CommunityContracts, open []models.ContractVersion, templates []models.ContractTemplate) url.Values {
	v := url.Values{"tier": {string(models.Silver)}}
	for _, template := range templates {
		if template.Name == c.QueryParam("template") {
			v = termsValues(template.From(views.ViewerOf(c.Request().Context()).Now))
			v.Set("template", template.Name)
		}
	}
	taken := map[string]bool{}
	for _, contract := range community.Contracts {
		taken[contract.Name] = true
	}
	for _, version := range open {
		taken[version.Name] = true
	}
	stem := community.Name + "-" + v.Get("tier")
	v.Set("name", stem)
	for n := 2; taken[v.Get("name")]; n++ {
		v.Set("name", stem+"-"+strconv.Itoa(n))
	}
	return v
}

func (p ContractPages) amend(c echo.Context, inventory *display.InventoryStatus) error {
	ctx, actor := caller(c)
	d, side, err := p.negotiable(c)
	if err != nil {
		return err
	}
	return termsEditor{
		view: views.NextVersion(ctx, d, side),
		stored: func(ctx context.Context) (url.Values, error) {
			d, err := p.Contracts.Detail(ctx, actor, d.Name)
			if err != nil {
				return nil, err
			}
			values := termsValues(d.LatestTerms())
			values.Set("version", strconv.Itoa(d.Latest().Number))
			values.Del("note")
			return values, nil
		},
		save: func(ctx context.Context, f *form.Reader, proposal contracts.Proposal) error {
			proposal.Name = d.Name
			if f.Checked("direct") {
				return reportingTo(c, views.ContractPath(d.Name))(p.Contracts.Edit(ctx, actor, d.Community.Name, proposal.Spec))
			}
			// A proposal answers the version that its author saw. If it is refused for that, the form comes back merged with the latest.
			seen := postedNumber(c.FormValue("version"))
			return proposed(c, d.Name, p.Contracts.Propose(ctx, actor, d.Name, seen, proposal))
		},
	}.answer(c, inventory.Inventory)
}

var yearSuffix = regexp.MustCompile(`-\d{4}(-\d\d)?$`)

func (p ContractPages) renew(c echo.Context, inventory *display.InventoryStatus) error {
	_, actor := caller(c)
	d, _, err := p.negotiable(c)
	if err != nil {
		return err
	}
	if d.Contract == nil {
		return models.ErrNotFound
	}
	terms, name := d.Contract.Agreed(), ""
	terms.Prices.CountMemory = true // A renewal is a new contract.
	if end := terms.Period.End; end != models.Forever {
		terms.Period.End = models.TimeOf(end.UTC().AddDate(1, 0, 0))
		name = yearSuffix.ReplaceAllString(d.Name, "") + end.UTC().Format("-2006-01")
	}
	initial := termsValues(terms)
	initial.Set("name", name)
	return termsEditor{
		view: views.RenewContract(d.Name), initial: initial,
		save: func(ctx context.Context, f *form.Reader, proposal contracts.Proposal) error {
			return proposed(c, typedName(f.Values), p.Contracts.Renew(ctx, actor, d.Name, proposal))
		},
	}.answer(c, inventory.Inventory)
}
