package audit

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// checkTransfer looks at a hold on a link, which must bring a part one of its datasets before the booking is over.
func (a *auditor) checkTransfer(b *models.Booking, h *models.Hold) {
	switch {
	case h.Part < 0 || h.Part >= len(b.Parts) || !slices.Contains(b.Parts[h.Part].Datasets, h.Inputs[0].Dataset):
		a.breach(AllOrNothing, "booking %s has hold %s on a link, for a dataset that it does not read", b.ID, h.ID)
	case b.State.Final() || b.Unscheduled() || h.End > b.End:
		a.breach(AllOrNothing, "booking %s is %s, and has hold %s on a link %s", b.ID, b.State, h.ID, during(h.Span))
	}
}

// sameTransfer reports whether two bookings hold a link for the same bytes, which cross it once.
func sameTransfer(a, b *models.Hold) bool {
	return b.IsTransfer() && a.Inputs[0].CopyOf == b.Inputs[0].CopyOf && a.Span == b.Span && a.Amount == b.Amount
}
