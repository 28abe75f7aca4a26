package models

import (
	"path"
	"slices"
)

// MaxDatasets bounds those that one part reads.
const MaxDatasets = 16

// Dataset is a file or a folder that parts read. Berth copies it to sites that lack it, and never changes a replica.
type Dataset struct {
	ID          ID
	Name        string
	Description string
	Size        Bytes
	// SHA256 is what every copy must have. Without it, a copy must equal the replica that it came from.
	SHA256 string `gorm:"column:sha256"`
	// Owner and Readers are names of communities. Public opens it to all the others too.
	Owner    string
	Readers  []string  `gorm:"serializer:json"`
	Public   bool      `gorm:"column:is_public"`
	Rules    DataRules `gorm:"serializer:json"`
	Replicas []Replica `gorm:"serializer:json"`
}

// Replica is where a site keeps a dataset for good.
type Replica struct {
	Site string `json:"site"`
	Path string `json:"path"`
	// Found is empty until the site's hosts have been asked. They are only where machines mount datasets.
	Found ReplicaForm `json:"found,omitempty" enum:"folder,no_folder" doc:"What a cloud's hosts have at the path. Its machines can mount only a folder."`
}

// ReplicaForm is what a site's hosts have at a replica's path.
type ReplicaForm string

// The forms. NoFolder is a file, or nothing that the hosts can open.
const (
	Folder   ReplicaForm = "folder"
	NoFolder ReplicaForm = "no_folder"
)

// DataRules are what a dataset, or a contract, demands of where data goes.
type DataRules struct {
	// ForbiddenSites are the names of those at which no part may read it, so that it is never staged there.
	ForbiddenSites []string `json:"forbidden_sites,omitempty"`
	// Erase has staged copies removed when the bookings that read them end.
	Erase bool `json:"erase,omitempty"`
}

// Forbids reports whether a site is closed to the data.
func (r DataRules) Forbids(site string) bool { return slices.Contains(r.ForbiddenSites, site) }

// OpenTo reports whether a community may read the dataset.
func (d *Dataset) OpenTo(community string) bool {
	return d.Public || d.Owner == community || slices.Contains(d.Readers, community)
}

// ReplicaAt finds the one at a site, or gives nil.
func (d *Dataset) ReplicaAt(site string) *Replica {
	return Find(d.Replicas, func(r *Replica) bool { return r.Site == site })
}

// PathAt is where a site's hosts find the dataset: its replica, or else its staged copy.
func (d *Dataset) PathAt(site *Site) string {
	if replica := d.ReplicaAt(site.Name); replica != nil {
		return replica.Path
	}
	if site.Settings.Libvirt.ShareData {
		return path.Join(site.StagingFolder(), d.Name+sharedEnding, d.Name)
	}
	return path.Join(site.StagingFolder(), d.Name)
}

// sharedEnding is for a folder that holds one staged copy and nothing else. A guest can be given only a folder, and a dataset may be a file.
const sharedEnding = "~shared"

// SharedFolder is what a guest mounts, to find a dataset at a path.
func SharedFolder(at string) string {
	if folder := path.Dir(at); path.Base(folder) == path.Base(at)+sharedEnding {
		return folder
	}
	return at
}

// DatasetNamed finds a dataset, or gives nil.
func (inv *Inventory) DatasetNamed(name string) *Dataset {
	return Find(inv.Datasets, func(d *Dataset) bool { return d.Name == name })
}

// DataSettings say how datasets reach a site, and how much of them it keeps.
type DataSettings struct {
	// CommandPrefix runs a command at the site. Without it, commands run beside a worker.
	CommandPrefix []string `json:"command_prefix,omitempty"`
	// Address is what other sites' commands put before the path of a replica here.
	Address string `json:"address,omitempty"`
	// Roots are the only folders under which a page can add a replica.
	Roots []string `json:"roots,omitempty"`
	// Transfer is the command that fetches a replica. Without it, nothing is staged at the site.
	Transfer []string `json:"transfer,omitempty"`
	Folder   string   `json:"folder,omitempty"`
	Space    Bytes    `json:"space,omitempty"`
	// ReadRate is the bytes a second at which a copy is verified.
	ReadRate Bytes `json:"read_rate,omitempty"`
	// Ahead is how long before a booking needs it a copy should be there, which leaves time to try again.
	Ahead Seconds `json:"ahead,omitempty"`
	// Keep is how far ahead a booking may count on a cached copy, which is then not evicted.
	Keep Seconds `json:"keep,omitempty"`
}

// Stages reports whether datasets can be copied to the site.
func (s *Site) Stages() bool { return len(s.Settings.Data.Transfer) > 0 }

// StagingFolder bears the site's mark, since Berth removes what is in it.
func (s *Site) StagingFolder() string { return path.Join(s.Settings.Data.Folder, "berth-"+s.Mark) }

