package models

// Limits of what a member gives a session.
const (
	MaxScript     = 64 * KiB
	MaxSetUp      = 8 * KiB
	MaxParameter  = 4 * KiB
	MaxParameters = 32
)

// Application is an operator's template for what a booking runs.
type Application struct {
	ID          ID
	Name        string
	Description string
	Recipe      Recipe `gorm:"serializer:json"`
}

// Recipe is how an application is run. All its commands are lines for bash.
type Recipe struct {
	Parameters []Parameter `json:"parameters,omitempty"`
	// Needs are the programs that must be there.
	Needs []string `json:"needs,omitempty"`
	// Master runs once, beside the first worker, and may be left out. Worker runs in every slot.
	Master ApplicationRole `json:"master,omitzero"`
	Worker ApplicationRole `json:"worker,omitzero"`
	// WorkersFirst starts the master last, and tells it of them. Otherwise they are told of it.
	WorkersFirst bool `json:"workers_first,omitempty"`
	// Together gives all of a part's slots to one process, where they are not machines: the master, if there is one.
	Together bool `json:"together,omitempty"`
	// Elastic lets workers come and go while it runs.
	Elastic bool `json:"elastic,omitempty"`
	// Startup is how long before the start it is launched.
	Startup Seconds `json:"startup,omitempty"`
	// Busy succeeds while somebody is using the session. Without it, a session is never idle.
	Busy string `json:"busy,omitempty"`
	// Connect has instructions, by name, with {{key}} for what the master published.
	Connect map[string]string `json:"connect,omitempty"`
	// Links are opened through the portal.
	Links []Link `json:"links,omitempty"`
	// BatchWith names a parameter that makes it end by itself, as one with no instructions to connect does.
	BatchWith string `json:"-"`
	// Unguarded admits anyone who can reach it, and so needs a private network. Otherwise names the application to run at a site without one.
	Unguarded bool   `json:"unguarded,omitempty"`
	Otherwise string `json:"otherwise,omitempty"`
	// OneHost runs on a single host, with the cores of all the workers that were asked for.
	OneHost bool `json:"one_host,omitempty"`
	// OnePart cannot join the hosts of several parts.
	OnePart bool `json:"one_part,omitempty"`
	// Profile is for bookings that give none of their own.
	Profile Profile `json:"profile,omitzero"`
}

// HasMaster reports whether the application has that role.
func (r *Recipe) HasMaster() bool { return r.Master.Run != "" }

// ApplicationRole is one kind of process in a session.
type ApplicationRole struct {
	Run string `json:"run,omitempty"`
	// Ready is tried until it succeeds. What it prints, as key=value words, is published. Without it, the role is ready once it runs.
	Ready string `json:"ready,omitempty"`
	// Stop runs before the role is signalled.
	Stop string `json:"stop,omitempty"`
}

// Parameter is something that a member may tell an application.
type Parameter struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Default     string `json:"default,omitempty"`
	Required    bool   `json:"required,omitempty"`
}

// Run is what a member says about a session, beyond its application's name.
type Run struct {
	Parameters map[string]string `json:"parameters,omitempty"`
	// Script stands in place of an application.
	Script string `json:"script,omitempty"`
	// SetUp is shell lines that run first, and Directory where.
	SetUp     string `json:"setup,omitempty"`
	Directory string `json:"directory,omitempty"`
	// Inputs are paths from the owner's home at the site. They are copied into a new folder, in which the session runs.
	Inputs []string `json:"inputs,omitempty"`
	// LeastWorkers lets the session start with so few, if others fail. Zero needs them all.
	LeastWorkers int `json:"least_workers,omitempty"`
	// Number counts from 1 among the Runs of a sweep.
	Number int `json:"number,omitempty"`
	Runs   int `json:"runs,omitempty"`
}

// HasMembersCode reports whether any of what runs is the member's own.
func (r Run) HasMembersCode() bool { return r.Script != "" || r.SetUp != "" || r.Directory != "" }

// DependsOnMember reports whether a failure may be the member's doing.
func (r Run) DependsOnMember() bool { return r.HasMembersCode() || len(r.Inputs) > 0 }

// IsSession reports whether a booking runs an application or a script.
func (d *Details) IsSession() bool { return d.HasProgram() && !d.IsBlock() }

// WarnAt is when a session is warned of its end: five minutes before, or in its last quarter if that is shorter.
func (b *Booking) WarnAt() Time { return b.End.Add(-min(5*Minute, b.Length()/4)) }

// SessionLength is how long the request is if it is for a session, and otherwise zero.
// Preemptible work gives way to any session, and so counts as the shortest.
func (r *Request) SessionLength() Seconds {
	if r.Preemptible {
		return 1
	}
	if r.IsSession() {
		return r.Duration
	}
	return 0
}

// SessionKeys are a session's own credentials, in PEM. They are deleted when it ends.
type SessionKeys struct {
	BookingID   ID `gorm:"primaryKey;autoIncrement:false"`
	Certificate string
	Key         string
	Token       string
}

// SetUp is a member's saved set-up lines and working directory.
type SetUp struct {
	ID        ID
	PersonID  ID
	Name      string
	Lines     string
	Directory string
}
