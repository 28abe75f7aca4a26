package federation

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

func (a *applier) datasets(ctx context.Context) error {
	refs, err := a.ReadReferences(ctx)
	if err != nil {
		return err
	}
	refs.Sites = a.siteNames
	for _, community := range a.file.Communities {
		refs.Communities[strings.TrimSpace(community.Name)] = true
	}
	described := map[string]bool{}
	taken, err := edit.StoredNames(ctx, a.Tx.Store, "dataset")
	for i, entry := range a.file.Datasets {
		c := a.file.check.In("datasets").Item(i)
		dataset, wanted := a.mergeDataset(c, entry, refs)
		c.In("name").Unique(described, dataset.Name)
		taken.Use(c.In("name"), dataset.Name)
		if !wanted {
			continue
		}
		if len(dataset.Replicas) == 0 {
			c.In("replicas").Reject("", "list where it is, each with a site and a path")
		}
		datasets.CheckContentChange(a.Edit, c, &dataset)
		a.later(func() error { return datasets.Put(ctx, a.Edit, dataset) })
	}
	return err
}

// mergeDataset gives a dataset as it is to be stored. It is not wanted if it stays removed.
func (a *applier) mergeDataset(c check.Checker, entry datasetEntry, refs edit.References) (dataset models.Dataset, wanted bool) {
	dataset = entry.Check(c, refs)
	m, merged := a.merger(c, "dataset "+dataset.Name), datasets.SpecOf(&dataset)
	stored := a.Before.DatasetNamed(dataset.Name)
	if stored != nil {
		m.merge(&merged, datasets.SpecOf(stored), func(c check.Checker) { dataset = merged.Check(c, refs) })
		dataset.Replicas = stored.Replicas
	}
	wanted = stored != nil || m.creates(merged)
	sites := map[string]bool{}
	for i, spec := range entry.Replicas {
		c := c.In("replicas").Item(i)
		replica := spec.Check(c, a.siteNames)
		c.In("site").Unique(sites, replica.Site)
		datasets.CheckOutsideCache(c.In("path"), replica, a.Before.SiteNamed(replica.Site))
		m := a.merger(c, "replica of "+dataset.Name+" at "+replica.Site)
		if stored == nil && (wanted || m.last == nil) {
			m.adds(datasets.ReplicaSpec{Site: replica.Site, Path: replica.Path})
		} else if !m.takesReplica(&dataset, stored, replica) {
			continue
		}
		dataset.Replicas = datasets.WithReplica(dataset.Replicas, replica)
	}
	return dataset, wanted
}

// takesReplica reports whether the file's replica is to be stored. The stored dataset is nil if it stays removed.
func (m *merger) takesReplica(dataset, stored *models.Dataset, replica models.Replica) bool {
	spec := datasets.ReplicaSpec{Site: replica.Site, Path: replica.Path}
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

type datasetEntry struct {
	datasets.Spec
	Replicas []datasets.ReplicaSpec `yaml:"replicas"`
}
