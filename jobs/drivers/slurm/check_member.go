package slurm

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// TestMember asks for a member's jobs of a booking that does not exist, which takes all that submitting them would.
func (Driver) TestMember(ctx context.Context, at models.Site, login string) models.Check {
	check := models.Check{What: "Acting as the login " + login}
	if _, err := runHelper(ctx, site.Work{Site: at, UID: "TEST", Member: site.Member{Login: login}}, "observe", ""); err != nil {
		check.Problem = err.Error() + "; install berth-job and its sudo rule, put the member in the rule's group, and set slurm.helper" +
			" (under systemd with no ssh prefix, run deploy/systemd/install.sh --sudo too); or set slurm.reserve_only"
	}
	return check
}
