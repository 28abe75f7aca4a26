package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/views"
)

// RenamingPages let operators rename and retire things, and lead from a former name to the present one.
type RenamingPages struct{ Federation *federation.Service }

// Mount adds the routes. A pool is retired by removing it, and a contract by ending it.
func (p RenamingPages) Mount(e *echo.Echo) {
	both := []string{http.MethodGet, http.MethodPost}
	for _, noun := range models.Nouns() {
		e.Match(both, views.NounPath(noun, ":name")+"/rename", p.rename(noun), signedIn)
	}
	for _, noun := range []models.Noun{models.SiteNoun, models.CommunityNoun} {
		e.Match(both, views.NounPath(noun, ":name")+"/retire", p.retire(noun, p.Federation.Retire), signedIn)
		e.POST(views.NounPath(noun, ":name")+"/bring-back", p.retire(noun, p.Federation.BringBack), signedIn)
	}
	e.Use(p.followRenamings)
}

func (p RenamingPages) rename(noun models.Noun) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := caller(c)
		name := c.Param("name")
		if err := p.Federation.Find(ctx, actor, noun, name); err != nil {
			return err
		}
		return (&editor{
			allowed: true, view: views.Rename(noun, name), initial: url.Values{"name": {name}},
			save: func(ctx context.Context, v url.Values) (models.InventoryReport, error) {
				return p.Federation.Rename(ctx, actor, models.Renaming{Noun: noun, From: name, To: v.Get("name")})
			},
			next: func(v url.Values) string { return views.NounPath(noun, typedName(v)) },
		}).answer(c)
	}
}

func (p RenamingPages) retire(noun models.Noun, change func(context.Context, models.Actor, models.Noun, string) (models.InventoryReport, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := caller(c)
		name := c.Param("name")
		if err := p.Federation.Find(ctx, actor, noun, name); err != nil {
			return err
		}
		return (&editor{
			allowed: true, view: views.Retire(noun, name),
			save: func(ctx context.Context, _ url.Values) (models.InventoryReport, error) {
				return change(ctx, actor, noun, name)
			},
		}).answer(c)
	}
}

// followRenamings keeps bookmarks, links in mail and the signs on instruments working.
func (p RenamingPages) followRenamings(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		failure := next(c)
		if !errors.Is(failure, models.ErrNotFound) || c.Request().Method != http.MethodGet {
			return failure
		}
		ctx, actor := caller(c)
		for _, noun := range models.Nouns() {
			rest, isOne := strings.CutPrefix(c.Request().URL.EscapedPath(), views.NounPath(noun, ""))
			if !isOne {
				continue
			}
			former, _, _ := strings.Cut(rest, "/")
			if present, err := p.Federation.PresentName(ctx, actor, noun, former); err == nil {
				return c.Redirect(http.StatusFound, strings.TrimSuffix(views.NounPath(noun, present)+rest[len(former):]+"?"+c.QueryString(), "?"))
			}
		}
		return failure
	}
}
