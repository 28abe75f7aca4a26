package federation

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

func (a *applier) templates(ctx context.Context) error {
	described, names := map[string]bool{}, contracts.KnownNames{Sites: a.siteNames, Pools: a.poolNames}
	taken, err := edit.StoredNames(ctx, a.Tx.Store, "template")
	if err != nil {
		return err
	}
	for i, spec := range a.file.Templates {
		c := a.file.check.In("templates").Item(i)
		stored, err := contracts.TemplateNamed(ctx, a.Edit, spec.Name)
		var hours models.Hours
		if err == nil {
			hours = stored.Terms.Hours
		} else if !errors.Is(err, models.ErrNotFound) {
			return err
		}
		m := a.merger(c, "template "+strings.TrimSpace(spec.Name))
		spec.Hours = m.hoursAsStored(spec.Hours, hours)
		template := spec.Check(c, names)
		c.In("name").Unique(described, template.Name)
		taken.Use(c.In("name"), template.Name)
		merged := contracts.TemplateSpecOf(&template)
		if stored != nil {
			m.merge(&merged, contracts.TemplateSpecOf(stored), func(c check.Checker) { template = merged.Check(c, with(names, stored.Terms)) })
			template.Terms = a.unlessAlike(template.Terms, stored.Terms)
		} else if !m.creates(merged) {
			continue
		}
		a.later(func() error { return contracts.PutTemplate(ctx, a.Edit, template) })
	}
	return nil
}
