// Package admission says what a Slurm cluster's rules let one login run, and which rule is in the way of the rest.
// It knows nothing of the calendar: it is told what else runs.
package admission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Asker is whom jobs would be submitted for. What is left empty is their own default.
type Asker struct {
	Login, Account, QOS, Partition string
}

// Submitting says how a part becomes jobs.
type Submitting int

// The ways.
const (
	// ByMembers is a reservation to which members submit their own jobs. One host or instance must fit in a job.
	ByMembers Submitting = iota
	// JobEach has a job for each host or instance, and OneJob one for them all.
	JobEach
	OneJob
)

// Work is one part of a booking.
type Work struct {
	Part       models.Part
	Submitting Submitting
	// Length includes the time to start up.
	Length models.Seconds
	// Unreserved says that its job waits in the cluster's own queue.
	Unreserved bool
	// Hosts is how many it is on, once that is known.
	Hosts int
	// Each is set for a block, of which one login runs only so much.
	Each *models.Share
}

// AskerAt gives the asker for some work under a contract. A tier's partition and QOS are for the jobs that Berth submits.
func AskerAt(site *models.Site, login string, contract *models.Contract, submitting Submitting) Asker {
	jobs := site.Settings.Slurm.Jobs
	asker := Asker{Login: login, Account: jobs.AccountOf(contract), QOS: jobs.QOSOf(contract)}
	if tier := jobs.Tiers[contract.Tier]; submitting != ByMembers {
		asker.QOS, asker.Partition = cmp.Or(asker.QOS, tier.QOS), tier.Partition
	}
	return asker
}

// Way is how some work can run.
type Way struct {
	Asker
	// Longest is how long a job may run, or zero if there is no limit.
	Longest models.Seconds
	// Limits are those on what runs at once.
	Limits []Limit
	// MostOnNode is how many of its instances a node may have, and NodeCores how many of a node's cores the partition may use. Zero is no limit.
	MostOnNode, NodeCores int
	// IsUnusual says that its account or its QOS is not the login's default, and must be named.
	IsUnusual bool
}

// Breach is a rule that some work would break.
type Breach struct {
	// Field is that of the request, or of its part, which would have to change.
	Field string
	// Rule says what Slurm allows, and Advice what to do about it.
	Rule, Advice string
}

// OfAccess reports whether no size or length would help.
func (b *Breach) OfAccess() bool { return b.Field == fieldSite }

const (
	fieldSite     = "site"
	fieldDuration = "duration"
)

// Ways gives each partition in which some work may run on a class of hosts, the default first. If there is none, it says why.
// The site must have rules.
func Ways(site *models.Site, asker Asker, work Work, class *models.Class) (ways []Way, breach *Breach) {
	if ways, breach = waysOf(site, asker, work, class); breach == nil || work.Submitting != ByMembers {
		return ways, breach
	}
	// Members choose for their own jobs. Berth does not for those that it submits, since another account or QOS may cost them more.
	for _, other := range Choices(site.Rules, asker) {
		if ways, _ = waysOf(site, other, work, class); ways != nil {
			for i := range ways {
				ways[i].IsUnusual = true
			}
			return ways, nil
		}
	}
	return nil, breach
}

// Choices gives each account and QOS that a login could name, where the asker names none.
func Choices(rules *models.ClusterRules, asker Asker) (choices []Asker) {
	if rules.Accounting == nil {
		return nil
	}
	for _, association := range rules.Accounting.Users[asker.Login].Associations {
		for _, qos := range association.QOS {
			choice := Asker{asker.Login, cmp.Or(asker.Account, association.Account), cmp.Or(asker.QOS, qos), asker.Partition}
			if !slices.Contains(choices, choice) {
				choices = append(choices, choice)
			}
		}
	}
	return choices
}

func waysOf(site *models.Site, asker Asker, work Work, class *models.Class) (ways []Way, breach *Breach) {
	partitions := partitionsFor(site, asker, &class.Node)
	if partitions == nil {
		return nil, noPartition(asker)
	}
	for _, partition := range partitions {
		s, broken := standingIn(site.Rules, asker, partition)
		if broken == nil {
			broken = s.checkWork(work, class)
		}
		switch {
		case broken == nil:
			way := s.way()
			way.MostOnNode, way.NodeCores = s.mostOnNode(work, class), s.nodeCores(class)
			ways = append(ways, way)
		case breach == nil, breach.OfAccess() && !broken.OfAccess():
			breach = broken
		}
	}
	if ways != nil {
		return ways, nil
	}
	return nil, breach
}

// Access gives how a login may use a partition, whatever the size of the work, or why it may not. With no partition it asks only about the cluster.
func Access(rules *models.ClusterRules, asker Asker, partition string) (Way, *Breach) {
	s, breach := standingIn(rules, asker, cmp.Or(rules.Partition(partition), &models.Partition{}))
	if breach != nil {
		return Way{}, breach
	}
	return s.way(), nil
}

func partitionsFor(site *models.Site, asker Asker, node *models.Node) (partitions []*models.Partition) {
	for _, name := range node.Partitions {
		if name != asker.Partition && (asker.Partition != "" || !site.Settings.Slurm.Lends([]string{name})) {
			continue
		}
		if partition := site.Rules.Partition(name); partition.Default {
			partitions = slices.Insert(partitions, 0, partition)
		} else {
			partitions = append(partitions, partition)
		}
	}
	return partitions
}

func noPartition(asker Asker) *Breach {
	if asker.Partition != "" {
		return &Breach{fieldSite, fmt.Sprintf("the jobs of this contract go to Slurm's partition %s, which does not have these nodes", asker.Partition), otherNodes}
	}
	return &Breach{fieldSite, "Slurm has these nodes in no partition that is lent", otherNodes}
}

// Across gives, for each partition in which one job could span some classes, those classes. Their cores have equally many threads.
// A group that another contains is left out.
func Across(classes []*models.Class, ways map[*models.Class][]Way) (groups [][]*models.Class) {
	type key struct {
		partition string
		threads   int
	}
	var keys []key
	members := map[key][]*models.Class{}
	for _, class := range classes {
		for _, way := range ways[class] {
			k := key{way.Partition, class.Node.Threads}
			if members[k] == nil {
				keys = append(keys, k)
			}
			members[k] = append(members[k], class)
		}
	}
	slices.SortStableFunc(keys, func(a, b key) int { return len(members[b]) - len(members[a]) })
	for _, k := range keys {
		hasAll := func(group []*models.Class) bool {
			return !slices.ContainsFunc(members[k], func(class *models.Class) bool { return !slices.Contains(group, class) })
		}
		if !slices.ContainsFunc(groups, hasAll) {
			groups = append(groups, members[k])
		}
	}
	return groups
}

// Common gives the first way in which some work may run on all of some classes. If they have none in common, it gives that of the first class.
func Common(site *models.Site, asker Asker, work Work, classes []*models.Class) (Way, *Breach) {
	var common []Way
	for i, class := range classes {
		ways, breach := Ways(site, asker, work, class)
		if breach != nil {
			return Way{}, breach
		}
		if i == 0 {
			common = ways
		}
		shared := slices.DeleteFunc(slices.Clone(common), func(w Way) bool {
			return !slices.ContainsFunc(ways, func(other Way) bool { return other.Partition == w.Partition })
		})
		if len(shared) > 0 {
			common = shared
		}
	}
	if common == nil {
		return Way{}, noPartition(asker)
	}
	return common[0], nil
}
