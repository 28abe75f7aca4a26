package store

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Notify gives each of some people a notice, in the transaction that causes it. Workers mail it later.
// The notice needs its At, Kind and Subject, and may have Text, a Link and a Span.
func (s *Store) Notify(ctx context.Context, notice models.Notice, people ...models.ID) error {
	var notices []models.Notice
	for _, notice.PersonID = range slices.Compact(slices.Sorted(slices.Values(people))) {
		notices = append(notices, notice)
	}
	return s.AddNotices(ctx, notices)
}

// AddNotices stores notices that name their readers, each to be shown and mailed as its reader has chosen.
func (s *Store) AddNotices(ctx context.Context, notices []models.Notice) error {
	for batch := range slices.Chunk(notices, batchSize) {
		people := make([]models.ID, len(batch))
		for i, n := range batch {
			people[i] = n.PersonID
		}
		choices, err := s.NoticeChoices(ctx, people...)
		if err != nil {
			return err
		}
		for i := range batch {
			n := &batch[i]
			n.Shown, n.Unmailed = n.PersonID != 0, true
			if c := slices.IndexFunc(choices, func(c models.NoticeChoice) bool { return c.PersonID == n.PersonID && c.Kind == n.Kind }); c >= 0 {
				n.Shown, n.Unmailed = choices[c].Portal, choices[c].Mail
			}
		}
		if err := s.with(ctx).Create(&batch).Error; err != nil {
			return err
		}
	}
	return nil
}

// NoticeChoices gives those that some people have made.
func (s *Store) NoticeChoices(ctx context.Context, people ...models.ID) ([]models.NoticeChoice, error) {
	return all[models.NoticeChoice](s.with(ctx).Where("person_id IN ?", people))
}

// Inbox gives a person's latest notices, before one if that is given.
func (s *Store) Inbox(ctx context.Context, person, before models.ID, limit int) ([]models.Notice, error) {
	query := s.with(ctx).Omit("bookings").Where("person_id = ? AND shown", person)
	if before != 0 {
		query = query.Where("id < ?", before)
	}
	return all[models.Notice](query.Order("id DESC").Limit(limit))
}
