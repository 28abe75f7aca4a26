package views

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// AddDatasetPath is outside /datasets, where any name may be a dataset's.
const AddDatasetPath = "/operate/datasets/new"

// DatasetPath is the address of a dataset's page.
func DatasetPath(name string) string { return "/datasets/" + name }

func dataRulesRows(prefix string) [][]Input {
	return [][]Input{
		{{Name: prefix + "forbidden_sites", Label: "Forbidden sites", Placeholder: "None", Hint: "Data is neither read nor staged at these, such as north, south.", Attrs: verbatim()}},
		{{Name: prefix + "erase", Type: "checkbox", Label: "Erase staged copies when the bookings that read them end"}},
	}
}

func datasetRows(owners []Option) [][]Input {
	return append([][]Input{descriptionRow("Shown to those who may read it: what it is, and how it is laid out."), {
		{Name: "size", Label: "Size", Required: true, Placeholder: "500GiB", Hint: "Transfers are planned for this much.", Attrs: verbatim()},
		{Name: "sha256", Label: "SHA-256", Placeholder: "Optional", Hint: "Without it, a copy is compared with its replica.", Attrs: verbatim()},
	}, {
		{Name: "owner", Label: "Owner", Options: owners, Hint: "Its members read it, and its admins manage it."},
		{Name: "readers", Label: "Other communities that read it", Placeholder: "None", Hint: "Such as physics, biology.", Attrs: verbatim()},
	}, {{Name: "public", Type: "checkbox", Label: "Every community may read it"}}}, dataRulesRows("")...)
}

func ownerOptions(l *display.DatasetList) []Option {
	options := []Option{{Label: "The operators"}}
	for _, community := range l.Communities {
		options = append(options, Option{Value: community.Name})
	}
	return options
}

func replicaRow(l *display.DatasetList, actor models.Actor) []Input {
	return []Input{
		{Name: "site", Label: "Replica at", Options: operatedSites(l.Inventory, actor)},
		{Name: "path", Label: "Its path there", Required: true, Placeholder: "/data/run-3", Hint: "A file or a folder, under the site's data roots.", Attrs: verbatim()},
	}
}

// AddDataset is the form for a new dataset, with its first replica.
func AddDataset(l *display.DatasetList, actor models.Actor) Editor {
	return Editor{
		Title: "Add a dataset", Submit: "Add the dataset", Back: "/datasets",
		Rows:     named("run-3", append([][]Input{replicaRow(l, actor)}, datasetRows(ownerOptions(l))...)),
		Sentence: "Data that is already at a site. Berth books work near it, or copies it to where there is room.",
	}
}

// EditDataset is the form for all of a dataset but its replicas.
func EditDataset(l *display.DatasetList, d *models.Dataset, actor models.Actor) Editor {
	owners := []Option{{Value: d.Owner}}
	if actor.IsOperator() {
		owners = ownerOptions(l)
	}
	return Editor{
		Title: "Edit " + d.Name, Submit: "Save", Back: DatasetPath(d.Name), Rows: datasetRows(owners),
		Sentence: "Another size or digest discards the staged copies. A booking that still waits for a copy at a site that you forbid fails, uncharged.",
	}
}

// AddReplica is the form for one more replica.
func AddReplica(l *display.DatasetList, d *models.Dataset, actor models.Actor) Editor {
	return Editor{
		Title: "Add a replica of " + d.Name, Submit: "Add the replica", Back: DatasetPath(d.Name), Rows: [][]Input{replicaRow(l, actor)},
		Sentence: "The same data must be at this path already. It takes the place of any other replica at that site.",
	}
}

// EditReplica is the form for the path of a replica.
func EditReplica(d *models.Dataset, site string) Editor {
	return Editor{
		Title: "Correct the path of " + d.Name + " at " + site, Submit: "Save", Back: DatasetPath(d.Name),
		Rows:     [][]Input{{{Name: "path", Label: "Path", Required: true, Attrs: verbatim()}}},
		Sentence: "The same data must be at this path already.",
	}
}

// RemoveReplica asks before a replica is forgotten.
func RemoveReplica(d *models.Dataset, site string) Editor {
	return Editor{
		Title: "Remove the replica of " + d.Name + " at " + site + "?", Submit: "Remove the replica", Back: DatasetPath(d.Name), Danger: true,
		Sentence: "Berth no longer counts on it. Its files stay where they are.",
	}
}

// RemoveDataset asks before a dataset leaves the catalogue.
func RemoveDataset(d *models.Dataset) Editor {
	return Editor{
		Title: "Remove " + d.Name + "?", Submit: "Remove the dataset", Back: DatasetPath(d.Name), Danger: true,
		Sentence: "Its staged copies are erased, and queued work that reads it is cancelled. The files of its replicas stay where they are.",
	}
}
