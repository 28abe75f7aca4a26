package app

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/api"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/handlers/feed"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/web/internal/demoidp"
)

// people tells the server how to find who a request is from. What it gives then
// mounts sign-in, the pages about people, the feeds and the API.
func (a *App) people(config *handlers.Config) (mount func(*echo.Echo), err error) {
	public := a.Settings.PublicURL
	provider := a.Settings.Provider()
	signIn := handlers.SignIn{Log: a.Log}
	var demo *demoidp.Provider
	if a.Settings.Demo {
		signIn.Accounts = demoAccounts()
		if demo, err = demoidp.New(public, signIn.Accounts); err != nil {
			return nil, err
		}
		provider = demo.Registration()
	}
	signIn.Flow = auth.New(a.Access, provider, public)
	feeds := feeds.New(a.Store, a.Calendar)
	v1 := api.API{
		Access: a.Access, Bookings: a.Bookings, Workflows: a.Workflows, Waitlist: a.Waitlist, Sharing: a.Sharing, Sessions: a.Sessions, Blocks: a.Blocks, Instruments: a.Instruments, Sites: a.Sites, Contracts: a.Contracts, Feeds: feeds,
		Usage: a.Usage, Outages: a.Outages, Agenda: agenda.New(a.Store, a.Calendar), Now: a.Calendar.Now,
		Statements: a.Statements, Links: a.Links, Files: a.Files, Images: a.Images, Datasets: a.Datasets, Queues: a.Queues, Maintenance: a.Maintenance, Log: a.Log, PublicURL: public,
	}
	config.Identify, config.APIError = v1.Identify(signIn.Flow.Identify), api.WriteError

	return func(e *echo.Echo) {
		if demo != nil {
			e.GET(demoidp.AuthorisePath, echo.WrapHandler(http.HandlerFunc(demo.Authorise)))
		}
		signIn.Mount(e)
		handlers.Profile{Access: a.Access, PublicURL: public}.Mount(e)
		handlers.Members{Access: a.Access, Sharing: a.Sharing, Mails: a.Notices().Mails(), Feeds: feeds, PublicURL: public}.Mount(e)
		handlers.OperatorPages{Access: a.Access}.Mount(e)
		handlers.Suspensions{Access: a.Access}.Mount(e)
		handlers.Feeds{Feeds: feeds, PublicURL: public}.Mount(e)
		feed.Exports{Feeds: feeds, PublicURL: public}.Mount(e)
		v1.Mount(e)
	}, nil
}

// Provider is the identity provider of the settings.
func (s Settings) Provider() auth.Provider {
	return auth.Provider{
		Issuer: s.OIDCIssuer, ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, Scopes: strings.Fields(s.OIDCScopes),
		TrustEmail: s.OIDCTrustEmail, GroupClaims: strings.Fields(strings.ReplaceAll(s.OIDCGroupClaims, ",", " ")),
	}
}

// demoAccounts get their roles from the demo's federation file, by address.
func demoAccounts() []display.DemoAccount {
	account := func(subject, role, description string) display.DemoAccount {
		return display.DemoAccount{Subject: subject, Email: subject + "@example.org", Role: role, Description: description}
	}
	return []display.DemoAccount{
		account("member", "Member", "Books hosts, licences and instruments. Start here."),
		account("lead", "Community admin", "Also invites members, and can change any of the community's bookings."),
		account("other", "Member of another community", "Shares the same sites, and sees the others' bookings only as busy."),
		account("site-operator", "Site operator", "Looks after one site: its hosts, its pools and their maintenance."),
		account("operator", "Operator", "Runs the whole portal: sites, communities, contracts and workers."),
		account("newcomer", "Newcomer", "Has no community yet, and is told how to join one."),
	}
}
