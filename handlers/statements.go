package handlers

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/views"
)

// How many breaches a contract's page shows, and each page after it.
const (
	latestBreaches  = 5
	breachesPerPage = 25
)

// StatementPages are a contract's statements and breaches, and the operators' page of revenue.
type StatementPages struct{ Statements *statements.Service }

// Mount adds the pages' routes.
func (p StatementPages) Mount(e *echo.Echo) {
	e.GET("/contracts/:name/statements/:month", p.statement, signedIn)
	e.GET("/contracts/:name/breaches", p.breaches, signedIn)
	e.GET("/operate/revenue", p.revenue, signedIn)
	e.GET("/operate/bills/:month", p.bill, signedIn)
}

// cursor reads where a page goes on from. What is no cursor is the beginning.
func cursor(c echo.Context) models.ID {
	after, _ := models.ParseID(c.QueryParam("after"))
	return after
}

func (p StatementPages) statement(c echo.Context) error {
	ctx, actor := caller(c)
	text, asCSV := strings.CutSuffix(c.Param("month"), ".csv")
	month, err := models.ParseMonth(text)
	if err != nil {
		return err
	}
	after := cursor(c)
	if asCSV {
		after = 0
	}
	statement, err := p.Statements.Statement(ctx, actor, c.Param("name"), month, after)
	if err != nil {
		return err
	}
	if asCSV {
		return p.download(c, statement)
	}
	return page.Render(c, http.StatusOK, views.StatementPage(statement))
}

func (p StatementPages) breaches(c echo.Context) error {
	ctx, actor := caller(c)
	record, err := p.Statements.TrackRecord(ctx, actor, c.Param("name"), cursor(c), breachesPerPage)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.BreachesPage(record))
}

func (p StatementPages) revenue(c echo.Context) error {
	ctx, actor := caller(c)
	within := views.ViewerOf(ctx).Now
	if year, err := time.Parse("2006", c.QueryParam("year")); err == nil {
		within = models.TimeOf(year)
	}
	sites, err := p.Statements.Revenue(ctx, actor, models.PerYear.Around(within))
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.RevenuePage(within.UTC().Year(), sites))
}
