package app

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/berth-portal/berth/scheduler/features/links"
)

// Origins are where sessions' links open. Browsers take every name under localhost for this machine, so a portal there needs no setting.
func (s Settings) Origins() (links.Origins, error) {
	pattern := s.SessionsURL
	if public, err := url.Parse(s.Public()); pattern == "" && err == nil && public.Scheme == "http" && isLoopback(public.Host) {
		pattern = strings.TrimSuffix("http://*.localhost:"+public.Port(), ":")
	}
	if pattern == "" {
		return links.Origins{}, nil
	}
	origins, err := links.ParseOrigins(pattern, s.Public())
	if err != nil {
		return origins, fmt.Errorf("BERTH_SESSIONS_URL: %w", err)
	}
	return origins, nil
}

// useOrigins is called again once the portal's port is known.
func (a *App) useOrigins() {
	a.Links.Origins, _ = a.Settings.Origins() // Open has checked the settings.
	if a.Links.Origins.Exist() {
		a.Sessions.Portal = a.Settings.Public()
	}
}
