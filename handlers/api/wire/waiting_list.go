package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// WaitRequest joins the waiting list.
type WaitRequest struct {
	Request   BookingRequest `json:"request"             doc:"Fixed or flexible. Its max_cost is by default its price on an empty calendar."`
	Automatic bool           `json:"automatic,omitempty" doc:"Books it when it fits. Otherwise you get a notice."`
	Expires   *time.Time     `json:"expires,omitempty"   doc:"By default, the latest start."`
}

// WaitAnswer is an entry of the waiting list.
type WaitAnswer struct {
	ID        string          `json:"id"`
	State     string          `json:"state" enum:"waiting,free,booked,expired,withdrawn,dropped"`
	Reason    string          `json:"reason,omitempty" doc:"Why it was dropped."`
	Request   *BookingRequest `json:"request"`
	Automatic bool            `json:"automatic"`
	Expires   time.Time       `json:"expires"`
	Booking   string          `json:"booking,omitempty" doc:"The id of the booking that it became."`
}

// WaitList is the caller's entries.
type WaitList struct {
	Items []WaitAnswer `json:"items" nullable:"false"`
}

// WaitOf gives an entry of the waiting list.
func WaitOf(w *models.Wait) WaitAnswer {
	state := string(w.Outcome)
	if state == "" && w.ToldAt != 0 {
		state = "free"
	} else if state == "" {
		state = "waiting"
	}
	return WaitAnswer{w.ID.String(), state, w.Reason, RequestOf(w.Request), w.Automatic, w.Expires.UTC(), TextOf(w.BookingID)}
}

// Version changes with the entry's state.
func (w WaitAnswer) Version() any { return []any{w.ID, w.State} }

// Model reads the request, and lists the fields whose text cannot be read.
func (w WaitRequest) Model() (models.Wait, models.Invalid) {
	req, invalid := w.Request.Model()
	wait := models.Wait{Request: req, Automatic: w.Automatic}
	if w.Expires != nil {
		wait.Expires = TimeOf(*w.Expires)
	}
	return wait, invalid
}
