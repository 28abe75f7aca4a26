package models

// Launch is one script of a session, to be run once.
type Launch struct {
	// Rank is that of its first slot. With Attempt it names the launch within its part.
	Rank, Attempt int
	// Ranks are all the slots that it occupies.
	Ranks []int
	// Script is for bash. It holds the session's credentials, so it must never be an argument. It is
	// empty while the launch waits for another. What it writes to descriptor 3 is its report.
	Script string
	// Log is where its output is to stay, from its member's home, at a site that has homes.
	Log string
	// Stop says that it is to be ended, while the rest go on.
	Stop bool
}

// Process is a launch, as last observed.
type Process struct {
	BookingID ID  `gorm:"primaryKey"`
	Part      int `gorm:"primaryKey"`
	Rank      int `gorm:"primaryKey"`
	Attempt   int
	Host      string
	// Job and JobState are the site's own ID and word for it, where it has them.
	Job, JobState string
	// Waiting says that the site has taken it, and not yet begun it.
	Waiting bool
	Running bool
	// ExitCode is nil until it ends, and if Berth or the site stopped it.
	ExitCode *int
	// Trouble says why the site lost it, or would not run it.
	Trouble string
	// Output is the end of what it has printed.
	Output string
	// Report is the end of what it has reported, and Progress what Berth has made of all that.
	Report   string   `gorm:"-"`
	Progress Progress `gorm:"serializer:json"`
}

// Over reports whether the process will do no more.
func (p *Process) Over() bool { return !p.Running && !p.Waiting }

// Progress is what a process has said of itself.
type Progress struct {
	// Master and Worker have what each role published. They are nil until it is ready.
	Master map[string]string `json:"master,omitzero"`
	Worker map[string]string `json:"worker,omitzero"`
	// Ready says that all its roles are.
	Ready bool `json:"ready,omitempty"`
	// Checkpoints counts those that it has reported.
	Checkpoints int `json:"checkpoints,omitempty"`
	// Idle says that nobody is using the session.
	Idle bool `json:"idle,omitempty"`
}
