package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/digitalocean/go-libvirt/socket/dialers"
)

// The sockets of libvirtd, and of virtqemud, which replaces it on hosts with a daemon for each driver.
const defaultSocket, modularSocket = "/var/run/libvirt/libvirt-sock", "/var/run/libvirt/virtqemud-sock"

func transportOf(uri *url.URL) string {
	if _, transport, given := strings.Cut(uri.Scheme, "+"); given {
		return transport
	}
	if uri.Host != "" {
		return "tls"
	}
	return "unix"
}

func socketOf(uri *url.URL) string { return cmp.Or(uri.Query().Get("socket"), defaultSocket) }

func dialSocket(ctx context.Context, uri *url.URL, dial func(ctx context.Context, network, path string) (net.Conn, error)) (net.Conn, error) {
	conn, err := dial(ctx, "unix", socketOf(uri))
	if err != nil && !uri.Query().Has("socket") {
		if conn, err := dial(ctx, "unix", modularSocket); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// dial reaches a daemon. The library's own way hides the connection, which must be closed to end a call that hangs.
func dial(ctx context.Context, uri *url.URL) (net.Conn, error) {
	switch transport := transportOf(uri); transport {
	case "unix":
		return dialSocket(ctx, uri, new(net.Dialer).DialContext)
	case "tcp":
		return dialTCP(ctx, uri, "16509")
	case "ssh":
		return dialSSH(ctx, uri)
	case "tls":
		return dialTLS(ctx, uri)
	default:
		return nil, fmt.Errorf("the transport %q cannot be used: write qemu+ssh, qemu+tls, qemu+tcp or qemu+unix", transport)
	}
}

func dialTCP(ctx context.Context, uri *url.URL, defaultPort string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(uri.Hostname(), cmp.Or(uri.Port(), defaultPort)))
}

func dialTLS(ctx context.Context, uri *url.URL) (net.Conn, error) {
	options := []dialers.TLSOption{dialers.UseTLSPort(cmp.Or(uri.Port(), "16514"))}
	if folder := uri.Query().Get("pkipath"); folder != "" {
		options = append(options, dialers.UsePKIPath(folder))
	}
	var conn net.Conn
	if err := untilDone(ctx, func() (err error) {
		if conn, err = dialers.NewTLS(uri.Hostname(), options...).Dial(); err == nil && ctx.Err() != nil {
			return errors.Join(ctx.Err(), conn.Close())
		}
		return err
	}); err != nil {
		return nil, err
	}
	return conn, nil
}

// untilDone stops waiting for a call that takes no context.
func untilDone(ctx context.Context, call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
