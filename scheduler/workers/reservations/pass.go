package reservations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// A pass has so many rounds, of so many changes, before the next takes over. A booking made meanwhile waits for one round.
	maxRounds  = 12
	maxInRound = 25
	// maxAttempts is two, since a change that was refused may succeed once a later one has been made.
	maxAttempts = 2
)

// pass is one run of the duty for one site.
type pass struct {
	*Service
	siteState
	// stale says that a refusal has shown the cluster to be otherwise than it was seen.
	stale bool
	// doubtsRules says that a refusal may be for a rule that has changed, and readRules that the pass has read them itself.
	doubtsRules, readRules bool
	// othersChanged says that what others use may differ from what was last put on the calendar.
	othersChanged bool
	// stuck are the bookings that others crowd, that are not pinned, and that have nowhere to go.
	stuck []models.ID
	// attempts has the answers to each change that has been tried.
	attempts map[string][]*site.Refusal
	// troubles are the refusals that no booking was failed for.
	troubles []error
	// problems has the last of those for each reservation, by its name.
	problems map[string]string
	// withheld are the commands that a pause or a dry run kept from running.
	withheld []string
	// cancelled are the jobs that it has asked the cluster to end.
	cancelled map[string]bool
}

// converge reports whether nothing is left to do. Each round reads back what the last one did.
func (p *pass) converge(ctx context.Context) (finished bool, err error) {
	for range maxRounds {
		if finished, err = p.round(ctx); finished || err != nil {
			break
		}
	}
	return finished, err
}

func (p *pass) round(ctx context.Context) (finished bool, err error) {
	if err := p.look(ctx); err != nil {
		return false, err
	}
	if err := p.retireUnknownIDs(ctx); err != nil {
		return false, err
	}
	if err := p.recordOthers(ctx); err != nil {
		return false, err
	}
	if err := p.notePaidJobs(ctx); err != nil {
		return false, err
	}
	unsettled, err := p.pinAndMove(ctx)
	if err != nil {
		return false, err
	}
	wants := p.wants()
	if err := p.record(ctx, p.secured(wants)); err != nil {
		return false, err
	}
	changes := slices.DeleteFunc(p.changes(wants), func(c change) bool {
		return len(p.attempts[c.key()]) > maxAttempts || c.want != nil && c.want.booking != nil && slices.Contains(unsettled, c.want.booking.ID)
	})
	if p.site.Halted() {
		p.withheld = p.commands(changes)
		return true, nil
	}
	for i, c := range changes {
		// A reservation that is being made anew comes back in the same round.
		if i >= maxInRound && c.Name() != changes[i-1].Name() {
			break
		}
		if err := p.attempt(ctx, c); err != nil {
			return false, err
		}
	}
	if len(changes)+len(unsettled) > 0 {
		return false, nil
	}
	return true, errors.Join(p.cancelStrays(ctx), p.tellOfRisks(ctx))
}

// pinAndMove pins the bookings that are due, and moves those that cannot stay. It gives those for which that is still to do, since they changed meanwhile.
func (p *pass) pinAndMove(ctx context.Context) (unsettled []models.ID, _ error) {
	if err := p.readBookings(ctx); err != nil || p.site.Halted() {
		return nil, err
	}
	if loose := p.unpinned(); loose != nil {
		if err := p.pin(ctx, loose); err != nil {
			return nil, err
		}
		if err := p.readBookings(ctx); err != nil {
			return nil, err
		}
	}
	setbacks := p.setbacks()
	if setbacks == nil {
		return p.unpinned(), nil
	}
	for _, back := range setbacks {
		if err := p.applySetback(ctx, back); err != nil {
			return nil, err
		}
	}
	if err := p.readBookings(ctx); err != nil {
		return nil, err
	}
	for _, back := range p.setbacks() {
		unsettled = append(unsettled, back.booking.ID)
	}
	return append(unsettled, p.unpinned()...), nil
}

