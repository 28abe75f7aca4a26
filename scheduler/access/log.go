package access

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Log says who changed what. Operators read all of it, admins what concerns their communities, and site operators their sites'.
func (s *Service) Log(ctx context.Context, actor models.Actor, filter models.LogFilter, search models.Search) ([]models.LogLine, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !actor.AdministersAny() && !actor.OperatesAny() {
		return nil, models.ErrForbidden
	}
	if filter.Communities == nil && filter.Sites == nil && !actor.IsOperator() {
		filter.Communities = actor.Seen()
		for _, grant := range actor.Grants {
			filter.Sites = append(filter.Sites, grant.SiteID)
		}
	}
	filter.Sites = slices.DeleteFunc(slices.Clone(filter.Sites), func(id models.ID) bool { return id == 0 || !actor.Operates(id) })
	filter.Communities = slices.DeleteFunc(slices.Clone(filter.Communities), func(id models.ID) bool { return !actor.Administers(id) })
	return s.store.FindEvents(ctx, filter, search)
}
