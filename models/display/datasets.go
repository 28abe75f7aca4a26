package display

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// DatasetList is the catalogue of datasets as one person sees it.
type DatasetList struct {
	*models.Inventory
	Seen        []models.Dataset
	Copies      []models.DatasetCopy
	Communities []models.Community
	// Taken is how much of each site's space all staged copies have, whoever may see them.
	Taken map[models.ID]models.Bytes
}

// SeenNamed finds a dataset that the person may see, or gives nil.
func (l *DatasetList) SeenNamed(name string) *models.Dataset {
	return models.Find(l.Seen, func(d *models.Dataset) bool { return d.Name == name })
}

// CopiesOf gives a dataset's staged copies.
func (l *DatasetList) CopiesOf(name string) []models.DatasetCopy {
	return slices.DeleteFunc(slices.Clone(l.Copies), func(c models.DatasetCopy) bool { return c.Dataset != name })
}

// DatasetDelivery is how far one of a booking's datasets is from a site that reads it.
type DatasetDelivery struct {
	Dataset *models.Dataset
	Site    *models.Site
	// Copy is nil until something is staged, and Move once no link is held.
	Copy  *models.DatasetCopy
	Move  *models.Move
	Erase bool
}

// State is "replica", "planned", or the staged copy's.
func (s DatasetDelivery) State() string {
	switch {
	case s.Dataset.ReplicaAt(s.Site.Name) != nil:
		return "replica"
	case s.Copy == nil || s.Copy.State == models.DataRemoving:
		return "planned"
	}
	return string(s.Copy.State)
}

// There reports whether the site's hosts can read it.
func (s DatasetDelivery) There() bool {
	return s.State() == "replica" || s.State() == string(models.DataHeld)
}