// TimeToVerify is how long the site takes to read a copy. The extra seconds are for a worker to hear of it, and to tell.
func (s *Site) TimeToVerify(size Bytes) Seconds {
	return Seconds(size/max(1, s.Settings.Data.ReadRate)) + 2
}

// TimeToMove is how long some bytes hold a link. A tenth of its bits are taken to be the protocols' own, and two seconds to go on connecting.
func TimeToMove(size Bytes, at Bandwidth) Seconds {
	rate := max(1, at.Rate()/10*9)
	return Seconds((size+rate-1)/rate) + 2
}

// CopyOf names a dataset's staged copy at a site.
type CopyOf struct {
	Dataset string `gorm:"primaryKey" json:"dataset"`
	SiteID  ID     `gorm:"primaryKey;autoIncrement:false" json:"site"`
}

// Input is a dataset as one part of a booking needs it at its site.
type Input struct {
	CopyOf
	// Since is when a staged copy begins to be kept for the booking, which it is until the hold ends.
	Since Time `json:"since"`
	// Source is the site of the replica to fetch, and Takes how long that is with its verifying. They are zero if none was to be fetched.
	Source string  `json:"source,omitempty"`
	Takes  Seconds `json:"takes,omitempty"`
	Erase  bool    `json:"erase,omitempty"`
}

// IsTransfer reports whether the hold is bandwidth of a link, for its one input. It goes once the copy has arrived.
func (h *Hold) IsTransfer() bool { return h.PoolID != 0 && len(h.Inputs) > 0 }

// Transfers gives the booking's holds on links for data that has yet to arrive.
func (b *Booking) Transfers() []Hold {
	return slices.DeleteFunc(slices.Clone(b.Holds), func(h Hold) bool { return !h.IsTransfer() })
}

// Inputs gives what the booking's parts read, each dataset once for each site.
func (b *Booking) Inputs() (inputs []Input) {
	for _, h := range b.Current() {
		for _, in := range h.Inputs {
			if !slices.ContainsFunc(inputs, func(other Input) bool { return other.CopyOf == in.CopyOf }) {
				inputs = append(inputs, in)
			}
		}
	}
	return inputs
}

// LongestTransfer is the most that one of the booking's datasets was planned to take to reach its site. It is zero if all were there.
func (b *Booking) LongestTransfer() (longest Seconds) {
	for _, in := range b.Inputs() {
		longest = max(longest, in.Takes)
	}
	return longest
}

// DataState says how far a staged copy of a dataset is.
type DataState string

// The states. Bookings count only on a copy that is held.
const (
	DataWaiting   DataState = "waiting"
	DataMoving    DataState = "moving"
	DataVerifying DataState = "verifying"
	DataHeld      DataState = "held"
	DataRemoving  DataState = "removing"
)

// DatasetCopy is a staged copy, from before its first byte until it has been removed.
type DatasetCopy struct {
	CopyOf
	State DataState
	// Path and Size are as they were when it was fetched, so that it can be removed whatever has changed since.
	Path string
	Size Bytes
	// Source is the site that it is fetched from, and Moved how much has arrived.
	Source string
	Moved  Bytes
	SHA256 string `gorm:"column:sha256"`
	// Since is when it entered its state, and UsedAt when a booking last wanted it and it was seen to be there.
	Since, UsedAt Time
	// Failed has the source of each attempt that failed, and Error is the last one's.
	Failed []string `gorm:"serializer:json"`
	Error  string
	// FaultOf is the site whose replica was to blame for the last failure, if one was.
	FaultOf ID
	RetryAt Time
	// EraseFor are the bookings for whose sake it is removed as soon as none reads it.
	EraseFor []ID `gorm:"serializer:json"`
}

// Move is a dataset that an offer would fetch.
type Move struct {
	Dataset, From, To string
	Size              Bytes
	// Span is its time on the Link, of which it holds so much Bandwidth.
	Span
	Link      string
	Bandwidth Bandwidth
}

// ToMove is how much data the offer would fetch.
func (o *Offer) ToMove() (size Bytes) {
	for _, m := range o.Moves {
		size += m.Size
	}
	return size
}

// SeenBy reports whether the actor may know of the dataset: those who may read it, and the operators of a site that has a replica.
func (d *Dataset) SeenBy(a Actor, inv *Inventory, all []Community) bool {
	return a.IsOperator() || d.Public && a.Known() ||
		slices.ContainsFunc(all, func(c Community) bool { return a.BelongsTo(c.ID) && d.OpenTo(c.Name) }) ||
		slices.ContainsFunc(inv.Sites, func(s Site) bool { return a.Operates(s.ID) && d.ReplicaAt(s.Name) != nil })
}

// ManagedBy reports whether the actor may say who reads the dataset, and where: operators, and the admins of its owner.
func (d *Dataset) ManagedBy(a Actor, all []Community) bool {
	return a.IsOperator() || slices.ContainsFunc(all, func(c Community) bool { return c.Name == d.Owner && a.Administers(c.ID) })
}
