package contracts

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

const maxTemplateMonths = 240

// TemplateSpec is a contract template as an operator types it.
type TemplateSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Months      string `yaml:"months"`
	TermsSpec
}

// Check reads the spec.
func (spec TemplateSpec) Check(c check.Checker, names KnownNames) models.ContractTemplate {
	return models.ContractTemplate{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Months:      c.In("months").Number(check.OrElse(spec.Months, "0"), 0, maxTemplateMonths),
		Terms:       spec.checkTerms(c, names),
	}
}

// TemplateNamed finds a template by a name that someone typed.
func TemplateNamed(ctx context.Context, e *edit.Edit, name string) (*models.ContractTemplate, error) {
	name = strings.TrimSpace(name)
	if !check.PlainName.MatchString(name) {
		return nil, models.ErrNotFound
	}
	return e.Tx.TemplateNamed(ctx, name)
}

// PutTemplate creates or updates the template of that name.
func PutTemplate(ctx context.Context, e *edit.Edit, template models.ContractTemplate) error {
	stored, err := TemplateNamed(ctx, e, template.Name)
	switch {
	case errors.Is(err, models.ErrNotFound):
		e.Note("Added template %s", template.Name)
	case err != nil:
		return err
	default:
		template.ID = stored.ID
		d := compareTerms(stored.Terms, template.Terms)
		d.Compare("description", stored.Description, template.Description)
		d.Compare("months", stored.Months, template.Months)
		if !e.NoteChanges("template "+template.Name, d) {
			return nil
		}
	}
	return e.Tx.SaveTemplate(ctx, &template)
}

// TemplateSpecOf writes a template as an operator would type it.
func TemplateSpecOf(t *models.ContractTemplate) TemplateSpec {
	return TemplateSpec{Name: t.Name, Description: t.Description, Months: check.TextOf(t.Months), TermsSpec: SpecOf(t.Terms).TermsSpec}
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
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		template := spec.Check(c, knownNamesOf(e.Before))
		var err error
		if isNew {
			err = e.CheckNewName(ctx, c, "template", template.Name)
		} else {
			_, err = TemplateNamed(ctx, e, spec.Name)
		}
		if err != nil {
			return err
		}
		if err := c.Err(); err != nil {
			return err
		}
		return PutTemplate(ctx, e, template)
	})
}

// RemoveTemplate deletes a template.
func (s *Service) RemoveTemplate(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, _ check.Checker) error {
		template, err := TemplateNamed(ctx, e, name)
		if err != nil {
			return err
		}
		e.Note("Removed template %s", template.Name)
		return e.Tx.DeleteTemplate(ctx, template.ID)
	})
}
