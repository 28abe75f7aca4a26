package surveytest

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Site is a driver whose fields are all there is at the site.
type Site struct {
	Made    []site.Made
	Foreign []site.Foreign
	// Reports are by host. One that is left out is well.
	Reports    map[string]site.HostReport
	Checks     []models.Check
	Discovered []models.Host
	// Silence fails a survey or a discovery, and Stuck a removal.
	Silence, Stuck error
	// AfterSurvey runs once, between the next survey's look at the site and its return.
	AfterSurvey func()
}

func (s *Site) find(work site.Work, rank int, host string) int {
	return slices.IndexFunc(s.Made, func(m site.Made) bool {
		return m.UID == work.UID && m.Part == work.Part && m.Rank == rank && m.Host == host
	})
}

// Start boots and migrates at once.
func (s *Site) Start(_ context.Context, work site.Work) error {
	for _, slot := range work.Slots {
		switch {
		case s.find(work, slot.Rank, slot.Host.Name) >= 0:
		case slot.From != nil:
			s.Made[s.find(work, slot.Rank, slot.From.Name)].Host = slot.Host.Name
		default:
			s.Made = append(s.Made, site.Made{UID: work.UID, Part: work.Part, Rank: slot.Rank, Host: slot.Host.Name, Name: fmt.Sprint("vm", work.BookingID, "-", slot.Rank)})
		}
	}
	return nil
}

// Observe sees the machines that are in their slots.
func (s *Site) Observe(_ context.Context, work site.Work) (seen models.Observation, _ error) {
	for _, slot := range work.Slots {
		i := s.find(work, slot.Rank, slot.Host.Name)
		if i < 0 && slot.From != nil {
			i = s.find(work, slot.Rank, slot.From.Name)
		}
		if i >= 0 {
			seen.Machines = append(seen.Machines, models.Machine{Part: work.Part, Rank: slot.Rank, Host: s.Made[i].Host, State: models.Running})
		}
	}
	seen.Present, seen.Ready, seen.Calm = seen.Machines != nil, len(seen.Machines) == len(work.Slots), models.Minute
	return seen, nil
}

// Stop removes those same machines.
func (s *Site) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	for _, slot := range work.Slots {
		if i := s.find(work, slot.Rank, slot.Host.Name); i >= 0 {
			s.Made = slices.Delete(s.Made, i, i+1)
		}
	}
	return models.Observation{}, nil
}

// Stage takes any image.
func (s *Site) Stage(context.Context, site.Copy, io.Reader) (bool, error) { return false, nil }

// Unstage has nothing to remove.
func (s *Site) Unstage(context.Context, site.Copy, bool) error { return nil }

// Test gives Checks.
func (s *Site) Test(context.Context, models.Site, []models.Host) []models.Check { return s.Checks }

// Discover gives Discovered.
func (s *Site) Discover(context.Context, models.Site, []models.Host) ([]models.Host, error) {
	return s.Discovered, s.Silence
}

// Survey reports on every host.
func (s *Site) Survey(_ context.Context, _ models.Site, hosts []models.Host) (site.Survey, error) {
	survey := site.Survey{Made: slices.Clone(s.Made), Foreign: s.Foreign}
	for _, host := range hosts {
		report := s.Reports[host.Name]
		report.Name = host.Name
		survey.Hosts = append(survey.Hosts, report)
	}
	if after := s.AfterSurvey; after != nil {
		s.AfterSurvey = nil
		after()
	}
	return survey, s.Silence
}

// Remove goes by the slot alone if the host has no such machine, so that a careless caller does harm.
func (s *Site) Remove(_ context.Context, _ models.Site, _ []models.Host, made site.Made) error {
	if s.Stuck == nil {
		exact := slices.Contains(s.Made, made)
		s.Made = slices.DeleteFunc(s.Made, func(m site.Made) bool { return m == made || !exact && m.Name == made.Name })
	}
	return s.Stuck
}
