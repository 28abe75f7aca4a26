package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// patience is how late a session may be, where its contract promises no tolerance.
const patience = 2 * models.Minute

// Observe completes what a site reported of a part with what its processes have said.
func (s *Session) Observe(part int, seen models.Observation) models.Observation {
	if len(s.units) == 0 {
		seen.Failure = fmt.Sprintf("its site no longer runs %s; ask the site's operators", cmp.Or(s.Application, "members' scripts"))
	}
	if !s.Runs(part) {
		return seen
	}
	seen.Processes, seen.Finished = nil, true
	for i, u := range s.units {
		p := s.process(u)
		// With a master, the session is over when that is, whatever its workers do.
		if i == 0 && s.Recipe.HasMaster() || !s.Recipe.HasMaster() && u.first().Part == part {
			seen.Finished = seen.Finished && p != nil && p.ExitCode != nil
			if p != nil {
				seen.Processes = append(seen.Processes, *p)
			}
		}
		if u.first().Part == part {
			seen.Ready = seen.Ready && !u.first().Leaving && p != nil && p.Progress.Ready
		}
	}
	if !seen.Ready {
		seen.Calm = 0
	}
	return seen
}

// Idle reports whether the application says that nobody is using it.
func (s *Session) Idle() bool {
	return slices.ContainsFunc(s.Processes, func(p models.Process) bool { return p.Progress.Idle })
}

// Checkpoints counts those that the processes have reported.
func (s *Session) Checkpoints() (n int) {
	for _, p := range s.Processes {
		n += p.Progress.Checkpoints
	}
	return n
}

// Need is one thing that must be done about a slot.
type Need struct {
	Kind Kind
	Slot models.Slot
	Why  string
	// MembersFault says that the member's own lines may be why it failed.
	MembersFault bool
}

// Kind is what a slot needs.
type Kind int

// The kinds.
const (
	Nothing Kind = iota
	// Retry begins it afresh on a spare host, and GiveUp does not.
	Retry
	GiveUp
	// Arrived is for a worker that was added or replaced and is ready, and Left for one that has stopped.
	Arrived
	Left
)

// Next gives the first thing that a session that is starting or active needs.
func (s *Session) Next(now models.Time) Need {
	for i, u := range s.units {
		if need := s.judge(i, now); need.Kind != Nothing {
			need.Slot = u.first()
			return need
		}
	}
	return Need{}
}

// LosesMaster reports whether some slots include that of a master whose address the workers are given.
func (s *Session) LosesMaster(which func(models.Slot) bool) bool {
	return s.Recipe.HasMaster() && !s.Recipe.WorkersFirst && len(s.units) > 0 && which(s.units[0].first())
}

// CanLose reports whether the session can go on without some slots.
func (s *Session) CanLose(which func(models.Slot) bool) bool {
	left := s.Workers()
	for i, u := range s.units {
		if slices.ContainsFunc(u.slots, which) && !u.first().Leaving {
			left--
			if !s.dispensable(i) {
				return false
			}
		}
	}
	if s.State == models.Active {
		return s.Recipe.Elastic && left < s.Workers()
	}
	return s.State == models.Starting && s.Run.LeastWorkers > 0 && left >= s.Run.LeastWorkers && left < s.Workers()
}

func (s *Session) judge(i int, now models.Time) Need {
	u, p := s.units[i], s.process(s.units[i])
	slot := u.first()
	if slot.Leaving {
		if p == nil || p.Over() {
			return Need{Kind: Left}
		}
		return Need{}
	}
	due := s.Start
	if until := s.HeldUpUntil(); until != 0 {
		due = max(due, until.Add(u.site.Boot()+s.Recipe.Startup))
	}
	if s.State == models.Active {
		if slices.ContainsFunc(u.slots, func(slot models.Slot) bool { return slot.EmptySince != 0 }) && !s.restartable(i) {
			return Need{Kind: GiveUp, Why: "A host failed, and the application cannot go on without what ran there"}
		}
		due = max(slot.EmptySince, slot.Joining)
		if due == 0 {
			return s.judgeWorking(i)
		}
		due = due.Add(u.site.Boot() + s.Recipe.Startup)
	}
	if p != nil && p.Progress.Ready {
		if s.State == models.Active {
			return Need{Kind: Arrived}
		}
		return s.judgeWorking(i)
	}
	return s.judgeUnready(i, models.Seconds(now-due))
}

