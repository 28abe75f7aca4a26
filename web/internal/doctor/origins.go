package doctor

import (
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

func (e examination) checkOrigins() {
	origins, _ := e.settings.Origins() // The settings have been checked.
	switch {
	case !origins.Exist():
		e.say(Note, "Notebooks", `they can be reached only through an SSH tunnel; to open them through the portal, point a wildcard name with a certificate at it,
			and give every process BERTH_SESSIONS_URL, such as https://*.sessions.example.net; see docs/researchers/sessions.md`)
	case e.settings.SessionsURL != "" && domainOf(origins.Of("any")) == domainOf(e.settings.Public()):
		e.say(Note, "Notebooks", "they open at %s, where a session's page can set cookies for all of %s; prefer a domain that has nothing else", origins, domainOf(e.settings.Public()))
	default:
		e.say(OK, "Notebooks", "they open at %s", origins)
	}
}

// domainOf gives the part of an address's host that browsers take for one site.
func domainOf(address string) string {
	parsed, _ := url.Parse(address)
	domain, _ := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(parsed.Hostname()))
	return domain
}
