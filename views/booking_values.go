package views

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// NameValues are what the form that renames a booking opens with.
func NameValues(b *models.Booking) url.Values { return url.Values{"name": {b.Name}} }

// TimeValues are what the forms about a booking's time open with.
func TimeValues(b *models.Booking) url.Values {
	return url.Values{"start": {b.Start.String()}, "duration": {models.LengthText(b.Length())}}
}

// OwnerValues are what the form that hands a booking over opens with.
func OwnerValues(b *models.Booking) url.Values { return url.Values{"owner": {b.OwnerID.String()}} }

// WorkersValues are what the form that resizes a session opens with. What is no session has none.
func WorkersValues(session *display.SessionStatus) url.Values {
	if session == nil {
		return url.Values{}
	}
	return url.Values{"workers": {strconv.Itoa(session.Workers)}}
}

// CancelValues are what someone who cancels agrees to: which bookings go, at which times, and for what fee.
// They leave out what changes by itself, such as the time of queued work and the bill of a booking that is running.
func CancelValues(cancellation models.Cancellation) url.Values {
	going := sha256.New()
	for _, one := range cancellation {
		if one.Queue != nil {
			one.Span = models.Span{}
		}
		_, _ = fmt.Fprintln(going, one.ID, one.Span) // A hash takes all that it is given.
	}
	values := WorkflowCancelValues(cancellation)
	values.Set("bookings", hex.EncodeToString(going.Sum(nil)))
	return values
}

// WorkflowCancelValues are the fee alone, since a workflow's bookings end and move up by themselves.
func WorkflowCancelValues(cancellation models.Cancellation) url.Values {
	var fee models.Credits
	for _, one := range cancellation {
		fee += one.CancelFee
	}
	return url.Values{"fee": {fee.String()}}
}
