package site

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Reserver is a driver for a cluster that Berth shares with others, where hosts must be secured before they can be used.
type Reserver interface {
	// CancelJobs ends some that are in a reservation of Berth's, and should not be.
	CancelJobs(ctx context.Context, at models.Site, ids []string) error
	// Rules reads what the cluster's controller lets jobs do, and finds which of some logins it knows. It leaves out the accounting.
	Rules(ctx context.Context, site models.Site, logins []string) (*models.ClusterRules, error)
	// Accounting reads what the accounting database has for the cluster of some name.
	Accounting(ctx context.Context, site models.Site, cluster string) (*models.Accounting, error)
	// Look reads what is on the cluster now.
	Look(ctx context.Context, site models.Site) (Cluster, error)
	// Layouts says what some running jobs have of each of their nodes, by their IDs. It leaves out those that have ended.
	Layouts(ctx context.Context, site models.Site, jobs []string) (map[string][]Share, error)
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
	Partitions   []models.Partition
	Reservations []Reservation
	// Jobs are those that run, and those that wait for a reservation.
	Jobs []Job
	// Licences has the total of each, by the site's name for it.
	Licences map[string]int
}

// Node is a host, as its cluster has it.
type Node struct {
	Name string
	// Size has real cores, and Threads is how many of Slurm's CPUs each is.
	models.Size
	Threads int
	// Shards is into how many parts each GPU is divided.
	Shards     int
	Partitions []string
	// Owned says that the user of its jobs has it to themselves.
	Owned bool
	// Down says why it cannot be used, and Drained why it takes no more.
	Down, Drained string
	// Silent says that it counts as drained only because it does not respond, which often passes in a moment.
	Silent bool
}

// Reservation is one at a site, or one that should be.
type Reservation struct {
	Name string
	models.Span
	Nodes []string
	// CoresOn has the cores to take of each node, and is nil to take them whole. Cores is their sum, which a site always tells.
	CoresOn []int
	Cores   int
	// Spread has the cores that it was given of each node, where the site tells that.
	Spread map[string]int
	// GPUs are those that go with its cores, equally many on each node.
	GPUs int
	// EvenCores is set where the cluster's is.
	EvenCores bool
	Partition string
	// Users are in order.
	Users    []string
	Licences map[string]int
	// Overlaps lets it lie over other reservations, and IgnoresJobs over running jobs.
	Overlaps, IgnoresJobs bool
	// Closes marks it as maintenance, which keeps even the jobs of the reservations under it from starting.
	Closes bool
	// Attracts has it take in those of its users' jobs that name no reservation.
	Attracts bool
	Repeats  Repetition
}

// Repetition says when a reservation comes again once it has ended. It is empty if it does not.
type Repetition string

// The repetitions, by Slurm's names for them.
const (
	Hourly   Repetition = "HOURLY"
	Daily    Repetition = "DAILY"
	Weekdays Repetition = "WEEKDAY"
	Weekends Repetition = "WEEKEND"
	Weekly   Repetition = "WEEKLY"
)

// Job is anyone's.
type Job struct {
	ID      string
	Running bool
	// Its span ends when its time limit is reached.
	models.Span
	Nodes       []string
	Reservation string
	Licences    map[string]int
	// Resources are all that it has, as far as the cluster tracks them.
	Resources models.Resources
	// Account is empty unless the cluster vouches for it.
	Login, Account, QOS, Partition string
}

// Share is what a job has of one node.
type Share struct {
	Node string
	// CPUs may count threads that the cluster does not count as CPUs.
	CPUs   int
	Memory models.Bytes
	GPUs   int
	// SharedGPUs are the numbers of those of which it has shards.
	SharedGPUs []int
}

// Change makes a reservation if From is nil, removes one if To is nil, and otherwise alters it in place.
// A reservation's jobs go with it, unless it is a closure.
type Change struct{ From, To *Reservation }

// Name is the reservation's.
func (c Change) Name() string {
	if c.To != nil {
		return c.To.Name
	}
	return c.From.Name
}

// ErrSilent marks an error for which the site as a whole is to blame, so that other changes would fare no better.
var ErrSilent = errors.New("the cluster does not answer")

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

// HasBookedNodes reports whether a reservation is a booking's. It is false for one of licences alone, whose jobs run on nodes that no booking pays for.
func HasBookedNodes(site models.Site, reservation string) bool {
	return BookingOf(site, reservation) != 0 && !strings.HasSuffix(reservation, "-"+LicencesSuffix)
}

// ClosureName names the reservation that closes the hosts of some maintenance.
func ClosureName(site models.Site, maintenance models.ID) string {
	return NamePrefix(site) + "maintenance-" + maintenance.String()
}

var maintenanceInName = regexp.MustCompile(`-maintenance-([1-9]\d{0,11})$`)

// MaintenanceOf gives the maintenance that one of Berth's reservations is the closure for, or else 0.
func MaintenanceOf(reservation string) models.ID {
	match := maintenanceInName.FindStringSubmatch(reservation)
	if match == nil {
		return 0
	}
	id, _ := models.ParseID(match[1]) // The pattern leaves only digits.
	return id
}

// ExpandNodes reads a list such as n[1-4],gpu7.
func ExpandNodes(list string) ([]string, error) { return hostlist.Expand(list, models.MaxAmount) }

// CompressNodes writes one.
func CompressNodes(names []string) string { return hostlist.Compress(names) }
