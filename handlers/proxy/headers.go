package proxy

import (
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
)

// isOwn reports whether a request is the session's own page's, a program's, or a person's who is following a link.
// Cookies do not tell: a browser sends them from a sibling's page too.
func isOwn(r *http.Request, origin string) bool {
	if from := r.Header.Get("Origin"); from != "" && from != origin {
		return false
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return true
	}
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// rewrite keeps the Host, which applications compare with the Origin, and passes on nothing that opens Berth.
func (p *Proxy) rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "https", string(entryOf(r.In.Context()).host), r.In.URL.RawQuery
	header := r.Out.Header
	header.Del("Authorization")
	header.Del("Cookie")
	var kept []string
	for _, line := range r.In.Header["Cookie"] {
		for cookie := range strings.SplitSeq(line, ";") {
			if cookie = strings.TrimSpace(cookie); !strings.HasPrefix(strings.TrimPrefix(cookie, "__Host-"), "berth") {
				kept = append(kept, cookie)
			}
		}
	}
	if kept != nil {
		header.Set("Cookie", strings.Join(kept, "; "))
	}
	// After an upgrade to any other protocol, requests would no longer be looked at.
	if !strings.EqualFold(header.Get("Upgrade"), "websocket") {
		header.Del("Upgrade")
		header.Del("Connection")
	}
}

// tame removes whatever would reach beyond the session's own origin, or give orders to a proxy in front.
func tame(answer *http.Response) error {
	for name := range answer.Header {
		switch name {
		case "Set-Cookie", "Clear-Site-Data", "Strict-Transport-Security", "Alt-Svc", "X-Sendfile":
			delete(answer.Header, name)
		default:
			if strings.HasPrefix(name, "Access-Control-") || strings.HasPrefix(name, "X-Accel-") {
				delete(answer.Header, name)
			}
		}
	}
	isolate(answer.Header)
	if conn, isTwoWay := answer.Body.(io.ReadWriteCloser); isTwoWay && answer.StatusCode == http.StatusSwitchingProtocols {
		answer.Body = webSocket{conn}
	} else if answer.ContentLength > bodyBuffer {
		answer.Body = bulk{answer.Body}
	}
	return nil
}

// isolate keeps other origins from framing or loading an answer.
func isolate(header http.Header) {
	header.Add("Content-Security-Policy", "frame-ancestors 'self'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
}

// finalOnly drops interim answers, whose headers tame does not see.
type finalOnly struct{ http.ResponseWriter }

func (w finalOnly) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w finalOnly) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}
