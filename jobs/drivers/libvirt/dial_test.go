package libvirt

import (
	"context"
	"io/fs"
	"net"
	"net/url"
	"testing"
)

func TestAHostWithModularDaemonsIsReachedUnlessAnotherSocketIsNamed(t *testing.T) {
	modular := func(_ context.Context, _, path string) (net.Conn, error) {
		if path != "/var/run/libvirt/virtqemud-sock" {
			return nil, fs.ErrNotExist
		}
		return new(net.UnixConn), nil
	}
	for query, reached := range map[string]bool{"": true, "socket=/run/other": false} {
		if _, err := dialSocket(t.Context(), &url.URL{RawQuery: query}, modular); (err == nil) != reached {
			t.Errorf("with %q: %v", query, err)
		}
	}
}
