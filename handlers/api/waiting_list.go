package api

import (
	"context"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
)

type waitRequest struct {
	Request   bookingRequest `json:"request"             doc:"Fixed or flexible. Its max_cost is by default its price on an empty calendar."`
	Automatic bool           `json:"automatic,omitempty" doc:"Books it when it fits. Otherwise you get a notice."`
	Expires   *time.Time     `json:"expires,omitempty"   doc:"By default, the latest start."`
}

type waitAnswer struct {
	ID        string          `json:"id"`
	State     string          `json:"state" enum:"waiting,free,booked,expired,withdrawn,dropped"`
	Reason    string          `json:"reason,omitempty" doc:"Why it was dropped."`
	Request   *bookingRequest `json:"request"`
	Automatic bool            `json:"automatic"`
	Expires   time.Time       `json:"expires"`
	Booking   string          `json:"booking,omitempty" doc:"The id of the booking that it became."`
}

type waitList struct {
	Items []waitAnswer `json:"items" nullable:"false"`
}

func waitOf(w *models.Wait) waitAnswer {
	state := string(w.Outcome)
	if state == "" && w.ToldAt != 0 {
		state = "free"
	} else if state == "" {
		state = "waiting"
	}
	return waitAnswer{w.ID.String(), state, w.Reason, requestOf(w.Request), w.Automatic, w.Expires.UTC(), textOf(w.BookingID)}
}

func (a API) joinWaitingList(ctx context.Context, actor models.Actor, in *struct{ Body waitRequest }) (*answer[waitAnswer], error) {
	asked := models.Wait{Request: in.Body.Request.read, Automatic: in.Body.Automatic}
	if in.Body.Expires != nil {
		asked.Expires = timeOf(*in.Body.Expires)
	}
	w, err := a.Waitlist.Wait(ctx, actor, asked)
	return reply(w, err, waitOf)
}

func (a API) listWaits(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[waitList], error) {
	waits, err := a.Waitlist.Waits(ctx, actor)
	return reply(waits, err, func(waits []models.Wait) waitList { return waitList{each(waits, waitOf)} })
}

func (a API) getWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[waitAnswer], error) {
	waits, err := a.Waitlist.Waits(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(waits, func(w models.Wait) bool { return w.ID == id(in.ID) })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return reply(&waits[i], nil, waitOf)
}

func (a API) bookWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[bookingAnswer], error) {
	b, err := a.Waitlist.BookWait(ctx, actor, id(in.ID))
	return reply(b, err, a.bookingOf)
}

func (a API) withdrawWait(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[waitAnswer], error) {
	w, err := a.Waitlist.WithdrawWait(ctx, actor, id(in.ID))
	return reply(w, err, waitOf)
}
