package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/web/internal/app"
)

type adminCommands struct {
	Apply applyCommand  `cmd:"" help:"Apply what has changed in a federation file. Safe to repeat."`
	Token tokenCommand  `cmd:"" help:"Print an API token for a member, signed in yet or not."`
	Check checkCommand  `cmd:"" help:"Audit the stored rows. Exits 0 only when every promise holds."`
	Slurm slurmCommands `cmd:"" help:"Import a Slurm cluster, or see, pause or undo what Berth does at one."`

	Pause  pauseCommand  `cmd:"" help:"Stop every change that Berth would make at some sites."`
	Resume resumeCommand `cmd:"" help:"End a pause, such as the one after a restore."`

	Backup    backupCommand    `cmd:"" help:"Write the database and the data folder to one file."`
	Restore   restoreCommand   `cmd:"" help:"Read a backup into an unused installation, on SQLite or PostgreSQL."`
	ForgetKey forgetKeyCommand `cmd:"" help:"Go on without a lost berth.key. Feeds, sessions' keys and all else that it sealed are deleted."`

	ImportHosts  importHostsCommand  `cmd:"" help:"Add or update a site's hosts by name, from CSV or xlsx."`
	ExportHosts  exportHostsCommand  `cmd:"" help:"Print a site's hosts as CSV, as import-hosts reads them."`
	ReadLicences readLicencesCommand `cmd:"" help:"Print, as JSON, the counted features in saved lmstat or rlmstat output."`
}

type applyCommand struct {
	File      string `arg:"" help:"The federation file, or - for standard input."`
	DryRun    bool   `help:"Print what would change, and change nothing."`
	Overwrite bool   `help:"Let every value in the file win over what was changed on pages."`
}

// withFile opens a file, or standard input for "-".
func withFile(path string, use func(name string, text io.Reader) error) error {
	if path == "-" {
		return use("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return use(path, file)
}

func (c applyCommand) Run(ctx context.Context, in invocation) error {
	return withFile(c.File, func(name string, text io.Reader) error { return c.apply(ctx, in, name, text) })
}

func (c applyCommand) apply(ctx context.Context, in invocation, name string, text io.Reader) error {
	return in.withApp(ctx, func(a *app.App) error {
		report, err := a.Federation.ApplyWith(ctx, models.System(), name, text, federation.ApplyOptions{DryRun: c.DryRun, Overwrite: c.Overwrite})
		if errors.Is(err, federation.ErrBothChanged) {
			err = fmt.Errorf("%w: make the two agree, or add --overwrite to let every value in the file win", err)
		}
		if err != nil {
			return errors.Join(err, errors.New("nothing was applied"))
		}
		c.print(in, name, report)
		return nil
	})
}

func (c applyCommand) print(in invocation, name string, report models.InventoryReport) {
	switch {
	case len(report.Changes)+len(report.Kept) == 0:
		in.printf("Nothing to change: all is as %s describes.\n", name)
	case len(report.Changes) == 0:
		in.printf("Nothing to change: %s has nothing new.\n", name)
	case c.DryRun:
		in.printf("This is a dry run, and changes nothing. Applying %s would report:\n", name)
	}
	for _, change := range report.Changes {
		in.printf("%s\n", change)
	}
	in.printExcesses(report.Excesses)
	if len(report.Kept) > 0 {
		in.printf("\nThese were changed on pages, and stay so unless you add --overwrite:\n")
	}
	for _, kept := range report.Kept {
		in.printf("  %s\n", kept)
	}
}

func (in invocation) printExcesses(excesses []models.Excess) {
	for _, excess := range excesses {
		in.printf("\n%s. Nothing was cancelled.\n", excess.What)
		for _, b := range excess.Bookings {
			in.printf("  booking %s, %q, of %q in %s, from %s to %s\n", b.ID, b.Name, b.Owner.Label(), b.Community.Name, b.Start, b.End)
		}
	}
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
