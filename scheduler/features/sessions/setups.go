package sessions

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

const maxSetUps = 50

// SetUps lists the actor's saved set-ups.
func (s *Service) SetUps(ctx context.Context, actor models.Actor) ([]models.SetUp, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	return s.store.SetUpsOf(ctx, actor.ID)
}

// SaveSetUp keeps set-up lines and a working directory for the actor's later sessions. It replaces their one of that name.
func (s *Service) SaveSetUp(ctx context.Context, actor models.Actor, setUp models.SetUp) error {
	if actor.ID == 0 {
		return models.ErrUnauthenticated
	}
	var invalid models.Invalid
	quote.CheckName(&invalid, "name", setUp.Name)
	if strings.TrimSpace(setUp.Name) == "" {
		invalid.Add("name", "give it a name, such as that of the environment")
	}
	quote.CheckText(&invalid, "setup", setUp.Lines, models.MaxSetUp)
	quote.CheckText(&invalid, "directory", setUp.Directory, models.MaxParameter)
	if setUp.Lines == "" && setUp.Directory == "" {
		invalid.Add("setup", "give some lines, or a directory")
	}
	if invalid != nil {
		return invalid
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		saved, err := tx.SetUpsOf(ctx, actor.ID)
		if err != nil {
			return err
		}
		setUp.ID, setUp.PersonID = 0, actor.ID
		if i := slices.IndexFunc(saved, func(other models.SetUp) bool { return other.Name == setUp.Name }); i >= 0 {
			setUp.ID = saved[i].ID
		} else if len(saved) >= maxSetUps {
			return models.InvalidField("name", "you can keep %d set-ups; remove one first", maxSetUps)
		}
		return tx.SaveSetUp(ctx, &setUp)
	})
}

// RemoveSetUp removes one of the actor's own. Sessions that were booked with it keep their copy.
func (s *Service) RemoveSetUp(ctx context.Context, actor models.Actor, id models.ID) error {
	if actor.ID == 0 {
		return models.ErrUnauthenticated
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteSetUp(ctx, actor.ID, id) })
}
