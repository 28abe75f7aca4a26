package handlers

import (
	"context"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/blocks"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/features/sessions"
	"github.com/berth-portal/berth/scheduler/features/sharing"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/features/workflows"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/workers/licences"
)

// BookingPages are the booking form, the list of bookings and each booking's pages.
type BookingPages struct {
	Bookings    *booking.Service
	Workflows   *workflows.Service
	Waitlist    *waitlist.Service
	Sharing     *sharing.Service
	Sessions    *sessions.Service
	Blocks      *blocks.Service
	Instruments *instruments.Service
	Links       *links.Service
	Licences    *licences.Service
	Contracts   *contracts.Service
	Agenda      *agenda.Service
	Images      *images.Service
	Datasets    *datasets.Service
	Queues      *queues.Service
}

// Mount adds the pages' routes.
func (p BookingPages) Mount(e *echo.Echo) {
	e.GET("/book", p.ask, signedIn)
	e.POST("/book", p.ask, signedIn) // for a question with text that does not belong in an address
	e.Match([]string{http.MethodGet, http.MethodPost}, "/session", p.askSession, signedIn)
	e.GET("/session/estimate", p.showEstimate, signedIn)
	e.GET("/set-ups", p.listSetUps, signedIn)
	e.POST("/set-ups", p.saveSetUp, signedIn)
	e.POST("/set-ups/:setup/remove", p.removeSetUp, signedIn)
	e.GET("/bookings", p.list, signedIn)
	e.POST("/bookings", p.create, signedIn)
	p.mountWaitingList(e)
	e.GET("/queue", p.showQueues, signedIn)
	e.POST("/bookings/:id/priority", p.withBooking(p.raise))
	e.GET("/workflows", p.listWorkflows, signedIn)
	e.POST("/workflows", p.createWorkflow, signedIn)
	e.Match([]string{http.MethodGet, http.MethodPost}, "/workflows/new", p.askWorkflow, signedIn)
	e.GET("/workflows/:workflow", p.withWorkflow(p.showWorkflow))
	e.GET("/workflows/:workflow/cancel", p.withWorkflow(p.previewCancelWorkflow))
	e.POST("/workflows/:workflow/cancel", p.withWorkflow(p.cancelWorkflow))
	e.GET("/approvals", p.approvals, signedIn)
	e.POST("/bookings/:id/approve", p.withBooking(p.approve))
	e.POST("/bookings/:id/decline", p.withBooking(p.decline))
	e.GET("/bookings/:id", p.withBooking(p.show))
	e.GET("/bookings/:id/news", p.withBooking(p.news))
	e.GET("/bookings/:id/why", p.withBooking(p.whyHere))
	e.GET("/bookings/:id/open/:link", p.withBooking(p.open))
	e.POST("/bookings/:id/workers", p.withBooking(p.resize))
	e.POST("/bookings/:id/companions", p.withBooking(p.letConnect))
	e.GET("/bookings/:id/sharing", p.withBooking(p.showSharing))
	e.POST("/bookings/:id/sharing", p.withBooking(p.changeSharing))
	e.POST("/bookings/:id/hand-over", p.withBooking(p.handOver))
	e.POST("/bookings/:id/hand-over/drop", p.withBooking(p.dropHandOver))
	e.GET("/communities/:name/members/:person/hand-over", p.showHandOverAll, signedIn)
	e.POST("/communities/:name/members/:person/hand-over", p.handOverAll, signedIn)
	e.POST("/bookings/:id/seat", p.withBooking(p.takeSeat))
	e.Match([]string{http.MethodGet, http.MethodPost}, "/bookings/:id/program", p.withBooking(p.editProgram))
	e.POST("/bookings/:id/check-in", p.withBooking(p.checkIn))
	e.POST("/bookings/:id/image", p.withBooking(p.saveMachine))
	e.POST("/bookings/:id/keep", p.withBooking(p.keep))
	e.POST("/bookings/:id/name", p.withBooking(p.rename))
	e.POST("/bookings/:id/freeze", p.withBooking(p.freeze))
	e.GET("/bookings/:id/change", p.withBooking(p.previewChange))
	e.POST("/bookings/:id/change", p.withBooking(p.change))
	e.GET("/bookings/:id/cancel", p.withBooking(p.previewCancel))
	e.POST("/bookings/:id/cancel", p.withBooking(p.cancel))
}

// withBooking reads the booking that the address names, if the caller may see it.
func (p BookingPages) withBooking(action func(echo.Context, *models.Booking) error) echo.HandlerFunc {
	return signedIn(func(c echo.Context) error {
		id, err := models.ParseID(c.Param("id"))
		if err != nil {
			return err
		}
		ctx, actor := caller(c)
		b, err := p.Bookings.Get(ctx, actor, id)
		if err != nil {
			return err
		}
		return action(c, b)
	})
}

// ofBooking gives what reads a form's values from a booking as it is stored.
func (p BookingPages) ofBooking(actor models.Actor, id models.ID, values func(*models.Booking) url.Values) form.Stored {
	return func(ctx context.Context) (url.Values, error) {
		b, err := p.Bookings.Get(ctx, actor, id)
		if err != nil {
			return nil, err
		}
		return values(b), nil
	}
}

// showStale answers a form that is out of date with a page about the booking as it is now.
func (p BookingPages) showStale(c echo.Context, show func(echo.Context, *models.Booking) error) error {
	page.Stale(c)
	return p.withBooking(show)(c)
}
