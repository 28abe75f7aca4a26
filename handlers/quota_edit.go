package handlers

import (
	"context"
	"maps"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/views"
)

// sheet reads the quota that the address names: "community", "default" or a member's ID.
func (p UsagePages) sheet(ctx context.Context, c echo.Context) (*display.QuotaDetail, error) {
	_, actor := caller(c)
	level := models.QuotaLevel(c.Param("whom"))
	person, err := models.ParseID(c.Param("whom"))
	if err == nil {
		level = models.MemberQuota
	}
	return p.Usage.Quota(ctx, actor, c.Param("name"), level, person)
}

// renderQuota fills in, from what is stored, the fields that the form did not send.
func renderQuota(c echo.Context, status int, sheet *display.QuotaDetail, typed views.Form) error {
	values := views.LimitValues(sheet)
	maps.Copy(values, views.MembershipValues(sheet))
	maps.Copy(values, typed.Values)
	typed.Values = values
	return page.Render(c, status, views.QuotaPage(sheet, typed))
}

func (p UsagePages) showQuota(c echo.Context) error {
	sheet, err := p.sheet(c.Request().Context(), c)
	if err != nil {
		return err
	}
	return renderQuota(c, http.StatusOK, sheet, views.Form{})
}

// edit runs one of the quota page's forms, and then shows what the change leaves over.
func (p UsagePages) edit(c echo.Context, values func(*display.QuotaDetail) url.Values, change func(context.Context, *form.Reader, *display.QuotaDetail) error) error {
	sheet, err := p.sheet(c.Request().Context(), c)
	if err != nil {
		return err
	}
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	stored := func(ctx context.Context) (url.Values, error) {
		current, err := p.sheet(ctx, c)
		if err != nil {
			return nil, err
		}
		sheet = current
		return values(current), nil
	}
	err = r.Edit(c.Request().Context(), stored, func(ctx context.Context) error { return change(ctx, r, sheet) })
	if r.Rejected(err) {
		return renderQuota(c, statusOf(err), sheet, r.Form)
	}
	if err != nil {
		return err
	}
	if sheet, err = p.sheet(c.Request().Context(), c); err != nil {
		return err
	}
	if sheet.OverCount+len(sheet.AfterEnd) > 0 {
		return page.Redirect(c, views.QuotaPath(sheet.Community.Name, sheet.Quota), "Saved. Nothing was cancelled: the bookings that no longer fit are listed below.")
	}
	return page.Redirect(c, views.UsagePath(sheet.Community.Name), "Saved. It holds for every booking and change from now on.")
}

func (p UsagePages) setQuota(c echo.Context) error {
	return p.edit(c, views.LimitValues, func(ctx context.Context, r *form.Reader, sheet *display.QuotaDetail) error {
		q := sheet.Quota
		q.Limits, q.Expires = readLimits(r, sheet.Pools), r.Time("expires")
		if r.Err() != nil {
			return r.Err()
		}
		_, actor := caller(c)
		return p.Usage.SetQuota(ctx, actor, sheet.Community.Name, q)
	})
}

func (p UsagePages) endMembership(c echo.Context) error {
	return p.edit(c, views.MembershipValues, func(ctx context.Context, r *form.Reader, sheet *display.QuotaDetail) error {
		ends := r.Time("ends")
		if r.Err() != nil {
			return r.Err()
		}
		_, actor := caller(c)
		return p.Usage.EndMembership(ctx, actor, sheet.Community.Name, sheet.Quota.PersonID, ends)
	})
}

func readLimits(r *form.Reader, pools []models.Pool) models.Limits {
	limits := models.Limits{
		Cores: optional(r, "cores", r.Int), GPUs: optional(r, "gpus", r.Int), Pools: map[string]int{},
		Credits: r.Credits("credits"), CoreHours: optional(r, "core_hours", r.Int), Period: models.Period(r.Text("period")),
		Longest: optional(r, "longest", r.Length), Ahead: optional(r, "ahead", r.Length), Open: optional(r, "open", r.Int),
		ApproveAboveCredits: r.Credits("approve_above_credits"), ApproveAboveCoreHours: optional(r, "approve_above_core_hours", r.Int),
		ApproveWithin: optional(r, "approve_within", r.Length),
	}
	for _, pool := range pools {
		if most := optional(r, views.PoolField(pool.Name), r.Int); most != nil {
			limits.Pools[pool.Name] = *most
		}
	}
	return limits
}

// optional reads a field, and gives nil if it is empty.
func optional[T any](r *form.Reader, name string, read func(string) T) *T {
	if r.Text(name) == "" {
		return nil
	}
	return new(read(name))
}
