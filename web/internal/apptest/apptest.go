// Package apptest starts the whole of Berth inside a test, on a free port and
// with the test's clock. It is for tests only.
package apptest

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	_ "time/tzdata" // as in the program

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

// Options may all be left out.
type Options struct {
	// Settings default to a temporary data folder, a free port and no rate limit.
	Settings app.Settings
	// Clock defaults to the real one.
	Clock clockwork.Clock
	// Federation is the text of a federation file, applied before anything is served.
	Federation string
	// Fill runs before anything is served, and before the workers start.
	Fill      func(context.Context, *app.App) error
	NoWorkers bool
}

// Running is a portal that is serving.
type Running struct {
	*app.App
	*app.Portal
	// Stop shuts it down and waits. The test's end does so too.
	Stop func()

	t testing.TB
}

// Start serves until the test ends. Warnings and errors go to the test's log.
func Start(t testing.TB, options Options) *Running {
	t.Helper()
	settings := options.Settings
	settings.Data, settings.Listen = cmp.Or(settings.Data, t.TempDir()), cmp.Or(settings.Listen, "127.0.0.1:0")
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	a, err := app.Open(t.Context(), settings, cmp.Or(options.Clock, clockwork.NewRealClock()), log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	if options.Federation != "" {
		if _, err := a.Federation.Apply(t.Context(), models.System(), "federation.yaml", strings.NewReader(options.Federation)); err != nil {
			t.Fatal(err)
		}
	}
	portal, err := a.Listen(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if options.Fill != nil {
		if err := options.Fill(t.Context(), a); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- portal.Serve(ctx, !options.NoWorkers) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Errorf("serving: %v", err)
		}
	})
	t.Cleanup(stop)
	return &Running{App: a, Portal: portal, Stop: stop, t: t}
}

// Token gives an API token for the person with that address.
func (r *Running) Token(email string) string {
	r.t.Helper()
	token, err := r.Access.TokenFor(r.t.Context(), models.System(), email)
	if err != nil {
		r.t.Fatal(err)
	}
	return token
}
