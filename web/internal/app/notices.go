package app

import (
	"context"
	"errors"
	"net/url"

	"github.com/berth-portal/berth/jobs/mailer"
	"github.com/berth-portal/berth/scheduler/features/notices"
)

// ErrNoMail says that no mail server is set, which is allowed.
var ErrNoMail = errors.New("no mail is sent: set BERTH_SMTP_URL and BERTH_MAIL_FROM")

// Notices gives the service that tells people of things, with the mail server of the settings.
func (a *App) Notices() *notices.Service {
	service := &notices.Service{Store: a.Store, Calendar: a.Calendar, PublicURL: a.Settings.Public(), Demo: a.Settings.Demo}
	if sender, err := a.Settings.mailer(); err == nil { // Open has checked the settings.
		service.Sender = sender
	}
	return service
}

// CheckMail connects to the mail server and signs in, and sends nothing. It needs no database.
func (s Settings) CheckMail(ctx context.Context) error {
	sender, err := s.mailer()
	if err != nil {
		return err
	}
	return sender.Check(ctx)
}

// mailer gives none to the demo, in which anyone could have mail sent anywhere.
func (s Settings) mailer() (*mailer.Mailer, error) {
	if s.SMTPURL == "" || s.Demo {
		return nil, ErrNoMail
	}
	settings := mailer.Settings{URL: s.SMTPURL, User: s.SMTPUser, Password: s.SMTPPassword, From: s.MailFrom}
	if public, err := url.Parse(s.PublicURL); err == nil && !isLoopback(public.Host) {
		settings.Host = public.Hostname()
	}
	return mailer.New(settings)
}
