//go:build full

package openstack

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth-portal/berth/models/must"
)

// Keystone's tokens last an hour, so a proxy in front of it spoils the first instead.
func TestATokenIsKeptUntilItIsRefused(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	keystone, err := url.Parse(b.Keystone.IdentityBase)
	must.OK(b, err)
	var logins atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(keystone)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Header.Get("X-Subject-Token") != "" && logins.Add(1) == 1 {
			r.Header.Set("X-Subject-Token", "expired")
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	defer server.Close()
	b.rewrite(regexp.QuoteMeta(keystone.Host), strings.TrimPrefix(server.URL, "http://"))
	for range 3 {
		_, err := b.driver.Survey(t.Context(), b.site, bothHosts)
		must.OK(b, err)
	}
	if n := logins.Load(); n != 2 {
		t.Errorf("logged in %d times", n)
	}
}
