package api

import (
	"context"
	"strconv"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

// DatasetTerms is exported since huma takes the fields of no other embedded type.
type DatasetTerms struct {
	Description    string   `json:"description,omitempty"`
	Size           string   `json:"size" example:"500GiB"`
	SHA256         string   `json:"sha256,omitempty" doc:"What every copy must have. Without it, a copy is compared with its replica."`
	Owner          string   `json:"owner,omitempty" doc:"The community whose members read it, and whose admins manage it."`
	Readers        []string `json:"readers,omitempty" nullable:"false" doc:"Other communities that may read it."`
	Public         bool     `json:"public,omitempty" doc:"Every community may read it."`
	ForbiddenSites []string `json:"forbidden_sites,omitempty" nullable:"false"`
	Erase          bool     `json:"erase,omitempty" doc:"Staged copies are erased when the bookings that read them end."`
}

func (t DatasetTerms) spec(name string) datasets.Spec {
	return datasets.Spec{
		Name: name, Description: t.Description, Size: t.Size, SHA256: t.SHA256, Owner: t.Owner, Readers: t.Readers, Public: strconv.FormatBool(t.Public),
		RulesSpec: datasets.RulesSpec{ForbiddenSites: t.ForbiddenSites, Erase: strconv.FormatBool(t.Erase)},
	}
}

type dataset struct {
	Name string `json:"name"`
	DatasetTerms
	Replicas []models.Replica `json:"replicas" nullable:"false"`
	Copies   []stagedCopy     `json:"copies" nullable:"false" doc:"Those that Berth has staged."`
}

type stagedCopy struct {
	Site   string `json:"site"`
	Path   string `json:"path"`
	State  string `json:"state" enum:"waiting,moving,verifying,held,removing"`
	From   string `json:"from,omitempty"`
	Moved  int64  `json:"moved" doc:"The bytes that have arrived."`
	SHA256 string `json:"sha256,omitempty" doc:"What it was verified to have."`
	Error  string `json:"error,omitempty" doc:"Why the last try failed."`
}

func datasetOf(l *display.DatasetList, d *models.Dataset) dataset {
	terms := DatasetTerms{d.Description, d.Size.String(), d.SHA256, d.Owner, d.Readers, d.Public, d.Rules.ForbiddenSites, d.Rules.Erase}
	return dataset{d.Name, terms, d.Replicas, wire.Each(l.CopiesOf(d.Name), func(c *models.DatasetCopy) stagedCopy {
		return stagedCopy{l.Site(c.SiteID).Name, c.Path, string(c.State), c.Source, int64(c.Moved), c.SHA256, c.Error}
	})}
}

func (a API) listDatasets(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[dataset]], error) {
	l, err := a.Datasets.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	return replyList(l.Seen, nil, func(d *models.Dataset) dataset { return datasetOf(l, d) })
}

type datasetInput struct {
	Name string `path:"name"`
}

func (a API) getDataset(ctx context.Context, actor models.Actor, in *datasetInput) (*answer[dataset], error) {
	return a.datasetAfter(ctx, actor, in.Name, nil)
}

// datasetAfter answers a change with the dataset as it now is, unless the change failed.
func (a API) datasetAfter(ctx context.Context, actor models.Actor, name string, err error) (*answer[dataset], error) {
	if err != nil {
		return nil, err
	}
	l, err := a.Datasets.List(ctx, actor)
	if err == nil && l.SeenNamed(name) == nil {
		err = models.ErrNotFound
	}
	return reply(l, err, func(l *display.DatasetList) dataset { return datasetOf(l, l.SeenNamed(name)) })
}

type newDataset struct {
	Name string `json:"name"`
	Site string `json:"site" doc:"Where its first replica is."`
	Path string `json:"path" doc:"Its path there, under the site's data roots."`
	DatasetTerms
}

func (a API) addDataset(ctx context.Context, actor models.Actor, in *struct{ Body newDataset }) (*answer[dataset], error) {
	_, err := a.Datasets.Add(ctx, actor, in.Body.spec(in.Body.Name), datasets.ReplicaSpec{Site: in.Body.Site, Path: in.Body.Path})
	return a.datasetAfter(ctx, actor, in.Body.Name, err)
}

type editDatasetInput struct {
	Name string `path:"name"`
	Body DatasetTerms
}

func (a API) editDataset(ctx context.Context, actor models.Actor, in *editDatasetInput) (*answer[dataset], error) {
	_, err := a.Datasets.Edit(ctx, actor, in.Body.spec(in.Name))
	return a.datasetAfter(ctx, actor, in.Name, err)
}

func (a API) removeDataset(ctx context.Context, actor models.Actor, in *datasetInput) (*answer[changes], error) {
	report, err := a.Datasets.Remove(ctx, actor, in.Name)
	return reply(report, err, changesOf)
}

type changes struct {
	Changes []string `json:"changes" nullable:"false"`
}

func changesOf(report models.InventoryReport) changes { return changes{report.Changes} }

type putReplicaInput struct {
	Name string `path:"name"`
	Site string `path:"site"`
	Body struct {
		Path string `json:"path" doc:"Under the site's data roots."`
	}
}

func (a API) putReplica(ctx context.Context, actor models.Actor, in *putReplicaInput) (*answer[dataset], error) {
	_, err := a.Datasets.PutReplica(ctx, actor, in.Name, datasets.ReplicaSpec{Site: in.Site, Path: in.Body.Path})
	return a.datasetAfter(ctx, actor, in.Name, err)
}

type replicaInput struct {
	Name string `path:"name"`
	Site string `path:"site"`
}

func (a API) removeReplica(ctx context.Context, actor models.Actor, in *replicaInput) (*answer[changes], error) {
	report, err := a.Datasets.RemoveReplica(ctx, actor, in.Name, in.Site)
	return reply(report, err, changesOf)
}
