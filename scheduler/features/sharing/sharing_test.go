package sharing_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

const withColleague = `communities: [{name: physics, admins: lead@example.org, members: [member@example.org, colleague@example.org]}]`

// theirs counts a person's own bookings, in the list and in their feed.
func theirs(w *World, email string) string {
	actor, service := w.Actor(email), feeds.New(w.Store, w.Calendar)
	listed, _, err := w.List(w.Context(), actor, models.BookingFilter{Involving: actor.ID})
	must.OK(w, err)
	feed := must.Get(service.Read(w.Context(), must.Get(service.Follow(w.Context(), actor, models.PersonFeed, "")).Secret))
	return fmt.Sprintf("%d listed, %d in the feed", len(listed), len(must.All(feed.Entries)))
}

func TestACoOwnerMayChangeABookingAndAnAttendeeOnlyHasItInTheirCalendar(t *testing.T) {
	w := NewWorld(t, withColleague)
	b, colleague := w.MustBook(South(1, 10, 11)), w.Actor("colleague@example.org")
	w.MustBook(South(1, 12, 13))
	rename := func(by models.Actor) error {
		_, err := w.Amend(w.Context(), by, b.ID, models.Amendment{Name: new("By " + by.Email)})
		return err
	}
	must.OK(w, w.Share(b, models.SharingChange{Attendees: &[]string{"Colleague@example.org", "Other <other@example.org>", "other@example.org"}}))
	Equal(w, "attendees", fmt.Sprint(w.Reread(b).Sharing.Attendees), "[colleague@example.org other@example.org]")
	Equal(w, "an attendee may not", errors.Is(rename(colleague), models.ErrForbidden), true)
	Equal(w, "an outsider finds nothing", errors.Is(rename(w.Actor("other@example.org")), models.ErrNotFound), true)
	Equal(w, "an outsider's", theirs(w, "other@example.org"), "0 listed, 1 in the feed")

	must.OK(w, w.Share(b, models.SharingChange{CoOwners: &[]string{"colleague@example.org", "member@example.org"}}))
	must.OK(w, rename(colleague))
	Equal(w, "owners", fmt.Sprint(w.Reread(b).Owners()), fmt.Sprint([]models.ID{w.Member.ID, colleague.ID}))
	Equal(w, "a co-owner's", theirs(w, "colleague@example.org"), "1 listed, 1 in the feed")
	Equal(w, "the owner's", theirs(w, "member@example.org"), "2 listed, 2 in the feed")

	must.OK(w, w.Share(b, models.SharingChange{Attendees: new([]string)}))
	w.Apply(strings.Replace(withColleague, ", colleague@example.org", "", 1))
	Equal(w, "one who has left", errors.Is(rename(w.Actor("colleague@example.org")), models.ErrNotFound), true)
	Equal(w, "and their calendar", theirs(w, "colleague@example.org"), "0 listed, 0 in the feed")
}

func TestWrongSharingNamesItsFieldAndChangesNothing(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(1, 10, 11))
	var crowd []string
	for i := range models.MaxAttendees + 1 {
		crowd = append(crowd, fmt.Sprintf("a%d@example.com", i))
	}
	for field, changes := range map[string][]models.SharingChange{
		"meeting_url": {{MeetingURL: new("javascript:alert(1)")}, {MeetingURL: new("meet.example.org")}, {MeetingURL: new("https://a.example/x\r\nATTENDEE:y")}, {MeetingURL: new("https:///x")}},
		"description": {{Description: new(strings.Repeat("é", models.MaxDescription+1))}, {Description: new("a\x00")}},
		"co_owners":   {{CoOwners: &[]string{"other@example.org"}}, {CoOwners: &[]string{""}}},
		"attendees":   {{Attendees: &crowd}, {Attendees: &[]string{"a@example.com\r\nBcc: b@example.com"}}, {Attendees: &[]string{`"a b"@example.com`}}},
		"scope":       {{Reach: "some"}},
	} {
		for _, change := range changes {
			Equal(w, "field", ErrorAs[models.Invalid](w, w.Share(b, change))[0].Field, field)
		}
	}
	Equal(w, "revision", w.Reread(b).Sequence, b.Sequence)
	must.OK(w, w.Share(b, models.SharingChange{Attendees: new(crowd[1:]), Description: new(strings.Repeat("é", models.MaxDescription))}))
}

