package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

const (
	otherNodes = "ask for other nodes, or ask the site's operators"
	askTheSite = "ask the site's operators, or choose another site"
	// usualQOS is what Slurm takes where an association names no default.
	usualQOS = "normal"
)

// standing is a login's in one partition that it may use.
type standing struct {
	// Asker has the account, the QOS and the partition that its jobs would have, as far as those are known.
	Asker
	rules     *models.ClusterRules
	partition *models.Partition
	// association is nil if the login has none, or that is not known.
	association *models.Association
}

func standingIn(rules *models.ClusterRules, asker Asker, partition *models.Partition) (*standing, *Breach) {
	s := &standing{Asker: asker, rules: rules, partition: partition}
	s.Partition = partition.Name
	if known, asked := rules.Known[s.Login]; asked && !known {
		return nil, &Breach{fieldSite, "there is no Unix account " + s.Login, askTheSite}
	}
	if breach := s.associate(); breach != nil {
		return nil, breach
	}
	if rule := cmp.Or(s.closedToAll(), s.closedToAccount(), s.closedToQOS(), s.closedToGroups()); rule != "" {
		return nil, &Breach{fieldSite, "Slurm's partition " + partition.Name + " " + rule, otherNodes}
	}
	return s, nil
}

// associate finds the association and the QOS.
func (s *standing) associate() *Breach {
	if s.rules.Accounting == nil {
		return nil
	}
	user := s.rules.Accounting.Users[s.Login]
	s.Account = cmp.Or(s.Account, user.DefaultAccount)
	for i := range user.Associations {
		a := &user.Associations[i]
		if a.Account == s.Account && (a.Partition == s.Partition || s.association == nil && (a.Partition == "" || s.Partition == "")) {
			s.association = a
		}
	}
	switch {
	case s.association != nil:
		return s.chooseQOS()
	case !s.rules.Enforces.Associations:
		return nil
	case user.Associations == nil:
		return &Breach{fieldSite, "Slurm has no association for the login " + s.Login + ", so it may run no jobs", askTheSite}
	case slices.ContainsFunc(user.Associations, func(a models.Association) bool { return a.Account == s.Account }):
		return &Breach{fieldSite, fmt.Sprintf("Slurm has no association for %s with the account %s in the partition %s", s.Login, s.Account, s.Partition), otherNodes}
	}
	return &Breach{fieldSite, fmt.Sprintf("Slurm has no association for %s with the account %s", s.Login, s.Account), "choose another contract, or ask the site's operators"}
}

func (s *standing) chooseQOS() *Breach {
	allowed := s.association.QOS
	s.QOS = cmp.Or(s.QOS, s.association.DefaultQOS)
	if s.QOS == "" && len(allowed) == 1 {
		s.QOS = allowed[0]
	}
	s.QOS = cmp.Or(s.QOS, usualQOS)
	if !s.rules.Enforces.QOS || slices.Contains(allowed, s.QOS) {
		return nil
	}
	return &Breach{fieldSite, fmt.Sprintf("Slurm does not let %s use the QOS %s, only %s", s.Login, s.QOS, listed(allowed)), "choose another contract, or ask the site's operators"}
}

func (s *standing) closedToAll() string {
	switch p := s.partition; {
	case p.Closed != "":
		return "starts no jobs, since its state is " + p.Closed
	case p.RootOnly:
		return "is only for root (RootOnly)"
	}
	return ""
}

func (s *standing) closedToAccount() string {
	p, accounts := s.partition, []string{s.Account}
	if s.Account == "" && s.rules.HasAccounting && s.rules.Accounting == nil {
		return "" // The login has a default account, which Berth has not been able to read.
	}
	if s.rules.NestsAccounts && s.rules.Accounting != nil {
		accounts = s.rules.Accounting.Lineage(s.Account)
	}
	among := func(names []string) bool {
		return slices.ContainsFunc(accounts, func(account string) bool { return slices.Contains(names, account) })
	}
	switch {
	case p.AllowedAccounts != nil && !among(p.AllowedAccounts):
		return fmt.Sprintf("is only for the accounts that it names (AllowAccounts=%s), and %s uses %s", listed(p.AllowedAccounts), s.Login, cmp.Or(s.Account, "none"))
	case among(p.DeniedAccounts):
		return fmt.Sprintf("is closed to the account %s (DenyAccounts)", s.Account)
	}
	return ""
}

func (s *standing) closedToQOS() string {
	switch p := s.partition; {
	case s.association == nil:
	case p.AllowedQOS != nil && !slices.Contains(p.AllowedQOS, s.QOS):
		return fmt.Sprintf("is only for some QOS (AllowQos=%s), and %s uses %s", listed(p.AllowedQOS), s.Login, s.QOS)
	case slices.Contains(p.DeniedQOS, s.QOS):
		return fmt.Sprintf("is closed to the QOS %s (DenyQos)", s.QOS)
	}
	return ""
}

func (s *standing) closedToGroups() string {
	isMember := func(group string) bool {
		_, found := slices.BinarySearch(s.rules.Groups[group], s.Login)
		return found
	}
	// A login that is new to Berth has its groups read within moments.
	if groups := s.partition.AllowedGroups; groups != nil && s.rules.Known[s.Login] && !slices.ContainsFunc(groups, isMember) {
		return fmt.Sprintf("is only for some Unix groups (AllowGroups=%s), and %s is in none of them", listed(groups), s.Login)
	}
	return ""
}

// listed writes a few names as Slurm does.
func listed(names []string) string {
	const most = 8
	if len(names) > most {
		return strings.Join(names[:most], ",") + ",…"
	}
	return cmp.Or(strings.Join(names, ","), "none")
}

// WhyNotInReservation says why Slurm would refuse a whole reservation that named a login, if it would.
func WhyNotInReservation(rules *models.ClusterRules, login string) string {
	switch known, asked := rules.Known[login]; {
	case !asked:
		return "Berth has yet to look up the login " + login + " there"
	case !known:
		return "there is no Unix account " + login
	case rules.Enforces.Associations && rules.Accounting != nil && rules.Accounting.Users[login].Associations == nil:
		return "Slurm has no association for the login " + login
	}
	return ""
}

// RightsOf is the same for logins that may run the same. The rules may be nil.
func RightsOf(rules *models.ClusterRules, login string) string {
	if rules == nil {
		return ""
	}
	var user models.ClusterUser
	if rules.Accounting != nil {
		user = rules.Accounting.Users[login]
	}
	var groups []string
	for group, members := range rules.Groups {
		if _, isMember := slices.BinarySearch(members, login); isMember {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return fmt.Sprint(rules.Known[login], user.DefaultAccount, user.Associations, groups)
}
