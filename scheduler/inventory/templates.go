package inventory

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
)

const maxTemplateMonths = 240

// TemplateSpec is a contract template as an operator types it.
type TemplateSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Months      string `yaml:"months"`
	TermsSpec
}

func (spec TemplateSpec) check(c checker, names catalogue) models.ContractTemplate {
	return models.ContractTemplate{
		Name:        c.in("name").name(spec.Name),
		Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Months:      c.in("months").number(orElse(spec.Months, "0"), 0, maxTemplateMonths),
		Terms:       spec.TermsSpec.check(c, names),
	}
}

func (e *edit) templateNamed(ctx context.Context, name string) (*models.ContractTemplate, error) {
	if name = strings.TrimSpace(name); !plainName.MatchString(name) {
		return nil, models.ErrNotFound
	}
	return e.tx.TemplateNamed(ctx, name)
}

func (e *edit) putTemplate(ctx context.Context, template models.ContractTemplate) error {
	stored, err := e.templateNamed(ctx, template.Name)
	switch {
	case errors.Is(err, models.ErrNotFound):
		e.note("Added template %s", template.Name)
	case err != nil:
		return err
	default:
		template.ID = stored.ID
		d := compareTerms(stored.Terms, template.Terms)
		d.compare("description", stored.Description, template.Description)
		d.compare("months", stored.Months, template.Months)
		if !e.noteChanges("template "+template.Name, d) {
			return nil
		}
	}
	return e.tx.SaveTemplate(ctx, &template)
}

func specOfTemplate(t *models.ContractTemplate) TemplateSpec {
	return TemplateSpec{Name: t.Name, Description: t.Description, Months: written(t.Months), TermsSpec: SpecOf(t.Terms).TermsSpec}
}

func (a *applier) templates(ctx context.Context) error {
	described, names := map[string]bool{}, catalogue{a.siteNames, a.poolNames}
	taken, err := storedNames(ctx, a.tx.Store, "template")
	if err != nil {
		return err
	}
	for i, spec := range a.file.Templates {
		c := a.file.check.in("templates").item(i)
		stored, err := a.templateNamed(ctx, spec.Name)
		var hours models.Hours
		if err == nil {
			hours = stored.Terms.Hours
		} else if !errors.Is(err, models.ErrNotFound) {
			return err
		}
		m := a.merger(c, "template "+strings.TrimSpace(spec.Name))
		spec.Hours = m.hoursAsStored(spec.Hours, hours)
		template := spec.check(c, names)
		c.in("name").once(described, template.Name)
		taken.use(c.in("name"), template.Name)
		merged := specOfTemplate(&template)
		if stored != nil {
			m.merge(&merged, specOfTemplate(stored), func(c checker) { template = merged.check(c, names.with(stored.Terms)) })
		} else if !m.creates(merged) {
			continue
		}
		a.later(func() error { return a.putTemplate(ctx, template) })
	}
	return nil
}

// Templates lists them all, by name, to anyone who is signed in.
func (s *Service) Templates(ctx context.Context, actor models.Actor) ([]models.ContractTemplate, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Templates(ctx)
}

// AddTemplate adds a template.
func (s *Service) AddTemplate(ctx context.Context, actor models.Actor, spec TemplateSpec) (models.InventoryReport, error) {
	return s.saveTemplate(ctx, actor, spec, true)
}

// EditTemplate changes the template that the spec names. Contracts that began from it stay as they are.
func (s *Service) EditTemplate(ctx context.Context, actor models.Actor, spec TemplateSpec) (models.InventoryReport, error) {
	return s.saveTemplate(ctx, actor, spec, false)
}

func (s *Service) saveTemplate(ctx context.Context, actor models.Actor, spec TemplateSpec, isNew bool) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, c checker) error {
		template := spec.check(c, catalogueOf(e.before))
		var err error
		if isNew {
			err = e.checkNewName(ctx, c, "template", template.Name)
		} else {
			_, err = e.templateNamed(ctx, spec.Name)
		}
		if err != nil {
			return err
		}
		if err := c.err(); err != nil {
			return err
		}
		return e.putTemplate(ctx, template)
	})
}

// RemoveTemplate deletes a template.
func (s *Service) RemoveTemplate(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, _ checker) error {
		template, err := e.templateNamed(ctx, name)
		if err != nil {
			return err
		}
		e.note("Removed template %s", template.Name)
		return e.tx.DeleteTemplate(ctx, template.ID)
	})
}
