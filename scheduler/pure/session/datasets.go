package session

import (
	"strings"

	"github.com/berth-portal/berth/models"
)

// dataEnvironment tells an application where a part's datasets are at its site: a variable for each, and a list of all.
func dataEnvironment(inv *models.Inventory, site *models.Site, part models.Part) map[string]string {
	environment := map[string]string{}
	var paths []string
	for _, name := range part.Datasets {
		if dataset := inv.DatasetNamed(name); dataset != nil {
			paths = append(paths, dataset.PathAt(site))
			environment[variable("BERTH_DATASET_", name)] = dataset.PathAt(site)
			environment["BERTH_DATASETS"] = strings.Join(paths, "\n")
		}
	}
	return environment
}
