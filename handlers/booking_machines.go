package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
)

func (p BookingPages) saveMachine(c echo.Context, b *models.Booking) error {
	ctx, actor := caller(c)
	r, err := form.Read(c)
	if err != nil {
		return err
	}
	if _, err := p.Images.AskSave(ctx, actor, b, r.Int("machine"), r.Text("image")); err != nil {
		return p.showAgain(c, b, r, err)
	}
	return page.Redirect(c, "/images", "A worker is saving the machine. Keep booking %s until the image is listed here.", b.ID)
}
