package charging

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/site"
)

// payers finds the person and the contract behind a run's login and account.
type payers struct {
	store  *store.Store
	site   *models.Site
	people map[string][]models.Person
	// contracts has those of each account that cover the site, with their renewals.
	contracts map[string][]*models.Contract
	// communities has those of each person who has been asked about.
	communities map[models.ID][]models.ID
}

func readPayers(ctx context.Context, st *store.Store, at *models.Site) (*payers, error) {
	p := &payers{store: st, site: at, people: map[string][]models.Person{}, contracts: map[string][]*models.Contract{}, communities: map[models.ID][]models.ID{}}
	logins, err := st.LoginsAt(ctx, at.ID)
	if err != nil {
		return nil, err
	}
	for _, login := range logins {
		p.people[login.Name] = append(p.people[login.Name], login.Person)
	}
	contracts, err := st.AllContracts(ctx)
	for i := range contracts {
		c := &contracts[i]
		account := at.Settings.Slurm.Jobs.AccountOf(c)
		if account != "" && c.Standing != models.Ended && (len(c.Sites) == 0 || slices.Contains(c.Sites, at.Name)) {
			p.contracts[account] = append(p.contracts[account], c)
		}
	}
	return p, err
}

// find gives no contract if none was in force at the run's end. Where several share the account,
// or several people the login, it prefers a person's own community, and then its default contract.
func (p *payers) find(ctx context.Context, run site.Run) (person models.Person, contract *models.Contract, _ error) {
	if _, read := p.people[run.Login]; !read {
		if err := p.readFormer(ctx, run.Login); err != nil {
			return person, nil, err
		}
	}
	people, contracts, best := p.people[run.Login], p.contracts[run.Account], 0
	for _, candidate := range people {
		if _, read := p.communities[candidate.ID]; !read && len(people)*len(contracts) > 1 {
			actor, err := p.store.Actor(ctx, candidate.ID)
			if err != nil {
				return person, nil, err
			}
			p.communities[candidate.ID] = actor.Communities()
		}
		for _, c := range contracts {
			rank := 1
			if c.Default {
				rank++
			}
			if slices.Contains(p.communities[candidate.ID], c.CommunityID) {
				rank += 2
			}
			if rank > best && c.Period.Contains(run.End-1) {
				person, contract, best = candidate, c, rank
			}
		}
	}
	return person, contract, nil
}

// readFormer finds whose a login was, since following may take it away before its last jobs are read.
func (p *payers) readFormer(ctx context.Context, login string) error {
	p.people[login] = nil
	settings := p.site.Settings.Slurm
	email, invalid := accounts.Address(settings.Email, login)
	if invalid != nil || !settings.FollowAccounts {
		return nil //nolint:nilerr // Following gives no such login to anybody.
	}
	person, err := p.store.PersonHolding(ctx, email)
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	logins, err := p.store.LoginsOf(ctx, person.ID)
	if logins[p.site.ID] == "" {
		p.people[login] = []models.Person{*person}
	}
	return err
}
