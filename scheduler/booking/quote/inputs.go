package quote

import (
	"cmp"
	"path"
	"slices"

	"github.com/berth-portal/berth/models"
)

func checkInputs(invalid *models.Invalid, inputs []string) {
	if len(inputs) > models.MaxInputs {
		invalid.Add("inputs", "give at most %d; put more in a folder, and name that", models.MaxInputs)
		return
	}
	names, size := map[string]bool{}, 0
	for _, input := range inputs {
		clean, problem := models.CleanPath(input)
		name := path.Base(clean)
		switch {
		case problem != "":
			invalid.Add("inputs", "%.100q cannot be used: %s", input, problem)
		case clean == "" || clean == models.RunsFolder || !models.IsText(clean):
			invalid.Add("inputs", "%.100q cannot be used: name a file or a folder in your home at the site", input)
		case names[name]:
			invalid.Add("inputs", "two are named %q, and would be one in the run's folder; rename one", name)
		}
		names[name], size = true, size+len(input)
	}
	if size > int(models.MaxInputPaths) {
		invalid.Add("inputs", "their paths come to more than %s; put them in a folder, and name that", models.MaxInputPaths)
	}
}

// goToInputs puts the parts that name no site at the one where the inputs are.
func (o *Order) goToInputs(inv *models.Inventory) error {
	if len(o.Run.Inputs) == 0 {
		return nil
	}
	site, problem := o.InputSite(inv)
	if site == nil {
		return models.InvalidField("inputs", "%s", problem)
	}
	o.Parts = slices.Clone(o.Parts)
	for i := range o.Parts {
		o.Parts[i].Site = cmp.Or(o.Parts[i].Site, site.Name)
	}
	return nil
}
