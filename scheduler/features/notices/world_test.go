package notices_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-ical"

	"github.com/berth-portal/berth/jobs/mailer"
	"github.com/berth-portal/berth/jobs/mailer/mailertest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/notices"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type world struct {
	*schedulertest.World
	*notices.Service
	t        *testing.T
	server   *mailertest.Server
	bookings *booking.Service
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, server: mailertest.Start(t, "smtp+plain")}
	w.World = schedulertest.New(t, strings.Replace(schedulertest.Federation, "[member@example.org]", "[member@example.org, colleague@example.org]", 1))
	sender, err := mailer.New(mailer.Settings{URL: w.server.URL, From: "berth@example.org"})
	must.OK(w.t, err)
	w.Service = &notices.Service{Store: w.World.Store, Calendar: w.World.Calendar, PublicURL: "https://berth.example.org", Sender: sender}
	w.bookings = booking.New(w.World.Store, w.World.Calendar)
	return w
}

func (w *world) did(b *models.Booking, err error) *models.Booking {
	w.t.Helper()
	must.OK(w.t, err)
	return b
}

func (w *world) as(name string) models.Actor { return w.Actor(name + "@example.org") }

func (w *world) in(s models.Seconds) models.Time { return w.World.Calendar.Now().Add(s) }

func (w *world) request(name string, ahead models.Seconds) models.Request {
	return models.Request{Name: name, Start: w.in(ahead), Duration: models.Hour, Parts: []models.Part{{Site: "north", Hosts: 1}}}
}

// book has the member book a host for an hour.
func (w *world) book(name string, ahead models.Seconds) *models.Booking {
	w.t.Helper()
	return w.did(w.bookings.Book(w.t.Context(), w.as("member"), w.request(name, ahead), ""))
}

func (w *world) invite(b *models.Booking, addresses ...string) {
	w.t.Helper()
	w.did(w.Sharing().ChangeSharing(w.t.Context(), w.as("member"), b.ID, models.SharingChange{Attendees: &addresses}))
}

// move does to a booking what the runner would.
func (w *world) move(id models.ID, moves ...lifecycle.Move) {
	w.t.Helper()
	for _, move := range moves {
		must.OK(w.t, w.World.Calendar.Write(w.t.Context(), func(tx *calendar.Tx) error {
			return record.Move(w.t.Context(), tx, models.System(), w.did(tx.BookingWithHolds(w.t.Context(), id)), move)
		}))
	}
}

// settle runs the duties that come before sending, with a pause in between.
func (w *world) settle() {
	w.t.Helper()
	must.OK(w.t, w.Remind(w.t.Context()))
	must.OK(w.t, w.Pass(w.t.Context()))
	w.Clock.Advance(20 * time.Second)
	must.OK(w.t, w.Pass(w.t.Context()))
}

// expectMail checks all the mail that is due, each as "mailbox: subject", and gives it in that order.
func (w *world) expectMail(want ...string) []mailertest.Message {
	w.t.Helper()
	w.settle()
	must.OK(w.t, w.Send(w.t.Context()))
	messages := w.server.Take()
	slices.SortStableFunc(messages, func(a, b mailertest.Message) int { return strings.Compare(a.To, b.To) })
	var got []string
	for _, m := range messages {
		got = append(got, strings.Split(m.To, "@")[0]+": "+m.Subject)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("mail:\n got %q\nwant %q", got, want)
	}
	return messages
}

func (w *world) inbox(name string) (subjects []string) {
	w.t.Helper()
	page, err := w.Inbox(w.t.Context(), w.as(name), "", models.Search{})
	must.OK(w.t, err)
	for _, n := range page {
		subjects = append(subjects, n.Subject)
	}
	return subjects
}

// invitation gives the method and the event of a mail that must have one of each.
func (w *world) invitation(m mailertest.Message) (method string, event ical.Event) {
	w.t.Helper()
	if len(m.Calendars) != 1 || len(m.Calendars[0].Events()) != 1 {
		w.t.Fatalf("%s has %d calendars", m.Subject, len(m.Calendars))
	}
	return m.Calendars[0].Props.Get(ical.PropMethod).Value, m.Calendars[0].Events()[0]
}

func text(event ical.Event, name string) string {
	value, _ := event.Props.Text(name)
	return value
}
