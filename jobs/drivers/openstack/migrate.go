package openstack

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth-portal/berth/scheduler/site"
)

// failureStands is how long a failed migration is reported, and not tried again. Nova's
// record does not tell one request of Berth's from the next, so only its age can.
const failureStands = 2 * time.Minute

func (s *server) awaitsMigration(slot site.Slot) bool {
	return slot.From != nil && s.last == nil && s.Host != slot.Host.Name && s.TaskState == "" && s.Status != "BUILD" && s.Status != "ERROR"
}

func (c *cloud) migrate(ctx context.Context, s *server, host string) error {
	if trouble, err := c.migrationTrouble(ctx, s, host); trouble != "" || err != nil {
		return err
	}
	// gophercloud's own request cannot say "auto", which leaves Nova to find out whether disks are shared.
	body := map[string]any{"os-migrateLive": map[string]any{"host": host, "block_migration": "auto"}}
	_, err := c.nova.Post(ctx, c.nova.ServiceURL("servers", s.ID, "action"), body, nil, &gophercloud.RequestOpts{OkCodes: []int{202}}) //nolint:bodyclose // gophercloud closes it.
	return failed("migrate "+s.Name+" to "+host, err)
}

// migrationTrouble says why a server that is at rest has not gone to a host, or gives "".
func (c *cloud) migrationTrouble(ctx context.Context, s *server, host string) (string, error) {
	if s.Status != "ACTIVE" && s.Status != "PAUSED" {
		return "Nova cannot live-migrate a server that is " + s.Status, nil
	}
	query := url.Values{
		"instance_uuid": {s.ID}, "migration_type": {"live-migration"}, "limit": {"1"},
		"changes-since": {time.Now().Add(-failureStands).UTC().Format(time.RFC3339)},
	}
	var latest struct {
		Migrations []struct {
			Status string
			Host   string `json:"dest_compute"`
		}
	}
	if _, err := c.nova.Get(ctx, c.nova.ServiceURL("os-migrations")+"?"+query.Encode(), &latest, nil); err != nil { //nolint:bodyclose // gophercloud closes it.
		return "", failed("list migrations", err)
	}
	for _, m := range latest.Migrations {
		if (m.Host == host || m.Host == "") && slices.Contains([]string{"error", "failed", "cancelled"}, m.Status) {
			return fmt.Sprintf("Nova could not migrate it to %s; `openstack server event list %s` has the request", host, s.ID), nil
		}
	}
	return "", nil
}
