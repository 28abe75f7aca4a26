package access

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// ErrSuspended refuses a sign-in.
const ErrSuspended = models.Conflict("an operator has suspended your access to this portal: ask the operators to lift that")

// Suspended lists the people who are, for operators.
func (s *Service) Suspended(ctx context.Context, actor models.Actor) ([]models.Person, error) {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return nil, err
	}
	return s.store.SuspendedPeople(ctx)
}

// Suspend ends a person's logins, tokens and feeds, and keeps them from signing in. Their bookings stay with their communities.
// They are named by their address or, if they have none, by their name or subject.
func (s *Service) Suspend(ctx context.Context, actor models.Actor, who string) (person *models.Person, err error) {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return nil, err
	}
	err = s.write(ctx, func(tx *store.Store) error {
		person, err = personNamed(ctx, tx, strings.TrimSpace(printable(who)))
		switch {
		case err != nil:
			return err
		case person.ID == actor.ID:
			return models.InvalidField("person", "you cannot suspend yourself: ask another operator")
		case person.Suspended:
			return models.InvalidField("person", "%s is suspended already", person.Label())
		}
		if err := tx.Suspend(ctx, person.ID); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "Suspended %s", person.Label())
	})
	return person, err
}

func personNamed(ctx context.Context, tx *store.Store, who string) (*models.Person, error) {
	if email, err := models.ParseEmail(who); err == nil {
		person, err := tx.PersonHolding(ctx, email)
		if !errors.Is(err, models.ErrNotFound) {
			return person, err
		}
	}
	people, err := tx.PeopleCalled(ctx, who)
	switch {
	case err != nil:
		return nil, err
	case who == "" || len(people) == 0:
		return nil, models.InvalidField("person", "nobody here has that address: check it or, for someone without one, write their name as the lists of members show it")
	case len(people) > 1:
		return nil, models.InvalidField("person", "%d people have that name: write the subject that the identity provider gives the one you mean", len(people))
	}
	return &people[0], nil
}

// LiftSuspension lets a person sign in again, with the roles that they still have. Their tokens and feeds do not come back.
func (s *Service) LiftSuspension(ctx context.Context, actor models.Actor, id models.ID) (person *models.Person, err error) {
	if err := permit(actor, actor.IsOperator()); err != nil {
		return nil, err
	}
	err = s.write(ctx, func(tx *store.Store) error {
		if person, err = tx.Person(ctx, id); err != nil {
			return err
		}
		if !person.Suspended {
			return models.Conflictf("%s is not suspended", person.Label())
		}
		if err := tx.LiftSuspension(ctx, id); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "Lifted the suspension of %s", person.Label())
	})
	return person, err
}
