package notices

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// soon is how long ahead of a start, or an end, people are reminded.
	soon = 15 * models.Minute
	// An expiry is told of when pages begin to warn of it, and again a week before.
	lastCall = 7 * models.Day
)

// Remind gives notice, once each, of what has come near or run low.
func (s *Service) Remind(ctx context.Context) error {
	ahead := models.SpanOf(s.Calendar.Now(), soon)
	starting, err := s.Store.StartingWithin(ctx, ahead)
	if err != nil {
		return err
	}
	ending, err := s.Store.EndingWithin(ctx, ahead)
	if err != nil {
		return err
	}
	return errors.Join(
		s.remindOwners(ctx, models.NoticeStarting, "It starts in %s", starting),
		s.remindOwners(ctx, models.NoticeEnding, "It ends in %s; extend it if you need longer", ending),
		s.remindOfLimits(ctx), s.askForLogins(ctx), s.warnOfOutages(ctx), s.clear(ctx, everyWarning))
}

// remindOwners reminds again of a booking that has moved, since the key has its time.
func (s *Service) remindOwners(ctx context.Context, kind models.NoticeKind, format string, due []store.Imminent) error {
	key := func(d store.Imminent) string { return fmt.Sprintf("%s/%s/%d", kind, d.ID, d.At) }
	given, err := s.Store.Reminded(ctx, mapped(due, key))
	if err != nil {
		return err
	}
	due = slices.DeleteFunc(due, func(d store.Imminent) bool { return given[key(d)] })
	for batch := range slices.Chunk(due, maxEvents) {
		now := s.Calendar.Now()
		notices, err := s.noticesOf(ctx, mapped(batch, func(d store.Imminent) models.Event {
			minutes := max(1, (models.Seconds(d.At-now)+models.Minute/2)/models.Minute)
			return models.Event{BookingID: d.ID, Untold: kind, What: fmt.Sprintf(format, models.Count(minutes, "minute"))}
		}))
		if err != nil {
			return err
		}
		until := map[string]models.Time{}
		for _, d := range batch {
			until[key(d)] = d.At
		}
		err = s.once(ctx, func(tx *store.Store) error {
			if err := tx.MarkAllReminded(ctx, until); err != nil {
				return err
			}
			return tx.AddNotices(ctx, notices)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// reminder is a notice for its person, or else for those who have some roles, given once for its key.
type reminder struct {
	models.Notice
	roles []models.Scope
	key   string
	until models.Time
}

func (s *Service) remindOfLimits(ctx context.Context) error {
	due, err := s.limitsNear(ctx)
	if err != nil {
		return err
	}
	given, err := s.Store.Reminded(ctx, mapped(due, func(r reminder) string { return r.key }))
	for _, r := range due {
		if err == nil && !given[r.key] {
			err = s.once(ctx, func(tx *store.Store) error { return r.give(ctx, tx, s.Calendar.Now()) })
		}
	}
	return err
}

func (r reminder) give(ctx context.Context, tx *store.Store, now models.Time) error {
	if err := tx.MarkReminded(ctx, r.key, r.until); err != nil {
		return err
	}
	r.At = now
	if r.PersonID != 0 {
		return tx.Notify(ctx, r.Notice, r.PersonID)
	}
	return tx.NotifyHolders(ctx, r.Notice, r.roles...)
}

func (s *Service) limitsNear(ctx context.Context) (due []reminder, err error) {
	communities, err := s.Store.Communities(ctx)
	if err != nil {
		return nil, err
	}
	contracts, err := s.Store.ContractsOf(ctx, mapped(communities, func(c models.Community) models.ID { return c.ID })...)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now, operators := s.Calendar.Now(), models.Scope{Role: models.RoleOperator}
	for _, c := range contracts {
		if c.Over(now) {
			due = append(due, ranOut(now, &c)...)
			continue
		}
		admins, link := models.Scope{Role: models.RoleAdmin, CommunityID: c.CommunityID}, "/contracts/"+c.Name
		if free := c.Free(); free != nil && *c.Budget > 0 && *free <= *c.Budget/10 {
			due = append(due, reminder{models.Notice{
				Kind: models.NoticeBudget, Subject: "Budget low: " + c.Name, Link: link,
				Text: fmt.Sprintf("%s of its %s credits are free. Ask for more on its page, or cancel what is not needed.", max(*free, 0).Text(), c.Budget.Text()),
			}, []models.Scope{admins}, fmt.Sprintf("budget/%s/%s", c.ID, c.Budget), c.Period.End})
		}
		if c.RenewalID == 0 {
			due = append(due, expiry(now, c.Period.End, "contract "+c.Name, link, "It has no renewal; propose one on its page.", admins, operators)...)
		}
	}
	for _, pool := range snapshot.Inventory.Pools {
		if pool.Size > 0 {
			due = append(due, expiry(now, pool.Rules.Expires, string(pool.Kind)+" "+pool.Name, "/pools/"+pool.Name,
				"Nothing can be booked beyond that. Once it is renewed, change its last day.", models.Scope{Role: models.RoleSiteOperator, SiteID: pool.SiteID}, operators)...)
		}
	}
	ending, err := s.trainingEnding(ctx, snapshot.Inventory)
	return append(due, ending...), err
}

// trainingEnding gives a reminder for each person whose training will soon run out.
func (s *Service) trainingEnding(ctx context.Context, inv *models.Inventory) (due []reminder, _ error) {
	now, ask := s.Calendar.Now(), map[models.ID]string{}
	ending, err := s.Store.TrainingsEnding(ctx, models.SpanOf(now, models.ExpiryNotice))
	if err != nil {
		return nil, err
	}
	for _, t := range ending {
		pool := inv.Pool(t.PoolID)
		if pool == nil || !pool.Rules.Training || pool.Size == 0 {
			continue
		}
		if ask[pool.ID] == "" {
			if ask[pool.ID], err = s.Store.WhomToAsk(ctx, pool, now); err != nil {
				return nil, err
			}
		}
		for _, r := range expiry(now, t.Until, "your training on "+pool.Name, "/pools/"+pool.Name, "You cannot book it beyond that. Ask "+ask[pool.ID]+" to renew it.") {
			r.Kind, r.PersonID, r.key = models.NoticeTraining, t.PersonID, r.key+"/"+t.PersonID.String()
			due = append(due, r)
		}
	}
	return due, nil
}

// ranOut gives a reminder for a contract that has lately reached its end with nothing to take over.
func ranOut(now models.Time, c *models.Contract) []reminder {
	if c.Standing == models.Ended || c.RenewalID != 0 || now >= c.Period.End.Add(lastCall) {
		return nil
	}
	members := []models.Scope{{Role: models.RoleAdmin, CommunityID: c.CommunityID}, {Role: models.RoleMember, CommunityID: c.CommunityID}}
	return []reminder{{models.Notice{
		Kind: models.NoticeContract, Subject: "Contract ended: " + c.Name, Link: "/contracts/" + c.Name,
		Text: "Its period is over, and it has no renewal. It takes no new bookings.",
	}, members, fmt.Sprintf("ended/%s/%d", c.ID, c.Period.End), c.Period.End.Add(lastCall)}}
}

// expiry gives a reminder, or none while the end is far off.
func expiry(now, end models.Time, what, link, advice string, roles ...models.Scope) []reminder {
	left := models.Seconds(end - now)
	if left <= 0 || left > models.ExpiryNotice {
		return nil
	}
	return []reminder{{models.Notice{
		Kind: models.NoticeExpiring, Subject: "Expiring: " + what, Link: link,
		Text: fmt.Sprintf("It ends within %s, on %s. %s", models.Count((left+models.Day-1)/models.Day, "day"), end.UTC().Format("2 January 2006 at 15:04 UTC"), advice),
	}, roles, fmt.Sprintf("expiring/%s/%d/%t", what, end, left <= lastCall), end}}
}
