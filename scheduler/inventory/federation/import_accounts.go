package federation

import (
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

// communities gives one for each account that has members, and adds their logins and accounts to the site.
func (im *importer) communities() (all []communityEntry) {
	accounting := im.found.Rules.Accounting
	if accounting == nil {
		return im.withoutAccounts()
	}
	im.site.Logins, im.site.Slurm.Accounts = map[string]string{}, map[string]string{}
	holders, addresses := accounts.HoldersOf(accounting), map[string]string{}
	communityNames, contractNames := accounts.Names{}, accounts.Names{}
	for _, account := range accounts.InOrder(holders) {
		switch {
		case slices.Contains(im.Slurm.SkipAccounts, account):
			im.leaveOut("account", account, "--skip-account says so")
			continue
		case !check.SlurmName.MatchString(account):
			im.leaveOut("account", account, whyNoSlurmName)
			continue
		}
		members := im.addressesOf(holders[account][models.RoleMember], addresses)
		if members == nil {
			im.leaveOut("account", account, "a community needs members")
			continue
		}
		name, contract := accounts.NamesFor(account, im.site.Name, communityNames, contractNames)
		if name != account {
			im.note("The account %s is the community %s.", account, name)
		}
		im.site.Slurm.Accounts[contract] = account
		community := im.community(name, contract)
		community.Members, community.Admins = members, im.addressesOf(holders[account][models.RoleAdmin], addresses)
		all = append(all, community)
	}
	im.noteUnknownLogins()
	return all
}

func (im *importer) community(name, contract string) communityEntry {
	terms := contracts.Spec{Name: contract, Default: "true"}
	terms.Sites, terms.Prices.CoreHour = []string{im.site.Name}, strconv.Itoa(accounts.CoreHour)
	return communityEntry{Spec: communities.Spec{Name: name}, Contracts: []contractEntry{{Spec: terms}}}
}

// withoutAccounts gives the operators a community to book for.
func (im *importer) withoutAccounts() []communityEntry {
	if problem := im.found.AccountingProblem; problem != nil {
		im.note("The accounting database could not be read: %s.", problem)
		im.note("The file goes by the partitions, and has no accounts, members or logins. Import again once the database can be read, and do not apply this file over one that has them.")
	} else {
		im.note("The cluster has no accounting database, so the file goes by the partitions, and has no accounts, members or logins.")
	}
	community := im.community(accounts.NamesFor(im.site.Name, "default", accounts.Names{}, accounts.Names{}))
	community.Admins = im.Operators
	im.note("Invite members to the community %s, and set their logins on the site's page.", community.Name)
	return []communityEntry{community}
}

// addressesOf gives those of the logins that are people's. Known has each login that has been looked at, with no address if it was left out.
func (im *importer) addressesOf(logins []string, known map[string]string) (addresses []string) {
	for _, login := range logins {
		if _, seen := known[login]; !seen {
			known[login] = im.addLogin(login)
		}
		if known[login] != "" {
			addresses = append(addresses, known[login])
		}
	}
	return addresses
}

func (im *importer) addLogin(login string) (address string) {
	address, err := accounts.Address(im.Slurm.Email, login)
	why := accounts.WhyNoMember(login, im.found.Surroundings)
	if why == "" && (err != nil || im.site.Logins[address] != "") {
		why = "each needs a valid address of its own"
	}
	if why != "" {
		im.leaveOut("login", login, why)
		return ""
	}
	im.site.Logins[address] = login
	return address
}

func (im *importer) noteUnknownLogins() {
	var unknown []string
	for _, login := range im.site.Logins {
		if _, known := im.found.System[login]; !known {
			unknown = append(unknown, login)
		}
	}
	if unknown != nil {
		im.note("These are members, but can run nothing until they have a Unix account where Berth runs Slurm's commands: %s.", someOf(check.SortedSet(unknown)))
	}
}
