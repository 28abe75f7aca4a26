package datasets

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// DataRulesSpec is models.DataRules as people type them.
type DataRulesSpec struct {
	ForbiddenSites []string `yaml:"forbidden_sites"`
	Erase          string   `yaml:"erase"`
}

func (spec DataRulesSpec) Check(c check.Checker, sites map[string]bool) models.DataRules {
	return models.DataRules{ForbiddenSites: c.In("forbidden_sites").SiteList(spec.ForbiddenSites, sites), Erase: c.In("erase").Flag(spec.Erase)}
}
