package cli

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/web/internal/app"
)

type adminCommands struct {
	Apply  applyCommand  `cmd:"" help:"Apply what has changed in a federation file. Safe to repeat."`
	Export exportCommand `cmd:"" help:"Print the installation as a federation file that applies with no change."`
	Rename renameCommand `cmd:"" help:"Rename a site, pool, community or contract, in all that refers to it."`
	Retire retireCommand `cmd:"" help:"Retire a site, pool, community or contract in which nothing is open. Its history stays."`
	Token  tokenCommand  `cmd:"" help:"Print an API token for a member, signed in yet or not."`
	Check  checkCommand  `cmd:"" help:"Audit the stored rows. Exits 0 only when every promise holds."`
	Slurm  slurmCommands `cmd:"" help:"Import a Slurm cluster, or see, pause or undo what Berth does at one."`

	Pause  pauseCommand  `cmd:"" help:"Stop every change that Berth would make at some sites."`
	Resume resumeCommand `cmd:"" help:"End a pause, such as the one after a restore."`

	Backup    backupCommand    `cmd:"" help:"Write the database and the data folder to one file."`
	Restore   restoreCommand   `cmd:"" help:"Read a backup into an unused installation, on SQLite or PostgreSQL."`
	ForgetKey forgetKeyCommand `cmd:"" help:"Go on without a lost berth.key. Feeds, sessions' keys and all else that it sealed are deleted."`

	ImportHosts  importHostsCommand  `cmd:"" help:"Add or update a site's hosts by name, from CSV or xlsx."`
	ExportHosts  exportHostsCommand  `cmd:"" help:"Print a site's hosts as CSV, as import-hosts reads them."`
	ReadLicences readLicencesCommand `cmd:"" help:"Print, as JSON, the counted features in saved lmstat or rlmstat output."`
}

type tokenCommand struct {
	Email string `arg:"" help:"The member's address."`
}

func (c tokenCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		token, err := a.Access.TokenFor(ctx, models.System(), c.Email)
		if err == nil {
			in.printf("%s\n", token)
		}
		return err
	})
}

type checkCommand struct{}

func (checkCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error { return check(ctx, in, a) })
}

func check(ctx context.Context, in invocation, a *app.App) error {
	rows, err := a.Store.AllRows(ctx)
	if err != nil {
		return err
	}
	report := audit.Check(rows, a.Calendar.Now())
	in.printf("Bookings: %d. Holds: %d. Ledger entries: %d.\n", len(rows.Bookings), len(rows.Holds), len(rows.Ledger))
	for _, excess := range report.Excesses {
		in.printf("No breach: %s\n", excess)
	}
	for _, breach := range report.Breaches {
		in.printf("BREACH of %q: %s\n", breach.Promise, breach.What)
	}
	if len(report.Breaches) > 0 {
		return fmt.Errorf("the check failed, with %s", models.Count(len(report.Breaches), "finding"))
	}
	in.printf("Every promise holds: %s; %s; %s.\n", audit.NeverOverbooked, audit.AllOrNothing, audit.BooksAddUp)
	return nil
}
