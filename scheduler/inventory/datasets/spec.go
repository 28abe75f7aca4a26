package datasets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Spec is a dataset as people type it.
type Spec struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Size        string   `yaml:"size"`
	SHA256      string   `yaml:"sha256"`
	Owner       string   `yaml:"owner"`
	Readers     []string `yaml:"readers"`
	// Public may be left out. A dataset is then open to all unless it has an owner or readers.
	Public string `yaml:"public"`
	RulesSpec
}

// ReplicaSpec is a replica as people type it.
type ReplicaSpec struct {
	Site string `yaml:"site"`
	Path string `yaml:"path"`
}

// SpecOf writes a dataset as people would type it. Checking the spec gives it back, without its replicas.
func SpecOf(d *models.Dataset) Spec {
	return Spec{
		Name: d.Name, Description: d.Description, Size: d.Size.String(), SHA256: d.SHA256, Owner: d.Owner, Readers: d.Readers,
		Public: fmt.Sprint(d.Public), RulesSpec: RulesSpec{d.Rules.ForbiddenSites, check.TextOf(d.Rules.Erase)},
	}
}

// Check reads the spec. The dataset has no replicas yet.
func (spec Spec) Check(c check.Checker, refs edit.References) models.Dataset {
	d := models.Dataset{
		Name: c.In("name").Name(spec.Name), Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Size: c.In("size").NonzeroBytes(spec.Size), SHA256: c.In("sha256").Digest(spec.SHA256),
		Owner: strings.TrimSpace(spec.Owner), Readers: check.SortedSet(spec.Readers), Rules: spec.RulesSpec.Check(c, refs.Sites),
	}
	if d.Owner != "" {
		c.In("owner").Known(refs.Communities, "community", d.Owner)
	}
	for _, reader := range d.Readers {
		c.In("readers").Known(refs.Communities, "community", reader)
	}
	d.Public = c.In("public").Flag(spec.Public) || check.Blank(spec.Public) && d.Owner == "" && len(d.Readers) == 0
	return d
}

// Check reads the spec, whose site must be among some.
func (spec ReplicaSpec) Check(c check.Checker, sites map[string]bool) models.Replica {
	replica := models.Replica{Site: strings.TrimSpace(spec.Site), Path: c.In("path").AbsolutePath(spec.Path)}
	c.In("site").Known(sites, "site", replica.Site)
	return replica
}

// CheckOutsideCache keeps a replica from where Berth removes things.
func CheckOutsideCache(c check.Checker, replica models.Replica, site *models.Site) {
	if site != nil && site.Stages() && (check.PathWithin(site.StagingFolder(), replica.Path) || check.PathWithin(replica.Path, site.StagingFolder())) {
		c.Fail("%s keeps its staged copies in %s, and removes them: give a path that is neither in that folder nor around it", site.Name, site.StagingFolder())
	}
}

// WithReplica gives some replicas with one more, in place of any other at its site. One that is there already keeps what was found of it.
func WithReplica(replicas []models.Replica, replica models.Replica) []models.Replica {
	if slices.ContainsFunc(replicas, func(r models.Replica) bool { return r.Site == replica.Site && r.Path == replica.Path }) {
		return replicas
	}
	replicas = append(withoutReplica(replicas, replica.Site), replica)
	slices.SortFunc(replicas, func(a, b models.Replica) int { return strings.Compare(a.Site, b.Site) })
	return replicas
}

func withoutReplica(replicas []models.Replica, site string) []models.Replica {
	return slices.DeleteFunc(slices.Clone(replicas), func(r models.Replica) bool { return r.Site == site })
}

// RulesSpec is models.DataRules as people type them.
type RulesSpec struct {
	ForbiddenSites []string `yaml:"forbidden_sites"`
	Erase          string   `yaml:"erase"`
}

// Check reads the spec, whose sites must be among some.
func (spec RulesSpec) Check(c check.Checker, sites map[string]bool) models.DataRules {
	return models.DataRules{ForbiddenSites: c.In("forbidden_sites").SiteList(spec.ForbiddenSites, sites), Erase: c.In("erase").Flag(spec.Erase)}
}
