package models

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Profile says how the tasks of some work spend their time. A task is one of its hosts.
type Profile struct {
	// Computing is the share of its time, from 0 to 1, that faster hosts shorten. The rest is spent communicating.
	Computing *float64 `json:"computing,omitempty"`
	// Bandwidth is what each task sends to the others.
	Bandwidth Bandwidth `json:"bandwidth,omitempty"`
}

// ErrNoShare says what a computing share must be.
var ErrNoShare = errors.New("write a number from 0 to 1, such as 0.8")

// ParseShare reads a computing share.
func ParseShare(text string) (float64, error) {
	share, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, ErrNoShare
	}
	return share, nil
}

// Or fills in what the profile leaves out from another.
func (p Profile) Or(other Profile) Profile {
	if p.Computing == nil {
		p.Computing = other.Computing
	}
	if p.Bandwidth == 0 {
		p.Bandwidth = other.Bandwidth
	}
	return p
}

// ComputingShare takes work that does not say to compute all the time.
func (p Profile) ComputingShare() float64 {
	if p.Computing == nil {
		return 1
	}
	return *p.Computing
}

// Allocated records how a queued booking was placed by joint allocation.
type Allocated struct {
	// Beside is how many others were placed with it.
	Beside int `json:"beside,omitempty"`
	// Unsolved says why local search gave the answer. It is empty if the solver did.
	Unsolved string `json:"unsolved,omitempty"`
	// Speed is its slowest host's, and Stretch its run time over that on hosts of speed 1 at one site.
	Speed   float64 `json:"speed"`
	Stretch float64 `json:"stretch"`
}

// Unstretched gives the length that a time on its present hosts stands for. It undoes HeldFor.
func (q *Queueing) Unstretched(held Seconds) Seconds {
	if q.Allocated == nil || q.Allocated.Stretch <= 1 {
		return held
	}
	return max(1, Seconds(float64(held)/q.Allocated.Stretch))
}

// HeldFor is how long a booking that waits is held on hosts that stretch its run time by some factor.
// Faster hosts do not shorten it, since that would cut work short if the model were wrong.
func (b *Booking) HeldFor(stretch float64) Seconds {
	if b.Endless() {
		return b.Length()
	}
	const roundingError = 1e-6
	return min(MaxDuration, max(b.Length(), Seconds(math.Ceil(float64(b.Length())*stretch-roundingError))))
}

// By names what gave the answer.
func (a Allocated) By() string {
	if a.Unsolved != "" {
		return "local search"
	}
	return "the solver"
}

// PoliciesAt lists the policies that a site with some driver may have. Slurm chooses the nodes of queued work itself.
func PoliciesAt(driver Driver) []Policy {
	if driver.HasOwnQueue() {
		return Policies()
	}
	return append(Policies(), Joint)
}

// JointSites are those that share the joint queue.
func (inv *Inventory) JointSites() (sites []*Site) {
	for i := range inv.Sites {
		if inv.Sites[i].Settings.Policy == Joint {
			sites = append(sites, &inv.Sites[i])
		}
	}
	return sites
}
