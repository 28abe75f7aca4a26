package federation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// refuseFormerNames keeps a file from making a second thing of one that was renamed.
// A file that describes both names means two things.
func (a *applier) refuseFormerNames(ctx context.Context) error {
	described, mentioned := a.file.namesByPath()
	for _, noun := range models.Nouns() {
		present, err := a.Tx.FormerNames(ctx, noun)
		if err != nil {
			return err
		}
		names := slices.Collect(maps.Values(described[noun]))
		maps.Copy(mentioned[noun], described[noun])
		for path, name := range mentioned[noun] {
			if now := present[name]; now != "" && (!slices.Contains(names, now) || !slices.Contains(names, name)) {
				a.conflicts.Add(path, "%s %s has been renamed to %s: write that wherever the file has the old name", noun, name, now)
			}
		}
	}
	return a.file.list(a.conflicts)
}

// namesByPath gives those of the things that the file describes, and those that it mentions where no check would find them unknown.
func (f *file) namesByPath() (described, mentioned map[models.Noun]map[string]string) {
	empty := func() map[models.Noun]map[string]string {
		return map[models.Noun]map[string]string{models.SiteNoun: {}, models.PoolNoun: {}, models.CommunityNoun: {}, models.ContractNoun: {}}
	}
	described, mentioned = empty(), empty()
	describe := func(noun models.Noun, entry check.Checker, name string) {
		described[noun][entry.In("name").Path] = strings.TrimSpace(name)
	}
	mention := func(noun models.Noun, c check.Checker, byName map[string]string) {
		for name := range byName {
			mentioned[noun][c.In(name).Path] = name
		}
	}
	for i, site := range f.Sites {
		c := f.check.In("sites").Item(i)
		describe(models.SiteNoun, c, site.Name)
		mention(models.PoolNoun, c.In("slurm").In("licences"), site.Slurm.Licences)
		mention(models.ContractNoun, c.In("slurm").In("accounts"), site.Slurm.Accounts)
		mention(models.ContractNoun, c.In("slurm").In("qos"), site.Slurm.QOS)
	}
	for i, pool := range f.Pools {
		describe(models.PoolNoun, f.check.In("pools").Item(i), pool.Name)
	}
	for i, community := range f.Communities {
		c := f.check.In("communities").Item(i)
		describe(models.CommunityNoun, c, community.Name)
		for j, contract := range community.Contracts {
			describe(models.ContractNoun, c.In("contracts").Item(j), contract.Name)
		}
	}
	return described, mentioned
}

// renamedThing gives what a thing of the record is called after a renaming. The name of its site, pool, community or contract comes last.
func renamedThing(thing string, r models.Renaming) string {
	rest, ends := strings.CutSuffix(thing, " "+r.From)
	before := rest[strings.LastIndexByte(rest, ' ')+1:]
	if ends && slices.Contains(map[models.Noun][]string{
		models.SiteNoun: {"site", "at"}, models.PoolNoun: {"pool"}, models.CommunityNoun: {"community", "of"}, models.ContractNoun: {"contract"},
	}[r.Noun], before) {
		return rest + " " + r.To
	}
	return thing
}

// renameInRecord lets what pages have changed stay known under the new name.
func renameInRecord(ctx context.Context, st *store.Store, r models.Renaming) error {
	entries, err := st.AppliedEntries(ctx)
	if err != nil {
		return err
	}
	back := models.Renaming{Noun: r.Noun, From: r.To, To: r.From}
	for i := range entries {
		entry := &entries[i]
		// A pool that was deleted may have had the new name.
		entry.Things = slices.DeleteFunc(entry.Things, func(thing string) bool { return renamedThing(thing, back) != thing })
		for j, thing := range entry.Things {
			entry.Things[j] = renamedThing(thing, r)
		}
		entry.ID, entry.Given = 0, renamedValues(entry.Given, r)
	}
	return st.ReplaceAppliedEntries(ctx, entries)
}

// renamedValues follows a renaming into the values that a file gave, so that mending the file counts as no change to them.
func renamedValues(given map[string]string, r models.Renaming) map[string]string {
	lists := map[models.Noun][]string{
		models.SiteNoun: {"site", "sites", "between", "valid_sites", "forbidden_sites", "data.forbidden_sites"},
		models.PoolNoun: {"licence"}, models.CommunityNoun: {"owner", "readers", "entitled"}, models.ContractNoun: {"default"},
	}
	renamed := map[string]string{}
	for key, value := range given {
		if slices.Contains(lists[r.Noun], key) {
			items := strings.Split(value, ", ")
			for i, item := range items {
				if name, _, _ := strings.Cut(item, ": "); name == r.From {
					items[i] = r.To + item[len(name):]
				}
			}
			value = strings.Join(check.SortedSet(items), ", ")
		}
		for _, byPool := range []string{"prices.pool_hour.", "pools."} {
			if r.Noun == models.PoolNoun && key == byPool+r.From {
				key = byPool + r.To
			}
		}
		renamed[key] = value
	}
	return renamed
}
