package site

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Claimer is a driver that can take nodes through the site's own queue, with a placeholder job of the member's.
// This is the one case in which a site chooses the hosts. Stop cancels the job.
type Claimer interface {
	// Claim submits the work's placeholder, unless that was ever done or the site is halted, and reports on it. The work has no slots.
	Claim(ctx context.Context, work Work, ask Ask) (Claimed, error)
}

// Estimator is a Claimer that can tell when the site's queue would start a placeholder.
type Estimator interface {
	// Estimate asks as the member, and submits nothing. A *Refusal says why there is no estimate, in words for the member.
	Estimate(ctx context.Context, site models.Site, member Member, ask Ask) (models.Time, error)
}

// Ask is what a placeholder is to take.
type Ask struct {
	Part  models.Part
	Among []models.Host
	// Partition is one in which the member may run it, if one is known. Longest is how long a job may run there, if that is limited.
	Partition string
	Longest   models.Seconds
	// Length is the least time that will do. Slack is asked for besides, where the site allows it.
	Length, Slack models.Seconds
	// Patience is how long it keeps its nodes if Start is never called.
	Patience models.Seconds
	// Licences go by the site's names for them.
	Licences map[string]int
}

// Claimed is how a placeholder stands. It is the zero value if none has been submitted.
type Claimed struct {
	Job string
	// Why is what it waits for, and Expected its start, if the site foresees one.
	Why      string
	Expected models.Time
	// Tasks has the number of hosts or instances on each node, by name, while it runs. The site ends it at Until.
	Tasks map[string]int
	Until models.Time
	// Failure says why another like it would fare no better.
	Failure string
	// Gone says how it has ended, and Cancelled that somebody meant it to.
	Gone      string
	Cancelled bool
}
