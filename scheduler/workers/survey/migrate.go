package survey

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// maxMigrating bounds the migrations that Berth has under way unasked at one site, which share its network.
const maxMigrating = 4

// Migrate moves any machine, advised or not, and gives its new host. The slot names
// the host that the operator saw it on, so that a second click does not move it again.
func (s *Service) Migrate(ctx context.Context, actor models.Actor, siteName string, bookingID models.ID, slot models.Slot) (*models.Host, error) {
	_, at, err := s.operated(ctx, actor, siteName)
	if err != nil {
		return nil, err
	}
	if halt := at.Halt(); halt != nil {
		return nil, models.Conflictf("%s; resume it first", halt)
	}
	return s.migrate(ctx, actor, at, bookingID, slot)
}

func (s *Service) migrate(ctx context.Context, by models.Actor, at *models.Site, bookingID models.ID, slot models.Slot) (target *models.Host, err error) {
	err = s.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		sc, err := readScene(ctx, tx.Store, tx.Snapshot(), at, tx.Now)
		if err != nil {
			return err
		}
		running, err := sc.running(ctx, tx.Store)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(running, func(m machine) bool {
			return m.BookingID == bookingID && m.Part == slot.Part && m.Rank == slot.Rank && m.HostID == slot.HostID
		})
		if i < 0 {
			return models.Conflict("that machine no longer runs there")
		}
		reason, contention := sc.reasonToMove(running[i])
		if target, err = record.Migrate(ctx, tx, by, bookingID, slot.Part, slot.Rank, sc.unfit(contention), cmp.Or(reason, "an operator asked for it")); err != nil {
			return err
		}
		return tx.SaveSlotMigration(ctx, models.SlotMigration{BookingID: bookingID, Part: slot.Part, Rank: slot.Rank, FromID: slot.HostID, At: tx.Now}, tx.Now.Add(-rest))
	})
	return target, err
}

// migrateUnasked carries out the advice, at a site that is set to.
func (p *pass) migrateUnasked(ctx context.Context) error {
	if !p.site.Settings.Migration.Automatic || p.site.Halted() {
		return nil
	}
	snapshot, err := p.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	sc, err := readScene(ctx, p.Store, snapshot, p.site, p.Calendar.Now())
	if err != nil {
		return err
	}
	running, err := sc.running(ctx, p.Store)
	if err != nil {
		return err
	}
	migrating := len(slices.DeleteFunc(slices.Clone(running), func(m machine) bool { return m.From == nil }))
	for _, advice := range sc.advise(running) {
		if migrating >= maxMigrating || advice.Target == nil || sc.now < sc.lastMigrated(advice.SlotInUse).Add(retryAfter) {
			continue
		}
		_, problem := p.migrate(ctx, models.System(), p.site, advice.BookingID, advice.Slot)
		// An earlier piece of advice may have taken the room.
		if _, overtaken := errors.AsType[models.Conflict](problem); !overtaken {
			err, migrating = errors.Join(err, problem), migrating+1
		}
	}
	return err
}
