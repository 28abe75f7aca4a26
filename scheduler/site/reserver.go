package site

import (
	"context"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Reserver is a driver for a cluster that Berth shares with others, where hosts must be secured before they can be used.
type Reserver interface {
	// Look reads the whole cluster, and finds which of some logins it knows. It changes nothing.
	Look(ctx context.Context, site models.Site, logins []string) (Cluster, error)
	// Reservations reads that much of it again.
	Reservations(ctx context.Context, site models.Site) ([]Reservation, error)
	// Apply makes a change. Any error but a *Refusal means that trying again may help.
	Apply(ctx context.Context, site models.Site, change Change) error
	// Commands gives what Apply would run, as a shell would read it.
	Commands(change Change) []string
	// EndJobs cancels every job that Berth has submitted, and counts them.
	EndJobs(ctx context.Context, site models.Site) (int, error)
}

// Cluster is what is at a site that reserves.
type Cluster struct {
	// Nodes are in the site's own order.
	Nodes        []Node
	Partitions   []Partition
	Reservations []Reservation
	// Jobs are those that run, and those that wait for a reservation.
	Jobs []Job
	// Licences has the total of each, by the site's name for it.
	Licences map[string]int
	Logins   map[string]bool
	// EvenCores says that a reservation must take as many cores of one of its nodes as of another.
	EvenCores bool
}

// Node is a host, as its cluster has it.
type Node struct {
	Name string
	// Cores are real ones, however many threads each has.
	Cores      int
	Partitions []string
	// Down says why it cannot be used, and Drained why it takes no more.
	Down, Drained string
}

// Partition is a queue on some of the nodes.
type Partition struct {
	Name    string
	Default bool
	// MaxTime is zero if there is no limit.
	MaxTime models.Seconds
}

// Reservation is one at a site, or one that should be.
type Reservation struct {
	Name string
	models.Span
	Nodes []string
	// CoresOn has the cores to take of each node, and is nil to take them whole. A site tells only their sum, Cores.
	CoresOn []int
	Cores   int
	// EvenCores is set where the cluster's is.
	EvenCores bool
	Partition string
	// Users are in order.
	Users    []string
	Licences map[string]int
	// Overlaps lets it lie over other reservations, and IgnoresJobs over running jobs.
	Overlaps, IgnoresJobs bool
	// RepeatsEvery is so many days, or zero.
	RepeatsEvery int
}

// Job is anyone's.
type Job struct {
	ID      string
	Running bool
	// End is when its time limit is reached.
	End         models.Time
	Nodes       []string
	Reservation string
	Licences    map[string]int
}

// Change makes a reservation if From is nil, removes one with its jobs if To is nil, and otherwise alters it in place.
type Change struct{ From, To *Reservation }

// Name is the reservation's.
func (c Change) Name() string {
	if c.To != nil {
		return c.To.Name
	}
	return c.From.Name
}

// Refusal is a site's answer that it will not make a change.
type Refusal struct {
	Reason string
	// Busy says that other nodes might do.
	Busy bool
}

func (r *Refusal) Error() string { return r.Reason }

// NamePrefix begins the name of every reservation and job that Berth makes at a site.
func NamePrefix(site models.Site) string { return "berth-" + site.Mark + "-" }

var bookingInName = regexp.MustCompile(`^([1-9]\d{0,11})-`)

// BookingOf gives the booking that a reservation's name says it is for, or 0 unless the name is one of those.
func BookingOf(site models.Site, reservation string) models.ID {
	rest, marked := strings.CutPrefix(reservation, NamePrefix(site))
	match := bookingInName.FindStringSubmatch(rest)
	if !marked || match == nil {
		return 0
	}
	id, _ := models.ParseID(match[1]) // The pattern leaves only digits.
	return id
}

// ExpandNodes reads a list such as n[1-4],gpu7.
func ExpandNodes(list string) ([]string, error) { return hostlist.Expand(list, models.MaxAmount) }

// CompressNodes writes one.
func CompressNodes(names []string) string { return hostlist.Compress(names) }
