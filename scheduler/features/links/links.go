// Package links lets people into the web applications that sessions run, such as notebooks. It gives tickets and passes,
// decides each request, and connects to the application. It knows nothing of HTTP, and trusts nothing that a session says.
package links

import (
	"context"
	"net"
	"slices"
	"sync"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Why a link cannot be opened, by someone who otherwise could.
const (
	ErrNotReady = models.Conflict("this session is not ready yet; its links open once it is active")
	ErrOver     = models.Conflict("this session is over")
)

// Network is the way to sites' hosts.
type Network struct {
	// Dial goes through a site's command, if it has one.
	Dial func(ctx context.Context, command []string, host string, port int) (net.Conn, error)
	// NodeAddress asks a cluster for that of one of its nodes.
	NodeAddress func(ctx context.Context, at models.Site, node string) (string, error)
}

// Service opens links.
type Service struct {
	// Origins are set before the first request, since they may depend on the portal's port.
	Origins Origins

	store    *store.Store
	calendar *calendar.Calendar
	clock    clockwork.Clock
	network  Network

	// dialling has a semaphore for each site that is reached through a command.
	dialling sync.Map

	mu     sync.Mutex
	visits map[holder]*Visit
	// open counts each person's requests that are under way.
	open map[models.ID]int
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, clock clockwork.Clock, network Network) *Service {
	return &Service{store: st, calendar: cal, clock: clock, network: network, visits: map[holder]*Visit{}, open: map[models.ID]int{}}
}

// find gives a booking's session, with one of the links that its application has.
func (s *Service) find(ctx context.Context, b *models.Booking, name string) (*session.Session, models.Link, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, models.Link{}, err
	}
	running, _ := session.New(snapshot.Inventory, b)
	i := slices.IndexFunc(running.Recipe.Links, func(l models.Link) bool { return l.Name == name })
	if i < 0 {
		return nil, models.Link{}, models.ErrNotFound
	}
	running.Processes, err = s.store.ProcessesOf(ctx, b.ID)
	return running, running.Recipe.Links[i], err
}

func stateError(state models.State) error {
	switch {
	case state == models.Active:
		return nil
	case state == models.Ending || state.Final():
		return ErrOver
	}
	return ErrNotReady
}
