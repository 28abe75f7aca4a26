package views

import (
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/models"
)

// NameValues are what the form that renames a booking opens with.
func NameValues(b *models.Booking) url.Values { return url.Values{"name": {b.Name}} }

// TimeValues are what the forms about a booking's time open with.
func TimeValues(b *models.Booking) url.Values {
	return url.Values{"start": {b.Start.String()}, "duration": {LengthText(b.Length())}}
}

// OwnerValues are what the form that hands a booking over opens with.
func OwnerValues(b *models.Booking) url.Values { return url.Values{"owner": {b.OwnerID.String()}} }

// WorkersValues are what the form that resizes a session opens with. What is no session has none.
func WorkersValues(session *models.SessionStatus) url.Values {
	if session == nil {
		return url.Values{}
	}
	return url.Values{"workers": {strconv.Itoa(session.Workers)}}
}

// CancelValues are what someone who cancels a booking agrees to. They leave out what changes by itself,
// such as the time of queued work and the refund of a booking that is running.
func CancelValues(b *models.Booking, refund models.Credits) url.Values {
	values := url.Values{}
	if b.Queue == nil {
		values = TimeValues(b)
	}
	if b.StartedAt == 0 {
		values.Set("refund", refund.String())
	}
	return values
}

// SeriesCancelValues are CancelValues for several occurrences.
func SeriesCancelValues(b *models.Booking, occurrences int, refund models.Credits) url.Values {
	values := CancelValues(b, refund)
	values.Set("occurrences", strconv.Itoa(occurrences))
	return values
}
