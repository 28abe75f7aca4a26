package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

// What bears the site's mark and belongs to no stored booking is most likely somebody's live work,
// booked after the backup that this database came from. So only an operator has it removed.

// RemoveUnknown has a worker remove some of the things that the last survey found of unknown bookings, named by their keys.
func (s *Service) RemoveUnknown(ctx context.Context, actor models.Actor, siteName string, keys []string) error {
	_, at, err := s.operated(ctx, actor, siteName)
	if err != nil {
		return err
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		survey, err := tx.SurveyOf(ctx, at.ID)
		if err != nil {
			return err
		}
		chosen := slices.DeleteFunc(survey.Unknown(), func(o models.Orphan) bool { return !slices.Contains(keys, o.Key()) })
		if len(chosen) == 0 {
			return models.Conflict("that is no longer at the site; look at the site's page again")
		}
		for _, orphan := range chosen {
			if err := s.askRemoval(ctx, tx, actor, at, orphan.Stray); err != nil {
				return err
			}
		}
		return tx.WakeSiteDuty(ctx, at, models.DutySurvey, s.Calendar.Now())
	})
}

func (s *Service) askRemoval(ctx context.Context, tx *store.Store, actor models.Actor, at *models.Site, orphan models.Stray) error {
	first, err := tx.AskRemoval(ctx, at.ID, orphan)
	if err != nil || !first {
		return err
	}
	return tx.Log(ctx, models.NewEvent(s.Calendar.Now(), actor, fmt.Sprintf("Asked for %s to be removed from %s", orphan.Name, whereIs(orphan, at))).AtSite(at.ID))
}

// byWhetherKnown divides what a site has by whether its booking is stored.
func (p *pass) byWhetherKnown(ctx context.Context, all []site.Made) (known, unknown []site.Made, err error) {
	var ids []models.ID
	var uids []string
	for _, made := range all {
		if made.BookingID != 0 {
			ids = append(ids, made.BookingID)
		} else {
			uids = append(uids, clipped(made.UID))
		}
	}
	unknownIDs, err := p.Store.UnknownIDs(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	unknownUIDs, err := p.Store.UnknownUIDs(ctx, uids)
	if err != nil {
		return nil, nil, err
	}
	for _, made := range all {
		if unknownIDs[made.BookingID] || made.BookingID == 0 && unknownUIDs[clipped(made.UID)] {
			unknown = append(unknown, made)
		} else {
			known = append(known, made)
		}
	}
	return known, unknown, nil
}

// tendUnknown lists what is astray or belongs to unknown bookings, and removes those that operators have asked to, paused or not.
func (p *pass) tendUnknown(ctx context.Context, unknown []site.Made, last []models.Orphan) (orphans []models.Orphan, err error) {
	asked, err := p.Store.Removals(ctx, p.site.ID)
	if err != nil {
		return nil, err
	}
	var present []models.Stray
	for _, made := range unknown {
		orphan := models.Orphan{Stray: strayOf(made), Unknown: true, Login: clipped(made.Login)}
		if slices.Contains(asked, orphan.Stray) {
			present = append(present, orphan.Stray)
			event := models.NewEvent(p.Calendar.Now(), models.System(), "").AtSite(p.site.ID)
			err = errors.Join(err, p.remove(ctx, made, &orphan, last, event, "an operator asked for it"))
		}
		if len(orphans) < maxListed {
			orphans = append(orphans, orphan)
		}
	}
	done := slices.DeleteFunc(asked, func(orphan models.Stray) bool { return slices.Contains(present, orphan) })
	isNews := len(orphans) > 0 && !slices.ContainsFunc(last, func(o models.Orphan) bool { return o.Unknown })
	if len(done) == 0 && !isNews {
		return orphans, err
	}
	return orphans, errors.Join(err, p.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, orphan := range done {
			if err := tx.DeleteRemoval(ctx, p.site.ID, orphan); err != nil {
				return err
			}
		}
		if !isNews {
			return nil
		}
		what := fmt.Sprintf("Found %s at %s that Berth cannot account for, and left that for an operator", models.Count(len(unknown), "item"), p.site.Name)
		return tx.Log(ctx, models.NewEvent(p.Calendar.Now(), models.System(), what).AtSite(p.site.ID))
	}))
}
