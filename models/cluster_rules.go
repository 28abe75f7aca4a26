package models

import (
	"cmp"
	"slices"
)

// ClusterRules are what a cluster lets each login run, as it last said. They are shared, and never changed.
type ClusterRules struct {
	// Name and Version are the cluster's own.
	Name    string `json:"name"`
	Version string `json:"version"`

	// CountsMemory says that a job has its memory to itself.
	CountsMemory bool `json:"counts_memory,omitempty"`
	// WholeNodes says that every job has its nodes to itself.
	WholeNodes bool `json:"whole_nodes,omitempty"`
	// ReservesGPUs says that a reservation of cores can have GPUs too.
	ReservesGPUs bool `json:"reserves_gpus,omitempty"`
	// EvenCores says that a reservation cannot be told how many cores to take of each of its nodes, unless that is the same for all.
	EvenCores bool `json:"even_cores,omitempty"`
	// NeedsUsualMemory says that cores can be reserved only where the memory that goes with them by default is free.
	// NeedsIdleNodes says that this is all of a node's, so that none can be reserved beside a running job.
	NeedsUsualMemory bool `json:"needs_usual_memory,omitempty"`
	NeedsIdleNodes   bool `json:"needs_idle_nodes,omitempty"`
	// NestsAccounts says that what a partition says of an account holds for the accounts below it.
	NestsAccounts bool `json:"nests_accounts,omitempty"`
	// HasAccounting says that there is an accounting database, whether or not it could be read.
	HasAccounting bool `json:"has_accounting,omitempty"`
	// Enforces says how much of that database binds jobs.
	Enforces Enforcement `json:"enforces,omitzero"`
	// Memory holds wherever a partition says nothing else.
	Memory MemoryRules `json:"memory,omitzero"`

	Partitions []Partition `json:"partitions"`
	Nodes      []NodeGroup `json:"nodes"`
	// Accounting is nil until it has been read.
	Accounting *Accounting `json:"accounting,omitempty"`
	// Known says of each login that was asked about whether it is a Unix account there.
	Known map[string]bool `json:"known,omitempty"`
	// Lacks has the programs that were looked for after the site's set-up lines, and not found.
	Lacks []string `json:"lacks,omitempty"`
	// Groups has those logins of each Unix group that a partition names, in order.
	Groups map[string][]string `json:"groups,omitempty"`
}

// Enforcement is a cluster's AccountingStorageEnforce.
type Enforcement struct {
	Associations bool `json:"associations,omitempty"`
	QOS          bool `json:"qos,omitempty"`
	Limits       bool `json:"limits,omitempty"`
}

// MemoryRules are zero where they are not set.
type MemoryRules struct {
	UsualPerCPU Bytes `json:"usual_per_cpu,omitempty"`
	MostPerCPU  Bytes `json:"most_per_cpu,omitempty"`
	MostPerNode Bytes `json:"most_per_node,omitempty"`
}

// Partition is a queue on some of a cluster's nodes.
type Partition struct {
	Name    string `json:"name"`
	Default bool   `json:"default,omitempty"`
	// Closed is its state, if that keeps jobs from starting.
	Closed string `json:"closed,omitempty"`
	// MaxTime is zero if there is no limit.
	MaxTime Seconds `json:"max_time,omitempty"`
	// QOS names one whose limits hold for all its jobs.
	QOS string `json:"qos,omitempty"`
	// Each list of what is allowed is nil if all are.
	AllowedAccounts []string `json:"allowed_accounts,omitempty"`
	DeniedAccounts  []string `json:"denied_accounts,omitempty"`
	AllowedQOS      []string `json:"allowed_qos,omitempty"`
	DeniedQOS       []string `json:"denied_qos,omitempty"`
	AllowedGroups   []string `json:"allowed_groups,omitempty"`

	RootOnly         bool        `json:"root_only,omitempty"`
	WholeNodes       bool        `json:"whole_nodes,omitempty"`
	NeedsReservation bool        `json:"needs_reservation,omitempty"`
	Memory           MemoryRules `json:"memory,omitzero"`
	Caps             []Cap       `json:"caps,omitempty"`
}

// NodeGroup is the nodes that are alike in their partitions and their CPUs.
type NodeGroup struct {
	Names      []string `json:"names"`
	Partitions []string `json:"partitions,omitempty"`
	Cores      int      `json:"cores"`
	// Threads is how many of Slurm's CPUs a core is.
	Threads int `json:"threads"`
	// Shards is into how many parts each GPU is divided.
	Shards int `json:"shards,omitempty"`
}

