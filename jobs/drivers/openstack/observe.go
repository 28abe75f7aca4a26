package openstack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"golang.org/x/sync/errgroup"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	calm = models.Seconds(15)
	// consoleTimeout is for all the logs of a part. Nova waits a minute for a host that is down.
	consoleTimeout = 5 * time.Second
	consolesAtOnce = 4
	consoleLines   = 200
	// faultLag is how long to wait for the reason of an ERROR, which Nova stores after the state.
	faultLag = 5 * time.Second
)

func (c *cloud) observe(ctx context.Context, work site.Work, found serverList) (seen models.Observation, err error) {
	if len(found) == 0 {
		if _, hopeless := userData(work, ""); hopeless != nil {
			seen.Failure = hopeless.Error()
		}
		return seen, nil
	}
	seen = models.Observation{Present: true, Ready: true}
	var shown serverList
	var lost []models.Machine
	steady := true
	for _, slot := range work.Slots {
		own, surplus := found.in(slot)
		seen.Ready = seen.Ready && own != nil && len(surplus) == 0
		if own == nil {
			if slot.From == nil && work.Contains(models.TimeOf(time.Now())) {
				lost = append(lost, models.Machine{BookingID: work.BookingID, Part: work.Part, Rank: slot.Rank, Host: slot.Host.Name, State: models.Gone})
			}
			continue
		}
		if err := c.readFault(ctx, own); err != nil {
			return seen, err
		}
		m := own.machine(work)
		if own.awaitsMigration(slot) {
			if m.Trouble, err = c.migrationTrouble(ctx, own, slot.Host.Name); err != nil {
				return seen, err
			}
		}
		seen.Ready = seen.Ready && m.State != models.Booting && m.State != models.Broken && m.State != models.Unreachable
		steady = steady && slot.From == nil && m.State != models.Migrating
		seen.Machines, shown = append(seen.Machines, m), append(shown, own)
	}
	c.readConsoles(ctx, shown, seen.Machines)
	for i, s := range shown {
		seen.Ready = s.judgeBoot(work, &seen.Machines[i]) && seen.Ready
	}
	if seen.Ready && steady {
		seen.Calm = calm
	}
	seen.Machines = append(seen.Machines, lost...)
	slices.SortFunc(seen.Machines, func(a, b models.Machine) int { return a.Rank - b.Rank })
	return seen, nil
}

// judgeBoot keeps a machine booting until its guest is up: Nova calls a server active as soon as its process exists.
func (s *server) judgeBoot(work site.Work, m *models.Machine) (up bool) {
	if m.State != models.Running {
		return true
	}
	if last := models.Find(work.LastSeen, func(last *models.Machine) bool { return last.ServerID == s.ID && last.State != models.Booting }); last != nil {
		m.AssumedUp = last.AssumedUp
		return true
	}
	if up, m.AssumedUp = cloudinit.Booted(m.Console, work, models.TimeOf(s.LaunchedAt), models.TimeOf(time.Now())); !up {
		m.State = models.Booting
	}
	return up
}

// readFault asks for a server by itself, since a list leaves out the fault of one that never reached a host.
func (c *cloud) readFault(ctx context.Context, s *server) error {
	if s.Status != "ERROR" || s.Fault.Message != "" {
		return nil
	}
	whole, err := servers.Get(ctx, c.nova, s.ID).Extract()
	if err == nil {
		s.Fault = whole.Fault
	}
	return failed("read server "+s.Name, unlessGone(err))
}

func (s *server) machine(work site.Work) models.Machine {
	if s.last != nil {
		m := *s.last
		m.State, m.Trouble = models.Unreachable, cellDown
		return m
	}
	m := models.Machine{
		BookingID: work.BookingID, Part: work.Part, Rank: s.made.Rank,
		Name: s.Name, ServerID: s.ID, Host: s.host(), State: s.state(), Address: s.address(),
	}
	if m.State == models.Broken {
		m.Trouble = cmp.Or(brief(s.Fault.Message), "Nova has the server in ERROR, and gives no reason")
	}
	return m
}

func (s *server) state() models.MachineState {
	switch s.Status {
	case "BUILD":
		return models.Booting
	case "ERROR":
		if s.Fault.Message == "" && time.Since(s.Updated) < faultLag {
			return models.Booting
		}
		return models.Broken
	case "MIGRATING", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE":
		return models.Migrating
	case "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED":
		return models.Off
	default:
		return models.Running
	}
}

// address prefers what a member is likeliest to reach: a floating address, then IPv4.
func (s *server) address() (best string) {
	most := -1
	for _, network := range slices.Sorted(maps.Keys(s.Addresses)) {
		list, _ := s.Addresses[network].([]any)
		for _, item := range list {
			fields, _ := item.(map[string]any)
			merit := 0
			if fields["OS-EXT-IPS:type"] == "floating" {
				merit += 2
			}
			if fields["version"] == 4.0 {
				merit++
			}
			if address, ok := fields["addr"].(string); ok && merit > most {
				best, most = address, merit
			}
		}
	}
	return best
}

// readConsoles leaves out a log that cannot be had, which is no fault of the machine's.
func (c *cloud) readConsoles(ctx context.Context, list serverList, machines []models.Machine) {
	ctx, cancel := context.WithTimeout(ctx, consoleTimeout)
	defer cancel()
	var readers errgroup.Group
	readers.SetLimit(consolesAtOnce)
	for i, s := range list {
		if s.Host == "" || s.last != nil || s.state() == models.Booting {
			continue
		}
		readers.Go(func() error {
			log, err := servers.ShowConsoleOutput(ctx, c.nova, s.ID, servers.ShowConsoleOutputOpts{Length: consoleLines}).Extract()
			machines[i].Console = models.Storable(log[max(0, len(log)-int(models.MaxConsole)):])
			return err
		})
	}
	_ = readers.Wait()
}
