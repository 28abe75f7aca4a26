package quote

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
)

// terms are what a contract and its community allow one member.
type terms struct {
	contract *models.Contract
	// renewal is set if one is in force that follows on from the contract.
	renewal *models.Contract
	// reach is when a booking must have ended: the contract's end, or its renewal's.
	reach  models.Time
	quotas []models.Quota
	// logins are the member's, by site.
	logins map[models.ID]string
}

func termsOf(ctx context.Context, view View, contract *models.Contract, person models.ID) (t terms, err error) {
	t = terms{contract: contract, reach: contract.Period.End}
	if contract.RenewalID != 0 {
		renewal, err := view.Contract(ctx, contract.RenewalID)
		if err != nil {
			return t, err
		}
		if renewal.Standing == models.InForce && renewal.Period.Start <= t.reach {
			t.renewal, t.reach = renewal, max(t.reach, renewal.Period.End)
		}
	}
	if t.logins, err = view.LoginsOf(ctx, person); err != nil {
		return t, err
	}
	t.quotas, err = view.QuotasOn(ctx, contract.CommunityID, person)
	return t, err
}

// payerAt gives the contract that pays for what is added to a booking at a time.
func (t terms) payerAt(now models.Time) *models.Contract {
	if t.renewal != nil && now >= t.contract.Period.End {
		return t.renewal
	}
	return t.contract
}

// inForceAt follows a contract's renewals to the one whose period has not ended at a time.
func inForceAt(ctx context.Context, view View, contract *models.Contract, t models.Time) (_ *models.Contract, err error) {
	for err == nil && t >= contract.Period.End && contract.RenewalID != 0 {
		contract, err = view.Contract(ctx, contract.RenewalID)
	}
	return contract, err
}

// MayUse checks that a member is among those chosen for a contract. Admins always may, since they do the choosing.
func MayUse(ctx context.Context, view interface {
	ContractUsers(ctx context.Context, contract models.ID) ([]models.ID, error)
}, actor models.Actor, contract *models.Contract) error {
	if !contract.Restricted || actor.Administers(contract.CommunityID) {
		return nil
	}
	chosen, err := view.ContractUsers(ctx, contract.ID)
	if err == nil && !slices.Contains(chosen, actor.ID) {
		return fmt.Errorf("%w: %s is kept for some members; use another contract, or ask an admin of your community", models.ErrForbidden, contract.Name)
	}
	return err
}

// sameAs compares all but the balances.
func (t terms) sameAs(other terms) bool {
	return t.reach == other.reach && sameContract(t.contract, other.contract) && sameContract(t.renewal, other.renewal) &&
		maps.Equal(t.logins, other.logins) && reflect.DeepEqual(t.quotas, other.quotas)
}

func sameContract(a, b *models.Contract) bool {
	if a == nil || b == nil {
		return a == b
	}
	like := *b
	like.Used, like.Committed = a.Used, a.Committed
	return reflect.DeepEqual(a, &like)
}
