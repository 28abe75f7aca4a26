package auth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	"golang.org/x/oauth2"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
)

// The paths of the code flow. The second is the redirect URI to register with the provider.
const (
	StartPath    = "/sign-in/start"
	CallbackPath = "/sign-in/callback"
)

// Flow signs browsers in and out.
type Flow struct {
	access    *access.Service
	client    *client
	cookies   cookies
	publicURL string
}

// New builds the flow for the portal at publicURL. It does not contact the provider.
func New(people *access.Service, provider Provider, publicURL string) *Flow {
	publicURL = strings.TrimSuffix(publicURL, "/")
	return &Flow{
		access:    people,
		client:    &client{Provider: provider, redirectURL: publicURL + CallbackPath},
		cookies:   cookies{secure: strings.HasPrefix(publicURL, "https://")},
		publicURL: publicURL,
	}
}

// Failure is a sign-in that did not succeed.
type Failure struct {
	Status int
	// Message is for the person, and Cause, if there is one, for the log.
	Message string
	Cause   error
	// Next is where the person was going.
	Next string
}

func (f *Failure) Error() string { return fmt.Sprintf("%s (%v)", f.Message, f.Cause) }

// Configured reports whether there is a provider to sign in with.
func (f *Flow) Configured() bool { return f.client.Issuer != "" }

// RedirectURL is the address to register with the provider.
func (f *Flow) RedirectURL() string { return f.client.redirectURL }

// StartURL is a link that signs in, as the hinted account if there is one, and
// then goes to next. It is absolute since the cookie must be set on the host
// that the provider returns to. A form would not do: its redirect to the
// provider would break the content security policy's form-action.
func (f *Flow) StartURL(next, hint string) string {
	query := url.Values{"next": {LocalPath(next)}}
	if hint != "" {
		query.Set("as", hint)
	}
	return f.publicURL + StartPath + "?" + query.Encode()
}

// Start sends the browser to the provider.
func (f *Flow) Start(c echo.Context) error {
	a := newAttempt(c.QueryParam("next"))
	provider, err := f.client.discover(c.Request().Context())
	if err != nil {
		return unreachable(err, a)
	}
	var options []oauth2.AuthCodeOption
	if hint := c.QueryParam("as"); hint != "" {
		options = append(options, oauth2.SetAuthURLParam("login_hint", hint))
	}
	f.cookies.keep(c.Response(), c.Request(), a)
	return c.Redirect(http.StatusSeeOther, a.address(provider.oauth, options...))
}

func unreachable(cause error, a attempt) error {
	return &Failure{http.StatusBadGateway, "The identity provider cannot be reached. Try again in a moment.", cause, a.next}
}

// refused gives the address of a second try, where the provider has refused scopes that Berth chose, and otherwise the failure.
// What one browser brings back could be made up, so it narrows nobody else's scopes.
func (f *Flow) refused(c echo.Context, a attempt, code string) (again string, err error) {
	cause := fmt.Errorf("%.100q: %.500q", code, c.QueryParam("error_description"))
	message := fmt.Sprintf("The identity provider did not sign you in. It said %.100q.", code)
	if code != invalidScope {
		return "", &Failure{http.StatusForbidden, message, cause, a.next}
	}
	if a.second || len(f.client.Scopes) > 0 {
		message += " An operator must allow Berth's client the scopes that it asks for, or name others in BERTH_OIDC_SCOPES."
		return "", &Failure{http.StatusForbidden, message, cause, a.next}
	}
	provider, err := f.client.discover(c.Request().Context())
	if err != nil {
		return "", unreachable(err, a)
	}
	config, second := *provider.oauth, newAttempt(a.next)
	config.Scopes, second.second = narrowed(config.Scopes, c.QueryParam("scope")), true
	f.cookies.keep(c.Response(), c.Request(), second)
	return second.address(&config), nil
}

// Finish signs in the browser that the provider has sent back. It gives the
// address to go on to, and any warnings for the person.
func (f *Flow) Finish(c echo.Context) (next string, warnings []string, err error) {
	ctx := c.Request().Context()
	a, ok := f.cookies.take(c.Response(), c.Request(), c.QueryParam("state"))
	if !ok {
		return "", nil, &Failure{http.StatusBadRequest, "This sign-in has expired, or began in another browser. Allow cookies and try again.", nil, "/"}
	}
	if code := c.QueryParam("error"); code != "" {
		next, err = f.refused(c, a, code)
		return next, nil, err
	}
	identity, err := f.client.identify(ctx, a, c.QueryParam("code"))
	if err != nil {
		return "", nil, unaccepted(err, a)
	}
	login, err := f.access.SignIn(ctx, identity.Identity)
	if errors.As(err, new(models.Invalid)) {
		return "", nil, unaccepted(err, a)
	}
	if err != nil {
		return "", nil, err
	}
	if err := f.endLogin(c); err != nil {
		return "", nil, err
	}
	f.cookies.set(c.Response(), loginCookie, login.Secret, login.Life)
	if identity.unvouched {
		if actor, err := f.access.Authenticate(ctx, models.Login, login.Secret); err == nil && len(actor.Grants) == 0 {
			login.Warnings = append(login.Warnings, unvouchedWarning)
		}
	}
	return a.next, login.Warnings, nil
}

const unvouchedWarning = "Your identity provider does not say whether your email address is verified, so no invitation can reach you. " +
	"If it checks addresses, an operator can set BERTH_OIDC_TRUST_EMAIL. If it sends your groups under names of its own, they can set BERTH_OIDC_GROUP_CLAIMS."

func unaccepted(cause error, a attempt) error {
	const message = "The identity provider's answer could not be accepted. Try again; if this goes on, the portal's log has the reason."
	return &Failure{http.StatusBadGateway, message, cause, a.next}
}

// SignOut ends the browser's login, on the server too.
func (f *Flow) SignOut(c echo.Context) error {
	if err := f.endLogin(c); err != nil {
		return err
	}
	f.cookies.clear(c.Response(), loginCookie)
	return nil
}

func (f *Flow) endLogin(c echo.Context) error {
	secret := f.cookies.get(c.Request(), loginCookie)
	if secret == "" {
		return nil
	}
	return f.access.SignOut(c.Request().Context(), secret)
}

// Identify is middleware that makes Actor give the holder of the login cookie.
// It turns nobody away: that is for the services.
func (f *Flow) Identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		secret := f.cookies.get(r, loginCookie)
		if secret == "" {
			return next(c)
		}
		actor, err := f.access.Authenticate(r.Context(), models.Login, secret)
		if err != nil && !errors.Is(err, models.ErrUnauthenticated) {
			return err
		}
		c.SetRequest(r.WithContext(WithActor(r.Context(), actor)))
		return next(c)
	}
}
