package cli

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

type chosenSites struct {
	Sites []string `arg:"" optional:"" name:"site" help:"The sites' names."`
	All   bool     `help:"Every site at which Berth changes anything."`
}

type (
	pauseCommand  chosenSites
	resumeCommand chosenSites
)

func (c pauseCommand) Run(ctx context.Context, in invocation) error {
	return chosenSites(c).setPaused(ctx, in, true, "%s is paused. What Berth has made there stays as it is.\n")
}

func (c resumeCommand) Run(ctx context.Context, in invocation) error {
	return chosenSites(c).setPaused(ctx, in, false, "%s is not paused.\n")
}

func (c chosenSites) setPaused(ctx context.Context, in invocation, paused bool, outcome string) error {
	if c.All == (len(c.Sites) > 0) {
		return errors.New("name some sites, or give --all")
	}
	return in.withApp(ctx, func(a *app.App) error {
		names := c.Sites
		if c.All {
			inv, err := a.Store.Inventory(ctx)
			if err != nil {
				return err
			}
			for _, at := range inv.Sites {
				if at.Driver.CanPause() {
					names = append(names, at.Name)
				}
			}
		}
		for _, name := range names {
			if err := a.Reservations.Pause(ctx, models.System(), name, paused); err != nil {
				return err
			}
			in.printf(outcome, name)
		}
		return nil
	})
}
