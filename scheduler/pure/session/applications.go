package session

import (
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Applications lists the operators' and the built-in ones, by name. An operator's replaces a built-in one of its name.
func Applications(inv *models.Inventory) []models.Application {
	all := slices.Concat(inv.Applications, builtIn())
	slices.SortStableFunc(all, func(a, b models.Application) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b models.Application) bool { return a.Name == b.Name })
}

// Named finds an application, or gives nil.
func Named(inv *models.Inventory, name string) *models.Application {
	all := Applications(inv)
	if i := slices.IndexFunc(all, func(a models.Application) bool { return a.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

func builtIn() []models.Application {
	return []models.Application{dask(), jupyter(), jupyterDask(), mpi(), proof(), proofLite()}
}
