// Package app wires Berth together: settings, the database, the services, the
// portal and the workers. It makes no decision that a service could make.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/cbc"
	"github.com/berth-portal/berth/jobs/drivers/local"
	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/movers"
	"github.com/berth-portal/berth/jobs/pollers"
	"github.com/berth-portal/berth/jobs/tunnels"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/blocks"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/features/sessions"
	"github.com/berth-portal/berth/scheduler/features/sharing"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/features/windows"
	"github.com/berth-portal/berth/scheduler/features/workflows"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
	"github.com/berth-portal/berth/web/internal/metrics"
)

// App is one process's services, on an open database.
type App struct {
	// Settings have their defaults filled in. In the demo, Data is the demo's own folder.
	Settings Settings
	Clock    clockwork.Clock
	Log      *slog.Logger

	Store        *store.Store
	Calendar     *calendar.Calendar
	Access       *access.Service
	Federation   *federation.Service
	Sites        *sites.Service
	Pools        *pools.Service
	Communities  *communities.Service
	Images       *images.Service
	Datasets     *datasets.Service
	Reservations *reservations.Service
	Usage        *usage.Service
	Contracts    *contracts.Service
	Bookings     *booking.Service
	Workflows    *workflows.Service
	Waitlist     *waitlist.Service
	Sharing      *sharing.Service
	Sessions     *sessions.Service
	Blocks       *blocks.Service
	Instruments  *instruments.Service
	Links        *links.Service
	Files        *files.Service
	Windows      *windows.Service
	Queues       *queues.Service
	Maintenance  *maintenance.Service
	Licences     *licences.Service
	Outages      *outages.Service
	Comparisons  *comparisons.Service
	Statements   *statements.Service

	metrics *metrics.Metrics
}

// Open makes the data folder and migrates the database, if no command has yet.
func Open(ctx context.Context, settings Settings, clock clockwork.Clock, log *slog.Logger) (*App, error) {
	settings, err := settings.Resolved()
	if err != nil {
		return nil, err
	}
	st, err := openStore(ctx, settings, clock.Now(), log)
	if err != nil {
		return nil, err
	}
	if err := keepDemoApart(ctx, st, settings); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	if err := useKey(ctx, st, settings); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return (&App{Settings: settings, Log: log, Store: st}).WithClock(clock), nil
}

// WithClock gives the services anew, on the same database, with another clock.
func (a *App) WithClock(clock clockwork.Clock) *App {
	st := a.Store
	cal := calendar.New(st, clock)
	folder, _ := a.Settings.disks() // Open has checked the settings.
	bookings := booking.New(st, cal)
	waiting := waitlist.New(st, cal)
	services := &App{
		Settings: a.Settings, Clock: clock, Log: a.Log, Store: st, Calendar: cal,
		Access:       access.New(st, clock),
		Federation:   federation.New(st, cal, folder),
		Sites:        sites.New(st, cal),
		Pools:        pools.New(st, cal),
		Communities:  communities.New(st, cal),
		Images:       images.New(st, cal, clock, folder),
		Datasets:     datasets.New(st, cal, clock, movers.Shell{}),
		Reservations: &reservations.Service{Store: st, Calendar: cal, Reserver: slurm.Driver{}},
		Usage:        usage.New(st, cal),
		Contracts:    contracts.New(st, cal),
		Bookings:     bookings,
		Queues:       queues.New(st, cal, waiting),
		Workflows:    workflows.New(st, cal, bookings),
		Waitlist:     waiting,
		Sharing:      sharing.New(st, cal, bookings),
		Sessions:     sessions.New(st, cal),
		Blocks:       blocks.New(st, cal),
		Instruments:  instruments.New(st, cal),
		Links:        links.New(st, cal, clock, links.Network{Dial: tunnels.Dial, NodeAddress: slurm.Driver{}.AddressOf}),
		Files:        files.New(st, cal, clock, map[models.Driver]site.FileServer{models.DriverSlurm: slurm.Driver{}, models.DriverLocal: a.localDriver()}),
		Windows:      windows.New(st, cal, waiting),
		Licences:     licences.New(st, cal, clock, pollers.Run),
		Maintenance:  maintenance.New(st, cal),
		Outages:      outages.New(st, cal),
		Comparisons:  comparisons.New(st, cal, filepath.Join(a.Settings.Data, "replays")),
		Statements:   statements.New(st, cal),
	}
	services.metrics = metrics.New(func(ctx context.Context) (models.Backlog, error) { return st.Backlog(ctx, cal.Now()) })
	cal.Locked, bookings.Refused = services.metrics.Locked, services.metrics.Refused
	bookings.CheckInputs = services.Files.CheckInputs
	solver := cbc.Find()
	services.Queues.Solver, services.Comparisons.Solver = solver, solver
	services.Comparisons.Quotas = folder.Quotas
	services.useOrigins()
	return services
}

func (a *App) localDriver() local.Driver {
	driver := local.Driver{Folder: filepath.Join(a.Settings.Data, "local"), AllowOwnAccount: a.Settings.Demo}
	if a.Settings.Demo {
		driver.Program, _ = os.Executable() // Without it, only the demo's notepad fails.
	}
	return driver
}

// Close lets go of the database, and of the sites.
func (a *App) Close() error {
	a.Files.Close()
	return a.Store.Close()
}

func openStore(ctx context.Context, settings Settings, now time.Time, log *slog.Logger) (*store.Store, error) {
	if err := os.MkdirAll(settings.Data, 0o700); err != nil {
		return nil, fmt.Errorf("BERTH_DATA: %w", err)
	}
	if settings.DatabaseURL != "" {
		st, err := store.OpenPostgres(ctx, settings.DatabaseURL)
		if err != nil {
			return nil, fmt.Errorf("BERTH_DATABASE_URL: %w", err)
		}
		return st, nil
	}
	// SQLite would let everyone read a file that it made, and the folder may not be our own.
	path := settings.sqliteFile()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		// A mistyped BERTH_DATA would otherwise pass for an installation with nothing in it.
		log.InfoContext(ctx, "making a new database", "path", path)
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("BERTH_DATA: %w", err)
	}
	aside := path + now.UTC().Format(".before-upgrade-2006-01-02T150405Z")
	return store.UpgradeSQLite(ctx, path, aside, func() {
		log.WarnContext(ctx, "copied the database before upgrading it; delete the copy once all is well", "copy", aside)
	})
}
