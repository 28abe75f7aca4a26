package models

import "slices"

// Placement says why a part is on its hosts.
type Placement struct {
	Seating
	// Policy chose among the Sites, unless the part named one.
	Policy CoAllocation
	// Jointly says that joint allocation chose instead.
	Jointly bool
	Sites   []SiteStanding
	// Considered is all the hosts of the federation. PassedOver has those lost to each constraint, in turn.
	Considered int
	PassedOver []PassedOver
	// Eligible is what was left, its own hosts included.
	Eligible int
	// Scores are of its first hosts, the best first.
	Scores []HostScore
}

// SiteStanding is how a site stands for a part.
type SiteStanding struct {
	Site string
	// Closed says why the part may not go there, if it may not.
	Closed string
	// Free is the matching hosts that have room, the part's own included.
	Free int
	// ToMove is how much of its datasets the site lacks, and Transfer the least time that fetching that takes.
	ToMove   Bytes
	Transfer Seconds
}

// WeighsSites reports whether the request shows that its choice of site matters, so that offers set the sites side by side unasked.
func (r *Request) WeighsSites() bool {
	return r.Policy != "" || slices.ContainsFunc(r.Parts, func(p Part) bool { return p.Splittable || len(p.Datasets) > 0 })
}

// SiteOffer is the earliest offer at one site, or why there is none.
type SiteOffer struct {
	Site  string
	Offer *Offer
	Why   string
}

// PassedOver is the hosts lost to one constraint.
type PassedOver struct {
	// Field is the part's that asks for it, if one does. Lack completes "4 hosts with …".
	Field, Lack string
	Hosts       int
}

// Score says how well a host suits a part. The higher, the better.
type Score struct {
	// Packing is for a host that is in use already, which keeps others free.
	Packing float64
	// Cache is for having the image.
	Cache float64
	// Scarcity is taken off for GPUs or large memory that the part did not ask for.
	Scarcity float64
}

// Total is the sum of the terms.
func (s Score) Total() float64 { return s.Packing + s.Cache + s.Scarcity }

// HostScore is a host with its score.
type HostScore struct {
	Host string
	Score
}
