package calendar

import (
	"context"
	"slices"
	"sync"

	"github.com/berth-portal/berth/models"
)

// terms keeps what has been read of communities, contracts, quotas and logins, until any of them changes.
// What it gives is shared, and must not be changed.
type terms struct {
	revision int64
	read     sync.Map
}

// termsAt gives those of a revision. One that has been overtaken is not shared.
func (c *Calendar) termsAt(revision int64) *terms {
	kept := c.terms.Load()
	if kept != nil && kept.revision == revision {
		return kept
	}
	fresh := &terms{revision: revision}
	if kept == nil || kept.revision < revision {
		c.terms.CompareAndSwap(kept, fresh)
	}
	return fresh
}

// query names one read of the terms.
type query struct {
	what       string
	name       string
	id, person models.ID
}

// remembered keeps no error, so names that are not found take no memory.
func remembered[T any](v *View, q query, read func() (T, error)) (T, error) {
	if value, kept := v.terms.read.Load(q); kept {
		return value.(T), nil
	}
	value, err := read()
	if err == nil {
		v.terms.read.Store(q, value)
	}
	return value, err
}

// Community finds one by its ID.
func (v *View) Community(ctx context.Context, id models.ID) (*models.Community, error) {
	return remembered(v, query{what: "community", id: id}, func() (*models.Community, error) { return v.Store.Community(ctx, id) })
}

// CommunityNamed finds one by its name.
func (v *View) CommunityNamed(ctx context.Context, name string) (*models.Community, error) {
	return remembered(v, query{what: "community", name: name}, func() (*models.Community, error) { return v.Store.CommunityNamed(ctx, name) })
}

// Contract finds one by its ID, and gives a copy with the view's balances.
func (v *View) Contract(ctx context.Context, id models.ID) (*models.Contract, error) {
	contract, err := remembered(v, query{what: "contract", id: id}, func() (*models.Contract, error) { return v.Store.Contract(ctx, id) })
	if err != nil {
		return nil, err
	}
	current := *contract
	current.Used, current.Committed = v.balances[id].Used, v.balances[id].Committed
	return &current, nil
}

// ContractID finds a contract by its name.
func (v *View) ContractID(ctx context.Context, name string) (models.ID, error) {
	return remembered(v, query{what: "contract's ID", name: name}, func() (models.ID, error) {
		contract, err := v.ContractNamed(ctx, name)
		if err != nil {
			return 0, err
		}
		return contract.ID, nil
	})
}

// ContractIDs lists a community's contracts.
func (v *View) ContractIDs(ctx context.Context, community models.ID) ([]models.ID, error) {
	return remembered(v, query{what: "contracts' IDs", id: community}, func() (ids []models.ID, _ error) {
		contracts, err := v.ContractsOf(ctx, community)
		for i := range contracts {
			ids = append(ids, contracts[i].ID)
		}
		return ids, err
	})
}

// ContractUsers lists the members who were chosen for a contract.
func (v *View) ContractUsers(ctx context.Context, contract models.ID) ([]models.ID, error) {
	return remembered(v, query{what: "users", id: contract}, func() ([]models.ID, error) { return v.Store.ContractUsers(ctx, contract) })
}

// QuotasOn gives those that could bind a member.
func (v *View) QuotasOn(ctx context.Context, community, person models.ID) ([]models.Quota, error) {
	return remembered(v, query{what: "quotas", id: community, person: person}, func() ([]models.Quota, error) { return v.Store.QuotasOn(ctx, community, person) })
}

// LoginsOf gives a person's, by site.
func (v *View) LoginsOf(ctx context.Context, person models.ID) (map[models.ID]string, error) {
	return remembered(v, query{what: "logins", person: person}, func() (map[models.ID]string, error) { return v.Store.LoginsOf(ctx, person) })
}

// TrainingOf gives until when a person is trained, by pool.
func (v *View) TrainingOf(ctx context.Context, person models.ID) (map[models.ID]models.Time, error) {
	return remembered(v, query{what: "training", person: person}, func() (map[models.ID]models.Time, error) { return v.Store.TrainingOf(ctx, person) })
}

// MayBeWaiting is false only for someone who has no open entry on the waiting list.
func (v *View) MayBeWaiting(ctx context.Context, person models.ID) (bool, error) {
	people, err := remembered(v, query{what: "people waiting"}, func() ([]models.ID, error) { return v.PeopleWaiting(ctx) })
	_, found := slices.BinarySearch(people, person)
	return found, err
}
