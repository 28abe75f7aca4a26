package record

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// RowsSize is about what a booking takes in the database, with its holds, ledger and history, and without its text.
const RowsSize = 2 * models.KiB

// countStored adds to what a person has stored today. Text and cancelled bookings cost no credits, so no other quota bounds them.
func countStored(ctx context.Context, tx *calendar.Tx, by models.Actor, more models.Bytes) (today models.Bytes, err error) {
	if by.ID == 0 {
		return 0, nil
	}
	return tx.CountStored(ctx, by.ID, models.PerDay.Around(tx.Now).Start, more)
}

// AllowStoring is countStored for what can be refused.
func AllowStoring(ctx context.Context, tx *calendar.Tx, by models.Actor, more models.Bytes) error {
	today, err := countStored(ctx, tx, by, more)
	if today > models.MaxStoredDaily {
		return models.Conflictf("today you have stored the %s of text and cancelled bookings that one person may; "+
			"until midnight UTC you can make only single bookings, with short scripts", models.MaxStoredDaily)
	}
	return err
}

// KeepText stores a booking's text, within what its author may store.
func KeepText(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking) error {
	added, err := tx.KeepText(ctx, b)
	if err != nil || added == 0 {
		return err
	}
	return AllowStoring(ctx, tx, by, added)
}
