package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/views"
)

// ContractPages show contracts to their communities, let admins and operators
// agree and change them, and let operators keep the templates and tiers.
type ContractPages struct {
	Contracts  *contracts.Service
	Sites      *sites.Service
	Statements *statements.Service
}

// Mount adds the pages' routes.
func (p ContractPages) Mount(e *echo.Echo) {
	stocked := InventoryPages{Sites: p.Sites}.withInventory
	e.GET("/contracts", stocked(p.list))
	e.GET("/contracts/:name", stocked(p.show))
	e.POST("/contracts/:name/answer", stocked(p.answer))
	e.POST("/contracts/:name/default", stocked(p.chooseDefault))
	e.GET(views.TemplatesPath, stocked(forOperators(p.listTemplates)))
	e.GET(views.TiersPath, stocked(forOperators(p.listTiers)))

	for path, action := range map[string]inventoryAction{
		"/communities/:name/contracts/new":    p.request,
		"/contracts/:name/amend":              p.amend,
		"/contracts/:name/renew":              p.renew,
		"/contracts/:name/suspend":            forOperators(p.changeStanding(views.SuspendContract, p.Contracts.Suspend, "suspended")),
		"/contracts/:name/resume":             forOperators(p.changeStanding(views.ResumeContract, p.Contracts.Resume, "resumed")),
		"/contracts/:name/end":                p.changeStanding(views.EndContract, p.Contracts.End, "ended"),
		views.TemplatesPath + "/new":          forOperators(p.addTemplate),
		views.TemplatesPath + "/:name/edit":   forOperators(p.editTemplate),
		views.TemplatesPath + "/:name/remove": forOperators(p.removeTemplate),
		views.TiersPath + "/:name":            forOperators(p.editTier),
	} {
		e.Match([]string{http.MethodGet, http.MethodPost}, path, stocked(action))
	}
}

type inventoryAction = func(echo.Context, *display.InventoryStatus) error

// forOperators keeps a page from those whom the service would refuse.
func forOperators(action inventoryAction) inventoryAction {
	return func(c echo.Context, inventory *display.InventoryStatus) error {
		if _, actor := caller(c); !actor.IsOperator() {
			return models.ErrForbidden
		}
		return action(c, inventory)
	}
}

func (p ContractPages) list(c echo.Context, inventory *display.InventoryStatus) error {
	list, err := p.Contracts.Overview(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ContractsPage(list, inventory.Inventory))
}

func (p ContractPages) show(c echo.Context, inventory *display.InventoryStatus) error {
	return p.render(c, http.StatusOK, inventory, views.Form{})
}

func (p ContractPages) render(c echo.Context, status int, inventory *display.InventoryStatus, answer views.Form) error {
	ctx, actor := caller(c)
	d, err := p.Contracts.Detail(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	var record *display.TrackRecord
	if d.Contract != nil {
		if record, err = p.Statements.TrackRecord(ctx, actor, d.Name, 0, latestBreaches); err != nil {
			return err
		}
	}
	return page.Render(c, status, views.ContractPage(d, record, inventory.Inventory, answer))
}

// negotiable reads the contract in the address for someone who is on a side of it.
func (p ContractPages) negotiable(c echo.Context) (*display.ContractDetail, models.Side, error) {
	ctx, actor := caller(c)
	d, err := p.Contracts.Detail(ctx, actor, c.Param("name"))
	if err != nil {
		return nil, "", err
	}
	side := actor.SideIn(d.Community.ID)
	if side == "" {
		return nil, "", models.ErrForbidden
	}
	return d, side, nil
}
