package quote

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Terms are what a contract and its community allow one member. To decide on
// them, they must be read under the lock.
type Terms struct {
	PaidBy *models.Contract
	// renewal is set if one is in force that follows on from the contract.
	renewal *models.Contract
	// reach is when a booking must have ended: the contract's end, or its renewal's.
	reach  models.Time
	Quotas []models.Quota
	// logins are the member's, by site.
	logins map[models.ID]string
}

func termsOf(ctx context.Context, st *store.Store, contract *models.Contract, person models.ID) (t Terms, err error) {
	t = Terms{PaidBy: contract, reach: contract.Period.End}
	if contract.RenewalID != 0 {
		renewal, err := st.Contract(ctx, contract.RenewalID)
		if err != nil {
			return t, err
		}
		if renewal.Standing == models.InForce && renewal.Period.Start <= t.reach {
			t.renewal, t.reach = renewal, max(t.reach, renewal.Period.End)
		}
	}
	if t.logins, err = st.LoginsOf(ctx, person); err != nil {
		return t, err
	}
	t.Quotas, err = st.QuotasOn(ctx, contract.CommunityID, person)
	return t, err
}

// PayerAt gives the contract that pays for what is added to a booking at a time.
func (t Terms) PayerAt(now models.Time) *models.Contract {
	if t.renewal != nil && now >= t.PaidBy.Period.End {
		return t.renewal
	}
	return t.PaidBy
}

// inForceAt follows a contract's renewals to the one whose period has not ended at a time.
func inForceAt(ctx context.Context, st *store.Store, contract *models.Contract, t models.Time) (_ *models.Contract, err error) {
	for err == nil && t >= contract.Period.End && contract.RenewalID != 0 {
		contract, err = st.Contract(ctx, contract.RenewalID)
	}
	return contract, err
}

// MayUse checks that a member is among those chosen for a contract. Admins choose, so they always are.
func MayUse(ctx context.Context, st *store.Store, actor models.Actor, contract *models.Contract) error {
	if !contract.Restricted || actor.Administers(contract.CommunityID) {
		return nil
	}
	chosen, err := st.ContractUsers(ctx, contract.ID)
	if err == nil && !slices.Contains(chosen, actor.ID) {
		return fmt.Errorf("%w: %s is kept for some members; use another contract, or ask an admin of your community", models.ErrForbidden, contract.Name)
	}
	return err
}
