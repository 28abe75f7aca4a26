package links

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

const (
	dialTimeout = 20 * time.Second
	// dialsAtOnce is for one site's command, from one process. As it comes, sshd starts to drop connections at ten.
	dialsAtOnce = 4
)

// target is where an application listens, and what it must show. Neither changes while its session is active.
type target struct {
	siteID      models.ID
	address     string
	port        int
	certificate tls.Certificate
}

// Dial connects to the application. Only the port is the session's own word: the host is one that was booked.
func (v *Visit) Dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	s := v.service
	to, err := v.findTarget(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	command := snapshot.Inventory.Site(to.siteID).Settings.Sessions.ProxyCommand
	if command != nil {
		stored, _ := s.dialling.LoadOrStore(to.siteID, semaphore.NewWeighted(dialsAtOnce))
		turn := stored.(*semaphore.Weighted)
		if err := turn.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		// A session that does not answer must not keep others' turns.
		release := sync.OnceFunc(func() { turn.Release(1) })
		defer s.clock.AfterFunc(time.Second, release).Stop()
		defer release()
	}
	conn, err := s.network.Dial(ctx, command, to.address, to.port)
	if err != nil {
		return nil, err
	}
	secured, err := handshake(ctx, conn, to.certificate)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return secured, nil
}

// handshake pins the certificate's bytes, since it names no host. A server that does not ask for it in turn
// would admit the host's other users too, and refusing it shows its operator so at the first try.
func handshake(ctx context.Context, conn net.Conn, certificate tls.Certificate) (net.Conn, error) {
	asked := false
	secured := tls.Client(conn, &tls.Config{
		InsecureSkipVerify: true, MinVersion: tls.VersionTLS12,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, certificate.Certificate[0]) {
				return errors.New("what listens there does not show the session's certificate")
			}
			return nil
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			asked = true
			return &certificate, nil
		},
	})
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	if !asked {
		return nil, errors.New("the application does not ask for the session's certificate, so anyone who reaches its host could use it")
	}
	return secured, nil
}

func (v *Visit) findTarget(ctx context.Context) (_ *target, err error) {
	v.finding.Lock()
	defer v.finding.Unlock()
	if v.target == nil {
		v.target, err = v.service.targetOf(ctx, v.host)
	}
	return v.target, err
}

func (s *Service) targetOf(ctx context.Context, host Host) (*target, error) {
	id, name := host.Link()
	b, err := s.store.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, err
	}
	running, link, err := s.find(ctx, b, name)
	if err != nil {
		return nil, err
	}
	to := &target{siteID: running.HeadSite(), port: running.PortOf(link)}
	if to.port == 0 {
		return nil, fmt.Errorf("the session has published no %s", link.Port)
	}
	keys, err := s.store.SessionKeys(ctx, id)
	if err != nil {
		return nil, err
	}
	if to.certificate, err = tls.X509KeyPair([]byte(keys.Certificate), []byte(keys.Key)); err != nil {
		return nil, err
	}
	if to.address, err = s.addressOf(ctx, running); err != nil {
		return nil, err
	}
	return to, nil
}

// addressOf gives the one that the site has for the host, or the machine, where the master runs.
func (s *Service) addressOf(ctx context.Context, running *session.Session) (string, error) {
	head, at := running.Head(), running.Inventory.Site(running.HeadSite())
	switch {
	case at.Driver.HasOwnQueue():
		return s.network.NodeAddress(ctx, *at, running.Inventory.Host(head.HostID).Name)
	case !at.Driver.Boots():
		return "127.0.0.1", nil
	}
	machines, err := s.store.MachinesOf(ctx, running.ID)
	for _, m := range machines {
		// A guest's agent may be what reports the address, and could name the portal's own machine.
		address, _ := netip.ParseAddr(m.Address)
		if m.Part == head.Part && m.Rank == head.Rank && address.IsGlobalUnicast() {
			return m.Address, nil
		}
	}
	return "", errors.Join(errors.New("its machine has no address yet"), err)
}
