package federation

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Rename gives a site, pool, community or contract another name, in all that refers to it. The log and the ledger keep the names of their day.
func (s *Service) Rename(ctx context.Context, actor models.Actor, r models.Renaming) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		if _, err := find(ctx, e.Tx.Store, r.Noun, r.From); err != nil {
			return err
		}
		r.To = c.In("name").Name(r.To)
		if c.Failed() || r.To == r.From {
			return c.Err()
		}
		if err := checkFree(ctx, e, r); err != nil {
			return err
		}
		e.Note("Renamed %s %s to %s", r.Noun, r.From, r.To)
		if err := keepSlurmsName(ctx, e, r); err != nil {
			return err
		}
		if err := e.Tx.Rename(ctx, r); err != nil {
			return err
		}
		if err := renameInRecord(ctx, e.Tx.Store, r); err != nil {
			return err
		}
		return renameInCalendar(ctx, e, r)
	})
}

// named is what any of the nouns has.
type named struct {
	id, community models.ID
	retired       bool
}

func find(ctx context.Context, st *store.Store, noun models.Noun, name string) (named, error) {
	if !check.PlainName.MatchString(name) {
		return named{}, models.ErrNotFound
	}
	if noun == models.CommunityNoun {
		community, err := st.CommunityNamed(ctx, name)
		if err != nil {
			return named{}, err
		}
		return named{community.ID, community.ID, community.Retired}, nil
	}
	if noun == models.ContractNoun {
		contract, err := st.ContractNamed(ctx, name)
		if err != nil {
			return named{}, err
		}
		return named{contract.ID, contract.CommunityID, contract.Standing == models.Ended}, nil
	}
	inv, err := st.Inventory(ctx)
	if err != nil {
		return named{}, err
	}
	if site := inv.SiteNamed(name); site != nil && noun == models.SiteNoun {
		return named{id: site.ID, retired: site.Retired}, nil
	}
	if pool := inv.PoolNamed(name); pool != nil && noun == models.PoolNoun {
		return named{id: pool.ID, retired: pool.Size == 0}, nil
	}
	return named{}, models.ErrNotFound
}

// checkFree lets a thing change only the case of its own name.
func checkFree(ctx context.Context, e *edit.Edit, r models.Renaming) error {
	names, err := e.Tx.Names(ctx, string(r.Noun))
	if i := slices.IndexFunc(names, func(name string) bool { return name != r.From && strings.EqualFold(name, r.To) }); i >= 0 {
		return models.InvalidField("name", "there is a %s %s already: choose another name", r.Noun, names[i])
	}
	if err != nil || r.Noun != models.ContractNoun {
		return err
	}
	// Versions go by name, so the two histories would be joined.
	if _, err := e.Tx.LatestVersion(ctx, r.To); !errors.Is(err, models.ErrNotFound) {
		return cmp.Or(err, models.InvalidField("name", "a contract %s was once asked for: choose another name", r.To))
	}
	return nil
}

// keepSlurmsName is for a licence that its cluster knows by the pool's own name.
func keepSlurmsName(ctx context.Context, e *edit.Edit, r models.Renaming) error {
	pool := e.Before.PoolNamed(r.From)
	if r.Noun != models.PoolNoun || pool.Kind != models.PoolLicence {
		return nil
	}
	if feature := pool.Server.Feature; feature == r.From {
		e.Note("Its licence server still calls it %s: give it licence_server.feature in the federation file", feature)
	}
	stored := e.Before.Site(pool.SiteID)
	if stored == nil || stored.Driver != models.DriverSlurm || stored.Settings.Slurm.Licences[r.From] != "" {
		return nil
	}
	site := *stored
	site.Settings.Slurm.Licences = map[string]string{r.From: r.From}
	maps.Copy(site.Settings.Slurm.Licences, stored.Settings.Slurm.Licences)
	e.Note("Slurm at %s still calls it %s: add slurm.licences: {%s: %[2]s} to the federation file", site.Name, r.From, r.To)
	return e.Tx.SaveSite(ctx, &site)
}

// renameInCalendar brings the names that every process has cached up to date with the stored ones.
func renameInCalendar(ctx context.Context, e *edit.Edit, r models.Renaming) error {
	e.Tx.InventoryChanged()
	var edits []models.Edit
	switch r.Noun {
	case models.PoolNoun:
		uses, err := e.Tx.UsesSince(ctx, e.Tx.Now)
		if err != nil {
			return err
		}
		for _, use := range uses {
			if use.Pools[r.To] > 0 {
				edits = append(edits, models.Edit{Uncount: &use, Count: &use})
			}
		}
	case models.SiteNoun:
		for _, h := range holdsFromNow(e) {
			if slices.ContainsFunc(h.Inputs, func(in models.Input) bool { return in.Source == r.From }) {
				renamed := *h
				renamed.Inputs = slices.Clone(h.Inputs)
				r.InInputs(&renamed.Inputs)
				edits = append(edits, models.Edit{Drop: []models.Hold{*h}, Put: []models.Hold{renamed}})
			}
		}
	default:
	}
	for _, change := range edits {
		if err := e.Tx.Apply(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func holdsFromNow(e *edit.Edit) (holds []*models.Hold) {
	for _, site := range e.Before.Sites {
		holds = slices.AppendSeq(holds, e.Tx.Snapshot().HostHolds(site.ID, e.FromNow()))
	}
	for _, pool := range e.Before.Pools {
		holds = slices.AppendSeq(holds, e.Tx.Snapshot().PoolHolds(pool.ID, e.FromNow()))
	}
	return holds
}

// PresentName gives what a thing that the actor may know of is called now.
func (s *Service) PresentName(ctx context.Context, actor models.Actor, noun models.Noun, former string) (string, error) {
	if err := actor.Allow(true); err != nil {
		return "", err
	}
	present, err := s.store.FormerNames(ctx, noun)
	if err != nil {
		return "", err
	}
	thing, err := find(ctx, s.store, noun, present[former])
	if err == nil && noun == models.ContractNoun && !actor.Sees(thing.community) {
		return "", models.ErrNotFound
	}
	return present[former], err
}

// Find tells an operator whether there is such a thing.
func (s *Service) Find(ctx context.Context, actor models.Actor, noun models.Noun, name string) error {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return err
	}
	_, err := find(ctx, s.store, noun, name)
	return err
}
