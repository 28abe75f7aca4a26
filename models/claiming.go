package models

import "slices"

// Claiming is how a booking gets its nodes at Slurm sites that reserve none for it.
type Claiming struct {
	Placeholders []Placeholder `json:"placeholders,omitempty"`
	// Asked counts all the placeholders that it has had.
	Asked int `json:"asked,omitempty"`
	// NotBefore is when queued work whose job was taken back may have another, and Setback why that was.
	NotBefore Time   `json:"not_before,omitempty"`
	Setback   string `json:"setback,omitempty"`
}

// Placeholder is an ordinary job of the owner's, which takes nodes for one part and waits.
// The part's work runs in it once the calendar has taken those nodes in. It is stored before it is submitted.
type Placeholder struct {
	Part   int `json:"part,omitempty"`
	SiteID ID  `json:"site"`
	// Serial tells it from the booking's others, and is in its name at the site.
	Serial int `json:"serial"`
	// Among are the hosts that Slurm may choose from, and Length how long it needs them.
	Among   HostSet `json:"among,omitempty"`
	Length  Seconds `json:"length"`
	AskedAt Time    `json:"asked_at"`

	// Job is the site's ID. Why is what it waits for, and Expected the start that Slurm foresees, if any.
	Job      string `json:"job,omitempty"`
	Why      string `json:"why,omitempty"`
	Expected Time   `json:"expected,omitempty"`
	// RanAt is when it was first seen to run.
	RanAt Time `json:"ran_at,omitempty"`

	// Hosts are those that it got, once they are the part's on the calendar. That is from From, and Slurm ends it at Until.
	Hosts HostSet `json:"hosts,omitempty"`
	From  Time    `json:"from,omitempty"`
	Until Time    `json:"until,omitempty"`
	// Dropped says that it is to be cancelled, and then forgotten.
	Dropped bool `json:"dropped,omitempty"`
}

// Taken reports whether the placeholder has its nodes, and the booking holds them.
func (p *Placeholder) Taken() bool { return p != nil && p.Hosts != nil && !p.Dropped }

// Srun gives the line that opens a shell on its nodes.
func (p *Placeholder) Srun() string {
	return "srun --jobid=" + p.Job + " --overlap --nodes=1 --ntasks=1 --pty bash"
}

// Placeholders gives those that may exist at the booking's sites.
func (b *Booking) Placeholders() []Placeholder {
	if b.Claiming == nil {
		return nil
	}
	return b.Claiming.Placeholders
}

// PlaceholderOf gives a part's, or nil.
func (b *Booking) PlaceholderOf(part int) *Placeholder {
	if i := slices.IndexFunc(b.Placeholders(), func(p Placeholder) bool { return p.Part == part }); i >= 0 {
		return &b.Claiming.Placeholders[i]
	}
	return nil
}

// IsJob reports whether the booking is queued work that a Slurm site's own queue schedules.
func (b *Booking) IsJob() bool { return b.Queue != nil && b.Queue.AsJob }
