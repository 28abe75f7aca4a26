package api

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
)

type listInput struct {
	Limit  int       `query:"limit"  minimum:"1" maximum:"500" default:"50"`
	Cursor string    `query:"cursor" doc:"The previous page's next."`
	States []string  `query:"state"  enum:"pending,queued,confirmed,starting,active,ending,done,cancelled,preempted,failed" uniqueItems:"true"`
	From   time.Time `query:"from"   doc:"Only those that end after this."`
	Until  time.Time `query:"until"  doc:"Only those that start before this."`
	All    bool      `query:"all"    doc:"Gives an operator every community's."`
	Mine   bool      `query:"mine"   doc:"Only your own."`
}

func (a API) listBookings(ctx context.Context, actor models.Actor, in *listInput) (*streamed, error) {
	filter := models.BookingFilter{Limit: in.Limit, After: in.Cursor}
	if !in.All {
		filter.Communities = append([]models.ID{}, actor.Communities()...)
	}
	if in.Mine {
		filter.OwnerID = actor.ID
	}
	for _, state := range in.States {
		filter.States = append(filter.States, models.State(state))
	}
	filter.During = models.Span{Start: wire.TimeOrNone(in.From), End: wire.TimeOrNone(in.Until)}
	return a.stream(ctx, func(w io.Writer) error { return a.writeList(ctx, w, actor, filter) })
}

// writeList writes a wire.BookingList. A whole page can have many megabytes of texts and hosts' names, so it reads a few bookings at a time.
func (a API) writeList(ctx context.Context, w io.Writer, actor models.Actor, filter models.BookingFilter) error {
	if _, err := io.WriteString(w, `{"items":[`); err != nil {
		return err
	}
	separator := ""
	for left := filter.Limit; left > 0; left -= filter.Limit {
		filter.Limit = min(left, booking.DefaultPage)
		bookings, next, err := a.Bookings.List(ctx, actor, filter)
		if err != nil {
			return err
		}
		if err := a.Bookings.MarkRisksIn(ctx, actor, bookings); err != nil {
			return err
		}
		for i := range bookings {
			if _, err := io.WriteString(w, separator); err != nil {
				return err
			}
			if err := huma.DefaultJSONFormat.Marshal(w, a.bookingOf(&bookings[i])); err != nil {
				return err
			}
			separator = ","
		}
		filter.After = next
		if next == "" {
			break
		}
	}
	_, err := fmt.Fprintf(w, `],"next":%q}`+"\n", filter.After)
	return err
}
