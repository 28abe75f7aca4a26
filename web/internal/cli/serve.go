package cli

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/demo"
)

type serveCommand struct {
	NoWorkers bool `help:"Leave the workers to other processes. Needs PostgreSQL and Redis."`
}

func (c serveCommand) Run(ctx context.Context, in invocation) error {
	if c.NoWorkers {
		if err := in.settings.CheckShared("--no-workers"); err != nil {
			return err
		}
	}
	return in.withMetrics(ctx, func(a *app.App) error {
		portal, err := a.Listen(ctx)
		if err != nil {
			return err
		}
		if a.Settings.Demo {
			if err := demo.Seed(ctx, a); err != nil {
				return fmt.Errorf("fill the demo: %w", err)
			}
		}
		in.printf("Berth is listening on %s\n", portal.Address)
		if portal.Address != a.Settings.PublicURL {
			in.printf("People reach it at %s\n", a.Settings.PublicURL)
		}
		return portal.Serve(ctx, !c.NoWorkers)
	})
}

type workerCommand struct{}

func (workerCommand) Run(ctx context.Context, in invocation) error {
	if err := in.settings.CheckShared("berth worker"); err != nil {
		return err
	}
	return in.withMetrics(ctx, func(a *app.App) error { return a.Work(ctx) })
}

// withMetrics opens the app for a command that lasts, and answers Prometheus until it has stopped.
func (in invocation) withMetrics(ctx context.Context, run func(*app.App) error) error {
	go boundGarbage(ctx)
	return in.withApp(ctx, func(a *app.App) error {
		address, stop, err := a.ServeMetrics(ctx)
		if err != nil {
			return err
		}
		defer stop()
		if address != "" {
			a.Log.Info("serving metrics", "address", address+"/metrics")
		}
		return run(a)
	})
}
