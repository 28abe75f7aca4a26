package quote

import (
	"strings"

	"github.com/berth-portal/berth/models"
)

// wantedSpan checks an amendment, and gives the time that it asks for.
func wantedSpan(b *models.Booking, a models.Amendment, now models.Time) (models.Span, error) {
	var invalid models.Invalid
	start, length := b.Start, b.Length()
	if a.Name != nil {
		CheckName(&invalid, "name", *a.Name)
		if strings.TrimSpace(*a.Name) == "" {
			invalid.Add("name", "give the booking a name")
		}
	}
	if a.Duration != nil {
		length = *a.Duration
		checkDuration(&invalid, length)
	}
	if a.Start != nil && *a.Start != start {
		start = *a.Start
		checkStart(&invalid, "start", start, now)
	}
	wanted := models.SpanOf(start, length)
	switch {
	case invalid != nil || wanted == b.Span:
		return wanted, invalid.Err()
	case b.Queue != nil && !b.State.Final() && (b.State != models.Active || b.CutShort()):
		return wanted, models.Conflict("the queue decides this booking's time; cancel it, and book or queue what you need")
	case b.State.Final() || b.State == models.Ending || b.End <= now:
		return wanted, models.Conflict("this booking is over, so its time cannot change; book it again instead")
	case b.State.Underway() && start != b.Start:
		return wanted, models.Conflict("this booking has begun, so it cannot be moved; extend it, shorten it or release it")
	case start == b.Start && wanted.End <= now:
		return wanted, models.InvalidField("duration", "it would end in the past; use more than %s, or release the booking to end it now", models.Seconds(now-start))
	}
	return wanted, nil
}
