package feed_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
)

func TestTheETagChangesWhenWhatTheReaderSeesDoes(t *testing.T) {
	p, ctx := newPortal(t), t.Context()
	people := access.New(p.Store, p.Clock)
	ours := p.book("lead", "Ours", "north")
	p.book("other", "Theirs", "north")
	f := p.follow("member", models.SiteFeed, "north")
	closeNorth := func() {
		inv := must.Get(p.Calendar.Snapshot(ctx)).Inventory
		north := inv.SiteNamed("north").ID
		must.Get(maintenance.New(p.Store, p.Calendar).Schedule(ctx, p.actor("operator"), &models.Maintenance{
			SiteID: north, Hosts: inv.ClassesAt(north)[1].Hosts, Span: models.SpanOf(p.Calendar.Now().Add(3*models.Day), models.Hour), Reason: "Firmware",
		}))
	}
	signIn := func(name string) func() {
		return func() {
			must.Get(people.SignIn(ctx, models.Identity{Issuer: "test", Subject: name, Name: "The " + name, VerifiedEmail: name + "@example.org"}))
		}
	}
	before := p.fetch(f)
	for _, step := range []struct {
		what    string
		do      func()
		changes bool
	}{
		{"a booking elsewhere", func() { p.book("lead", "Away", "south") }, false},
		{"a day", func() { p.Clock.Advance(24 * time.Hour) }, false},
		{"the name of someone with no booking there", signIn("colleague"), false},
		{"the owner's name", signIn("lead"), true},
		{"a description", func() {
			must.Get(p.Sharing().ChangeSharing(ctx, p.actor("lead"), ours.ID, models.SharingChange{Description: new("Bring plots")}))
		}, true},
		{"maintenance", closeNorth, true},
		{"a role in the other community", func() {
			must.Get(people.Invite(ctx, models.System(), "biology", "member@example.org", models.RoleMember))
		}, true},
		{"a month", func() { p.Clock.Advance(31 * 24 * time.Hour) }, true},
	} {
		step.do()
		after, conditional := p.fetch(f), p.get(f.URL(publicURL), models.Actor{}, `"other", W/`+before.Header().Get("ETag"))
		if changed := after.Body.String() != before.Body.String(); changed != step.changes || (conditional.Code == http.StatusNotModified) == changed {
			t.Errorf("after %s: changed is %v, and the old tag gets %d", step.what, changed, conditional.Code)
		}
		before = after
	}
}
