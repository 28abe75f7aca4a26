package federation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// ApplyOptions change how a federation file is applied.
type ApplyOptions struct {
	// DryRun reports what would change, and changes nothing.
	DryRun bool
	// Overwrite lets every value in the file win over what was changed on pages.
	Overwrite bool
}

// ErrBothChanged comes with the list of values that were changed both in the file and on a page.
var ErrBothChanged = errors.New("the file conflicts with changes made on pages")

// Apply is ApplyWith no options.
func (s *Service) Apply(ctx context.Context, actor models.Actor, fileName string, r io.Reader) (models.InventoryReport, error) {
	return s.ApplyWith(ctx, actor, fileName, r, ApplyOptions{})
}

// ApplyWith makes all the changes that a federation file has had since it was last applied, or
// none, and then lists every fault or conflict with its line. It deletes nothing but the roles
// and logins that the file no longer gives. The file decides which commands Berth runs, so
// it must never come through HTTP.
func (s *Service) ApplyWith(ctx context.Context, actor models.Actor, fileName string, r io.Reader, options ApplyOptions) (models.InventoryReport, error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return models.InventoryReport{}, err
	}
	f, err := readFile(fileName, r)
	if err != nil {
		return models.InventoryReport{}, err
	}
	arrivals, err := s.receiveImages(ctx, f)
	for _, arrival := range arrivals {
		defer arrival.Discard()
	}
	if err != nil {
		return models.InventoryReport{}, err
	}
	return edit.Write(ctx, s.calendar, actor, func(e *edit.Edit) error {
		a := &applier{Edit: e, ApplyOptions: options, file: f, arrivals: arrivals, siteIDs: map[string]models.ID{}, retiredSites: map[string]bool{}}
		a.readHistories = func() (map[string]history, error) { return histories(ctx, e) }
		if err := a.checkAndWrite(ctx); err != nil {
			return err
		}
		if options.DryRun && options.Overwrite {
			if err := a.listUnfiled(ctx); err != nil {
				return err
			}
		}
		if options.DryRun {
			return cmp.Or(e.AdjustCalendar(ctx), edit.ErrUnchanged)
		}
		return a.keepAll(ctx)
	})
}

// applier checks a file section by section, and queues the writes that are
// made once the whole of it has proved right.
type applier struct {
	*edit.Edit
	ApplyOptions
	file   *file
	writes []func() error
	// arrivals are the files of the images, in the order of their entries.
	arrivals []*disks.Arrival
	// keptArrivals are those that a version has.
	keptArrivals []*disks.Arrival
	// versionLocks wait until the images that they name are written.
	versionLocks []func() error
	// lastWrites come after all others.
	lastWrites []func() error
	// retiredSites are those in the file that are to be.
	retiredSites map[string]bool
	lostRoles    []lostRole

	record    record
	conflicts models.Invalid
	// histories are nil until a thing without a record needs them.
	histories     map[string]history
	readHistories func() (map[string]history, error)
	historyErr    error

	// siteNames and poolNames are all that will exist, stored or described.
	siteNames, poolNames map[string]bool
	// siteIDs gains the new sites as they are written.
	siteIDs map[string]models.ID
}

func (a *applier) checkAndWrite(ctx context.Context) (err error) {
	if a.record, err = loadRecord(ctx, a.Tx.Store); err != nil {
		return err
	}
	for _, checkSection := range []func(context.Context) error{a.refuseFormerNames, a.sites, a.pools, a.applications, a.templates, a.communities, a.images, a.datasets, a.operators, a.limits, a.unit, a.checkPolicyNames} {
		if err := checkSection(ctx); err != nil {
			return err
		}
	}
	if err := a.refusal(); err != nil {
		return err
	}
	for _, write := range slices.Concat(a.writes, a.lastWrites) {
		if err := write(); err != nil {
			return err
		}
	}
	// Some things can be judged only once others are written.
	return a.refusal()
}

func (a *applier) refusal() error {
	switch {
	case a.historyErr != nil:
		return a.historyErr
	case a.file.check.Failed():
		return a.file.err()
	case len(a.conflicts) > 0:
		return errors.Join(a.file.list(a.conflicts), ErrBothChanged)
	}
	return nil
}

// keepAll comes last, so that a file with any fault leaves no image's file behind.
func (a *applier) keepAll(ctx context.Context) error {
	if err := a.tellOfLostRoles(ctx); err != nil {
		return err
	}
	recorded, err := a.record.save(ctx, a.Tx.Store)
	if err != nil {
		return err
	}
	a.Unreported = a.Unreported || recorded
	for _, arrival := range a.keptArrivals {
		if err := arrival.Keep(); err != nil {
			return err
		}
	}
	return nil
}

// keep adds to the report something that stays as a page left it.
func (a *applier) keep(format string, args ...any) {
	a.Report.Kept = append(a.Report.Kept, fmt.Sprintf(format, args...))
}

func (a *applier) later(write func() error) { a.writes = append(a.writes, write) }

func (a *applier) applications(ctx context.Context) error {
	var names []string
	for _, application := range session.Applications(a.Before) {
		names = append(names, application.Name)
	}
	described, taken := map[string]bool{}, edit.NewTakenNames("application", names)
	for i, spec := range a.file.Applications {
		c := a.file.check.In("applications").Item(i)
		application := spec.check(c)
		c.In("name").Unique(described, application.Name)
		taken.Use(c.In("name"), application.Name)
		a.later(func() error { return putApplication(ctx, a.Edit, application) })
	}
	return nil
}

// operators leaves the portal's operators alone unless the file speaks of them,
// so that a file about one site cannot lock them out.
func (a *applier) operators(ctx context.Context) error {
	if a.file.has("operators") || a.file.has("operator_groups") {
		operators := checkHolders(a.file.check, "operators", a.file.Operators, "operator_groups", a.file.OperatorGroups)
		a.later(func() error {
			return a.putHolders(ctx, models.Scope{Role: models.RoleOperator}, "the portal", operators)
		})
	}
	return nil
}

// limits stay as they are unless the file speaks of them. Lowering one leaves what is booked.
func (a *applier) limits(ctx context.Context) error {
	if !a.file.has("limits") {
		return nil
	}
	c, ahead := a.file.check.In("limits").In("ahead"), models.DefaultAhead
	if text := a.file.Limits.Ahead; text != "" {
		ahead = check.Parse(c, text, models.ParseLength)
		if ahead < models.Day || ahead > models.MaxAhead {
			c.Reject(text, fmt.Sprintf("write from 1 day to %d days", models.MaxAhead/models.Day))
		}
	}
	if ahead != a.Before.Ahead {
		a.later(func() error {
			a.Note("Let bookings start up to %s ahead", models.Count(ahead/models.Day, "day"))
			a.Tx.InventoryChanged()
			return a.Tx.SetAhead(ctx, ahead)
		})
	}
	return nil
}

// unit stays as it is unless the file speaks of it.
func (a *applier) unit(ctx context.Context) error {
	const longest = 12
	unit := a.file.check.In("unit").Text(a.file.Unit, longest)
	if a.file.has("unit") && unit != a.Before.Unit {
		a.later(func() error {
			a.Note("Named the unit of prices and budgets %s", cmp.Or(unit, "credits"))
			a.Tx.InventoryChanged()
			return a.Tx.SetUnit(ctx, unit)
		})
	}
	return nil
}