func (s *siteState) unpinned() (ids []models.ID) {
	for i := range s.bookings {
		if slices.ContainsFunc(s.holdsHere(&s.bookings[i]), func(h models.Hold) bool { return !h.Pinned }) {
			ids = append(ids, s.bookings[i].ID)
		}
	}
	return ids
}

// key is the same for a change that is tried again a second later.
func (c change) key() string {
	if c.To == nil {
		return c.Name()
	}
	return fmt.Sprint(c.Name(), c.To.Nodes, c.To.CoresOn, c.To.GPUs, c.To.End, c.To.Users, c.To.Licences, c.want.Start)
}

func (p *pass) attempt(ctx context.Context, c change) error {
	answers := p.attempts[c.key()]
	if len(answers) == maxAttempts {
		p.attempts[c.key()] = append(answers, nil)
		return p.giveUp(ctx, c, answers[maxAttempts-1])
	}
	// The site is read afresh, so that a pause holds from the next command on.
	snapshot, err := p.Calendar.Snapshot(ctx)
	if err != nil || snapshot.Inventory.Site(p.site.ID).Halted() {
		return err
	}
	err = p.apply(ctx, c.Change)
	refusal, refused := errors.AsType[*site.Refusal](err)
	switch {
	case errors.Is(err, site.ErrSilent), ctx.Err() != nil:
		return err
	case err != nil && !refused:
		// The next pass tries again. Meanwhile this one sees to the others.
		p.attempts[c.key()] = make([]*site.Refusal, maxAttempts+1)
		p.noteTrouble(c, err)
		return nil
	}
	p.attempts[c.key()], p.stale = append(answers, refusal), p.stale || refused
	// Only a booking's new reservation is worth the reading, since any other refusal may come again on every pass.
	p.doubtsRules = p.doubtsRules || refused && !refusal.Busy && c.From == nil && c.want.booking != nil
	p.othersChanged = p.othersChanged || c.want != nil && c.want.padded
	return nil
}

func (p *pass) apply(ctx context.Context, c site.Change) error {
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	return p.Reserver.Apply(ctx, *p.site, c)
}

// giveUp deals with a change that was refused, or that was accepted and not made.
func (p *pass) giveUp(ctx context.Context, c change, refusal *site.Refusal) error {
	if refusal == nil {
		refusal = &site.Refusal{Reason: "what it made is not what was asked for", Busy: true}
	}
	if c.To == nil || c.want.booking == nil || p.serves(c.want) {
		p.noteTrouble(c, refusal)
		return nil
	}
	return p.applySetback(ctx, p.setbackFor(c.want, refusal))
}

func (p *pass) noteTrouble(c change, err error) {
	p.troubles = append(p.troubles, fmt.Errorf("%s: %w", p.commands([]change{c})[0], err))
	p.problems[c.Name()] = clipped("Slurm refused: " + err.Error())
}

func (p *pass) commands(changes []change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, p.Reserver.Commands(c.Change)...)
	}
	return lines
}

// look reads the whole cluster in the first round and after a refusal, and otherwise only its reservations.
func (p *pass) look(ctx context.Context) error {
	if p.site.Rules == nil || p.doubtsRules && !p.readRules {
		if _, err := p.learnRules(ctx, p.site); err != nil {
			return err
		}
		p.readRules = true
		if err := p.readCalendar(ctx, p.site.ID); err != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	cluster := p.cluster
	var err error
	if p.stale {
		cluster, err = p.Reserver.Look(limited, *p.site)
	} else {
		cluster.Reservations, err = p.Reserver.Reservations(limited, *p.site)
	}
	if err != nil {
		return err
	}
	p.cluster, p.othersChanged, p.stale = cluster, p.othersChanged || p.stale, false
	if err := p.readPlaceholders(ctx); err != nil {
		return err
	}
	if err := p.readRows(ctx); err != nil {
		return err
	}
	if err := p.readMaintenance(ctx); err != nil {
		return err
	}
	if err := p.readUnknown(ctx); err != nil {
		return err
	}
	return p.readCalendar(ctx, p.site.ID)
}
