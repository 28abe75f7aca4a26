package auth

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/oauth2"

	"github.com/berth-portal/berth/models"
)

const (
	loginCookie   = "berth-login"
	attemptCookie = "berth-attempt-"
	attemptLife   = 30 * models.Minute
	// maxAttempts keeps abandoned sign-ins from filling the Cookie header.
	maxAttempts = 4
	// maxNextLength keeps an attempt's cookie, encoded, below the 4096 bytes that browsers store.
	maxNextLength = 2000
)

// cookies reads and writes those of one portal.
type cookies struct{ secure bool }

// CookieName adds the prefix that stops a neighbouring host, such as a session's, from planting the cookie. Only https allows it.
func CookieName(name string, secure bool) string {
	if secure {
		return "__Host-" + name
	}
	return name
}

func (c cookies) name(name string) string { return CookieName(name, c.secure) }

func (c cookies) get(r *http.Request, name string) string {
	cookie, err := r.Cookie(c.name(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c cookies) set(w http.ResponseWriter, name, value string, life models.Seconds) {
	http.SetCookie(w, &http.Cookie{
		Name: c.name(name), Value: value, Path: "/", MaxAge: int(life), HttpOnly: true, Secure: c.secure,
		// A strict cookie would be withheld on the way back from the provider.
		SameSite: http.SameSiteLaxMode,
	})
}

func (c cookies) clear(w http.ResponseWriter, name string) { c.set(w, name, "", -1) }

// attempt is one sign-in on its way through the provider. It waits in a cookie
// named for its state, so that several tabs can sign in at once. The cookie needs
// no signature: its job is to show that the same browser set out and came back.
type attempt struct {
	state, nonce, verifier, next string
	// second marks the try that follows a refusal of some scopes.
	second bool
}

func newAttempt(next string) attempt {
	return attempt{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier(), next: LocalPath(next)}
}

func (c cookies) keep(w http.ResponseWriter, r *http.Request, a attempt) {
	var earlier []string
	for _, cookie := range r.Cookies() {
		if state, ok := strings.CutPrefix(cookie.Name, c.name(attemptCookie)); ok {
			earlier = append(earlier, state)
		}
	}
	// Browsers send the oldest first.
	for _, state := range earlier[:max(0, len(earlier)+1-maxAttempts)] {
		c.clear(w, attemptCookie+state)
	}
	next := base64.RawURLEncoding.EncodeToString([]byte(a.next))
	c.set(w, attemptCookie+a.state, a.nonce+"."+a.verifier+"."+next+"."+strconv.FormatBool(a.second), attemptLife)
}

// take finds the attempt with that state, which then cannot be used again.
func (c cookies) take(w http.ResponseWriter, r *http.Request, state string) (attempt, bool) {
	fields := strings.Split(c.get(r, attemptCookie+state), ".")
	if len(fields) != 4 || fields[0] == "" {
		return attempt{}, false
	}
	c.clear(w, attemptCookie+state)
	next, err := base64.RawURLEncoding.DecodeString(fields[2])
	return attempt{state, fields[0], fields[1], LocalPath(string(next)), fields[3] == "true"}, err == nil
}

// LocalPath gives an address to go to after signing in: next if that is a path
// on this portal, and otherwise the home page.
func LocalPath(next string) string {
	address, err := url.Parse(next)
	// Browsers read a backslash as a slash, and skip tabs and newlines.
	odd := strings.Contains(next, `\`) || strings.ContainsFunc(next, unicode.IsControl)
	if err != nil || odd || len(next) > maxNextLength || address.Host != "" || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") {
		return "/"
	}
	return next
}
