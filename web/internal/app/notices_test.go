package app_test

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/mailer/mailertest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const review = `{"name": "Review", "start": "2027-03-22T08:00:00Z", "duration": "1h", "parts": [{"site": "north", "hosts": 1}]}`

func startWithMail(t *testing.T, server string) (*apptest.Running, *clockwork.FakeClock, apptest.Client) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC))
	berth := apptest.Start(t, apptest.Options{Clock: clock, Federation: schedulertest.Federation, Settings: app.Settings{SMTPURL: server, MailFrom: "berth@example.org"}})
	return berth, clock, apptest.Client{Address: berth.Address, Token: berth.Token("member@example.org")}
}

func TestWorkersMailWhatTheAPIShares(t *testing.T) {
	t.Parallel()
	server := mailertest.Start(t, "smtp+plain")
	berth, clock, member := startWithMail(t, server.URL)
	if err := berth.Settings.CheckMail(t.Context()); err != nil {
		t.Error(err)
	}
	member.Call(t, http.MethodPost, "/api/v1/bookings", review)
	_, answer := member.Call(t, http.MethodPatch, "/api/v1/bookings/1/sharing", `{"attendees": ["guest@example.com"], "co_owners": ["lead@example.org"]}`)
	var shared struct {
		Attendees []string
		CoOwners  []string `json:"co_owners"`
	}
	if err := json.Unmarshal(answer, &shared); err != nil || len(shared.Attendees) != 1 || len(shared.CoOwners) != 1 {
		t.Fatalf("%s", answer)
	}
	got := map[string]mailertest.Message{}
	eventually(t, "all three have mail", func() bool {
		clock.Advance(200 * time.Millisecond)
		for _, m := range server.Take() {
			got[m.To] = m
		}
		return len(got) == 3
	})
	if m := got["guest@example.com"]; len(m.Calendars) != 1 || !strings.Contains(m.Text, berth.Address+models.DeclinePath) {
		t.Errorf("%+v", m)
	}
}

func TestAMailServerThatHangsHoldsUpNeitherBookingsNorTheInbox(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	called := make(chan net.Conn, 1)
	go func() {
		if connection, err := listener.Accept(); err == nil {
			called <- connection
		}
	}()
	berth, clock, member := startWithMail(t, "smtp+plain://"+listener.Addr().String())
	member.Call(t, http.MethodPost, "/api/v1/bookings", review)
	eventually(t, "a worker waits for its greeting", func() bool { clock.Advance(200 * time.Millisecond); return len(called) > 0 })
	defer func() { _ = (<-called).Close() }()
	if status, answer := member.Call(t, http.MethodPost, "/api/v1/bookings", review); status != http.StatusCreated {
		t.Fatalf("%s", answer)
	}
	owner, err := berth.Store.PersonHolding(t.Context(), "member@example.org")
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "both are in the inbox", func() bool {
		clock.Advance(20 * time.Millisecond)
		inbox, _ := berth.Store.Inbox(t.Context(), owner.ID, "", models.Search{})
		return len(inbox) == 2
	})
	if oldest, _, err := berth.Store.UnsentMail(t.Context(), 1); err != nil || oldest[0].Failures != 0 {
		t.Errorf("the first attempt should still be hanging: %+v, %v", oldest, err)
	}
}
