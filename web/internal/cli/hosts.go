package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/web/internal/app"
)

type importHostsCommand struct {
	Site   string `required:"" env:"-" placeholder:"NAME" help:"The site whose hosts they are."`
	DryRun bool   `env:"-" help:"Print what would change, and change nothing."`
	File   string `arg:"" predictor:"file" help:"CSV or xlsx, up to 16MiB, with the columns name, cores and memory; or - for standard input."`
}

func (c importHostsCommand) Run(ctx context.Context, in invocation) error {
	return withFile(c.File, func(name string, file io.Reader) error {
		return in.withApp(ctx, func(a *app.App) error {
			result, err := a.Sites.ImportHosts(ctx, models.System(), c.Site, file, func(*display.Import) bool { return !c.DryRun })
			if err != nil {
				return errors.Join(byRow(name, aboutSite(c.Site, err)), errors.New("nothing was imported"))
			}
			in.printImport(result)
			return nil
		})
	})
}

func (in invocation) printImport(result *display.Import) {
	for _, change := range result.Changes {
		verb := "change"
		if change.New {
			verb = "add"
		}
		in.printf("%-6s %s: %s\n", verb, change.Who, change.What)
	}
	if len(result.Ignored) > 0 {
		in.printf("Columns that Berth does not know, and leaves out: %q\n", result.Ignored)
	}
	in.printf("%s\n", result.Summary("host"))
	if result.Applied {
		in.printExcesses(result.Excesses)
		return
	}
	for _, excess := range result.Excesses {
		excess.What = models.Count(len(excess.Bookings), "booking") + " would no longer fit"
		in.printExcesses([]models.Excess{excess})
	}
}

// byRow gives each fault of a file a line.
func byRow(file string, err error) error {
	invalid, ok := errors.AsType[models.Invalid](err)
	if !ok {
		return err
	}
	lines := make([]string, len(invalid))
	for i := range invalid {
		lines[i] = file + ": " + invalid[i:i+1].Error()
	}
	return errors.New(strings.Join(lines, "\n"))
}

func aboutSite(name string, err error) error {
	if errors.Is(err, models.ErrNotFound) {
		return fmt.Errorf("--site: there is no site %q; add it with berth admin apply, or on the portal", name)
	}
	return err
}

type exportHostsCommand struct {
	Site string `required:"" env:"-" placeholder:"NAME" help:"The site whose hosts to print."`
}

func (c exportHostsCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		table, err := a.Sites.ExportHosts(ctx, models.System(), c.Site)
		if err != nil {
			return aboutSite(c.Site, err)
		}
		err = table.WritePlain(in.out)
		return err
	})
}
