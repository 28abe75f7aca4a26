package cli

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

type slurmCommands struct {
	Import   slurmImportCommand `cmd:"" help:"Print a federation file for a cluster: its hosts, accounts, members and logins."`
	Plan     planCommand        `cmd:"" help:"Print the commands that Berth would run at a site now, and run none."`
	Pause    pauseCommand       `cmd:"" help:"Stop every write to a site: reservations and jobs."`
	Resume   resumeCommand      `cmd:"" help:"End a pause."`
	Withdraw withdrawCommand    `cmd:"" help:"Remove all of Berth's reservations at a site, cancel its jobs and those in them, and leave the site paused."`
}

type slurmSite struct {
	Site string `arg:"" help:"The site's name."`
}

type (
	planCommand     slurmSite
	withdrawCommand slurmSite
)

func (c planCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		commands, err := a.Reservations.Plan(ctx, models.System(), c.Site)
		if err == nil && commands == nil {
			in.printf("# Nothing to run: %s agrees with the calendar.\n", c.Site)
		}
		for _, command := range commands {
			in.printf("%s\n", command)
		}
		return err
	})
}

func (c withdrawCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		gone, err := a.Reservations.Withdraw(ctx, models.System(), c.Site)
		for _, name := range gone.Reservations {
			in.printf("Removed reservation %s\n", name)
		}
		if err == nil {
			in.printf("Cancelled %s of Berth's. Nothing of Berth's is left at %s, which is paused.\n", models.Count(gone.Jobs, "job"), c.Site)
		}
		return err
	})
}
