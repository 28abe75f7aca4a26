package admission

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Counts reports whether a job counts towards the limit.
func (l Limit) Counts(rules *models.ClusterRules, job *models.CappedJob) bool {
	ofAccount := l.Account == "" || l.Account == job.Account || l.NestsAccounts && slices.Contains(rules.Accounting.Lineage(job.Account), l.Account)
	if !ofAccount || l.Login != "" && l.Login != job.Login {
		return false
	}
	if l.QOS == "" || l.QOS == job.QOS {
		return true
	}
	partition := rules.Partition(job.Partition)
	return partition != nil && partition.QOS == l.QOS
}

// Use is a job, or the jobs of a booking, from some time on.
type Use struct {
	Start models.Time
	models.CappedJob
}

// Free is how much of the limit some uses leave throughout a span. FirstEnd is the earliest end of those that take any.
// Slurm counts a node once however many jobs are on it, so those that the asker would be on anyway are not counted.
func (l Limit) Free(rules *models.ClusterRules, uses []Use, span models.Span, ownNodes []string) (free int64, firstEnd models.Time) {
	type move struct {
		at   models.Time
		sign int64
		use  *Use
	}
	var moves []move
	firstEnd = models.Forever
	for i := range uses {
		if u := &uses[i]; u.Resources[l.Of] > 0 && u.Start < span.End && u.End > span.Start && l.Counts(rules, &u.CappedJob) {
			moves, firstEnd = append(moves, move{u.Start, +1, u}, move{u.End, -1, u}), min(firstEnd, u.End)
		}
	}
	slices.SortFunc(moves, func(a, b move) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.sign, b.sign)) })
	jobsOn := map[string]int64{}
	for _, node := range ownNodes {
		jobsOn[node] = 1
	}
	var level, peak int64
	for _, m := range moves {
		if l.Of != models.ResourceNode {
			level += m.sign * m.use.Resources[l.Of]
		} else {
			for _, node := range m.use.Nodes {
				was := min(jobsOn[node], 1)
				jobsOn[node] += m.sign
				level += min(jobsOn[node], 1) - was
			}
		}
		peak = max(peak, level)
	}
	return max(0, l.Amount-peak), firstEnd
}

// IsCapped reports whether a job that runs counts towards any limit on what runs at once.
func IsCapped(rules *models.ClusterRules, job Asker) bool {
	s := standing{Asker: job, rules: rules, partition: cmp.Or(rules.Partition(job.Partition), &models.Partition{})}
	_ = s.associate() // It runs, whatever the rules have since become.
	return slices.ContainsFunc(s.limits(), func(l Limit) bool { return scopeOf(l.Name) >= ofUser })
}

// Reach says which running jobs could count towards a login's limits at a site, whichever partition it used. It reports false if it has no such limits.
func Reach(rules *models.ClusterRules, asker Asker) (filter models.CappedJobFilter, capped bool) {
	if !rules.Enforces.Limits || rules.Accounting == nil {
		return filter, false
	}
	filter.Login = asker.Login
	var accounts []string
	for i := range rules.Partitions {
		way, _ := Access(rules, asker, rules.Partitions[i].Name)
		capped = capped || way.Limits != nil
		for _, l := range way.Limits {
			if l.Login == "" && l.Account != "" {
				accounts = append(accounts, l.Account)
			} else if l.Login == "" {
				filter.QOS = append(filter.QOS, l.QOS)
			}
		}
	}
	for _, p := range rules.Partitions {
		if slices.Contains(filter.QOS, p.QOS) {
			filter.Partitions = append(filter.Partitions, p.Name)
		}
	}
	filter.Accounts = accountsBelow(rules.Accounting, accounts)
	return filter, capped
}

// accountsBelow gives some accounts, with all that are below them.
func accountsBelow(accounting *models.Accounting, accounts []string) (below []string) {
	if accounts == nil {
		return nil
	}
	for name := range accounting.Accounts {
		if slices.ContainsFunc(accounting.Lineage(name), func(above string) bool { return slices.Contains(accounts, above) }) {
			below = append(below, name)
		}
	}
	slices.Sort(below)
	return below
}
