package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Measures sum up a replayed schedule. Waits are in seconds.
type Measures struct {
	Jobs         int     `json:"jobs"`
	MeanWait     float64 `json:"mean_wait"`
	MaxWait      Seconds `json:"max_wait"`
	MeanSlowdown float64 `json:"mean_bounded_slowdown"`
	Utilisation  float64 `json:"utilisation"`
	// Reservations were asked for besides the Jobs, and some of them Accepted.
	Reservations int `json:"reservations,omitempty"`
	Accepted     int `json:"accepted,omitempty"`
}

// Trial is how a log fared under one policy.
type Trial struct {
	Policy Policy `json:"policy"`
	Measures
	// Waits and Slowdowns are the percentiles from 0 to 100.
	Waits     []float64 `json:"waits"`
	Slowdowns []float64 `json:"slowdowns"`
	// Busy is the utilisation in each Period from the first submission.
	Busy   []float64 `json:"busy"`
	Period Seconds   `json:"period"`
}

// SkippedText lists the jobs that a replay left out, by reason: "no run time (3), wider than the machine (1)".
func SkippedText(skipped map[string]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", reason, skipped[reason]))
	}
	return strings.Join(parts, ", ")
}

// DutyReplay runs the replays that operators have asked for.
const DutyReplay Duty = "replay"

// Replay is a comparison of policies on one log, which a worker runs.
type Replay struct {
	ID       ID
	PersonID ID
	AskedAt  Time
	// Name is the file's, or the site's.
	Name string
	// SiteID is set if the log is a site's own history. Otherwise File is where the upload waits, until it has been read.
	SiteID   ID
	File     string
	FileSize Bytes
	Policies []Policy `gorm:"serializer:json"`
	// Testbed is set, in place of Policies, for a study of several sites. That has StrategyResults in place of Trials.
	Testbed *Testbed `gorm:"serializer:json"`
	// Processors is 0 until the log has said, unless it was given. Guessed says that the log did not.
	Processors int
	Guessed    bool

	// Percent is how far the run has got, and 0 until a worker has taken it.
	Percent  int
	Finished bool
	// Error says why it finished without a trial of every policy.
	Error           string
	Skipped         map[string]int   `gorm:"serializer:json"`
	Trials          []Trial          `gorm:"serializer:json"`
	StrategyResults []StrategyResult `gorm:"column:showings;serializer:json"`
}

// VisibleTo reports whether the actor may read and delete the replay: operators may, and the site operator who asked for it.
func (r *Replay) VisibleTo(a Actor) bool {
	return a.IsOperator() || a.ID == r.PersonID && a.OperatesAny() && (r.SiteID == 0 || a.Operates(r.SiteID))
}

// PastRun is one hold of a booking that has run to its end, as a replay of its site needs it.
type PastRun struct {
	BookingID, OwnerID ID
	Timing             Timing
	BookedAt           Time
	// Span is the time that was charged, and Asked the longest that the booking ever had.
	Span
	Asked Seconds
	// Hosts, Instances and Cores are those of one of its holds.
	Hosts            HostSet `gorm:"type:text"`
	Instances, Cores int
}

// Spread is a mean over seeds, with their standard deviation.
type Spread struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

// Experiment is how a log fared under one policy with some of its jobs as reservations.
type Experiment struct {
	Policy Policy `json:"policy"`
	// Window is a multiple of a reservation's length. Error is the mean of estimate over run time, or 0 for the log's own estimates.
	Window float64 `json:"window"`
	Error  float64 `json:"error"`
	// ExperimentResult is with reservations that keep their first slots. In Postponing they move later to admit others, as in the portal.
	ExperimentResult
	Postponing *ExperimentResult `json:"postponing,omitempty"`
}

// TriesPostponing reports whether the experiment is one about windows, and has any that are wider than a reservation.
func (e *Experiment) TriesPostponing() bool { return e.Window > 1 && e.Error == 0 }

// ExperimentResult is what an experiment measures.
type ExperimentResult struct {
	// Acceptance is the percentage of the reservations. Wait, in seconds, and Slowdown are the means of the other jobs.
	Acceptance Spread `json:"acceptance"`
	Wait       Spread `json:"mean_wait"`
	Slowdown   Spread `json:"mean_bounded_slowdown"`
}
