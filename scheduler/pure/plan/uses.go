package plan

import (
	"iter"
	"maps"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Book gives a community's bookings as quotas count them.
func (s *Snapshot) Book(community models.ID) quota.Book { return s.books[community] }

// Uses yields every community's bookings that overlap a span, in no order. They must not be changed.
func (s *Snapshot) Uses(span models.Span) iter.Seq[*models.Use] {
	return func(yield func(*models.Use) bool) {
		for _, book := range s.books {
			for use := range book.Uses(span) {
				if !yield(use) {
					return
				}
			}
		}
	}
}

// Counting gives the calendar with more bookings counted. It keeps them.
func (s *Snapshot) Counting(uses []models.Use) *Snapshot {
	byCommunity := map[models.ID][]*models.Use{}
	for _, use := range byStart(uses, func(use *models.Use) models.Time { return use.Start }) {
		byCommunity[use.CommunityID] = append(byCommunity[use.CommunityID], use)
	}
	next := *s
	next.books = maps.Clone(s.books)
	for community, uses := range byCommunity {
		next.books[community] = s.books[community].With(uses...)
	}
	return &next
}

func (s *Snapshot) recount(was, is *models.Use) {
	if was != nil {
		s.books[was.CommunityID] = s.books[was.CommunityID].Without(was)
	}
	if is != nil {
		s.books[is.CommunityID] = s.books[is.CommunityID].With(is)
	}
}

func (s *Snapshot) countOutside(uses []models.OutsideUse) {
	if len(uses) == 0 {
		return
	}
	byCommunity := map[models.ID][]models.OutsideUse{}
	for _, use := range uses {
		byCommunity[use.CommunityID] = append(byCommunity[use.CommunityID], use)
	}
	for community, uses := range byCommunity {
		s.books[community] = s.books[community].WithOutside(uses...)
	}
}
