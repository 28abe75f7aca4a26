package doctor

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/mailer/mailertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// expect wants a finding for each pattern, some time from now.
func expect(t *testing.T, settings app.Settings, later time.Duration, patterns ...string) {
	t.Helper()
	var told strings.Builder
	Examine(t.Context(), settings, clockwork.NewFakeClockAt(time.Now().Add(later)), slog.New(slog.DiscardHandler), func(f Finding) {
		told.WriteString(string(f.Grade) + " " + f.Subject + ": " + f.Text + "\n")
	})
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(told.String()) {
			t.Errorf("nothing matches %q in:\n%s", pattern, &told)
		}
	}
}

func TestMailIsTriedOnTheServer(t *testing.T) {
	settings := app.Settings{Data: t.TempDir(), SMTPURL: mailertest.Start(t, "smtp+plain").URL, MailFrom: "berth@example.org"}
	expect(t, settings, 0, "ok Mail")
	settings.SMTPURL = strings.Replace(settings.SMTPURL, "+plain", "", 1)
	expect(t, settings, 0, "FAIL Mail: .*STARTTLS.*BERTH_SMTP_URL")
}

func TestWorkersThatHaveStoppedAreMissed(t *testing.T) {
	berth := apptest.Start(t, apptest.Options{})
	apptest.Await(t, "every duty has run", func() bool {
		steps, err := berth.Store.TroubledSteps(t.Context(), 1, 1)
		return err == nil && len(steps) == 0
	})
	expect(t, berth.Settings, 0, "ok Portal")
	berth.Stop()
	berth.Settings.PublicURL = "" // Its port is free for others now.
	expect(t, berth.Settings, 0, "ok Workers")
	expect(t, berth.Settings, time.Hour, "FAIL Workers: a step has waited .*start berth serve")
}

func TestAProxyWithNoPortalBehindItIsNoted(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	expect(t, app.Settings{Data: t.TempDir(), PublicURL: proxy.URL}, 0, "note Portal: .*502.*the proxy")
}
