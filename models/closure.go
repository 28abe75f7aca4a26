package models

import "slices"

// Closure is what a cluster was last seen to have for maintenance that closes its nodes there.
type Closure struct {
	// Name is its reservation's.
	Name string `json:"name"`
	// Span and Hosts are the maintenance's, as it then was. They are empty for a reservation that is yet to be removed.
	Span  Span    `json:"span"`
	Hosts HostSet `json:"hosts,omitempty"`
	// Made says that the cluster has it as it is wanted.
	Made bool `json:"made,omitempty"`
	// Unknown lists the hosts that are left out, since the cluster has no such nodes.
	Unknown string `json:"unknown,omitempty"`
	// Problem says why it could not be made, changed or removed.
	Problem string `json:"problem,omitempty"`
}

// IsLeftOver reports whether the cluster still has a reservation that is no longer wanted.
func (c Closure) IsLeftOver() bool { return c.Name != "" && c.Hosts == nil }

// ClosureOf gives what is known for maintenance as it is now. What was seen before its last change counts for nothing.
func (c Cluster) ClosureOf(m Maintenance, now Time) Closure {
	closure, isWanted := c.Closures[m.ID], m.ClosesCluster && m.End > now
	switch {
	case !isWanted && (closure.Made || closure.IsLeftOver()):
		return Closure{Name: closure.Name, Problem: closure.Problem}
	case !isWanted:
		return Closure{}
	case closure.Span != m.Span || !slices.Equal(closure.Hosts, m.Hosts):
		closure = Closure{}
	}
	if !closure.Made && closure.Problem == "" && c.Problem != "" {
		closure.Problem = "the last pass at the cluster fell short: " + c.Problem
	}
	return closure
}

// CanClose reports whether Berth can keep the site's own users off its hosts.
func (s *Site) CanClose() bool { return s.Driver.MakesReservations() && !s.Claims() }
