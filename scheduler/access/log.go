package access

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Log says who changed what. Operators read all of it, and admins what concerns their communities.
func (s *Service) Log(ctx context.Context, actor models.Actor, filter models.LogFilter, search models.Search) ([]models.LogLine, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !actor.AdministersAny() {
		return nil, models.ErrForbidden
	}
	if filter.Communities == nil {
		filter.Communities = actor.Seen()
	}
	filter.Communities = slices.DeleteFunc(slices.Clone(filter.Communities), func(id models.ID) bool { return !actor.Administers(id) })
	return s.store.FindEvents(ctx, filter, search)
}
