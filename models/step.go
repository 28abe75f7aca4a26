package models

// Duty is periodic work that belongs to no booking.
type Duty string

// The duties.
const (
	// DutyReplace serves the waiting list, and moves flexible bookings earlier, where room has appeared.
	DutyReplace Duty = "replace"
	// DutyQueue starts queued bookings.
	DutyQueue Duty = "queue"
	// DutyHandOver lets renewals take over from the contracts that have reached their end.
	DutyHandOver Duty = "hand-over"
	// DutyTidy deletes the rows and files that nobody needs any more.
	DutyTidy Duty = "tidy"
	// DutyFetch brings images into the catalogue from their addresses.
	DutyFetch Duty = "fetch"
	// DutySave does so from machines.
	DutySave Duty = "save"
	// DutyStage sends images to one site's hosts.
	DutyStage Duty = "stage"
	// DutyData fetches datasets to one site, and removes them.
	DutyData Duty = "data"
	// DutyReserve makes one site's reservations agree with the calendar.
	DutyReserve Duty = "reserve"
	// DutyRules reads one cluster's rules, and checks its bookings against them.
	DutyRules Duty = "rules"
	// DutyFollow has memberships follow one cluster's accounts.
	DutyFollow Duty = "follow"
	// DutyCharge charges for the jobs that members have submitted to one cluster themselves.
	DutyCharge Duty = "charge"
	// DutyEstimate asks one cluster when it would start the jobs that members may yet queue.
	DutyEstimate Duty = "estimate"
	// DutySurvey compares one site with the calendar.
	DutySurvey Duty = "survey"
)

// Step is the stored time at which a booking, or a duty, next needs attention.
type Step struct {
	ID        ID
	BookingID ID
	Duty      Duty
	// SiteID is set for a duty that each site has for itself.
	SiteID ID
	Due    Time
	// Serial rises whenever the step is rescheduled, so that a wake-up that
	// comes while the step runs is not overwritten by its result.
	Serial int64
	// Worker, if set, is the only worker that can take the step.
	Worker string

	// Failures counts the attempts that failed in a row; Error is the last one's.
	Failures int
	Error    string

	// Lease is the token of whoever is running the step, until LeasedUntil.
	Lease       string
	LeasedUntil Time
}

// Observation is what a site reports of one part of a booking.
type Observation struct {
	// Present says that something of the part is at the site, and must be stopped before the booking is over.
	Present bool
	// Ready says that the part can be used. One that needs nothing started is ready without being present.
	Ready bool
	// Finished says that its application has ended by itself.
	Finished bool
	// EndedAt is when, if the site says.
	EndedAt Time
	// Preempted says that the site has taken its job's nodes for other work.
	Preempted bool
	// Failure says why the part cannot be had. Trying again would not help.
	Failure   string
	Processes []Process
	Machines  []Machine
	// Calm is how long a part that is ready can go without another look. Zero is a second.
	Calm Seconds
}
