package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// awaitsOthers is the condition that a row of bookings depends on one that has not ended, or has ended out of turn.
const awaitsOthers = `(bookings.dependent AND EXISTS (SELECT 1 FROM dependencies JOIN bookings earlier ON earlier.id = dependencies.after_id
	WHERE dependencies.booking_id = bookings.id AND (earlier.ended_at = 0 OR earlier.ended_out_of_turn)))`

// AddDependencies stores those of a new booking.
func (s *Store) AddDependencies(ctx context.Context, dependencies []models.Dependency) error {
	for _, d := range dependencies {
		err := s.gather(ctx, newRow, "INSERT INTO dependencies (booking_id, after_id, any_end) VALUES (?, ?, ?)", d.BookingID, d.AfterID, d.AnyEnd)
		if err != nil {
			return err
		}
	}
	return nil
}

// MarkFollowed notes that another booking has come to depend on one that was stored as followed by none.
func (s *Store) MarkFollowed(ctx context.Context, booking models.ID) error {
	return s.write(ctx, "UPDATE bookings SET followed = TRUE WHERE id = ? AND NOT followed", booking)
}

// DependenciesOf lists what a booking depends on.
func (s *Store) DependenciesOf(ctx context.Context, booking models.ID) ([]models.Dependency, error) {
	return all[models.Dependency](s.with(ctx).Where("booking_id = ?", booking).Order("after_id"))
}

// DependenciesOn lists what depends on some bookings.
func (s *Store) DependenciesOn(ctx context.Context, bookings ...models.ID) ([]models.Dependency, error) {
	return all[models.Dependency](s.with(ctx).Where("after_id IN ?", bookings).Order("booking_id, after_id"))
}

// AwaitsOthers reports whether a booking depends on one that has not ended.
func (s *Store) AwaitsOthers(ctx context.Context, booking models.ID) (awaits bool, err error) {
	err = s.with(ctx).Raw("SELECT "+awaitsOthers+" FROM bookings WHERE id = ?", booking).Row().Scan(&awaits)
	return awaits, err
}

// MarkOutOfTurn is for a booking with dependencies that has just ended. ReachTurns takes the mark off if it waits for nothing.
func (s *Store) MarkOutOfTurn(ctx context.Context, booking models.ID) error {
	return s.write(ctx, "UPDATE bookings SET ended_out_of_turn = TRUE WHERE id = ?", booking)
}

// ReachTurns looks at some bookings and at their dependants. It finds those that ended out of turn and now wait for nothing, and takes that mark off them.
func (s *Store) ReachTurns(ctx context.Context, bookings []models.ID) (ids []models.ID, err error) {
	err = s.with(ctx).Raw(`UPDATE bookings SET ended_out_of_turn = FALSE
		WHERE id IN (SELECT booking_id FROM dependencies WHERE after_id IN ? UNION ALL SELECT id FROM bookings WHERE id IN ?)
		AND ended_out_of_turn AND NOT `+awaitsOthers+` RETURNING id`, bookings, bookings).Scan(&ids).Error
	return ids, err
}

// WakeDependants makes the steps of what depends on some bookings due.
func (s *Store) WakeDependants(ctx context.Context, after []models.ID, now models.Time) error {
	return s.with(ctx).Exec(wakeSteps+"booking_id IN (SELECT booking_id FROM dependencies WHERE after_id IN ?)", now, now, after).Error
}

// AddWorkflow stores a new workflow without its bookings, and gives it its ID.
func (s *Store) AddWorkflow(ctx context.Context, w *models.Workflow) error {
	return s.with(ctx).Create(w).Error
}

// Workflow finds one, without its bookings.
func (s *Store) Workflow(ctx context.Context, id models.ID) (*models.Workflow, error) {
	return one[models.Workflow](s.with(ctx).Where("id = ?", id))
}

// WorkflowByKey is BookingByKey for workflows.
func (s *Store) WorkflowByKey(ctx context.Context, owner models.ID, key string) (_ models.ID, digest string, _ error) {
	return s.madeWithKey(ctx, "workflows", owner, key)
}

// Workflows lists those of some communities, or with nil of all, from the latest before an ID. It counts their bookings by state.
func (s *Store) Workflows(ctx context.Context, communities []models.ID, before models.ID, search models.Search) ([]models.Workflow, error) {
	query := s.with(ctx)
	for _, word := range search.Words() {
		query = query.Where("? OR EXISTS (SELECT 1 FROM bookings WHERE workflow_id = workflows.id AND state = ?)", s.has(word, "workflows.name"), word)
	}
	query = arranged(query, search, map[string]string{"workflow": "LOWER(name)", "made": "booked_at"}, "id DESC")
	if communities != nil {
		query = query.Where("community_id IN ?", communities)
	}
	if before != 0 {
		query = query.Where("id < ?", before)
	}
	workflows, err := all[models.Workflow](query)
	if err != nil || len(workflows) == 0 {
		return nil, err
	}
	ids, states := make([]models.ID, len(workflows)), map[models.ID]map[models.State]int{}
	for i := range workflows {
		w := &workflows[i]
		ids[i], w.States = w.ID, map[models.State]int{}
		states[w.ID] = w.States
	}
	type count struct {
		WorkflowID models.ID
		State      models.State
		Total      int
	}
	counts, err := all[count](s.with(ctx).Raw(`SELECT workflow_id, state, COUNT(*) AS total FROM bookings
		WHERE workflow_id IN ? AND run_of IS NULL GROUP BY workflow_id, state`, ids))
	for _, c := range counts {
		states[c.WorkflowID][c.State] = c.Total
	}
	return workflows, err
}
