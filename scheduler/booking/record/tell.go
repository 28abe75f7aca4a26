package record

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// noticeOfMove gives the kind of notice that a move makes, if any. What leaves through ending is told of on the way in.
func noticeOfMove(b *models.Booking, move lifecycle.Move) models.NoticeKind {
	switch {
	case b.State == models.Ending:
		return ""
	case b.State == models.Pending && (move.To == models.Confirmed || move.To == models.Queued):
		return models.NoticeConfirmed
	case move.To == models.Active && len(b.Parts) > 0:
		return models.NoticeReady
	case move.NoShow:
		return models.NoticeCancelled
	case move.To == models.Ending && move.Outcome == models.Done && move.Why != "" && !move.Completed:
		return models.NoticeMoved // It ends before its time.
	case move.To == models.Ending:
		move.To = move.Outcome
	}
	switch move.To {
	case models.Cancelled:
		return models.NoticeCancelled
	case models.Failed:
		return models.NoticeFailed
	case models.Preempted, models.Queued:
		return models.NoticePreempted
	}
	return ""
}

// noticeOfBooking is for one that has just been made.
func noticeOfBooking(b *models.Booking) models.NoticeKind {
	if b.State == models.Pending {
		return models.NoticeApproval
	}
	return models.NoticeConfirmed
}
