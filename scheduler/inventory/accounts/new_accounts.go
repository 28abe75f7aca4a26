package accounts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// ContractNote is on the first version of a contract that was made for a new account.
const ContractNote = "Made for a new account at the cluster."

// newAccounts is the stage that gives a community and a contract to each account that has members and no contract.
func newAccounts(_ context.Context, f *follower) ([]change, error) {
	settings := f.site.Settings.Slurm
	if settings.Email == "" {
		return nil, nil
	}
	people, known := f.peopleByLogin(), map[string]bool{}
	for _, account := range slices.AppendSeq(slices.Clone(settings.SkipAccounts), maps.Values(settings.Jobs.Accounts)) {
		known[account] = true
	}
	added := slices.DeleteFunc(InOrder(f.holders), func(account string) bool {
		hasMembers := slices.ContainsFunc(f.holders[account][models.RoleMember], func(login string) bool { return people[login] != nil })
		return known[account] || !hasMembers || !check.SlurmName.MatchString(account)
	})
	if len(added) == 0 {
		return nil, nil
	}
	return []change{func(ctx context.Context, e *edit.Edit) error { return addAccounts(ctx, e, *f.site, added) }}, nil
}

// addAccounts never joins an account to a community that exists, whose members and budget would be another group's.
func addAccounts(ctx context.Context, e *edit.Edit, at models.Site, added []string) error {
	communityNames, err := storedNames(ctx, e, "community")
	if err != nil {
		return err
	}
	contractNames, err := storedNames(ctx, e, "contract")
	if err != nil {
		return err
	}
	slurm := &at.Settings.Slurm
	byContract := map[string]string{}
	maps.Copy(byContract, slurm.Jobs.Accounts)
	var names []string
	for _, account := range added {
		community, contract := NamesFor(account, at.Name, communityNames, contractNames)
		if err := addCommunity(ctx, e, at.Name, community, contract); err != nil {
			return err
		}
		byContract[contract], names = account, append(names, community)
		slurm.AddedContracts = append(slices.Clip(slurm.AddedContracts), contract)
	}
	slurm.Jobs.Accounts = byContract
	e.Tx.InventoryChanged()
	if err := e.Tx.SaveSite(ctx, &at); err != nil {
		return err
	}
	return e.Tx.NotifyHolders(ctx, models.Notice{
		At: e.Tx.Now, Kind: models.NoticeContract, Subject: "New accounts at " + at.Name, Link: "/communities",
		Text: fmt.Sprintf("Berth has added a community for each new account: %.1000s. Each has a contract with no budget, at %d credit for a core-hour.",
			strings.Join(names, ", "), CoreHour),
	}, models.Scope{Role: models.RoleOperator})
}

func storedNames(ctx context.Context, e *edit.Edit, noun string) (Names, error) {
	stored, err := e.Tx.Names(ctx, noun)
	names := Names{}
	for _, name := range stored {
		names[strings.ToLower(name)] = true
	}
	return names, err
}

func addCommunity(ctx context.Context, e *edit.Edit, site, name, contractName string) error {
	community := &models.Community{Name: name}
	if err := communities.Put(ctx, e, community); err != nil {
		return err
	}
	c, spec := check.New(), contracts.Spec{Name: contractName, Note: ContractNote}
	spec.Sites, spec.Prices.CoreHour = []string{site}, strconv.Itoa(CoreHour)
	version := spec.Check(c, contracts.KnownNames{Sites: edit.SiteNames(e.Before)}, new(models.Contract))
	if err := c.Err(); err != nil {
		return err
	}
	contract, err := contracts.Impose(ctx, e, community, version)
	if err != nil {
		return err
	}
	return contracts.PutDefault(ctx, e, contract, true)
}

// KeepAdded adds, to the settings that a file gives, the accounts that were added since and that it does not speak of.
func KeepAdded(given *models.SlurmSettings, stored models.SlurmSettings) {
	named := slices.AppendSeq(slices.Clone(given.SkipAccounts), maps.Values(given.Jobs.Accounts))
	for _, contract := range stored.AddedContracts {
		account := stored.Jobs.Accounts[contract]
		if given.Jobs.Accounts[contract] != "" || slices.Contains(named, account) {
			continue
		}
		if given.Jobs.Accounts == nil {
			given.Jobs.Accounts = map[string]string{}
		}
		given.Jobs.Accounts[contract], given.AddedContracts = account, append(given.AddedContracts, contract)
	}
}