func TestSharingAndHandingOverReachThroughASeries(t *testing.T) {
	w := NewWorld(t, withColleague)
	req := South(1, 10, 11)
	req.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=4"}
	first := w.MustBook(req)
	third := &models.Booking{ID: first.Occurrences[2].BookingID}
	must.OK(w, w.Share(first, models.SharingChange{CoOwners: &[]string{"colleague@example.org"}}))
	Equal(w, "all", theirs(w, "colleague@example.org"), "4 listed, 4 in the feed")
	must.OK(w, w.Share(third, models.SharingChange{CoOwners: new([]string), Reach: models.AndFollowing}))
	Equal(w, "the first two", theirs(w, "colleague@example.org"), "2 listed, 2 in the feed")

	w.SetQuota(models.DefaultQuota, models.Limits{Open: new(3)})
	colleague := w.Actor("colleague@example.org")
	must.Get(w.Sharing().HandOver(w.Context(), w.Member, first.ID, colleague.Email, ""))
	_, err := w.Sharing().HandOver(w.Context(), colleague, first.ID, colleague.Email, "")
	Equal(w, "why", strings.Contains(ErrorAs[models.Conflict](w, err).Error(), "would break the quota of colleague@example.org"), true)
	Equal(w, "none went", theirs(w, "member@example.org"), "4 listed, 4 in the feed")
	must.Get(w.Sharing().HandOver(w.Context(), colleague, third.ID, colleague.Email, models.AndFollowing))
	Equal(w, "two went", theirs(w, "member@example.org"), "2 listed, 2 in the feed")
}

func TestAHandOverMovesABookingBetweenQuotas(t *testing.T) {
	w := NewWorld(t, withColleague)
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(16)})
	colleague := w.Actor("colleague@example.org")
	b := must.Get(w.Book(w.Context(), w.Member, South(1, 8, 11), "key"))
	must.Get(w.Book(w.Context(), colleague, South(1, 20, 21), "key"))
	w.Begin(b)
	offered := must.Get(w.Sharing().HandOver(w.Context(), w.Member, b.ID, colleague.Email, ""))
	Equal(w, "offered", offered.Owner.Email+" to "+offered.OfferedTo.Email, "member@example.org to colleague@example.org")
	Equal(w, "it still counts for its owner", w.Refusal(South(1, 10, 11)).Shortages[0].What, "cores in the quota")
	must.Get(w.Sharing().DropHandOver(w.Context(), colleague, b.ID))
	_, declined := w.Sharing().HandOver(w.Context(), colleague, b.ID, colleague.Email, "")
	Equal(w, "once declined", errors.Is(declined, models.ErrForbidden), true)
	must.Get(w.Sharing().HandOver(w.Context(), w.Member, b.ID, colleague.Email, ""))
	handed := must.Get(w.Sharing().HandOver(w.Context(), colleague, b.ID, colleague.Email, ""))
	Equal(w, "owner", handed.Owner.Email, colleague.Email)
	Equal(w, "price", handed.Cost, b.Cost)
	_, err := w.Book(w.Context(), colleague, South(1, 10, 11), "")
	Equal(w, "the new owner's is taken", ErrorAs[*models.Refusal](w, err).Shortages[0].What, "cores in the quota")
	second := w.MustBook(South(1, 10, 11))
	_, err = w.Sharing().HandOver(w.Context(), w.Member, second.ID, "colleague@example.org", "")
	_ = ErrorAs[models.Conflict](w, err)
	_, err = w.Sharing().HandOver(w.Context(), w.Member, second.ID, "other@example.org", "")
	Equal(w, "an outsider", ErrorAs[models.Invalid](w, err)[0].Field, "to")
	Equal(w, "breaches", len(audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now()).Breaches), 0)
}

