package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// licenceEnvironment tells an application where to check out the booking's seats:
// a variable for each licence, and the search paths that licence managers read.
func licenceEnvironment(inv *models.Inventory, pools map[string]int) map[string]string {
	environment, paths := map[string]string{}, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		pool := inv.PoolNamed(name)
		if pool == nil || pool.Server.Address == "" {
			continue
		}
		environment[variable("BERTH_LICENCE_", name)] = pool.Server.Address
		path := "LM_LICENSE_FILE"
		if pool.Server.Manager == models.RLM {
			path = "RLM_LICENSE"
		}
		if !slices.Contains(paths[path], pool.Server.Address) {
			paths[path] = append(paths[path], pool.Server.Address)
		}
		environment[path] = strings.Join(paths[path], ":")
	}
	return environment
}
