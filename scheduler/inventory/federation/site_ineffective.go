package federation

import (
	"fmt"

	"github.com/berth-portal/berth/models"
)

// ineffectiveSettings says which of a site's settings differ from their defaults, and yet do nothing there.
// They are no fault, since files that have them were accepted before.
func ineffectiveSettings(site *models.Site) (notes []string) {
	note := func(isSet bool, key, why string) {
		if isSet {
			notes = append(notes, fmt.Sprintf("%s does not apply at site %s: %s", key, site.Name, why))
		}
	}
	s := &site.Settings
	if site.Driver.HasOwnQueue() {
		// Where nodes are claimed, the policy orders what waits to claim them.
		note(s.Policy != models.Adaptive && !site.Claims(), "queue: "+string(s.Policy), "queued work becomes Slurm jobs, which Slurm's own scheduler orders")
		note(s.Grace != models.Minute, "grace", "only Slurm preempts work there, after its own GraceTime")
	}
	note(s.Uplink != 0 && s.Policy != models.Joint, "uplink", "it limits only the work of a site with queue: joint")
	if !site.Driver.RunsApplications() || s.Slurm.ReserveOnly {
		const why = "Berth runs no sessions there"
		note(len(s.Sessions.Applications) > 0, "applications", why)
		note(s.Sessions.SetUp != "", "setup", why)
		note(s.Sessions.PrivateNetwork, "private_network", why)
		note(s.Sessions.ProxyCommand != nil, "proxy_command", why)
		note(s.Idle.After != 0, "idle", why)
	}
	return notes
}