func (s *Session) restartable(i int) bool {
	if s.Recipe.HasMaster() {
		return i > 0 && s.Recipe.Elastic
	}
	return s.Run.Script == ""
}

// judgeWorking finds a process that was ready and has been lost. One that ends by itself is no failure
// of the site's, and once the session has begun, a master outlives its workers.
func (s *Session) judgeWorking(i int) Need {
	switch p, worker := s.process(s.units[i]), i > 0 && s.Recipe.HasMaster(); {
	case p == nil || !p.Over():
	case s.State == models.Starting && s.Recipe.Elastic:
		return s.failed(i, Retry)
	case p.Trouble != "" && !worker:
		return s.failed(i, GiveUp)
	}
	return Need{}
}

// judgeUnready gives a launch that fails, or is still not ready when half the tolerance has gone, another host.
func (s *Session) judgeUnready(i int, late models.Seconds) Need {
	u, p := s.units[i], s.process(s.units[i])
	tolerance := cmp.Or(s.Guarantees.StartWithin, patience)
	again := Retry
	if u.together || late >= tolerance {
		again = GiveUp // Of slots that were launched together, nothing says which host is to blame.
	}
	host := s.Inventory.Host(u.first().HostID).Name
	switch {
	case p != nil && p.Over():
		return s.failed(i, again)
	case !s.mayLaunch(i):
		return Need{}
	case late >= tolerance && (i > 0 || !s.Recipe.WorkersFirst || late >= 2*tolerance),
		late >= tolerance/2 && again == Retry && p != nil && u.attempt() == 0 && s.heldUpByNoOther(i):
		why := fmt.Sprintf("%s on %s was not ready in time", s.noun(i), host)
		if p != nil && p.Waiting {
			why += ": Slurm has its job as " + p.JobState
		}
		return Need{Kind: again, Why: why, MembersFault: p != nil && p.Running && s.Run.DependsOnMember()}
	}
	return Need{}
}

// heldUpByNoOther reports whether a unit could be launched on time. One that had to wait for a retry gets all the time that is left.
func (s *Session) heldUpByNoOther(i int) bool {
	if !s.Recipe.HasMaster() || s.State == models.Active || (i == 0) != s.Recipe.WorkersFirst {
		return true
	}
	return i > 0 && s.units[0].attempt() == 0
}

func (s *Session) failed(i int, kind Kind) Need {
	p := s.process(s.units[i])
	why := p.Trouble
	if why == "" && p.ExitCode != nil {
		why = fmt.Sprintf("exit code %d", *p.ExitCode)
		// The reason reaches the history and feeds, whose readers may not see what a member's code prints.
		// A template runs that too: an MPI program, or the tasks sent to a worker.
		if output := strings.TrimSpace(p.Output); output != "" && !s.units[i].site.Driver.RunsMembersCode() {
			why += fmt.Sprintf(": %.200s", output[strings.LastIndexByte(output, '\n')+1:])
		}
	}
	return Need{
		Kind: kind, Why: fmt.Sprintf("%s failed on %s: %s", s.noun(i), p.Host, cmp.Or(why, "it was stopped")),
		MembersFault: p.Trouble == "" && s.Run.DependsOnMember(),
	}
}

func (s *Session) noun(i int) string {
	switch {
	case s.Run.Script != "":
		return "The script"
	case i == 0 && s.Recipe.HasMaster():
		return "The master"
	}
	return "A worker"
}
