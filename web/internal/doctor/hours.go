package doctor

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

// checkHours lists the stored opening hours whose text may have been meant otherwise.
func (e examination) checkHours(ctx context.Context, a *app.App) error {
	note := func(whose string, hours models.Hours) {
		if hours.Doubtful() {
			e.say(Note, "Hours", "%s has %q, which is kept as %q; if that is not meant, write them again on its page, or apply the federation file with --overwrite",
				whose, hours.Text, hours.Written())
		}
	}
	inv, err := a.Store.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, pool := range inv.Pools {
		note("pool "+pool.Name, pool.Rules.Hours)
	}
	contracts, err := a.Store.AllContracts(ctx)
	if err != nil {
		return err
	}
	for _, contract := range contracts {
		if !contract.Over(a.Calendar.Now()) {
			note("contract "+contract.Name, contract.Hours)
		}
	}
	templates, err := a.Store.Templates(ctx)
	for _, template := range templates {
		note("template "+template.Name, template.Terms.Hours)
	}
	return err
}
