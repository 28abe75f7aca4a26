package views

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
)

// queueStandingText says why a booking has its place in a queue that Berth orders.
func queueStandingText(ctx context.Context, b *models.Booking, f models.Forecast) string {
	switch {
	case f.Weight == 0:
		return ""
	case b.Queue.Raised:
		return "An operator has put it first."
	case b.Endless():
		return "Work with no end comes last."
	}
	var sentences []string
	if s := f.Standing; s != nil {
		likely := "It is ranked by its size and its whole length"
		if s.Likely < b.Length()*9/10 {
			likely = "It is ranked by its size, and as work of about " + models.LengthText(max(models.Minute, s.Likely/models.Minute*models.Minute)) + ", since its owner's runs have been ending early"
		}
		sentences = append(sentences, likely+". It moves up as it waits, and from "+TimeText(ctx, s.Overdue)+" nothing may delay it once it is first.")
	}
	sentences = append(sentences, fmt.Sprintf("Its tier and its community's recent use make it move up %.2g times as fast as ordinary work.", f.Weight))
	return strings.Join(sentences, " ")
}
