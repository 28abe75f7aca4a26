// Package accounts turns a cluster's accounts into communities, and has their members, admins and logins
// follow what was last read there. It takes away only what the cluster gave, or what the federation file copied from it.
package accounts

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/site"
)

const loginInTemplate = "{login}"

// ParseTemplate reads the pattern of the addresses of a cluster's users.
func ParseTemplate(text string) (string, error) {
	text = strings.TrimSpace(text)
	if _, err := Address(text, "login"); err != nil || !strings.Contains(text, loginInTemplate) || strings.Contains(text, "<") {
		return "", errors.New("write an email address with {login} in it, such as {login}@example.org")
	}
	return text, nil
}

// Address gives a login's.
func Address(template, login string) (string, error) {
	return models.ParseEmail(strings.ReplaceAll(template, loginInTemplate, login))
}

// WhyNoMember says why a login is no person's, if it is not.
func WhyNoMember(login string, there site.Surroundings) string {
	_, unusable := models.ParseLogin(login)
	switch {
	case login == there.Self:
		return "Berth runs Slurm's commands as that login"
	case !models.IsLogin(login):
		return "a login has up to 32 letters, digits, dots, hyphens and underscores, and begins with a letter or an underscore"
	case unusable != nil || there.System[login]:
		return "the system's own logins cannot be members"
	}
	return ""
}

// Holders has the logins with each role in one account, in order.
type Holders map[models.Role][]string

// HoldersOf gives them by account. Members have an association with it, and admins coordinate it or an account above it.
func HoldersOf(accounting *models.Accounting) map[string]Holders {
	all, coordinators := map[string]Holders{}, map[string][]string{}
	for account := range accounting.Accounts {
		all[account] = Holders{}
	}
	for login, user := range accounting.Users {
		for _, association := range user.Associations {
			if holders := all[association.Account]; holders != nil {
				holders[models.RoleMember] = append(holders[models.RoleMember], login)
			}
		}
		for _, account := range user.Coordinates {
			coordinators[account] = append(coordinators[account], login)
		}
	}
	for account, holders := range all {
		for _, above := range accounting.Lineage(account) {
			holders[models.RoleAdmin] = append(holders[models.RoleAdmin], coordinators[above]...)
		}
		for role, logins := range holders {
			holders[role] = check.SortedSet(logins)
		}
	}
	return all
}

// InOrder puts the accounts whose names Berth takes as they are first, so that no other is given such a name.
func InOrder(all map[string]Holders) []string {
	var plain, others []string
	for _, account := range slices.Sorted(maps.Keys(all)) {
		if (Names{}).Take(account) == account {
			plain = append(plain, account)
		} else {
			others = append(others, account)
		}
	}
	return append(plain, others...)
}

// Names has those that things of one kind have, in lower case.
type Names map[string]bool

var notInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// Take gives a free name that is as like some text as Berth's rules allow.
func (taken Names) Take(text string) string {
	stem := check.OrElse(strings.TrimLeft(notInName.ReplaceAllString(text, "-"), "._-"), "account")
	for n := 1; ; n++ {
		suffix := ""
		if n > 1 {
			suffix = fmt.Sprint("-", n)
		}
		name := stem[:min(len(stem), check.MaxNameLength-len(suffix))] + suffix
		if !taken[strings.ToLower(name)] {
			taken[strings.ToLower(name)] = true
			return name
		}
	}
}

// CoreHour is the price in an account's contract, so that its credits are core-hours.
const CoreHour = 1

// NamesFor gives an account's community and contract theirs.
func NamesFor(account, site string, communities, contracts Names) (community, contract string) {
	community = communities.Take(account)
	return community, contracts.Take(community + "-" + site)
}
