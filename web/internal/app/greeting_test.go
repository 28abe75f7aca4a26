package app_test

import (
	"testing"

	"github.com/berth-portal/berth/jobs/mailer/mailertest"
	"github.com/berth-portal/berth/web/internal/app"
)

func TestBerthGreetsAMailServerWithItsPublicName(t *testing.T) {
	server := mailertest.Start(t, "smtp+plain")
	for public, want := range map[string]string{
		"https://berth.example.org:8443": "berth.example.org", "http://192.0.2.7": "[192.0.2.7]", "http://[2001:db8::7]": "[IPv6:2001:db8::7]",
	} {
		settings := app.Settings{PublicURL: public, SMTPURL: server.URL, MailFrom: "berth@example.org"}
		if err := settings.CheckMail(t.Context()); err != nil || server.Greeting() != want {
			t.Errorf("at %s it says %q: %v", public, server.Greeting(), err)
		}
	}
}
