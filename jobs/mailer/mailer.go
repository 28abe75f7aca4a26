// Package mailer hands mail to an SMTP server. It knows nothing of who gets what, or of trying again.
package mailer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/berth-portal/berth/models"
)

// timeout bounds connecting, and then sending one mail.
const timeout = 30 * time.Second

// Settings say how to reach the server. Errors name them by their variables.
type Settings struct {
	// URL is smtp:// for STARTTLS, smtps:// for TLS, or smtp+plain:// for neither.
	URL, User, Password, From string
	// Host is what Berth calls itself in EHLO. Empty is the machine's own name, which many relays refuse for having no domain.
	Host string
}

// Mailer sends through one server.
type Mailer struct {
	host    string
	port    int
	from    *netmail.Address
	options []mail.Option
}

type scheme struct {
	port     string
	security mail.Option
}

// New checks the settings, and calls nobody. More options are for tests.
func New(s Settings, more ...mail.Option) (*Mailer, error) {
	schemes := map[string]scheme{
		"smtp":       {"587", mail.WithTLSPolicy(mail.TLSMandatory)},
		"smtps":      {"465", mail.WithSSL()},
		"smtp+plain": {"25", mail.WithTLSPolicy(mail.NoTLS)},
	}
	// The parser's own message may repeat a password.
	unreadable := errors.New("BERTH_SMTP_URL: write smtp://host:587 for STARTTLS, smtps://host:465 for TLS, or smtp+plain://host:25 for neither")
	server, err := url.Parse(strings.TrimSuffix(s.URL, "/"))
	if err != nil || schemes[server.Scheme].security == nil || server.Hostname() == "" || server.Path != "" || server.RawQuery != "" {
		return nil, unreadable
	}
	port, err := strconv.ParseUint(cmp.Or(server.Port(), schemes[server.Scheme].port), 10, 16)
	switch {
	case err != nil || port == 0:
		return nil, unreadable
	case server.User != nil:
		return nil, errors.New("BERTH_SMTP_URL: give the user and the password in BERTH_SMTP_USER and BERTH_SMTP_PASSWORD")
	case (s.User == "") != (s.Password == ""):
		return nil, errors.New("set both BERTH_SMTP_USER and BERTH_SMTP_PASSWORD, or neither")
	case s.User != "" && server.Scheme == "smtp+plain":
		return nil, errors.New("BERTH_SMTP_URL: a password is sent only over TLS; use smtp:// or smtps://")
	}
	m := &Mailer{host: server.Hostname(), port: int(port)}
	if m.from, err = netmail.ParseAddress(s.From); err != nil {
		return nil, errors.New("BERTH_MAIL_FROM: write the address that mail comes from, such as Berth <berth@example.org>")
	}
	m.from.Name = cmp.Or(m.from.Name, "Berth")
	m.options = append([]mail.Option{schemes[server.Scheme].security, mail.WithPort(m.port), mail.WithTimeout(timeout)}, more...)
	if s.Host != "" {
		m.options = append(m.options, mail.WithHELO(greeting(s.Host)))
	}
	if s.User != "" {
		m.options = append(m.options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(s.User), mail.WithPassword(s.Password))
	}
	return m, nil
}

// greeting puts an address in brackets, as SMTP has it.
func greeting(host string) string {
	switch address, err := netip.ParseAddr(host); {
	case err != nil:
		return host
	case address.Is6():
		return "[IPv6:" + host + "]"
	}
	return "[" + host + "]"
}

// Server is the host and the port.
func (m *Mailer) Server() string { return net.JoinHostPort(m.host, strconv.Itoa(m.port)) }

// From is the bare address that mail comes from.
func (m *Mailer) From() string { return m.from.Address }

// Check connects, secures the connection and signs in, and sends nothing.
func (m *Mailer) Check(ctx context.Context) error {
	client, err := mail.NewClient(m.host, m.options...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err != nil {
		return fmt.Errorf("the mail server %s: %w", m.Server(), err)
	}
	return client.Close()
}

// Send gives a models.Rejection if the server works, and will not take this one mail.
func (m *Mailer) Send(ctx context.Context, letter *models.Mail) error {
	message, err := m.message(letter)
	if err != nil {
		return models.Rejection{Reason: err.Error(), Permanent: true}
	}
	client, err := mail.NewClient(m.host, m.options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() {
		return nil // A goodbye that failed is no reason to send it again.
	}
	if answer, is := errors.AsType[*mail.SendError](err); is && answer.ErrorCode() != 0 && answer.Reason != mail.ErrSMTPMailFrom {
		return models.Rejection{Reason: answer.Error(), Permanent: !answer.IsTemp()}
	}
	return fmt.Errorf("the mail server %s: %w", m.Server(), err)
}

func (m *Mailer) message(letter *models.Mail) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	message.ToMailAddress(&netmail.Address{Address: letter.Address})
	message.Subject(letter.Subject)
	message.SetDateWithValue(letter.At.UTC())
	message.SetMessageIDWithValue(letter.Key + m.from.Address[strings.LastIndex(m.from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	if letter.DeclineURL != "" {
		message.SetListUnsubscribe(letter.DeclineURL)
		message.SetListUnsubscribePost()
	}
	message.SetBodyString(mail.TypeTextPlain, letter.Body)
	for _, invitation := range letter.Invitations {
		kind := "text/calendar; method=" + invitation.Method
		if len(letter.Invitations) == 1 && invitation.Method != "PUBLISH" {
			// Some programs act only on an alternative to the text, and others only on an attachment.
			message.AddAlternativeString(mail.ContentType(kind), invitation.Calendar)
			kind = "application/ics"
		}
		if err := message.AttachReader(invitation.File, strings.NewReader(invitation.Calendar), mail.WithFileContentType(mail.ContentType(kind+"; charset=UTF-8"))); err != nil {
			return nil, err
		}
	}
	return message, nil
}
