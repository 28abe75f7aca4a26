// Package backup writes an installation to one zip file, and reads it back. Whichever database it came
// from, the file has it as SQLite, so the ordinary migrations bring an old backup up to date.
package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
)

const (
	// databaseEntry and dataEntry are the names in the zip file. They are a promise to every backup that was ever made.
	databaseEntry, dataEntry = "berth.db", "data/"
	// keyEntry has the key with which the database's secrets are sealed. The first release's backups have none.
	keyEntry = "berth.key"
	// scratch begins the name of a folder for the database on its way, which may be too large for /tmp.
	scratch = ".backup-"
)

// errUnused is what wrong settings lead to, since the first command makes a database. A backup of that would be a false comfort.
var errUnused = errors.New("there is nothing to back up")

// Report says what was written or read.
type Report struct {
	Bookings, Files int
	// Imageless are the versions of images that are in the catalogue, and whose files are not there.
	Imageless []string
	// Differing are the files that a restore found with other content, and left.
	Differing []string
	// Paused are the sites that a restore has paused.
	Paused []string
}

// Write makes a backup, as of the instant at which it begins. The file is whole or absent, and never replaces another.
func Write(ctx context.Context, a *app.App, file string, withImages bool) (report Report, err error) {
	if err := checkDestination(a.Settings.Data, file); err != nil {
		return report, err
	}
	err = withScratch(a.Settings.Data, func(database string) error {
		if err := a.Store.SaveAs(ctx, database); err != nil {
			return fmt.Errorf("copy the database: %w", err)
		}
		inventory, err := summarise(ctx, database, &report)
		if errors.Is(err, errUnused) {
			return fmt.Errorf("%w in %s: give this command the portal's BERTH_DATA and BERTH_DATABASE_URL", err, a.Settings.Database())
		}
		if err != nil {
			return err
		}
		return create(file, 0o600, func(out io.Writer) error {
			w := writer{Writer: zip.NewWriter(out), data: a.Settings.Data, withImages: withImages, added: map[string]bool{}}
			if err := w.addFile(ctx, databaseEntry, database); err != nil {
				return err
			}
			if err := w.addFile(ctx, keyEntry, filepath.Join(a.Settings.Data, app.KeyFile)); err != nil {
				return err
			}
			if err := w.addFolder(ctx, "."); err != nil {
				return err
			}
			report.Files = len(w.added)
			if withImages {
				report.Imageless = imageless(inventory, func(name string) bool { return w.added[name] })
			}
			return w.Close()
		})
	})
	return report, err
}

func checkDestination(data, file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces nothing: choose another name", file)
	}
	whole, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	if strings.HasPrefix(whole, data+string(filepath.Separator)) {
		return fmt.Errorf("%s is in the data folder, so each backup would hold the last: choose another folder", file)
	}
	// Tried now, since copying the database may take minutes.
	trial, err := os.MkdirTemp(filepath.Dir(file), scratch)
	if err != nil {
		return fmt.Errorf("%s cannot be written (%w): make its folder for Berth's account, or choose another", file, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Remove(trial)
}

// summarise also proves that the copy opens.
func summarise(ctx context.Context, database string, report *Report) (_ *models.Inventory, err error) {
	saved, err := store.OpenSQLite(ctx, database)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, saved.Close()) }()
	if err := saved.CanFill(ctx, saved); !errors.Is(err, store.ErrInUse) {
		return nil, cmp.Or(err, errUnused)
	}
	if report.Bookings, err = saved.BookingsEver(ctx); err != nil {
		return nil, err
	}
	return saved.Inventory(ctx)
}

func imageless(inventory *models.Inventory, has func(name string) bool) (versions []string) {
	for _, image := range inventory.Images {
		for _, version := range image.Versions {
			if !has("images/" + version.Digest) {
				versions = append(versions, fmt.Sprintf("%s@%d", image.Name, version.Number))
			}
		}
	}
	return versions
}

type writer struct {
	*zip.Writer
	data       string
	withImages bool
	added      map[string]bool
}

// isImage also covers the copies that a local site's hosts have.
func isImage(name string) bool {
	return strings.HasPrefix(name, "images/") || strings.HasPrefix(name, "local/images/")
}

// belongs leaves out the live database and its key, the demo, and what is only passing through.
func belongs(name string) bool {
	for _, pattern := range []string{"berth.db*", app.KeyFile + "*", "demo", "lost+found", scratch + "*", "images/arriving-*"} {
		if matches, _ := path.Match(pattern, name); matches {
			return false
		}
	}
	return true
}

// addFolder follows links, since images are often kept on another disk, and ignores what goes meanwhile.
func (w writer) addFolder(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(filepath.Join(w.data, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.add(ctx, path.Join(folder, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (w writer) add(ctx context.Context, name string) error {
	if !belongs(name) || isImage(name) && !w.withImages {
		return nil
	}
	source := filepath.Join(w.data, name)
	switch info, err := os.Stat(source); {
	case err != nil:
		return err
	case info.IsDir():
		return w.addFolder(ctx, name)
	case !info.Mode().IsRegular():
		return nil
	}
	if err := w.addFile(ctx, dataEntry+name, source); err != nil {
		return err
	}
	w.added[name] = true
	return nil
}

func (w writer) addFile(ctx context.Context, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Modified: info.ModTime(), Method: zip.Deflate}
	header.SetMode(info.Mode() & 0o700)
	if isImage(strings.TrimPrefix(name, dataEntry)) {
		header.Method = zip.Store // Compressing them would take hours.
	}
	entry, err := w.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, interruptible{ctx, file})
	}
	return err
}
