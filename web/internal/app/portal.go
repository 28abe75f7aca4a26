package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/proxy"
)

// shutdownGrace is how long the requests in flight get to finish.
const shutdownGrace = 15 * time.Second

// Portal is the app's HTTP server.
type Portal struct {
	// Address is the URL at which it listens, whatever the public one is.
	Address string
	// Routes is the router, for tests that walk it.
	Routes *echo.Echo

	app      *App
	listener net.Listener
	loaded   atomic.Bool
}

// Listen takes the address and builds the routes. Requests wait until Serve is called.
func (a *App) Listen(ctx context.Context) (*Portal, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen or BERTH_LISTEN, such as 127.0.0.1:8081", err)
	}
	// The host as it was given, and the port as it turned out.
	host, _, _ := net.SplitHostPort(a.Settings.Listen)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	p := &Portal{app: a, listener: listener, Address: "http://" + net.JoinHostPort(cmp.Or(host, "localhost"), port)}
	a.Settings.PublicURL = cmp.Or(a.Settings.PublicURL, p.Address)
	a.useOrigins()
	if p.Routes, err = a.routes(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	probes := []string{http.MethodGet, http.MethodHead}
	p.Routes.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	p.Routes.Match(probes, "/readyz", p.ready)
	return p, nil
}

func (a *App) routes() (*echo.Echo, error) {
	config := handlers.Config{
		Log: a.Log, Now: a.Calendar.Now, Unused: a.Bookings.Unused, Unit: a.Statements.Unit, Answered: a.metrics.Answered,
		PublicURL: a.Settings.PublicURL, RateLimit: a.Settings.RateLimit, Demo: a.Settings.Demo,
	}
	mountPeople, err := a.people(&config)
	if err != nil {
		return nil, err
	}
	e, err := handlers.NewServer(config)
	if err != nil {
		return nil, err
	}
	mountPeople(e)
	a.mountPages(e)
	return e, nil
}

// Serve answers requests, and runs the workers if asked, until the context ends or either fails.
func (p *Portal) Serve(ctx context.Context, withWorkers bool) error {
	server := p.server()
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		if _, err := p.app.Calendar.Snapshot(context.WithoutCancel(running)); err != nil {
			return fmt.Errorf("load the calendar: %w", err)
		}
		p.loaded.Store(true)
		if !withWorkers {
			p.app.keepCalendarFresh(running)
			return nil
		}
		return p.app.Work(running)
	})
	group.Go(func() error {
		p.app.Links.Watch(running)
		return nil
	})
	group.Go(func() error {
		<-running.Done()
		p.app.Log.Info("shutting down")
		grace, cancel := context.WithTimeout(context.WithoutCancel(running), shutdownGrace)
		defer cancel()
		if err := server.Shutdown(grace); err != nil {
			p.app.Log.Warn("requests were cut off", "error", err)
		}
		return server.Close()
	})
	return group.Wait()
}

func (p *Portal) server() *http.Server {
	var handler http.Handler = p.Routes
	if p.app.Settings.Demo {
		handler = localOnly(handler)
	}
	return &http.Server{
		Handler:           proxy.New(p.app.Links, p.app.Settings.PublicURL, p.app.Log).Before(handler),
		ErrorLog:          slog.NewLogLogger(p.app.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		// Longer than a request may wait for the calendar lock.
		WriteTimeout:   time.Minute,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 128 << 10,
	}
}
