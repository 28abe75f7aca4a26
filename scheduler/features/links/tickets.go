package links

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
)

// A ticket travels in an address from the portal to a session's origin. There it is exchanged for a pass, which a cookie keeps.
// Both are sealed, so any portal process can read them, and the session's own code cannot.
const (
	// TicketPath is the one path of each origin that is Berth's, and TicketParameter what it takes.
	TicketPath      = "/.berth/open"
	TicketParameter = "ticket"

	ticketLife = 2 * models.Minute
)

// ErrTicket is for one that cannot be exchanged.
const ErrTicket = models.Conflict("this address has been used, or is more than two minutes old")

// holder is all that a pass says: one login or token may be at one host.
type holder struct {
	host Host
	models.Proof
}

// Ticket gives an address that leads into one of a session's links, once.
func (s *Service) Ticket(ctx context.Context, actor models.Actor, id models.ID, name string) (string, error) {
	b, err := booking.Visible(ctx, s.store, actor, id)
	if err != nil {
		return "", err
	}
	running, link, err := s.find(ctx, b, name)
	if err != nil {
		return "", err
	}
	admission, err := s.store.Admission(ctx, id, actor.ID)
	switch {
	case err != nil:
		return "", err
	case !admission.Admits(actor) || actor.Proof == models.Proof{}:
		return "", fmt.Errorf("%w: only a session's owner, and those they let in, can open it", models.ErrForbidden)
	case !s.Origins.Exist():
		return "", models.Conflict("this portal opens no links, since BERTH_SESSIONS_URL is not set; follow the session's instructions to connect")
	case b.State != models.Active:
		return "", stateError(b.State)
	case running.PortOf(link) == 0 || running.IsIsolated():
		return "", models.Conflictf("this session has no %s; its output may say why", name)
	}
	host := hostOf(name, id, b.UID)
	ticket := fmt.Sprintln(host, actor.Proof.Kind, actor.Proof.Digest, int64(s.calendar.Now().Add(ticketLife)), rand.Text(), link.Path)
	return s.Origins.Of(host) + TicketPath + "?" + TicketParameter + "=" + s.store.Seal("ticket", ticket), nil
}

// Redeem exchanges a ticket, at the host that it was made for. It also gives the path at which the application begins.
func (s *Service) Redeem(ctx context.Context, host Host, ticket string) (pass, path string, _ error) {
	text, genuine := s.store.Unseal("ticket", ticket)
	var h holder
	var expires int64
	var serial string
	_, err := fmt.Sscanln(text, &h.host, &h.Kind, &h.Digest, &expires, &serial, &path)
	if !genuine || err != nil || h.host != host || s.calendar.Now() >= models.Time(expires) {
		return "", "", ErrTicket
	}
	err = s.store.Transaction(ctx, func(tx *store.Store) error {
		first, err := tx.AddReceipt(ctx, models.Receipt{Digest: "ticket " + serial, At: s.calendar.Now()})
		if err == nil && !first {
			return ErrTicket
		}
		return err
	})
	if err != nil {
		return "", "", err
	}
	return s.store.Seal(passPurpose(host), string(h.Kind)+" "+h.Digest), path, nil
}

func passPurpose(host Host) string { return "pass " + string(host) }
