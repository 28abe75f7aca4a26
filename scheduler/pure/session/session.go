// Package session turns a booking's application into one script for each launch,
// reads what those report, and says what the session needs next. It runs nothing,
// and knows nothing of how a site runs a script.
package session

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Session is a booking that runs something, with what was last seen of that.
type Session struct {
	*models.Booking
	Inventory *models.Inventory
	Recipe    models.Recipe
	Keys      models.SessionKeys
	Processes []models.Process
	// Portal is the address of the one that opens its links. It is empty if that opens none.
	Portal string

	// units are in order of part and rank. The first is the head, where any master runs.
	units []unit
}

// unit is the slots that one launch occupies.
type unit struct {
	site  *models.Site
	slots []models.Slot
	// together says that it has all its part's slots, and no workers beside a master.
	together bool
}

func (u unit) first() models.Slot { return u.slots[0] }

func (u unit) attempt() int {
	return slices.MaxFunc(u.slots, func(a, b models.Slot) int { return a.Attempt - b.Attempt }).Attempt
}

// New gives a booking's session. It reports false if there is no such application.
func New(inv *models.Inventory, b *models.Booking) (*Session, bool) {
	s := &Session{Booking: b, Inventory: inv, Recipe: scriptRecipe()}
	if b.Application != "" {
		application := Named(inv, b.Application)
		if application == nil {
			return s, false
		}
		s.Recipe = application.Recipe
	}
	slots := slices.Clone(b.Slots())
	slices.SortStableFunc(slots, func(a, b models.Slot) int { return a.Part - b.Part })
	for _, slot := range slots {
		site := inv.Site(inv.Host(slot.HostID).SiteID)
		switch last := len(s.units) - 1; {
		case !site.Runs(b.Application):
		case last >= 0 && s.units[last].together && s.units[last].first().Part == slot.Part:
			s.units[last].slots = append(s.units[last].slots, slot)
		default:
			s.units = append(s.units, unit{site, []models.Slot{slot}, s.Recipe.Together && !site.Driver.Boots()})
		}
	}
	return s, true
}

// Runs reports whether anything runs on a part.
func (s *Session) Runs(part int) bool {
	return slices.ContainsFunc(s.units, func(u unit) bool { return u.first().Part == part })
}

// IsIsolated reports whether it has a master that no other machine could reach.
func (s *Session) IsIsolated() bool {
	return s.Recipe.HasMaster() && len(s.units) > 0 && s.units[0].site.IsolatesGuests()
}

// Workers counts the slots that something runs in, and that are not leaving.
func (s *Session) Workers() (n int) {
	for _, u := range s.units {
		if !u.first().Leaving {
			n += len(u.slots)
		}
	}
	return n
}

// ReadyWorkers counts those of them that can be used.
func (s *Session) ReadyWorkers() (n int) {
	for _, u := range s.units {
		if p := s.process(u); !u.first().Leaving && p != nil && p.Progress.Ready && !p.Over() {
			n += len(u.slots)
		}
	}
	return n
}

// FirstWorkerReady reports whether a part has a worker that can be used, in a session that has several launches.
func (s *Session) FirstWorkerReady(part int) bool {
	return len(s.units) > 1 && slices.ContainsFunc(s.units, func(u unit) bool {
		p := s.process(u)
		return u.first().Part == part && p != nil && p.Progress.Ready && !p.Over()
	})
}

// Spare gives the slots that could be dropped, the likeliest first: those that are not working, then the newest.
func (s *Session) Spare() (slots []models.Slot) {
	var working []models.Slot
	for i, u := range slices.Backward(s.units) {
		switch p := s.process(u); {
		case !s.dispensable(i) || u.first().Leaving:
		case p != nil && p.Progress.Ready && !p.Over():
			working = append(working, u.first())
		default:
			slots = append(slots, u.first())
		}
	}
	return append(slots, working...)
}

// dispensable reports whether the session could do without a unit. A part keeps its first.
func (s *Session) dispensable(i int) bool {
	return i > 0 && s.units[i-1].first().Part == s.units[i].first().Part
}

// process is the unit's present attempt, or nil if that has not been seen.
func (s *Session) process(u unit) *models.Process {
	for i := range s.Processes {
		if p := &s.Processes[i]; p.Part == u.first().Part && p.Rank == u.first().Rank && p.Attempt == u.attempt() {
			return p
		}
	}
	return nil
}

// Launches gives a part's. Those that wait for another role have no script yet.
func (s *Session) Launches(part int) (launches []models.Launch) {
	for i, u := range s.units {
		if u.first().Part != part {
			continue
		}
		launch := models.Launch{Rank: u.first().Rank, Attempt: u.attempt(), Stop: u.first().Leaving}
		launch.Log = s.LogPath(part, launch.Rank, launch.Attempt)
		for _, slot := range u.slots {
			launch.Ranks = append(launch.Ranks, slot.Rank)
		}
		if !launch.Stop && s.mayLaunch(i) {
			launch.Script = s.script(i)
		}
		launches = append(launches, launch)
	}
	return launches
}

// Launchable counts the launches that need not wait.
func (s *Session) Launchable() (n int) {
	for i := range s.units {
		if s.mayLaunch(i) {
			n++
		}
	}
	return n
}

// mayLaunch starts the roles in order.
func (s *Session) mayLaunch(i int) bool {
	switch {
	case !s.Recipe.HasMaster() || (i == 0) != s.Recipe.WorkersFirst:
		return true
	case i > 0:
		return s.published() != nil
	}
	return !slices.ContainsFunc(s.units[1:], func(u unit) bool {
		p := s.process(u)
		return u.first().Leaving || p == nil || !p.Progress.Ready
	})
}

// published is what the master said when it became ready, or nil.
func (s *Session) published() map[string]string {
	if len(s.units) == 0 {
		return nil
	}
	if head := s.process(s.units[0]); head != nil {
		return head.Progress.Master
	}
	return nil
}
