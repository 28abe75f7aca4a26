package links

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Origins gives each link of each session a host name of its own, so that a browser keeps them apart from each other and from the portal.
// The zero value has none.
type Origins struct {
	scheme string
	// domain and port begin with their separators.
	domain, port string
}

var originsPattern = regexp.MustCompile(`^(https?)://\*((?:\.[a-z0-9][a-z0-9-]*)+)(:\d{1,5})?/?$`)

// ParseOrigins reads an address such as https://*.sessions.example.net, for a portal.
func ParseOrigins(pattern, portal string) (Origins, error) {
	found := originsPattern.FindStringSubmatch(strings.ToLower(pattern))
	if found == nil {
		return Origins{}, errors.New("write a scheme, a star and a domain with no path, such as https://*.sessions.example.net")
	}
	o := Origins{found[1], found[2], found[3]}
	if o.port == map[string]string{"http": ":80", "https": ":443"}[o.scheme] {
		o.port = "" // A browser leaves it out of an origin.
	}
	public, err := url.Parse(portal)
	if err != nil {
		return o, nil //nolint:nilerr // That is the other setting's fault.
	}
	if _, covered := o.HostOf(public.Host); covered {
		return Origins{}, fmt.Errorf("it takes in the portal's own name, %s; use a domain of its own", public.Hostname())
	}
	if public.Scheme == "https" && !o.Secure() {
		return Origins{}, errors.New("use https, as the portal does: whoever could listen would have a shell as each member")
	}
	return o, nil
}

// Exist reports whether links can be opened.
func (o Origins) Exist() bool { return o.domain != "" }

// Secure reports whether they are reached by https.
func (o Origins) Secure() bool { return o.scheme == "https" }

// String gives their pattern.
func (o Origins) String() string { return o.Of("*") }

// Of gives the origin of one host.
func (o Origins) Of(host Host) string { return o.scheme + "://" + string(host) + o.domain + o.port }

// HostOf reads a request's Host header. It reports false for a name outside the domain.
func (o Origins) HostOf(header string) (Host, bool) {
	name, _, _ := strings.Cut(strings.ToLower(header), ":")
	host, within := strings.CutSuffix(strings.TrimSuffix(name, "."), o.domain)
	return Host(host), within && o.Exist()
}

// Host is the first part of an origin's name, such as notebook-41-9f86d081. The last
// part follows from the booking's UID, so none is used again after a requeue or a restore.
type Host string

func hostOf(link string, booking models.ID, uid string) Host {
	digest := sha256.Sum256([]byte(uid))
	return Host(fmt.Sprintf("%s-%s-%x", link, booking, digest[:4]))
}

// Link gives what the host claims to be. The booking is none if it cannot be read.
func (h Host) Link() (booking models.ID, name string) {
	name, rest, _ := strings.Cut(string(h), "-")
	number, _, _ := strings.Cut(rest, "-")
	booking, _ = models.ParseID(number)
	return booking, name
}
