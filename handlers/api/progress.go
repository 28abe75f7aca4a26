package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

type event struct {
	At    time.Time  `json:"at"`
	Who   string     `json:"who"`
	What  string     `json:"what"`
	State string     `json:"state,omitempty" doc:"The state that the booking entered, if it moved."`
	Start *time.Time `json:"start,omitempty" doc:"With end, the booking's new time, if that changed."`
	End   *time.Time `json:"end,omitempty"`
}

func (a API) listEvents(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[list[event]], error) {
	events, err := a.Bookings.History(ctx, actor, id(in.ID))
	return replyList(events, err, func(e *models.Event) event {
		return event{e.At.UTC(), e.Who, e.What, string(e.State), instant(e.Start), instant(e.End)}
	})
}

type process struct {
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

func (a API) listProcesses(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[list[process]], error) {
	processes, err := a.Sessions.Processes(ctx, actor, id(in.ID))
	return replyList(processes, err, func(p *models.Process) process {
		return process{p.Part, p.Rank, p.Host, p.Running, p.ExitCode, p.Output, p.Progress.Ready, p.Job, p.JobState, p.Trouble}
	})
}
