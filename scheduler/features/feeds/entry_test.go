package feeds_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestAnEntrySaysWhetherItsClusterHasSecuredIt(t *testing.T) {
	w, ctx := schedulertest.New(t, schedulertest.Federation), t.Context()
	w.Apply(`sites: [{name: cluster, driver: slurm, logins: {member@example.org: physics01}, hosts: [{names: n1, cores: 8, memory: 8GiB}]}]`)
	member, service := w.Actor("member@example.org"), feeds.New(w.Store, w.Calendar)
	b, err := booking.New(w.Store, w.Calendar).Book(ctx, member, models.Request{
		Start: w.Calendar.Now().Add(models.Hour), Duration: models.Hour, Parts: []models.Part{{Site: "cluster", Hosts: 1}},
	}, "")
	must.OK(t, err)
	feed, err := service.Follow(ctx, member, models.PersonFeed, "")
	must.OK(t, err)
	var version string
	expect := func(line string) {
		t.Helper()
		contents, err := service.Read(ctx, feed.Secret)
		must.OK(t, err)
		if contents.Version == version {
			t.Errorf("the feed has kept its version, and should now say %q", line)
		}
		version = contents.Version
		download, err := service.Booking(ctx, member, b.ID)
		must.OK(t, err)
		for _, entry := range []models.FeedEntry{must.All(contents.Entries)[0], download} {
			if !strings.HasSuffix(entry.Description, "\n"+line) {
				t.Errorf("want %q at the end of %q", line, entry.Description)
			}
		}
	}
	expect("Berth will reserve this at cluster right away.")
	at := b.SiteOf(0)
	must.OK(t, w.Store.ReplaceReservations(ctx, at, b.ID, []models.Reservation{{BookingID: b.ID, SiteID: at, Name: "berth-x", Span: b.Span, Slots: b.Slots()}}))
	expect("Secured at cluster as berth-x.")

	w.Apply(`sites: [{name: campus, driver: slurm, slurm: {cannot_reserve: true}, logins: {member@example.org: guest}, hosts: [{names: n1, cores: 8, memory: 8GiB}]}]`)
	b, err = booking.New(w.Store, w.Calendar).Book(ctx, member, models.Request{
		Name: "Wake", Start: b.Start, Duration: models.Hour, Parts: []models.Part{{Site: "campus", Hosts: 1}},
	}, "")
	must.OK(t, err)
	entry, err := service.Booking(ctx, member, b.ID)
	must.OK(t, err)
	if entry.Title != "Not guaranteed: Wake" || !entry.Tentative || !strings.Contains(entry.Description, "claim them on Mon 1 Mar 2027, 08:57 UTC") {
		t.Errorf("%+v", entry)
	}
}
