package notices_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/emersion/go-ical"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

func TestAnInvitationFollowsItsBookingThroughAMoveAndACancellation(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	const name = "Wing, test; a\\b\r\nBcc: x@example.com 🛩"
	member, b, last := w.as("member"), w.book(name, models.Day), -1
	follow := func(label, wantMethod, status string, start models.Time) {
		t.Helper()
		m := w.expectMail("member: " + label + ": Wing, test; a\\b Bcc: x@example.com 🛩")[0]
		method, event := w.invitation(m)
		entry, err := feeds.New(w.World.Store, w.World.Calendar).Booking(ctx, member, b.ID)
		must.OK(w.t, err)
		sequence, err := event.Props.Get(ical.PropSequence).Int()
		must.OK(w.t, err)
		starts, err := event.DateTimeStart(nil)
		must.OK(w.t, err)
		if method != wantMethod || text(event, ical.PropStatus) != status || models.TimeOf(starts) != start ||
			text(event, ical.PropUID) != entry.UID || sequence != entry.Sequence || sequence <= last ||
			!strings.HasSuffix(text(event, ical.PropSummary), strings.ReplaceAll(name, "\r", "")) ||
			event.Props.Get(ical.PropOrganizer).Value != "mailto:berth@example.org" || event.Props.Get(ical.PropAttendee).Value != "mailto:member@example.org" {
			t.Errorf("%s: %s %+v", label, method, event.Props)
		}
		last = sequence
		if m.Header.Get("Bcc") != "" || !strings.Contains(m.Text, "https://berth.example.org/bookings/"+b.ID.String()) {
			t.Errorf("%v\n%s", m.Header, m.Text)
		}
	}
	follow("Confirmed", "REQUEST", "CONFIRMED", b.Start)
	later := b.Start.Add(3 * models.Hour)
	w.did(w.bookings.Amend(ctx, member, b.ID, models.Amendment{Start: &later}))
	follow("Changed", "REQUEST", "CONFIRMED", later)
	w.did(w.bookings.Cancel(ctx, member, b.ID))
	follow("Cancelled", "CANCEL", "CANCELLED", later)
}

func TestABurstOfChangesMakesOneMailWithTheLastTime(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.book("Wing", models.Day)
	for range 3 {
		must.OK(w.t, w.Pass(ctx))
		w.Clock.Advance((15 * models.Seconds(1)).Duration())
		b = w.did(w.bookings.Amend(ctx, w.as("member"), b.ID, models.Amendment{Start: new(b.Start.Add(models.Hour))}))
	}
	_, event := w.invitation(w.expectMail("member: Changed: Wing (and 3 other notices)")[0])
	if starts, _ := event.DateTimeStart(nil); models.TimeOf(starts) != b.Start {
		t.Errorf("it starts at %s, not %s", starts, b.Start)
	}
}

func TestABookingsDetailsStandUnderItsOwnNotice(t *testing.T) {
	w := newWorld(t)
	w.book("Wing", models.Day)
	must.OK(t, w.Pass(t.Context()))
	w.Apply(`communities: [{name: physics, admins: member@example.org, contracts: [{name: physics-silver, tier: silver, default: true, prices: {core_hour: 1}, budget: 5000}]}]`)
	text := w.expectMail("member: Terms set: physics-silver (and 1 other notice)")[0].Text
	if details := strings.Index(text, "Booked by"); details < strings.Index(text, "Confirmed: Wing") || details > strings.Index(text, "Terms set") {
		t.Error(text)
	}
}

func TestChangesThatNeverPauseStillMakeAMail(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.book("Wing", models.Day)
	for i := range 9 {
		w.did(w.bookings.Amend(ctx, w.as("member"), b.ID, models.Amendment{Name: new(fmt.Sprint("Wing ", i))}))
		must.OK(w.t, w.Pass(ctx))
		w.Clock.Advance(models.Seconds(15).Duration())
	}
	must.OK(w.t, w.Send(ctx))
	if len(w.server.Take()) != 1 {
		t.Error("want one mail after two minutes")
	}
}

func TestASeriesMakesOneNoticeAndOneMail(t *testing.T) {
	for count, want := range map[int]struct {
		files  int
		method string
	}{3: {3, "REQUEST"}, 40: {1, "PUBLISH"}} {
		t.Run(want.method, func(t *testing.T) {
			w := newWorld(t)
			req := w.request("Course", models.Day)
			req.Repeat = &models.Repeat{Rule: fmt.Sprint("FREQ=DAILY;COUNT=", count)}
			first := w.did(w.bookings.Book(t.Context(), w.as("member"), req, ""))
			w.invite(first, "guest@example.com")
			for _, m := range w.expectMail(
				fmt.Sprintf("guest: Invitation: Course and %d more bookings", count-1), fmt.Sprintf("member: Confirmed: Course (%d times)", count)) {
				uids := map[string]bool{}
				for _, calendar := range m.Calendars {
					for _, event := range calendar.Events() {
						uids[text(event, ical.PropUID)] = true
					}
				}
				if len(uids) != count || len(m.Calendars) != want.files || m.Calendars[0].Props.Get(ical.PropMethod).Value != want.method {
					t.Errorf("%s: %d events in %d files", m.To, len(uids), len(m.Calendars))
				}
			}
			if inbox := w.inbox("member"); len(inbox) != 1 {
				t.Error(inbox)
			}
		})
	}
}

