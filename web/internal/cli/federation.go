package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/web/internal/app"
)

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
	case len(report.Changes)+len(report.Kept)+len(report.Unfiled) == 0:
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
	if len(report.Ineffective) > 0 {
		in.printf("\nThese settings have no effect, and can be removed:\n  %s\n", strings.Join(report.Ineffective, "\n  "))
	}
	if len(report.Unfiled) > 0 {
		in.printf("\nThese are in no file, and would stay:\n  %s\n", strings.Join(report.Unfiled, "\n  "))
	}
}

func (in invocation) printExcesses(excesses []models.Excess) {
	for _, excess := range excesses {
		in.printf("\n%s. Nothing was cancelled.\n", excess.What)
		in.printBookings(excess.Bookings)
	}
}

func (in invocation) printBookings(bookings []models.Booking) {
	for _, b := range bookings {
		in.printf("  booking %s, %q, of %q in %s, from %s to %s\n", b.ID, b.Name, b.Owner.Label(), b.Community.Name, b.Start, b.End)
	}
}

type exportCommand struct{}

func (exportCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		text, err := a.Federation.Export(ctx, models.System())
		in.printf("%s", text)
		return err
	})
}

// namedThing is the arguments that name one.
type namedThing struct {
	Kind models.Noun `arg:"" enum:"site,pool,community,contract" help:"site, pool, community or contract."`
	Name string      `arg:"" help:"Its name."`
}

func (t namedThing) change(ctx context.Context, in invocation, change func(*federation.Service) (models.InventoryReport, error)) error {
	return in.withApp(ctx, func(a *app.App) error {
		report, err := change(a.Federation)
		if errors.Is(err, models.ErrNotFound) {
			return fmt.Errorf("there is no %s %q: berth admin export lists them", t.Kind, t.Name)
		}
		if inUse, is := errors.AsType[*models.InUse](err); is {
			in.printBookings(inUse.Bookings)
		}
		if err == nil {
			in.printf("%s\n", cmp.Or(strings.Join(report.Changes, "\n"), "Nothing to change."))
		}
		return err
	})
}

type renameCommand struct {
	namedThing
	To string `arg:"" name:"new-name" help:"Letters, digits, dots, hyphens and underscores."`
}

func (c renameCommand) Run(ctx context.Context, in invocation) error {
	return c.change(ctx, in, func(s *federation.Service) (models.InventoryReport, error) {
		return s.Rename(ctx, models.System(), models.Renaming{Noun: c.Kind, From: c.Name, To: c.To})
	})
}

type retireCommand struct {
	namedThing
	Undo bool `env:"-" help:"Bring a site or a community back."`
}

func (c retireCommand) Run(ctx context.Context, in invocation) error {
	return c.change(ctx, in, func(s *federation.Service) (models.InventoryReport, error) {
		if c.Undo {
			return s.BringBack(ctx, models.System(), c.Kind, c.Name)
		}
		return s.Retire(ctx, models.System(), c.Kind, c.Name)
	})
}
