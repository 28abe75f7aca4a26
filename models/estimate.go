package models

// EstimateWait is how long after it was asked for an estimate is given up.
const EstimateWait Seconds = 30

// Estimate is a cluster's own word on when it would start a job that a member may yet queue.
type Estimate struct {
	PersonID ID `gorm:"primaryKey;autoIncrement:false"`
	// Digest is the same for the same job at the same site.
	Digest  string `gorm:"primaryKey"`
	SiteID  ID
	Job     QueuedJob `gorm:"serializer:json"`
	AskedAt Time
	// AnsweredAt is zero until a worker has set either Start or Problem.
	AnsweredAt Time
	Start      Time `gorm:"column:starts_at"`
	// Problem says why there is none, in words for the member.
	Problem string
}

// Waiting reports whether the answer may still come.
func (e Estimate) Waiting(now Time) bool {
	return e.AnsweredAt == 0 && now < e.AskedAt.Add(EstimateWait)
}

// QueuedJob is all that decides how queued work is submitted to a cluster.
type QueuedJob struct {
	Login   string         `json:"login"`
	Account string         `json:"account,omitempty"`
	QOS     string         `json:"qos,omitempty"`
	Tier    Tier           `json:"tier"`
	Part    Part           `json:"part"`
	Pools   map[string]int `json:"pools,omitempty"`
	// Among are the hosts that Slurm may choose from, and Length how long it needs them.
	Among  HostSet `json:"among"`
	Length Seconds `json:"length"`
	// Partition is one in which the login may run it, if one is known. Longest is how long a job may run there, if that is limited.
	Partition string  `json:"partition,omitempty"`
	Longest   Seconds `json:"longest,omitempty"`
}

// ClusterQueue is what a cluster's own queue has for a session.
type ClusterQueue struct {
	Site *Site
	// Offer queues it there. If that is nil, WhyNot says why it cannot be.
	Offer  *Offer
	WhyNot string
	// HeldBack says what would keep Berth from submitting its job at once, if anything would.
	HeldBack string
	Estimate Estimate
}