func TestMailAboutASeriesHasItsLinkAndTimesInAZoneOfTheReaders(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	const link = "https://meet.example.org/course"
	req := w.request("Course", models.Day)
	req.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=2"}
	first := w.did(w.bookings.Book(ctx, w.as("member"), req, ""))
	w.expectMail("member: Confirmed: Course (2 times)")
	must.OK(w.t, access.New(w.World.Store, w.Clock).SetTimeZone(ctx, w.as("other"), "Asia/Tokyo"))
	w.did(w.Sharing().ChangeSharing(ctx, w.as("member"), first.ID, models.SharingChange{MeetingURL: new(link), Attendees: &[]string{"guest@example.com", "other@example.org"}}))
	mail := w.expectMail("guest: Invitation: Course and 1 more booking", "member: Changed: Course (2 times)", "other: Invitation: Course and 1 more booking")
	for i, when := range []string{"09:00 to 10:00 (Europe/Berlin)", "09:00 to 10:00 (Europe/Berlin)", "17:00 to 18:00 (Asia/Tokyo)"} {
		if !strings.Contains(mail[i].Text, when) || strings.Count(mail[i].Text, link) != 1 {
			t.Errorf("want %s, and the link once, in:\n%s", when, mail[i].Text)
		}
	}
}

func TestAWorkflowMakesOneMail(t *testing.T) {
	w := newWorld(t)
	step := models.Request{Duration: models.Hour, Parts: []models.Part{{Site: "north", Hosts: 1}}}
	_, err := w.Workflows().BookWorkflow(t.Context(), w.as("member"), models.WorkflowRequest{
		Name: "Study", Window: models.SpanOf(w.in(models.Day), models.Day), Requests: []models.Request{step, step},
		Items: []models.WorkflowItem{{Name: "Mesh"}, {Name: "Solve", Runs: 3, After: []string{"Mesh"}}},
	}, "")
	must.OK(w.t, err)
	w.expectMail("member: Confirmed: Mesh and 3 more of its workflow")
}

func TestAnAttendeeIsInvitedAndTakenOffAndCanDecline(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member, b := w.as("member"), w.book("Review", models.Day)
	w.expectMail("member: Confirmed: Review")
	const link = "https://meet.example.org/a,b;c?x=1"
	w.did(w.Sharing().ChangeSharing(ctx, member, b.ID, models.SharingChange{Description: new("Bring plots"), MeetingURL: new(link)}))
	w.expectMail("member: Changed: Review")

	w.invite(b, "guest@example.com", "other@example.org")
	invited := w.expectMail("guest: Invitation: Review", "other: Invitation: Review")
	for _, m := range invited {
		_, event := w.invitation(m)
		if description := text(event, ical.PropDescription); !strings.HasPrefix(description, "Bring plots\n\nJoin: "+link) || event.Props.Get("CONFERENCE").Value != link ||
			strings.Contains(m.Text+description, "/bookings/") || strings.Contains(m.Text+description, "physics") || len(event.Props.Values(ical.PropAttendee)) != 1 {
			t.Errorf("%s\n%+v", m.Text, event.Props)
		}
	}

	w.invite(b, "guest@example.com")
	if method, _ := w.invitation(w.expectMail("other: Taken off: Review")[0]); method != "CANCEL" {
		t.Error(method)
	}

	_, secret, _ := strings.Cut(strings.Trim(invited[0].Header.Get("List-Unsubscribe"), "<>"), models.DeclinePath)
	_, err := w.Decline(ctx, secret, true)
	must.OK(w.t, err)
	w.did(w.bookings.Amend(ctx, member, b.ID, models.Amendment{Name: new("Second review")}))
	w.expectMail("member: Changed: Second review")
	_, err = w.Decline(ctx, secret, false)
	must.OK(w.t, err)
	w.did(w.bookings.Cancel(ctx, member, b.ID))
	if method, _ := w.invitation(w.expectMail("guest: Cancelled: Second review", "member: Cancelled: Second review")[0]); method != "CANCEL" {
		t.Error(method)
	}
}

func TestAHandOverMovesTheBookingBetweenCalendars(t *testing.T) {
	w := newWorld(t)
	b := w.book("Wing", models.Day)
	w.expectMail("member: Confirmed: Wing")
	w.did(w.Sharing().HandOver(t.Context(), w.as("lead"), b.ID, "colleague@example.org", ""))
	mail := w.expectMail("colleague: Handed over: Wing", "member: Handed over: Wing")
	given, _ := w.invitation(mail[0])
	if taken, _ := w.invitation(mail[1]); given != "REQUEST" || taken != "CANCEL" {
		t.Error(given, taken)
	}
}
