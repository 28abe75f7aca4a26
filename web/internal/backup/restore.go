package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
)

// Restore reads a backup into an installation that has not been used. The
// rows come last and all at once, so one that was cut short can be run again.
func Restore(ctx context.Context, a *app.App, file string) (report Report, err error) {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return report, fmt.Errorf("%s is cut short, or is not from berth admin backup", file)
	}
	if err != nil {
		return report, err
	}
	defer func() { _ = archive.Close() }()
	i := slices.IndexFunc(archive.File, func(entry *zip.File) bool { return entry.Name == databaseEntry })
	if i < 0 {
		return report, fmt.Errorf("%s has no %s, so it is not from berth admin backup", file, databaseEntry)
	}
	err = withScratch(a.Settings.Data, func(database string) error {
		if err := extract(ctx, archive.File[i], database); err != nil {
			return err
		}
		saved, err := store.OpenSQLite(ctx, database)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		defer func() { _ = saved.Close() }()
		return report.restore(ctx, a, saved, &archive.Reader)
	})
	if errors.Is(err, store.ErrInUse) {
		err = fmt.Errorf("%w\nnothing in %s was changed: restore into an empty BERTH_DATA, or with the BERTH_DATABASE_URL of an empty database", err, a.Settings.Database())
	}
	return report, err
}

func (r *Report) restore(ctx context.Context, a *app.App, saved *store.Store, archive *zip.Reader) error {
	demo, err := saved.IsDemo(ctx)
	if err != nil {
		return err
	}
	if demo != a.Settings.Demo {
		return errors.New("the demo signs anyone in, so only its own backups are restored with --demo, and those only so")
	}
	if err := a.Store.CanFill(ctx, saved); err != nil {
		return err
	}
	if err := reseal(ctx, a, saved, archive); err != nil {
		return err
	}
	// Until the rows are in, a worker would take the images for unused.
	if err := a.Store.PutOffTidying(ctx, a.Calendar.Now()); err != nil {
		return err
	}
	for _, entry := range archive.File {
		if err := r.restoreFile(ctx, a.Settings.Data, entry); err != nil {
			return err
		}
	}
	inventory, err := saved.Inventory(ctx)
	if err != nil {
		return err
	}
	r.Imageless = imageless(inventory, func(name string) bool {
		_, err := os.Stat(filepath.Join(a.Settings.Data, name))
		return err == nil
	})
	if r.Bookings, err = saved.BookingsEver(ctx); err != nil {
		return err
	}
	if err := saved.Transaction(ctx, func(tx *store.Store) error { return r.guardLaterWork(ctx, tx, inventory, a.Calendar.Now()) }); err != nil {
		return err
	}
	return a.Store.Fill(ctx, saved)
}

// skippedIDs is more bookings than are likely to have been made since a backup.
const skippedIDs = 1_000_000

// guardLaterWork keeps a restored database from harming what was booked after its backup. Slurm's
// reservations and the links in mail name those bookings by ID, so no new booking may get one of theirs.
func (r *Report) guardLaterWork(ctx context.Context, tx *store.Store, inventory *models.Inventory, now models.Time) error {
	for _, at := range inventory.Sites {
		if !at.Driver.CanPause() {
			continue
		}
		if err := tx.SetPaused(ctx, at.ID, true); err != nil {
			return err
		}
		if err := tx.Log(ctx, models.NewEvent(now, models.System(), "Paused site "+at.Name+", since a backup was restored")); err != nil {
			return err
		}
		r.Paused = append(r.Paused, at.Name)
	}
	last, err := tx.LastBookingID(ctx)
	if err != nil {
		return err
	}
	return tx.SkipBookingIDs(ctx, last+skippedIDs)
}

// reseal lets the installation keep its own key, which a portal that is serving has already read.
func reseal(ctx context.Context, a *app.App, saved *store.Store, archive *zip.Reader) error {
	var key []byte
	if entry, err := archive.Open(keyEntry); err == nil {
		key, _ = io.ReadAll(io.LimitReader(entry, 1024)) // One that is damaged is refused below.
		_ = entry.Close()
	}
	err := saved.ResealFor(ctx, a.Store, key)
	if errors.Is(err, store.ErrWrongKey) {
		return fmt.Errorf("%w, and the backup lacks it: put that %s in an empty BERTH_DATA, and restore into that and a new database", err, app.KeyFile)
	}
	return err
}

// restoreFile leaves a file that is there already, as all are when only the database moves.
func (r *Report) restoreFile(ctx context.Context, data string, entry *zip.File) error {
	name, isData := strings.CutPrefix(entry.Name, dataEntry)
	if !isData || entry.FileInfo().IsDir() {
		return nil
	}
	if !fs.ValidPath(name) || !belongs(name) {
		return fmt.Errorf("the backup has %q, which berth admin backup would not have written", entry.Name)
	}
	r.Files++
	target := filepath.Join(data, name)
	there, err := os.Open(target)
	if errors.Is(err, fs.ErrNotExist) {
		return extract(ctx, entry, target)
	}
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, interruptible{ctx, there})
	if uint64(size) != entry.UncompressedSize64 || sum.Sum32() != entry.CRC32 {
		r.Differing = append(r.Differing, target)
	}
	return errors.Join(err, there.Close())
}

func extract(ctx context.Context, entry *zip.File, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	err := create(target, entry.Mode()&0o700|0o400, func(out io.Writer) error {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(out, interruptible{ctx, content})
		return errors.Join(err, content.Close())
	})
	if _, ours := errors.AsType[*fs.PathError](err); err != nil && !ours && ctx.Err() == nil {
		return fmt.Errorf("the backup is damaged in %s (%w): use another copy, or an earlier backup", entry.Name, err)
	}
	return err
}
