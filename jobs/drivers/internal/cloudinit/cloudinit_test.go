package cloudinit

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// leaves reads an archive as cloud-init does, nested parts and all.
func leaves(t *testing.T, header interface{ Get(string) string }, body io.Reader) (texts []string) {
	if _, params, _ := mime.ParseMediaType(header.Get("Content-Type")); params["boundary"] != "" {
		parts := multipart.NewReader(body, params["boundary"])
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			texts = append(texts, leaves(t, part.Header, part)...)
		}
		return texts
	}
	if header.Get("Content-Transfer-Encoding") == "base64" {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		t.Fatal(err)
	}
	return []string{string(text)}
}

func TestTheMembersUserDataArrivesUnchangedBesideTheKeys(t *testing.T) {
	const (
		script = "#!/bin/sh\necho grüße\n--\n"
		keys   = "#cloud-config\n" + `{"ssh_authorized_keys":["ssh-ed25519 AAAA a: \"b\""],"user":{"name":"debian"}}` + "\n"
	)
	for userData, want := range map[string][]string{
		"":     {keys},
		script: {script, keys},
		"Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\n\none\n--b\n\ntwo\n--b--\n": {"one", "two", keys},
	} {
		message, err := mail.ReadMessage(strings.NewReader(Archive(site.Guest{Login: "debian", Keys: []string{`ssh-ed25519 AAAA a: "b"`}, UserData: userData}, "")))
		if err != nil {
			t.Fatal(err)
		}
		if got := leaves(t, message.Header, message.Body); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAGuestThatIsSeenToBeBootingIsNotAssumedToBeUp(t *testing.T) {
	for console, want := range map[string][2]bool{
		"":                                     {true, true},
		"Cloud-init v. 25.1 running 'init' at": {false, false},
		"Cloud-init v. 25.1 running 'modules:final' at": {true, false},
	} {
		if booted, assumed := Booted(console, site.Work{Site: models.Site{BootTime: 60}}, 100, 161); [2]bool{booted, assumed} != want {
			t.Errorf("%q: %v, %v", console, booted, assumed)
		}
	}
}

func TestASilentGuestWaitsNoLongerThanItsOfferAllowed(t *testing.T) {
	const start = 1000
	for name, c := range map[string]struct {
		learned     models.Seconds
		started, up models.Time
	}{
		"nothing is learned":              {0, start - 57, start},
		"a shorter boot is learned":       {12, start - 10, start},
		"a longer boot is learned":        {90, start - 88, start - 28},
		"more is learned since the offer": {17, start - 12, start},
		"it is launched late":             {12, start - 2, start + 10},
		"it replaces another":             {12, start + 100, start + 112},
	} {
		work := site.Work{Site: models.Site{BootTime: 60, LearnedBoot: c.learned}, Span: models.SpanOf(start, models.Hour)}
		early, _ := Booted("", work, c.started, c.up-1)
		if up, _ := Booted("", work, c.started, c.up); early || !up {
			t.Errorf("%s: up a second early: %v, and on time: %v", name, early, up)
		}
	}
}
