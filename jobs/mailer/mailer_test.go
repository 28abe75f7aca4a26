package mailer_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wneessen/go-mail"

	"github.com/berth-portal/berth/jobs/mailer"
	"github.com/berth-portal/berth/jobs/mailer/mailertest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestMailGoesOnlyOverTrustedTLSAndSignedIn(t *testing.T) {
	letter := &models.Mail{Key: "K", Address: "a@example.org", Subject: "Flügel 🛩", Body: "One\n.\nTwo\n"}
	for _, scheme := range []string{"smtp", "smtps"} {
		server := mailertest.Start(t, scheme)
		good := mailer.Settings{URL: server.URL, User: mailertest.User, Password: mailertest.Password, From: "berth@example.org"}
		wrong, stranger, trust := good, good, mail.WithTLSConfig(server.Trust)
		wrong.Password, stranger.User, stranger.Password = "guess", "", ""
		for want, m := range map[string]*mailer.Mailer{
			"certificate": must.Get(mailer.New(good)), "535": must.Get(mailer.New(wrong, trust)), "authenticate": must.Get(mailer.New(stranger, trust)),
		} {
			// None of these is the mail's own fault, so none may give it up.
			if err := m.Send(t.Context(), letter); err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(models.Rejection)) {
				t.Errorf("%s: want %q, got %v", scheme, want, err)
			}
		}
		if must.Get(mailer.New(wrong, trust)).Check(t.Context()) == nil {
			t.Errorf("%s: the check passes a wrong password", scheme)
		}
		m := must.Get(mailer.New(good, trust))
		must.OK(t, m.Check(t.Context()))
		must.OK(t, m.Send(t.Context(), letter))
		if got := server.Take(); len(got) != 1 || got[0].Subject != letter.Subject || got[0].Text != letter.Body || got[0].Header.Get("Message-ID") != "<K@example.org>" {
			t.Errorf("%s: %+v", scheme, got)
		}
	}
	plain := mailertest.Start(t, "smtp+plain")
	m := must.Get(mailer.New(mailer.Settings{URL: strings.Replace(plain.URL, "+plain", "", 1), From: "berth@example.org"}))
	if err := m.Send(t.Context(), letter); err == nil || !strings.Contains(err.Error(), "STARTTLS") {
		t.Errorf("a server without TLS: %v", err)
	}
}

func TestWrongSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	const from = "berth@example.org"
	for s, want := range map[mailer.Settings]string{
		{URL: "localhost:25", From: from}:                                           "write smtp://host:587",
		{URL: "smtp://localhost:99999", From: from}:                                 "write smtp://host:587",
		{URL: "smtp://berth:hunter2%@localhost", From: from}:                        "write smtp://host:587",
		{URL: "smtp://berth:hunter2@localhost", From: from}:                         "BERTH_SMTP_PASSWORD",
		{URL: "smtp://localhost", Password: "hunter2", From: from}:                  "set both",
		{URL: "smtp+plain://localhost", User: "b", Password: "hunter2", From: from}: "only over TLS",
		{URL: "smtp://localhost"}:                                                   "BERTH_MAIL_FROM",
	} {
		if _, err := mailer.New(s); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want %q, got %v", s.URL, want, err)
		}
	}
}
