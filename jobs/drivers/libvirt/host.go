package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"

	"github.com/berth-portal/berth/models"
)

var errSilent = errors.New("libvirt does not answer")

// host is a connection, which closes when its context ends. That is what ends a call that hangs.
type host struct {
	*virt.Libvirt
	name  string
	uri   *url.URL
	site  models.Site
	ctx   context.Context
	close func()
}

func (d Driver) connect(ctx context.Context, s models.Site, model models.Host) (*host, error) {
	uri, err := url.Parse(model.Settings.URI)
	if err != nil || uri.Scheme == "" {
		return nil, fmt.Errorf("%s has no usable uri in the federation file", model.Name)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	h := &host{name: model.Name, uri: uri, site: s, ctx: ctx, close: func() { cancel(nil) }}
	patience := cmp.Or(d.Patience, 10*time.Second)
	alarm := time.AfterFunc(patience, func() { cancel(errSilent) })
	if err := h.open(); err != nil {
		defer h.close()
		return nil, fmt.Errorf("%s cannot be reached: %w", h.name, cmp.Or(context.Cause(ctx), err))
	}
	alarm.Reset(3 * patience)
	go h.watch(alarm, patience)
	return h, nil
}

func (h *host) open() error {
	conn, err := dial(h.ctx, h.uri)
	if err != nil {
		return err
	}
	context.AfterFunc(h.ctx, func() { _ = conn.Close() })
	h.Libvirt = virt.NewWithDialer(dialers.NewAlreadyConnected(&inOrder{Conn: conn, calls: map[uint32]callState{}}))
	return h.ConnectToURI(virt.RemoteURI(h.uri))
}

// watch puts off the alarm for as long as the host answers, which tells a slow call from a dead host.
func (h *host) watch(alarm *time.Timer, patience time.Duration) {
	defer alarm.Stop()
	for h.pause(patience) == nil {
		if _, err := h.ConnectGetLibVersion(); err == nil {
			alarm.Reset(3 * patience)
		}
	}
}

func (h *host) pause(length time.Duration) error {
	select {
	case <-h.ctx.Done():
		return context.Cause(h.ctx)
	case <-time.After(length):
		return nil
	}
}

// explain names the host, and gives the reason for which its connection was closed, if it was.
func (h *host) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", h.name, cmp.Or(context.Cause(h.ctx), err))
}

// connections makes one attempt at each host that it is asked for.
type connections struct {
	driver   Driver
	ctx      context.Context
	close    func()
	site     models.Site
	attempts map[string]attempt
}

type attempt struct {
	host *host
	err  error
}

func (d Driver) connections(ctx context.Context, s models.Site) *connections {
	ctx, cancel := context.WithCancel(ctx)
	return &connections{d, ctx, cancel, s, map[string]attempt{}}
}

func (c *connections) get(model models.Host) (*host, error) {
	a, tried := c.attempts[model.Name]
	if !tried {
		a.host, a.err = c.driver.connect(c.ctx, c.site, model)
		c.attempts[model.Name] = a
	}
	return a.host, a.err
}

// on connects to a host for one task.
func (d Driver) on(ctx context.Context, s models.Site, model models.Host, task func(*host) error) error {
	h, err := d.connect(ctx, s, model)
	if err != nil {
		return err
	}
	defer h.close()
	return h.explain(task(h))
}

func is(err error, code virt.ErrorNumber) bool {
	refusal, ok := errors.AsType[virt.Error](err)
	return ok && refusal.Code == uint32(code)
}

// except drops an error that says only that the thing is as was wanted.
func except(err error, codes ...virt.ErrorNumber) error {
	for _, code := range codes {
		if is(err, code) {
			return nil
		}
	}
	return err
}
