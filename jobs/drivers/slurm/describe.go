package slurm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// describeAccountingFor is how long Describe waits for an accounting database that hangs.
const describeAccountingFor = time.Minute

// Describe reads a cluster that Berth does not have yet. It changes nothing there.
func (d Driver) Describe(ctx context.Context, at models.Site) (found site.Description, _ error) {
	var rights models.Check
	err := together(
		func() (err error) { found.Rules, err = d.Rules(ctx, at, nil); return err },
		func() (err error) { found.Hosts, err = show(ctx, at, allNodes, readHost); return err },
		func() error { rights = mayReserve(ctx, at); return nil },
	)
	if err != nil {
		return found, err
	}
	found.CannotReserve = strings.Contains(rights.Problem, "Invalid user id") || strings.Contains(rights.Problem, "ermission denied")

	var logins []string
	if found.Rules.HasAccounting {
		limited, cancel := context.WithTimeout(ctx, describeAccountingFor)
		defer cancel()
		at.Settings.Slurm.FollowAccounts = true // For the coordinators.
		found.Rules.Accounting, found.AccountingProblem = d.Accounting(limited, at, found.Rules.Name)
	}
	if accounting := found.Rules.Accounting; accounting != nil {
		logins = slices.Sorted(maps.Keys(accounting.Users))
	}
	found.Surroundings, err = d.Surroundings(ctx, at, logins)
	return found, err
}

const surroundingsScript = `echo 'Self|Least|Zone|Conf'
least=$(awk '$1 == "UID_MIN" {print $2}' /etc/login.defs)
zone=${TZ:-$(readlink /etc/localtime || cat /etc/timezone)}
printf '%s|%s|%s|%s\n' "$(id -un)" "${least:-1000}" "${zone##*zoneinfo/}" "$SLURM_CONF"`

// nobodysID is above those of people, but is the system's.
const nobodysID = 65534

// Surroundings tells the system's logins by their numbers, as the helper does that submits jobs.
func (Driver) Surroundings(ctx context.Context, at models.Site, logins []string) (found site.Surroundings, _ error) {
	c := command{"sh", "-c", surroundingsScript}
	output, err := c.run(ctx, at, "")
	if err != nil {
		return found, err
	}
	least := 0
	err = table(c, output, "Self|", []string{"Self", "Least", "Zone", "Conf"}, func(r *record) {
		found.Self, found.TimeZone, found.Conf = r.text("Self"), strings.TrimPrefix(r.text("Zone"), ":"), r.text("Conf")
		least = max(1, r.number("Least"))
	})
	if err != nil {
		return found, err
	}
	if least == 0 {
		return found, unreadable(c, lastLine(output), errors.New("it names no account"))
	}
	// What could be no login is kept from xargs, which would read its quotes.
	logins = slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return !models.IsLogin(login) })
	entries, err := lookUp(ctx, at, "passwd", logins)
	found.System = make(map[string]bool, len(entries))
	for _, entry := range entries {
		if id, isNumber := readNumber(entry[2]); isNumber {
			found.System[entry[0]] = id < least || id == nobodysID
		}
	}
	return found, err
}
