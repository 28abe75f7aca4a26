package disks

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/berth-portal/berth/models"
)

const (
	maxRedirects = 5
	// silence is how long a server may say nothing.
	silence = time.Minute
)

// Download begins to fetch an address on the list. The size is negative if the server does not tell it.
func (f Folder) Download(ctx context.Context, address string) (io.ReadCloser, models.Bytes, error) {
	if err := f.Sources.Check(address); err != nil {
		return nil, 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	}
	response, err := f.Sources.client().Do(request)
	if refused, is := errors.AsType[Refused](err); is {
		return nil, 0, refused
	}
	if failed, is := errors.AsType[*url.Error](err); is {
		return nil, 0, refuse("%s cannot be fetched (%v): check the address", Shown(address), failed.Err)
	}
	switch size := models.Bytes(response.ContentLength); {
	case response.StatusCode != http.StatusOK:
		err = refuse("%s answered %d %s: check the address", Shown(address), response.StatusCode, http.StatusText(response.StatusCode))
	case size > f.Limit:
		err = tooLarge(f.Limit)
	default:
		return response.Body, size, nil
	}
	_ = response.Body.Close()
	return nil, 0, err
}

// client uses no proxy, which would hide where a connection goes.
func (s Sources) client() *http.Client {
	return &http.Client{
		Transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true, DisableCompression: true},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return refuse("the server redirects more than %d times: use the address that it ends at", maxRedirects)
			}
			next.Header.Del("Referer")
			if err := s.Check(next.URL.String()); err != nil {
				return refuse("the server redirects elsewhere, and %v", err)
			}
			return nil
		},
	}
}

func (s Sources) dial(ctx context.Context, network, named string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: silence, Control: func(_, resolved string, _ syscall.RawConn) error { return s.checkConnection(named, resolved) }}
	conn, err := dialer.DialContext(ctx, network, named)
	if err != nil {
		return nil, err
	}
	return idleTimeoutConn{conn}, nil
}

// idleTimeoutConn is a connection that closes when it has been silent too long, however long the whole takes.
type idleTimeoutConn struct{ net.Conn }

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	defer time.AfterFunc(silence, func() { _ = c.Close() }).Stop()
	return c.Conn.Read(p)
}
