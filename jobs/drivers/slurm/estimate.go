package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

var (
	// A prefix such as ssh, and the site's own submit filters, may say other things too.
	wouldStart  = regexp.MustCompile(`(?m)^sbatch: Job \d+ to start at (\d{1,12}) `)
	wouldRefuse = regexp.MustCompile(`(?m)^refused (.+)$`)
)

// Estimate has sbatch test the placeholder that Claim would submit.
func (Driver) Estimate(ctx context.Context, at models.Site, member site.Member, ask site.Ask) (models.Time, error) {
	if halt := at.Halt(); halt != nil {
		return 0, &site.Refusal{Reason: halt.Error()}
	}
	work := site.Work{Site: at, UID: "ESTIMATE", Placeholder: 1, Member: member}
	said, err := sendPlaceholder(ctx, work, ask, "estimate")
	switch {
	case errors.As(err, new(accountRefusal)):
		return 0, &site.Refusal{Reason: fmt.Sprintf("%s cannot run jobs for you: %s; ask its operator", at.Name, err)}
	case err != nil && strings.Contains(err.Error(), "berth-job cannot estimate"):
		return 0, &site.Refusal{Reason: "the berth-job that is installed at " + at.Name + " is too old to ask for one; its operator can install it again"}
	case err != nil:
		return 0, err
	}
	return readEstimate(said)
}

func readEstimate(said string) (models.Time, error) {
	if why := wouldRefuse.FindStringSubmatch(said); why != nil {
		return 0, &site.Refusal{Reason: "Slurm would not take the job now: " + why[1]}
	}
	found := wouldStart.FindStringSubmatch(said)
	if found == nil {
		return 0, fmt.Errorf("sbatch --test-only gave no start that can be read: %.500q", said)
	}
	start, _ := readNumber(found[1]) // The pattern leaves only digits.
	return models.Time(start), nil
}