// Accounting is what an accounting database says of one cluster, each by its name.
type Accounting struct {
	Accounts map[string]Account     `json:"accounts"`
	Users    map[string]ClusterUser `json:"users"`
	QOS      map[string]QOS         `json:"qos"`
	// HasCoordinators says that they were read.
	HasCoordinators bool `json:"has_coordinators,omitempty"`
}

// Account is one of Slurm's. Its caps are on all that runs in it and below it.
type Account struct {
	Parent string `json:"parent,omitempty"`
	Caps   []Cap  `json:"caps,omitempty"`
}

// ClusterUser is a login that has an association.
type ClusterUser struct {
	DefaultAccount string        `json:"default_account,omitempty"`
	Associations   []Association `json:"associations"`
	// Coordinates are the accounts of which it is a coordinator.
	Coordinates []string `json:"coordinates,omitempty"`
	// Unlisted says that the list of users lacked it, so that its default account and what it coordinates are not known.
	Unlisted bool `json:"unlisted,omitempty"`
}

// Association lets a login use an account, in one partition if it names one.
type Association struct {
	Account    string   `json:"account"`
	Partition  string   `json:"partition,omitempty"`
	QOS        []string `json:"qos,omitempty"`
	DefaultQOS string   `json:"default_qos,omitempty"`
	Caps       []Cap    `json:"caps,omitempty"`
}

// QOS is a quality of service.
type QOS struct {
	Flags []string `json:"flags,omitempty"`
	Caps  []Cap    `json:"caps,omitempty"`
}

// Cap is one of Slurm's limits on one resource.
type Cap struct {
	// Name is Slurm's, such as MaxTRES or GrpJobs.
	Name string `json:"name"`
	// Of is one of the resources below, or another that Slurm tracks.
	Of     string `json:"of"`
	Amount int64  `json:"amount"`
}

// Resources are amounts of what a cluster counts, by its names for them.
type Resources map[string]int64

// Plus adds more to the resources, which may be nil, and gives the sum.
func (r Resources) Plus(more Resources) Resources {
	if r == nil {
		r = Resources{}
	}
	for name, amount := range more {
		r[name] += amount
	}
	return r
}

// The resources that Berth asks for. Memory is in MiB. A model of GPU is ResourceGPU, a colon and its name.
const (
	ResourceCPU     = "cpu"
	ResourceMemory  = "mem"
	ResourceNode    = "node"
	ResourceGPU     = "gres/gpu"
	ResourceJobs    = "jobs"
	ResourceSeconds = "seconds"
)

// Partition finds one, or gives nil.
func (r *ClusterRules) Partition(name string) *Partition {
	return Find(r.Partitions, func(p *Partition) bool { return p.Name == name })
}

// MemoryIn gives the rules on memory that hold in a partition, which may be nil.
func (r *ClusterRules) MemoryIn(p *Partition) MemoryRules {
	rules := r.Memory
	if p == nil {
		return rules
	}
	rules.UsualPerCPU = cmp.Or(p.Memory.UsualPerCPU, rules.UsualPerCPU)
	if p.Memory.MostPerCPU != 0 || p.Memory.MostPerNode != 0 {
		rules.MostPerCPU, rules.MostPerNode = p.Memory.MostPerCPU, p.Memory.MostPerNode
	}
	return rules
}

// Most is the memory that a job may have on a node where it has some CPUs, or zero if any amount will do.
func (m MemoryRules) Most(cpus int) Bytes { return cmp.Or(m.MostPerCPU*Bytes(cpus), m.MostPerNode) }

// Lineage gives an account and those above it, the nearest first.
func (a *Accounting) Lineage(account string) (names []string) {
	for account != "" && !slices.Contains(names, account) {
		names, account = append(names, account), a.Accounts[account].Parent
	}
	return names
}

// CappedJob is a running job that a cluster's own user submitted, and that counts towards a limit on what runs at once.
type CappedJob struct {
	SiteID         ID     `gorm:"primaryKey;autoIncrement:false"`
	Job            string `gorm:"primaryKey"`
	Login, Account string
	QOS            string    `gorm:"column:qos"`
	Partition      string    `gorm:"column:partition_name"`
	End            Time      `gorm:"column:ends_at"`
	Resources      Resources `gorm:"serializer:json"`
	Nodes          []string  `gorm:"serializer:json"`
}

// RulesReading is how the reading of a cluster's rules stands.
type RulesReading struct {
	// ReadAt is when its accounting database was last read, if ever. Problem says why it could not be since.
	ReadAt  Time
	Problem string
	// Checked is a digest of all that the site's bookings were last checked against.
	Checked string
}

// CappedJobFilter takes in the jobs of a login, and those in any of some accounts, QOS and partitions.
type CappedJobFilter struct {
	Login                     string
	Accounts, QOS, Partitions []string
}
