package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm/clause"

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

// NotifyHolders is Notify for the people who have any of some roles.
func (s *Store) NotifyHolders(ctx context.Context, notice models.Notice, roles ...models.Scope) error {
	var people []models.ID
	for _, role := range roles {
		holders, err := s.Holding(ctx, role, notice.At)
		if err != nil {
			return err
		}
		people = append(people, holders...)
	}
	return s.Notify(ctx, notice, people...)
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
		for _, n := range batch {
			n.Shown, n.Unmailed = n.PersonID != 0, true
			if c := slices.IndexFunc(choices, func(c models.NoticeChoice) bool { return c.PersonID == n.PersonID && c.Kind == n.Kind }); c >= 0 {
				n.Shown, n.Unmailed = choices[c].Portal, choices[c].Mail
			}
			if err := s.addNotice(ctx, &n); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) addNotice(ctx context.Context, n *models.Notice) error {
	bookings, err := json.Marshal(n.Bookings)
	if err != nil {
		return err
	}
	return s.gather(ctx, newRow, `INSERT INTO notices (at, person_id, address, kind, subject, text, link, starts_at, ends_at, bookings, shown, seen, unmailed)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		n.At, n.PersonID, n.Address, n.Kind, n.Subject, n.Text, n.Link, n.Start, n.End, string(bookings), n.Shown, n.Seen, n.Unmailed)
}

// NoticeChoices gives those that some people have made.
func (s *Store) NoticeChoices(ctx context.Context, people ...models.ID) ([]models.NoticeChoice, error) {
	return all[models.NoticeChoice](s.with(ctx).Where("person_id IN ?", people))
}

// Inbox gives a person's notices, the latest first, of one kind if that is given.
func (s *Store) Inbox(ctx context.Context, person models.ID, kind models.NoticeKind, search models.Search) ([]models.Notice, error) {
	query := narrowed(s.with(ctx).Omit("bookings").Where("person_id = ? AND shown", person), []condition{{kind != "", "kind = ?", kind}})
	return all[models.Notice](arranged(s.matching(query, search, "subject", "text"), search, nil, "id DESC"))
}

// Unseen counts the notices in a person's inbox that they have not seen, up to a limit.
func (s *Store) Unseen(ctx context.Context, person models.ID, limit int) (n int, err error) {
	err = s.with(ctx).Raw("SELECT COUNT(*) FROM (SELECT 1 FROM notices WHERE person_id = ? AND shown AND NOT seen LIMIT ?) AS unseen", person, limit).Row().Scan(&n)
	return n, err
}

// MarkSeen marks some of a person's notices, or with nil all of them.
func (s *Store) MarkSeen(ctx context.Context, person models.ID, ids []models.ID) error {
	unseen := s.with(ctx).Table("notices").Where("person_id = ? AND shown AND NOT seen", person)
	return narrowed(unseen, []condition{{ids != nil, "id IN ?", ids}}).Update("seen", true).Error
}

// SaveNoticeChoices stores choices, in place of any for the same kinds.
func (s *Store) SaveNoticeChoices(ctx context.Context, choices []models.NoticeChoice) error {
	return s.with(ctx).Clauses(clause.OnConflict{
		Columns: []clause.Column{{Name: "person_id"}, {Name: "kind"}}, DoUpdates: clause.AssignmentColumns([]string{"portal", "mail"}),
	}).Create(&choices).Error
}

// UntoldEvents gives the first lines of the log that have yet to become notices.
func (s *Store) UntoldEvents(ctx context.Context, limit int) ([]models.Event, error) {
	return all[models.Event](s.with(ctx).Where("untold <> ''").Order("id").Limit(limit))
}

// MarkTold gives ErrTaken if another worker has told any of the events.
func (s *Store) MarkTold(ctx context.Context, events []models.ID) error {
	return s.take(ctx, "UPDATE events SET untold = '' WHERE untold <> '' AND id IN ?", events)
}

// ErrTaken says that another worker was first. The transaction must be rolled back.
var ErrTaken = errors.New("another worker has done this")

func (s *Store) take(ctx context.Context, update string, ids []models.ID) error {
	for batch := range slices.Chunk(ids, 5*batchSize) {
		result := s.with(ctx).Exec(update, batch)
		if result.Error == nil && result.RowsAffected < int64(len(batch)) {
			return ErrTaken
		}
		if result.Error != nil {
			return result.Error
		}
	}
	return nil
}

// Reminded gives those of some keys for which a reminder has been given.
func (s *Store) Reminded(ctx context.Context, keys []string) (map[string]bool, error) {
	given := map[string]bool{}
	for batch := range slices.Chunk(keys, 5*batchSize) {
		var found []string
		if err := s.with(ctx).Table("reminders").Where("key IN ?", batch).Pluck("key", &found).Error; err != nil {
			return nil, err
		}
		for _, key := range found {
			given[key] = true
		}
	}
	return given, nil
}

// MarkReminded remembers a key until a time, or gives ErrTaken.
func (s *Store) MarkReminded(ctx context.Context, key string, until models.Time) error {
	return s.MarkAllReminded(ctx, map[string]models.Time{key: until})
}

// MarkAllReminded is MarkReminded for up to a few thousand keys, each with its time.
func (s *Store) MarkAllReminded(ctx context.Context, until map[string]models.Time) error {
	// Workers insert in one order, so that two cannot wait for each other.
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(until)), batchSize) {
		var values []any
		for _, key := range keys {
			values = append(values, key, until[key])
		}
		result := s.with(ctx).Exec("INSERT INTO reminders (key, until) VALUES (?, ?)"+strings.Repeat(", (?, ?)", len(keys)-1)+" ON CONFLICT DO NOTHING", values...)
		if result.Error != nil {
			return result.Error
		}
		if result.RowsAffected < int64(len(keys)) {
			return ErrTaken
		}
	}
	return nil
}

// Imminent is a booking with the time at which it starts, or ends.
type Imminent struct {
	ID models.ID
	At models.Time
}

// StartingWithin gives the bookings that start in a span, and were made longer ahead than it is long.
func (s *Store) StartingWithin(ctx context.Context, span models.Span) ([]Imminent, error) {
	return all[Imminent](s.with(ctx).Raw(`SELECT id, starts_at AS at FROM bookings WHERE state IN ('confirmed', 'starting')
		AND starts_at > ? AND starts_at <= ? AND booked_at < starts_at - ? AND timing <> 'queued' ORDER BY id`, span.Start, span.End, span.Length()))
}

// EndingWithin gives the active bookings that end in a span, and last more than twice as long as it.
func (s *Store) EndingWithin(ctx context.Context, span models.Span) ([]Imminent, error) {
	return all[Imminent](s.with(ctx).Raw(`SELECT id, ends_at AS at FROM bookings WHERE state = 'active'
		AND ends_at > ? AND ends_at <= ? AND ends_at - starts_at > ? AND timing <> 'queued' ORDER BY id`, span.Start, span.End, 2*span.Length()))
}

// Holding gives the people who have a role. If nobody has one that carries duties, it gives the operators, who can act in any.
func (s *Store) Holding(ctx context.Context, scope models.Scope, now models.Time) ([]models.ID, error) {
	var people []models.ID
	err := s.with(ctx).Raw(`SELECT DISTINCT g.person_id FROM grants g LEFT JOIN membership_ends e USING (person_id, community_id)
		WHERE g.role = ? AND COALESCE(g.community_id, 0) = ? AND COALESCE(g.site_id, 0) = ? AND (e.ends_at IS NULL OR e.ends_at > ?)
		AND `+notSuspended+` ORDER BY 1`,
		scope.Role, int64(scope.CommunityID), int64(scope.SiteID), now).Scan(&people).Error
	if err == nil && len(people) == 0 && scope.Role != models.RoleOperator && scope.Role != models.RoleMember {
		return s.Holding(ctx, models.Scope{Role: models.RoleOperator}, now)
	}
	return people, err
}

// DeleteOldNotices prunes notices and sent mail from before their times, and reminders that can no longer repeat.
func (s *Store) DeleteOldNotices(ctx context.Context, notices, mail, now models.Time) error {
	return cmp.Or(
		s.with(ctx).Exec("DELETE FROM notices WHERE (at < ? OR NOT shown) AND NOT unmailed", notices).Error,
		s.with(ctx).Exec("DELETE FROM mails WHERE sent_at > 0 AND sent_at < ?", mail).Error,
		s.with(ctx).Exec("DELETE FROM reminders WHERE until < ?", now).Error)
}
