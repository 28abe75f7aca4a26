package models

// JobRun identifies one stretch of a job at a cluster. A job that is requeued or resized has several, each submitted anew.
type JobRun struct {
	Job       string
	Submitted Time
}

// JobReading is how far a site's outside jobs have been charged.
type JobReading struct {
	// Since is when charging was turned on. All that ended before ReadUntil has been dealt with.
	Since, ReadUntil Time
}

// OutsideUse is what a member was charged on one day for jobs that they submitted themselves.
type OutsideUse struct {
	CommunityID ID `json:"community"`
	ContractID  ID `json:"contract"`
	PersonID    ID `json:"person"`
	// Day is a midnight, UTC.
	Day      Time    `json:"day"`
	Cost     Credits `json:"cost"`
	CoreTime Seconds `json:"core_time"`
}
