package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// made lists the reservations of bookings, and an entry for each part that has jobs.
func (d Driver) made(ctx context.Context, at models.Site) (all []site.Made, err error) {
	reservations, err := d.Reservations(ctx, at)
	if err != nil {
		return nil, err
	}
	for _, r := range reservations {
		if id := site.BookingOf(at, r.Name); id != 0 {
			all = append(all, site.Made{BookingID: id, Host: nodeList(r.Nodes), Name: r.Name})
		}
	}
	// A line that somebody forges with a line break in a name is no more than a job of that name would be.
	listed, err := command{"squeue", "--all", "--noheader", "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING", "--format=%u %j"}.run(ctx, at, "")
	job := regexp.MustCompile(`(?m)^(\S+) (` + regexp.QuoteMeta(site.NamePrefix(at)) + `([A-Z2-7]{26})-(0|[1-9]\d{0,8}))-`)
	for _, match := range job.FindAllStringSubmatch(listed, -1) {
		part := site.Made{Login: match[1], Name: match[2], UID: match[3]}
		part.Part, _ = readNumber(match[4]) // The pattern leaves only digits.
		if !slices.ContainsFunc(all, func(other site.Made) bool { return other.Name == part.Name }) {
			all = append(all, part)
		}
	}
	return all, err
}

// Remove deletes a reservation with the jobs in it, or ends a part's jobs as Stop would.
func (d Driver) Remove(ctx context.Context, at models.Site, _ []models.Host, made site.Made) error {
	if made.BookingID != 0 {
		return d.Apply(ctx, at, site.Change{From: &site.Reservation{Name: made.Name}})
	}
	work := site.Work{Site: at, UID: made.UID, Part: made.Part, Launches: []models.Launch{}, Member: site.Member{Login: made.Login}}
	if _, err := d.Stop(ctx, work); err != nil {
		return fmt.Errorf("cancel the jobs of %s: %w", made.Login, err)
	}
	return nil
}
