// Package proxy carries HTTP and WebSockets between browsers and the applications in sessions, each at an origin of its own.
// Whatever an application sends is taken to be hostile. Who may enter, and where an application is, are for package links.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/scheduler/features/links"
)

// Proxy answers for the sessions' origins.
type Proxy struct {
	links   *links.Service
	portal  string
	log     *slog.Logger
	forward *httputil.ReverseProxy
}

// entry is what an admitted request carries in its context.
type entry struct {
	host  links.Host
	visit *links.Visit
}

type entryKey struct{}

func entryOf(ctx context.Context) *entry { return ctx.Value(entryKey{}).(*entry) }

// New gives the proxy of the portal with that address.
func New(service *links.Service, portal string, log *slog.Logger) *Proxy {
	p := &Proxy{links: service, portal: portal, log: log}
	p.forward = &httputil.ReverseProxy{
		Rewrite: p.rewrite, ModifyResponse: tame, ErrorHandler: p.unreachable, BufferPool: new(buffers),
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		// Connections are kept by host, and no host is ever another session's.
		Transport: &http.Transport{
			DialTLSContext:      func(ctx context.Context, _, _ string) (net.Conn, error) { return entryOf(ctx).visit.Dial(ctx) },
			MaxIdleConnsPerHost: 32, MaxIdleConns: 1024, IdleConnTimeout: time.Minute, DisableCompression: true, MaxResponseHeaderBytes: 128 << 10,
		},
	}
	return p
}

// Before passes on to the portal only the requests for other hosts than sessions'.
func (p *Proxy) Before(portal http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, isSession := p.links.Origins.HostOf(r.Host)
		switch {
		case !isSession:
			portal.ServeHTTP(w, r)
		case !isOwn(r, p.links.Origins.Of(host)):
			p.explain(w, r, host, errForeign)
		case r.URL.Path == links.TicketPath:
			p.redeem(w, r, host)
		default:
			p.carry(w, r, host)
		}
	})
}

func (p *Proxy) redeem(w http.ResponseWriter, r *http.Request, host links.Host) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	pass, path, err := p.links.Redeem(r.Context(), host, r.URL.Query().Get(links.TicketParameter))
	if err != nil {
		p.explain(w, r, host, err)
		return
	}
	// A strict cookie would be withheld for the rest of the way from the portal.
	http.SetCookie(w, &http.Cookie{Name: p.cookie(), Value: pass, Path: "/", HttpOnly: true, Secure: p.links.Origins.Secure(), SameSite: http.SameSiteLaxMode})
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", path)
	w.WriteHeader(http.StatusSeeOther)
}

func (p *Proxy) cookie() string { return auth.CookieName("berth-pass", p.links.Origins.Secure()) }

func (p *Proxy) carry(w http.ResponseWriter, r *http.Request, host links.Host) {
	var pass string
	if cookie, err := r.Cookie(p.cookie()); err == nil {
		pass = cookie.Value
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	visit, leave, err := p.links.Enter(ctx, host, pass, cancel)
	if err != nil {
		p.explain(w, r, host, err)
		return
	}
	defer leave()
	// An upload, or a cell's output, takes as long as it takes.
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	p.forward.ServeHTTP(finalOnly{w}, r.WithContext(context.WithValue(ctx, entryKey{}, &entry{host, visit})))
}

func (p *Proxy) unreachable(w http.ResponseWriter, r *http.Request, err error) {
	host := entryOf(r.Context()).host
	if !errors.Is(err, context.Canceled) {
		booking, link := host.Link()
		p.log.WarnContext(r.Context(), "a session's link could not be reached", "booking", int64(booking), "link", link, "error", err)
	}
	p.explain(w, r, host, errUnreachable)
}
