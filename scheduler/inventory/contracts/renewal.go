package contracts

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// linkRenewal joins a renewal that was just agreed to the contract before it.
// Members can book with it from now on, so it is restricted from now on too.
func (c change) linkRenewal(ctx context.Context) error {
	renewal, err := c.tx.ContractNamed(ctx, c.Name)
	if err != nil {
		return err
	}
	c.Renews.RenewalID = renewal.ID
	renewal.EarlierNames = append([]string{c.Renews.Name}, c.Renews.EarlierNames...)
	if err := c.tx.SaveContract(ctx, renewal); err != nil {
		return err
	}
	if err := c.record(ctx, c.Renews, fmt.Sprintf("%s is renewed by %s", c.Renews.Name, renewal.Name)); err != nil {
		return err
	}
	frozen, err := c.tx.InheritVersionLocks(ctx, c.Renews.ID, renewal.ID)
	if err != nil {
		return err
	}
	if frozen {
		c.tx.InventoryChanged()
	}
	return c.tx.InheritUsers(ctx, c.Renews.ID, renewal.ID)
}

// HandOver lets each renewal whose time has come take over, and takes the default from what has ended with none.
// Any number of workers may call it.
func (s *Service) HandOver(ctx context.Context) error {
	if err := s.atEachEnd(ctx, (*store.Store).NextHandOver, change.handOver); err != nil {
		return err
	}
	return s.atEachEnd(ctx, (*store.Store).NextLapsedDefault, change.dropDefault)
}

// atEachEnd changes the contracts that next finds, until it finds none.
func (s *Service) atEachEnd(ctx context.Context,
	next func(*store.Store, context.Context, models.Time) (*models.Contract, error), do func(change, context.Context, *models.Contract) error,
) error {
	for {
		// Nearly always there is none, which can be seen without the lock.
		if due, err := ifAny(next(s.store, ctx, s.calendar.Now())); due == nil {
			return err
		}
		err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
			ended, err := ifAny(next(tx.Store, ctx, tx.Now))
			if ended == nil {
				return err
			}
			return do(change{tx: tx, actor: models.System()}, ctx, ended)
		})
		if err != nil {
			return err
		}
	}
}

func (c change) dropDefault(ctx context.Context, lapsed *models.Contract) error {
	lapsed.Default = false
	return c.record(ctx, lapsed, lapsed.Name+" has reached its end with no renewal, and is no longer the default")
}

// handOver moves budget, not ledger entries: what is used or committed stays with the contract that paid.
func (c change) handOver(ctx context.Context, old *models.Contract) error {
	renewal, err := c.tx.Contract(ctx, old.RenewalID)
	if err != nil {
		return err
	}
	var amount models.Credits
	if old.Budget != nil && renewal.Budget != nil {
		amount = max(0, min(renewal.CarryOver.Of(*old.Free()), models.MaxCredits-*renewal.Budget))
		old.Budget, renewal.Budget = new(*old.Budget-amount), new(*renewal.Budget+amount)
	}
	old.CarriedOut, renewal.CarriedIn, old.HandedOver = amount, amount, c.tx.Now
	what := fmt.Sprintf("%s took over from %s, and %s credits were carried over", renewal.Name, old.Name, amount.Text())
	if old.Default {
		old.Default, renewal.Default = false, true
		what += ". It is now the default"
	}
	for _, contract := range []*models.Contract{old, renewal} {
		if err := c.record(ctx, contract, what); err != nil {
			return err
		}
	}
	return c.tx.InheritUsers(ctx, old.ID, renewal.ID)
}
