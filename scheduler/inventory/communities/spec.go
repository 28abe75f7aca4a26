package communities

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Spec is a community as an operator types it.
type Spec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Contact     string `yaml:"contact"`
}

// Check reads the spec.
func (spec Spec) Check(c check.Checker) models.Community {
	return models.Community{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Contact:     c.In("contact").Text(spec.Contact, check.MaxDescriptionLength),
	}
}

// Put creates or updates the community of that name, and gives it its ID.
func Put(ctx context.Context, e *edit.Edit, community *models.Community) error {
	stored, err := e.Tx.CommunityNamed(ctx, community.Name)
	switch {
	case errors.Is(err, models.ErrNotFound):
		e.Note("Added community %s", community.Name)
	case err != nil:
		return err
	default:
		community.ID = stored.ID
		var d edit.Differences
		d.Compare("description", stored.Description, community.Description)
		d.Compare("contact", stored.Contact, community.Contact)
		if !e.NoteChanges("community "+community.Name, d) {
			return nil
		}
	}
	return e.Tx.SaveCommunity(ctx, community)
}

// SpecOf writes a community as an operator would type it.
func SpecOf(c *models.Community) Spec {
	return Spec{Name: c.Name, Description: c.Description, Contact: c.Contact}
}