func TestAHandOverNeedsALoginAndTheConsentOfWhoeverAScriptRunsAs(t *testing.T) {
	const cluster = `sites: [{name: cluster, driver: slurm, logins: {member@example.org: physics01%s}, hosts: [{names: n1, cores: 8, memory: 8GiB}]}]`
	w := NewWorld(t, withColleague, fmt.Sprintf(cluster, ""))
	req := South(1, 10, 11)
	req.Parts[0].Site, req.Run.Script = "cluster", "echo hello"
	b := w.MustBook(req)
	refused := func(why string) {
		t.Helper()
		_, err := w.Sharing().HandOver(w.Context(), w.Actor("lead@example.org"), b.ID, "colleague@example.org", "")
		if conflict := ErrorAs[models.Conflict](w, err); !strings.Contains(conflict.Error(), why) {
			t.Error(conflict)
		}
	}
	refused("has no login at cluster")
	w.Apply(fmt.Sprintf(cluster, ", colleague@example.org: physics02"))
	offered := must.Get(w.Sharing().HandOver(w.Context(), w.Actor("lead@example.org"), b.ID, "colleague@example.org", ""))
	Equal(w, "an admin can only offer a script", offered.OwnerID, w.Member.ID)
	must.OK(w, w.Share(b, models.SharingChange{CoOwners: &[]string{"colleague@example.org"}}))
	colleague := w.Actor("colleague@example.org")
	Equal(w, "may connect", must.Get(w.Sessions().Session(w.Context(), colleague, w.Reread(b))).MayConnect, true)
	Equal(w, "on the reservation", fmt.Sprint(must.Get(w.Store.CompanionsLoginsAt(w.Context(), b.SiteOf(0)))[b.ID]), "[physics02]")
	Equal(w, "owners", fmt.Sprint(must.Get(w.Sharing().HandOver(w.Context(), colleague, b.ID, "colleague@example.org", "")).Owners()), fmt.Sprint([]models.ID{colleague.ID}))
}

func TestOnlyTheOwnerLetsAnyoneConnect(t *testing.T) {
	const cluster = `sites: [{name: cluster, driver: slurm, hosts: [{names: n1, cores: 8, memory: 8GiB}],
  logins: {member@example.org: physics01, colleague@example.org: physics02, lead@example.org: physics03}}]`
	w := NewWorld(t, withColleague, cluster)
	req := South(1, 10, 11)
	req.Parts[0].Site, req.Application = "cluster", "dask"
	b, lead, colleague := w.MustBook(req), w.Actor("lead@example.org"), w.Actor("colleague@example.org")
	connects := func(who models.Actor) bool {
		return must.Get(w.Sessions().Session(w.Context(), who, w.Reread(b))).MayConnect
	}

	must.Get(w.Sharing().ChangeSharing(w.Context(), lead, b.ID, models.SharingChange{CoOwners: &[]string{lead.Email}}))
	Equal(w, "an admin who made themselves a co-owner", connects(lead), false)
	Equal(w, "and lets themselves in", errors.Is(w.Sessions().LetConnect(w.Context(), lead, b.ID, lead.ID, true), models.ErrForbidden), true)
	must.OK(w, w.Share(b, models.SharingChange{CoOwners: &[]string{lead.Email, colleague.Email}}))
	Equal(w, "one whom the owner added", fmt.Sprint(connects(lead), connects(colleague)), "false true")
	must.Get(w.Sharing().ChangeSharing(w.Context(), lead, b.ID, models.SharingChange{CoOwners: new([]string)}))
	Equal(w, "once they are taken off", connects(colleague), false)

	must.OK(w, w.Sessions().LetConnect(w.Context(), w.Member, b.ID, lead.ID, true))
	must.Get(w.Sharing().HandOver(w.Context(), lead, b.ID, colleague.Email, ""))
	Equal(w, "after a hand-over", fmt.Sprint(connects(lead), connects(w.Member), connects(colleague)), "false false true")
}
