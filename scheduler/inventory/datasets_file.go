package inventory

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
)

func (a *applier) datasets(ctx context.Context) error {
	around, err := a.surroundings(ctx)
	if err != nil {
		return err
	}
	around.sites = a.siteNames
	for _, community := range a.file.Communities {
		around.communities[strings.TrimSpace(community.Name)] = true
	}
	described := map[string]bool{}
	taken, err := storedNames(ctx, a.tx.Store, "dataset")
	for i, entry := range a.file.Datasets {
		c := a.file.check.in("datasets").item(i)
		dataset, wanted := a.mergeDataset(c, entry, around)
		c.in("name").once(described, dataset.Name)
		taken.use(c.in("name"), dataset.Name)
		if !wanted {
			continue
		}
		if len(dataset.Replicas) == 0 {
			c.in("replicas").reject("", "list where it is, each with a site and a path")
		}
		a.checkContentChange(c, &dataset)
		a.later(func() error { return a.putDataset(ctx, dataset) })
	}
	return err
}

// mergeDataset gives a dataset as it is to be stored. It is not wanted if it stays removed.
func (a *applier) mergeDataset(c checker, entry datasetEntry, around surroundings) (dataset models.Dataset, wanted bool) {
	dataset = entry.check(c, around)
	m, merged := a.merger(c, "dataset "+dataset.Name), SpecOfDataset(&dataset)
	stored := a.before.DatasetNamed(dataset.Name)
	if stored != nil {
		m.merge(&merged, SpecOfDataset(stored), func(c checker) { dataset = merged.check(c, around) })
		dataset.Replicas = stored.Replicas
	}
	wanted = stored != nil || m.creates(merged)
	sites := map[string]bool{}
	for i, spec := range entry.Replicas {
		c := c.in("replicas").item(i)
		replica := spec.check(c, a.siteNames)
		c.in("site").once(sites, replica.Site)
		c.in("path").checkOutsideCache(replica, a.before.SiteNamed(replica.Site))
		m := a.merger(c, "replica of "+dataset.Name+" at "+replica.Site)
		if stored == nil && (wanted || m.last == nil) {
			m.adds(ReplicaSpec{replica.Site, replica.Path})
		} else if !m.takesReplica(&dataset, stored, replica) {
			continue
		}
		dataset.Replicas = withReplica(dataset.Replicas, replica)
	}
	return dataset, wanted
}

// takesReplica reports whether the file's replica is to be stored. The stored dataset is nil if it stays removed.
func (m *merger) takesReplica(dataset, stored *models.Dataset, replica models.Replica) bool {
	spec := ReplicaSpec{replica.Site, replica.Path}
	thing := "dataset " + dataset.Name
	h := m.a.history
	switch {
	case m.last != nil:
	case m.a.record.last[thing] == nil && h(thing).filed != "" && strings.Contains(h(thing).since, " "+replica.Site+":"+replica.Path+" "):
		m.assume(valuesOf(spec))
	case stored.ReplicaAt(replica.Site) != nil && (m.a.record.last[thing] != nil || h(thing).since != ""):
		m.assume(nil)
	}
	if stored == nil || stored.ReplicaAt(replica.Site) == nil {
		return m.creates(spec)
	}
	m.given["site"] = replica.Site
	return m.takes("path", replica.Path, stored.ReplicaAt(replica.Site).Path)
}
