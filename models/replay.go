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
