package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// KeyFile is the file in the data folder that has the key with which the database's secrets are sealed.
const KeyFile = "berth.key"

func useKey(ctx context.Context, st *store.Store, settings Settings) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	path := filepath.Join(settings.Data, KeyFile)
	err = st.UseKeyFile(ctx, path, fmt.Sprintf("on %s in %s", host, settings.Data))
	if errors.Is(err, store.ErrWrongKey) {
		return fmt.Errorf("%w: give every process the same BERTH_DATA, or copy %s there from that folder or out of a backup; if it is lost for good, run berth admin forget-key", err, KeyFile)
	}
	return err
}

// ForgetKey lets an installation whose key is lost open again, at the cost of all that was sealed.
func ForgetKey(ctx context.Context, settings Settings, clock clockwork.Clock, log *slog.Logger) error {
	settings, err := settings.Resolved()
	if err != nil {
		return err
	}
	st, err := openStore(ctx, settings, clock.Now(), log)
	if err != nil {
		return err
	}
	defer func() { _ = st.Close() }()
	switch err := useKey(ctx, st, settings); {
	case err == nil:
		return fmt.Errorf("%s in %s is the database's key, so nothing was changed", KeyFile, settings.Data)
	case !errors.Is(err, store.ErrWrongKey):
		return err
	}
	err = st.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.ForgetKey(ctx); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(models.TimeOf(clock.Now()), models.System(), "Gave up the lost key, and deleted what was sealed with it"))
	})
	if err != nil {
		return err
	}
	return useKey(ctx, st, settings)
}
