package session

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Deaths says which workers have ended since the processes were last seen, while the session goes on without them.
// It leaves out whatever Next acts on, which gets its line in the history that way.
func (s *Session) Deaths(before []models.Process, now models.Time) (lines []string) {
	if s.State != models.Active || now >= s.End || !s.goesOn() {
		return nil
	}
	for i, u := range s.units {
		p := s.process(u)
		if p == nil || !p.Over() || !u.first().InPlace() || s.judgeWorking(i).Kind != Nothing {
			continue
		}
		wasRunning := slices.ContainsFunc(before, func(q models.Process) bool {
			return q.Part == p.Part && q.Rank == p.Rank && q.Attempt == p.Attempt && !q.Over()
		})
		// An elastic application's workers stay until they are stopped. Any other's may just have finished.
		finished := p.ExitCode != nil && *p.ExitCode == 0 && !s.Recipe.Elastic
		if wasRunning && !finished {
			lines = append(lines, s.failed(i, Nothing).Why+". The rest goes on")
		}
	}
	return lines
}

// goesOn reports whether the master is still running or, without one, any process.
func (s *Session) goesOn() bool {
	for i, u := range s.units {
		if p := s.process(u); p != nil && !p.Over() && (i == 0 || !s.Recipe.HasMaster()) {
			return true
		}
	}
	return false
}
