package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// meaning is what some of Slurm's reasons for holding a job mean.
type meaning struct {
	reason *regexp.Regexp
	means  string
}

// hopeless are the reasons for which Slurm holds a job until somebody changes the job or a rule. The first that matches stands.
var hopeless = []meaning{
	{regexp.MustCompile(`^PartitionTimeLimit`), "it is longer than its partition lets a job run"},
	{regexp.MustCompile(`^PartitionNodeLimit`), "its partition does not allow that number of nodes"},
	{regexp.MustCompile(`^PartitionConfig`), "its partition is closed to this login, or allows no job of this size or length"},
	{regexp.MustCompile(`^AccountNotAllowed|account not (permitted|known)`), "its partition is closed to this account"},
	{regexp.MustCompile(`^QOSNotAllowed|QOS not (permitted|known)`), "its partition is closed to this QOS"},
	{regexp.MustCompile(`not in group permitted`), "its partition is closed to this login's Unix groups"},
	{regexp.MustCompile(`^InvalidQOS`), "this login may not use its QOS"},
	{regexp.MustCompile(`^BadConstraints`), "it cannot be fitted to its nodes"},
	{regexp.MustCompile(`^MaxMemPerLimit`), "it has more memory than its partition allows"},
	{regexp.MustCompile(`^(Assoc|QOS)MaxWall`), "it is longer than this login's jobs may run"},
	{regexp.MustCompile(`^(Assoc|QOS)Max\w+Per(Job|Node)`), "it is larger than this login's jobs may be"},
	{regexp.MustCompile(`^QOSMin`), "it is smaller than its QOS allows"},
}

// lasting are the reasons that a job in Slurm's own queue can outwait, and one that was booked for a time cannot.
var lasting = []meaning{
	{regexp.MustCompile(`^(Assoc|QOS)Grp\w*RunMin`), "the running jobs of its account or its QOS have as much time left as they may"},
	{regexp.MustCompile(`^(Assoc|QOS)Grp\w*(Minutes|Wall)`), "its account or its QOS has used up its time"},
	{regexp.MustCompile(`Billing`), "it would take its login, account or QOS over a limit on billing"},
	{regexp.MustCompile(`^Partition(Down|Inactive)`), "its partition is closed"},
}

// neverStarts says in plain words why Slurm will not start a pending job, if it will not.
func neverStarts(at models.Site, reason string, queued bool) string {
	known := hopeless
	if !queued {
		known = slices.Concat(hopeless, lasting)
	}
	means := ""
	for _, r := range known {
		if means == "" && r.reason.MatchString(reason) {
			means = r.means
		}
	}
	// Without an accounting database, some versions give this reason for a moment to every job.
	if reason == "InvalidAccount" && at.Rules != nil && at.Rules.Enforces.Associations {
		means = "this login has no association with its account"
	}
	if means == "" {
		return ""
	}
	return fmt.Sprintf("Slurm at %s will not start its job: %s (%s)", at.Name, means, strings.TrimSpace(reason))
}

// refusedForGood matches what sbatch says of a job that no other node would make acceptable.
var refusedForGood = regexp.MustCompile(`(?i)invalid (account|qos|partition)|accounting/QOS policy|time limit is invalid|group not permitted|partition not available|Memory (required|specification)`)

// tooManyJobs matches what it says of one that it will take once others have ended.
var tooManyJobs = regexp.MustCompile(`Submit\w*Limit`)
