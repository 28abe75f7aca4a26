// Package mailertest runs a real SMTP server on loopback, and reads what it
// receives with parsers other than those that wrote it. It is for tests only.
package mailertest

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-ical"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// User and Password are whom a server with TLS demands.
const (
	User     = "berth"
	Password = "p@ss word/:"
)

// Server keeps what it is sent.
type Server struct {
	URL string
	// Trust accepts its certificate.
	Trust *tls.Config

	t        testing.TB
	mu       sync.Mutex
	down     bool
	answers  map[string]int
	received []received
	greeting string
}

type received struct {
	to  string
	raw []byte
}

// Start serves until the test ends. The scheme is smtp, smtps or smtp+plain.
func Start(t testing.TB, scheme string) *Server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, URL: scheme + "://" + listener.Addr().String(), answers: map[string]int{}}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.greeting = conn.Hostname()
		if s.down {
			return nil, &smtp.SMTPError{Code: 421, Message: "shutting down"}
		}
		return &session{server: s, signedIn: scheme == "smtp+plain"}, nil
	}))
	server.ErrorLog = log.New(io.Discard, "", 0)
	if scheme != "smtp+plain" {
		certified := httptest.NewTLSServer(nil)
		certified.Close()
		s.Trust = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
		s.Trust.RootCAs.AddCert(certified.Certificate())
		server.TLSConfig = &tls.Config{Certificates: certified.TLS.Certificates}
	}
	if scheme == "smtps" {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Greeting is what the last client called itself.
func (s *Server) Greeting() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.greeting
}

// SetDown makes it turn every client away, or work again.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Answer makes it refuse an address with a code, or with 0 take it again.
func (s *Server) Answer(address string, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[address] = code
}

type session struct {
	server   *Server
	signedIn bool
	to       string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*session) Reset()                   {}
func (*session) Logout() error            { return nil }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.signedIn = user == User && password == Password
		if !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.to = to
	if s.server.answers[to] != 0 {
		return &smtp.SMTPError{Code: s.server.answers[to], Message: "not this mailbox"}
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received = append(s.server.received, received{s.to, raw})
	return err
}

// Message is a mail as a mail program reads it.
type Message struct {
	To, Subject, Text string
	Header            mail.Header
	// Calendars are its text/calendar parts.
	Calendars []*ical.Calendar
}

// Take gives what has come since it was last called.
func (s *Server) Take() (messages []Message) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.received {
		parsed, err := mail.ReadMessage(bytes.NewReader(r.raw))
		if err != nil {
			s.t.Fatal(err)
		}
		m := Message{To: r.to, Header: parsed.Header}
		m.Subject, err = new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
		if err := errors.Join(err, m.read(textproto.MIMEHeader(parsed.Header), parsed.Body)); err != nil {
			s.t.Fatalf("%v in\n%s", err, r.raw)
		}
		messages = append(messages, m)
	}
	s.received = nil
	return messages
}

func (m *Message) read(header textproto.MIMEHeader, body io.Reader) error {
	kind, parameters, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return err
	}
	switch header.Get("Content-Transfer-Encoding") {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		for parts := multipart.NewReader(body, parameters["boundary"]); err == nil; {
			var part *multipart.Part
			if part, err = parts.NextRawPart(); errors.Is(err, io.EOF) {
				return nil
			} else if err == nil {
				err = m.read(part.Header, part)
			}
		}
	case kind == "text/plain":
		text, err := io.ReadAll(body)
		m.Text = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	case kind == "text/calendar":
		calendar, err := ical.NewDecoder(body).Decode()
		if err == nil && calendar.Props.Get(ical.PropMethod).Value != parameters["method"] {
			return errors.New("the part's method is not its calendar's")
		}
		m.Calendars = append(m.Calendars, calendar)
		return err
	}
	return err
}
