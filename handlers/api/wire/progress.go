package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Event is a line of a booking's history.
type Event struct {
	At    time.Time  `json:"at"`
	Who   string     `json:"who"`
	What  string     `json:"what"`
	State string     `json:"state,omitempty" doc:"The state that the booking entered, if it moved."`
	Start *time.Time `json:"start,omitempty" doc:"With end, the booking's new time, if that changed."`
	End   *time.Time `json:"end,omitempty"`
}

// Process is one of a session's processes.
type Process struct {
	Part     int    `json:"part" doc:"The index of its part."`
	Rank     int    `json:"rank"`
	Host     string `json:"host"`
	Running  bool   `json:"running"`
	ExitCode *int   `json:"exit_code" doc:"Null while it runs, and if a signal stopped it."`
	Output   string `json:"output"    doc:"The end of what it has printed."`
	Ready    bool   `json:"ready"`
	Job      string `json:"job,omitempty" doc:"With job_state, the site's own."`
	JobState string `json:"job_state,omitempty"`
	Trouble  string `json:"trouble,omitempty" doc:"Why the site lost it, or would not run it."`
}

// EventOf gives a line of a booking's history.
func EventOf(e *models.Event) Event {
	return Event{e.At.UTC(), e.Who, e.What, string(e.State), Instant(e.Start), Instant(e.End)}
}

// ProcessOf gives a process of a session.
func ProcessOf(p *models.Process) Process {
	return Process{p.Part, p.Rank, p.Host, p.Running, p.ExitCode, p.Output, p.Progress.Ready, p.Job, p.JobState, p.Trouble}
}
