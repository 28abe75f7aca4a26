package models

import "slices"

// Library is the catalogue of datasets as one person sees it.
type Library struct {
	*Inventory
	Seen        []Dataset
	Copies      []DatasetCopy
	Communities []Community
	// Taken is how much of each site's space all staged copies have, whoever may see them.
	Taken map[ID]Bytes
}

// SeenNamed finds a dataset that the person may see, or gives nil.
func (l *Library) SeenNamed(name string) *Dataset {
	return find(l.Seen, func(d *Dataset) bool { return d.Name == name })
}

// CopiesOf gives a dataset's staged copies.
func (l *Library) CopiesOf(name string) []DatasetCopy {
	return slices.DeleteFunc(slices.Clone(l.Copies), func(c DatasetCopy) bool { return c.Dataset != name })
}

// SeenBy reports whether the actor may know of the dataset: those who may read it, and the operators of a site that has a replica.
func (d *Dataset) SeenBy(a Actor, inv *Inventory, all []Community) bool {
	return a.IsOperator() || d.Public && a.Known() ||
		slices.ContainsFunc(all, func(c Community) bool { return a.BelongsTo(c.ID) && d.OpenTo(c.Name) }) ||
		slices.ContainsFunc(inv.Sites, func(s Site) bool { return a.Operates(s.ID) && d.ReplicaAt(s.Name) != nil })
}

// ManagedBy reports whether the actor may say who reads the dataset, and where: operators, and the admins of its owner.
func (d *Dataset) ManagedBy(a Actor, all []Community) bool {
	return a.IsOperator() || slices.ContainsFunc(all, func(c Community) bool { return c.Name == d.Owner && a.Administers(c.ID) })
}

// Supply is how far one of a booking's datasets is from a site that reads it.
type Supply struct {
	Dataset *Dataset
	Site    *Site
	// Copy is nil until something is staged, and Move once no link is held.
	Copy  *DatasetCopy
	Move  *Move
	Erase bool
}

// State is "replica", "planned", or the staged copy's.
func (s Supply) State() string {
	switch {
	case s.Dataset.ReplicaAt(s.Site.Name) != nil:
		return "replica"
	case s.Copy == nil || s.Copy.State == DataRemoving:
		return "planned"
	}
	return string(s.Copy.State)
}

// There reports whether the site's hosts can read it.
func (s Supply) There() bool { return s.State() == "replica" || s.State() == string(DataHeld) }
