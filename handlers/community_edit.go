package handlers

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/views"
)

func (p InventoryPages) listCommunities(c echo.Context) error {
	communities, err := p.Communities.List(caller(c))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.CommunitiesPage(communities))
}

// communityValues fills in a community's form. Only operators get an answer.
func (p InventoryPages) communityValues(ctx context.Context, actor models.Actor, name string) (url.Values, error) {
	communities, err := p.Communities.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(communities, func(community display.CommunityContracts) bool { return community.Name == name })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return url.Values{"description": {communities[i].Description}, "contact": {communities[i].Contact}}, nil
}

func communitySpec(name string, v url.Values) communities.Spec {
	return communities.Spec{Name: name, Description: v.Get("description"), Contact: v.Get("contact")}
}

func (p InventoryPages) addCommunity(c echo.Context, _ *display.InventoryStatus) (*editor, error) {
	_, actor := caller(c)
	return &editor{
		allowed: actor.IsOperator(), view: views.AddCommunity(),
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Communities.Add(ctx, actor, communitySpec(v.Get("name"), v))
		},
		next: func(v url.Values) string { return views.NewContractPath(typedName(v)) },
	}, nil
}

func (p InventoryPages) editCommunity(c echo.Context, _ *display.InventoryStatus) (*editor, error) {
	_, actor := caller(c)
	name := c.Param("name")
	return &editor{
		allowed: actor.IsOperator(), view: views.EditCommunity(name),
		stored: func(ctx context.Context) (url.Values, error) { return p.communityValues(ctx, actor, name) },
		save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
			return p.Communities.Edit(ctx, actor, communitySpec(name, v))
		},
	}, nil
}
