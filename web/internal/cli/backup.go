package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/backup"
)

type backupCommand struct {
	File       string `arg:"" help:"The zip file to make, or a folder in which to make one that is named by the time."`
	SkipImages bool   `help:"Leave out the files of images, to copy them in some other way."`
}

func (c backupCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		if info, err := os.Stat(c.File); err == nil && info.IsDir() {
			c.File = filepath.Join(c.File, a.Clock.Now().UTC().Format("berth-2006-01-02T150405Z.zip"))
		}
		report, err := backup.Write(ctx, a, c.File, !c.SkipImages)
		if err != nil {
			return err
		}
		in.printf("Wrote %s, with %s and %s.\n", c.File, models.Count(report.Bookings, "booking"), models.Count(report.Files, "file"))
		if report.Imageless != nil {
			in.printf("The data folder had no file for: %s.\n", strings.Join(report.Imageless, ", "))
		}
		return nil
	})
}

type restoreCommand struct {
	File string `arg:"" help:"What berth admin backup wrote."`
}

func (c restoreCommand) Run(ctx context.Context, in invocation) error {
	return in.withApp(ctx, func(a *app.App) error {
		report, err := backup.Restore(ctx, a, c.File)
		if err != nil {
			return err
		}
		in.printf("Restored %s to %s, and %s.\n", models.Count(report.Bookings, "booking"), a.Settings.Database(), models.Count(report.Files, "file"))
		for _, file := range report.Differing {
			in.printf("Left %s as it was, though the backup's differs.\n", file)
		}
		if report.Imageless != nil {
			in.printf("Copy the files of these images to %s: %s.\n", filepath.Join(a.Settings.Data, "images"), strings.Join(report.Imageless, ", "))
		}
		if report.Paused != nil {
			in.printf("These sites are paused, so that nothing made there since the backup is undone: %s.\n", strings.Join(report.Paused, ", "))
			in.printf("Start Berth, look over each site's page, and resume it there or with berth admin resume --all.\n")
		}
		return check(ctx, in, a)
	})
}
