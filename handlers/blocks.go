package handlers

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// takeSeat starts a member's session inside a block, and leads into it.
func (p BookingPages) takeSeat(c echo.Context, block *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	req := models.Request{Details: models.Details{Inside: block.ID}, Accept: r.Text("accept")}
	if r.Values.Has("cores") {
		part := models.Part{Instances: 1, Size: models.Size{Cores: r.Int("cores"), Memory: r.Bytes("memory")}}
		part.GPUs, part.PerGPU = readGPUs(r, "gpus")
		req.Parts = []models.Part{part}
	}
	status, err := p.Blocks.Status(ctx, actor, block)
	if err != nil {
		return err
	}
	// The button of a stale tab leads to the session that it would have started.
	var seat *models.Booking
	if status != nil && req.Parts == nil {
		seat = status.SeatOf(actor.ID)
	}
	if err = r.Err(); err == nil && seat == nil {
		seat, err = p.Bookings.Book(ctx, actor, req, "")
	}
	if err != nil {
		return p.showRefusedSeat(c, block, r, err)
	}
	if status.Link != "" && seat.Application == block.Application && p.Sessions.Portal != "" && seat.Start <= views.ViewerOf(ctx).Now.Add(models.DoorsOpen) {
		return c.Redirect(http.StatusSeeOther, models.LinkPath(seat.ID, status.Link))
	}
	return showBooked(c, seat)
}

func (p BookingPages) showRefusedSeat(c echo.Context, block *models.Booking, r *form.Reader, answer error) error {
	refusal, refused := errors.AsType[*models.Refusal](answer)
	if !refused && !r.Rejected(answer) {
		return answer
	}
	details, err := p.details(c, block)
	if err != nil {
		return err
	}
	maps.Copy(details.Form.Values, r.Values)
	details.Form.Invalid = r.Invalid
	if refused {
		details.Shortages = refusal.Shortages
	}
	return page.Render(c, answerStatus(c, r, refused), views.BookingPage(details))
}

// editProgram is the form on which a block's owner chooses what its members run.
func (p BookingPages) editProgram(c echo.Context, block *models.Booking) error {
	ctx, actor := caller(c)
	if err := actor.Allow(block.ChangeableBy(actor)); err != nil {
		return err
	}
	if !block.IsBlock() {
		return models.ErrNotFound
	}
	view, err := p.choices(ctx, actor)
	if err != nil {
		return err
	}
	view.Form = views.Opened(programValues(block))
	view.Form.Values.Set("scope", string(models.AndFollowing))
	if c.Request().Method != http.MethodPost {
		return page.Render(c, http.StatusOK, views.ProgramPage(block, view))
	}
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	f := &requestForm{Reader: r, fields: map[string]string{}}
	err = r.Edit(ctx, p.ofBooking(actor, block.ID, programValues), func(ctx context.Context) error {
		f.request = models.Request{Details: models.Details{Application: r.Text("application")}}
		if f.readRun(); r.Err() != nil {
			return r.Err()
		}
		return p.Blocks.SetProgram(ctx, actor, block.ID, models.Reach(r.Text("scope")), f.request.Application, f.request.Run)
	})
	if err == nil {
		return page.Redirect(c, views.BookingPath(block.ID), "Saved. Members are shown any new set-up before it runs as them.")
	}
	status := http.StatusUnprocessableEntity
	if errors.Is(err, form.ErrStale) {
		status = http.StatusConflict
	} else if !f.rejected(err) && !r.Rejected(err) {
		return err
	}
	view.Form = r.Form
	return page.Render(c, status, views.ProgramPage(block, view))
}

func programValues(b *models.Booking) url.Values {
	values := requestValues(models.Request{Details: models.Details{Application: b.Application, Run: b.Run}})
	values.Del("duration")
	return values
}
