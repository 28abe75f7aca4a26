package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// scope is what a cap counts.
type scope int

const (
	inJob scope = iota
	onNode
	minutesInJob
	leastInJob
	// The rest count all that runs at once.
	ofUser
	ofAccount
	ofAll
)

// scopeOf knows each of the names that the driver reads.
func scopeOf(name string) scope {
	switch {
	case name == "MaxTRESPerNode", name == "MaxCPUsPerNode":
		return onNode
	case name == "MaxTRESMins":
		return minutesInJob
	case strings.HasPrefix(name, "Min"):
		return leastInJob
	case name == "MaxJobs", name == "MaxSubmit", strings.HasSuffix(name, "PU"):
		return ofUser
	case strings.HasSuffix(name, "PA"):
		return ofAccount
	case strings.HasPrefix(name, "Grp"):
		return ofAll
	}
	return inJob
}

// Limit is a cap, with where it comes from.
type Limit struct {
	models.Cap
	// Origin is such as "the QOS short", and Whose such as "the account phys".
	Origin, Whose string
	// A job counts towards it if it has whichever of these are set. An account takes in those below it if the cap is the account's own.
	Login, Account, QOS string
	NestsAccounts       bool
	// ofPartition says that it is the same for everyone there.
	ofPartition bool
}

// limits gives all that bind a login's jobs. Of those with one name and resource, the first in Slurm's order of precedence stands.
func (s *standing) limits() (limits []Limit) {
	if s.rules.Enforces.Limits && s.association != nil {
		limits = s.accountingLimits()
	}
	flags := s.qos(s.QOS).Flags
	own := Limit{Origin: "the partition " + s.Partition, Whose: s.Login, ofPartition: true}
	caps := s.partition.Caps
	if s.partition.MaxTime > 0 {
		caps = append(slices.Clip(caps), models.Cap{Name: "MaxTime", Of: models.ResourceSeconds, Amount: int64(s.partition.MaxTime)})
	}
	liftedBy := map[string]string{"MaxTime": "PartitionTimeLimit", "MaxNodes": "PartitionMaxNodes", "MinNodes": "PartitionMinNodes"}
	for _, own.Cap = range caps {
		if !slices.Contains(flags, liftedBy[own.Name]) {
			limits = append(limits, own)
		}
	}
	return limits
}

func (s *standing) qos(name string) models.QOS {
	if s.rules.Accounting == nil {
		return models.QOS{}
	}
	return s.rules.Accounting.QOS[name]
}

func (s *standing) accountingLimits() (limits []Limit) {
	order := []string{s.partition.QOS, s.QOS}
	if slices.Contains(s.qos(s.QOS).Flags, "OverPartQOS") {
		slices.Reverse(order)
	}
	overridden := func(c models.Cap) bool {
		name := c.Name
		if scopeOf(name) == ofUser {
			name += "PU" // That is a QOS's name for the same limit.
		}
		return slices.ContainsFunc(limits, func(l Limit) bool { return l.QOS != "" && l.Of == c.Of && l.Name == name })
	}
	for _, name := range order {
		for _, c := range s.qos(name).Caps {
			if !slices.ContainsFunc(limits, func(l Limit) bool { return l.Name == c.Name && l.Of == c.Of }) {
				limits = append(limits, s.limitOfQOS(name, c))
			}
		}
	}
	for _, c := range s.association.Caps {
		if !overridden(c) {
			limits = append(limits, Limit{Cap: c, Origin: "their association", Whose: s.Login, Login: s.Login, Account: s.Account})
		}
	}
	for _, account := range s.rules.Accounting.Lineage(s.Account) {
		for _, c := range s.rules.Accounting.Accounts[account].Caps {
			// Slurm has already handed an account's other caps down to its users.
			if scopeOf(c.Name) == ofAll && !overridden(c) {
				limits = append(limits, Limit{Cap: c, Origin: "that account", Whose: "the account " + account, Account: account, NestsAccounts: true})
			}
		}
	}
	return limits
}

func (s *standing) limitOfQOS(name string, c models.Cap) Limit {
	l := Limit{Cap: c, Origin: "the QOS " + name, Whose: s.Login, QOS: name, ofPartition: name != s.QOS}
	switch scopeOf(c.Name) {
	case ofUser:
		l.Login = s.Login
	case ofAccount:
		l.Account, l.Whose = s.Account, "the account "+s.Account
	case ofAll:
		l.Whose = "all users together"
	}
	return l
}

func (s *standing) way() Way {
	way := Way{Asker: s.Asker}
	for _, l := range s.limits() {
		if length := models.Seconds(l.Amount); l.Of == models.ResourceSeconds {
			way.Longest = min(cmp.Or(way.Longest, length), length)
		} else if scopeOf(l.Name) >= ofUser {
			way.Limits = append(way.Limits, l)
		}
	}
	return way
}

// String says what the limit allows.
func (l Limit) String() string {
	amount := l.Format(l.Amount) + " " + l.What()
	allows := "have " + amount + " at once"
	switch scope := scopeOf(l.Name); {
	case l.Of == models.ResourceSeconds:
		allows = "run a job for at most " + models.Seconds(l.Amount).String()
	case scope == inJob:
		allows = "have " + amount + " in a job"
	case scope == onNode:
		allows = "have " + amount + " on a node"
	case scope == minutesInJob:
		allows = "use " + amount + " for a minute, or as much over longer, in a job"
	case scope == leastInJob:
		allows = "run no job with fewer than " + amount
	}
	return fmt.Sprintf("Slurm lets %s %s (%s of %s)", l.Whose, allows, l.Name, l.Origin)
}

// What names the resource.
func (l Limit) What() string {
	switch model, isGPU := strings.CutPrefix(l.Of, models.ResourceGPU); {
	case isGPU:
		return strings.TrimPrefix(strings.TrimPrefix(model, ":")+" GPUs", " ")
	case l.Of == models.ResourceCPU:
		return "CPUs"
	case l.Of == models.ResourceMemory:
		return "of memory"
	case l.Of == models.ResourceNode:
		return "nodes"
	}
	return l.Of
}

// Format writes an amount of it.
func (l Limit) Format(amount int64) string {
	switch l.Of {
	case models.ResourceMemory:
		return (models.Bytes(amount) * models.MiB).String()
	case models.ResourceSeconds:
		return models.Seconds(amount).String()
	}
	return fmt.Sprint(amount)
}

// IsCollective reports whether the limit is on what several logins run together.
func (l Limit) IsCollective() bool { return scopeOf(l.Name) >= ofUser && l.Login == "" }
