package survey

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Condition gives nil for a site that is not surveyed. Anyone who is signed in may know
// whether it answers and how its hosts are; the reasons and the rest are for its operators.
func (s *Service) Condition(ctx context.Context, actor models.Actor, siteID models.ID) (*display.SiteCondition, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	at := snapshot.Inventory.Site(siteID)
	if s.surveyorOf(at) == nil {
		return nil, nil
	}
	survey, err := s.Store.SurveyOf(ctx, siteID)
	if err != nil {
		return nil, err
	}
	sc, err := readScene(ctx, s.Store, snapshot, at, s.Calendar.Now())
	if err != nil {
		return nil, err
	}
	c := &display.SiteCondition{Survey: *survey, Hosts: sc.states}
	if !actor.Operates(siteID) {
		return public(c), nil
	}
	if c.Test, err = s.Store.Inquiry(ctx, siteID, models.TestConnection); err != nil {
		return nil, err
	}
	if c.Discovery, err = s.Store.Inquiry(ctx, siteID, models.DiscoverHosts); err != nil {
		return nil, err
	}
	if c.Removals, err = s.Store.Removals(ctx, siteID); err != nil {
		return nil, err
	}
	c.Findings = findings(snapshot.Inventory, c.Discovery)
	running, err := sc.running(ctx, s.Store)
	for _, m := range running {
		c.Machines = append(c.Machines, m.SlotInUse)
	}
	c.Advice = sc.advise(running)
	return c, err
}

func public(c *display.SiteCondition) *display.SiteCondition {
	shown := &display.SiteCondition{Survey: models.Survey{SiteID: c.SiteID, At: c.At, SilentSince: c.SilentSince}, Hosts: c.Hosts}
	for id, state := range c.Hosts {
		if state.Draining() {
			state.Drained = "It takes no more bookings"
		}
		state.Fault, state.DrainedBy = "", ""
		shown.Hosts[id] = state
	}
	return shown
}

// operated finds a surveyed site for one of its operators.
func (s *Service) operated(ctx context.Context, actor models.Actor, siteName string) (*models.Inventory, *models.Site, error) {
	if !actor.Known() {
		return nil, nil, models.ErrUnauthenticated
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	switch at := snapshot.Inventory.SiteNamed(siteName); {
	case at == nil:
		return nil, nil, models.ErrNotFound
	case !actor.Operates(at.ID):
		return nil, nil, models.ErrForbidden
	case s.surveyorOf(at) == nil:
		return nil, nil, models.Conflictf("%s has the %s driver, which cannot look over a site", at.Name, at.Driver)
	default:
		return snapshot.Inventory, at, nil
	}
}
