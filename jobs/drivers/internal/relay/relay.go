// Package relay has hosts pass an image on as it arrives, each to the next, so that many take little longer than one.
// A host follows the growing file of the one before it, so it can change its source, or go on later, at any byte.
// The worker runs a command on every host, and decides who takes from whom. It knows nothing of what the file is for.
package relay

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// maxSources is how many hosts may fail one that takes from them, before it takes from the portal.
const maxSources = 3

// A hop's pace is judged over a window. Between two glances a host may be given another source.
var windowLength, glance = 10 * time.Second, 100 * time.Millisecond

var errNewSource = errors.New("it is to take from another host")

// peer is a host, and the file in which it has the image.
type peer struct{ Host, Path string }

// Transfer brings an image to one host.
type Transfer struct {
	site.Copy
	site.Supply
	// Path is the file's on the host, and is looked for on the holders too. Offset is how many zeros come before the image in it.
	Path   string
	Offset models.Bytes
}

// Send returns nil once the host has verified its file. What a failure leaves of that is kept, unless it is damaged, for the next call to go on from.
func (t *Transfer) Send(ctx context.Context) (err error) {
	c, m, leave := join(t)
	defer func() { leave(err == nil) }()
	for failedBy := 0; ; {
		var source *member
		if failedBy < maxSources {
			c.with(func() { source = c.sourceOf(m) })
		}
		switch err := t.attempt(ctx, c, m, source, failedBy < maxSources); {
		case errors.Is(err, errNewSource):
		case errors.Is(err, errSourceEnded) && source != nil:
			failedBy++
			c.with(func() { source.aside = true })
		case errors.Is(err, errDamaged) && c.cameDamaged(ctx, m):
		default:
			return err
		}
	}
}

// attempt takes from one source until the host has all, or is to take from another.
func (t *Transfer) attempt(ctx context.Context, c *chain, m, source *member, mayChange bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var from *peer
	var whole bool
	if source != nil {
		c.with(func() { from, whole, m.sources = &source.peer, source.verified, append(m.sources, source) })
	}
	if mayChange {
		go t.watch(ctx, cancel, c, m, source)
	}
	first := true
	return t.receive(ctx, from, whole, func(have models.Bytes) {
		c.with(func() { c.note(m, source, have, first) })
		first = false
		t.Progress(have)
	})
}

// watch judges the hop's pace, and cuts it off when the chain gives the host another source.
func (t *Transfer) watch(ctx context.Context, cutOff context.CancelCauseFunc, c *chain, m, source *member) {
	var ends time.Time
	expected := models.Bytes(float64(t.Site.Rate()) * windowLength.Seconds())
	for glances := time.Tick(glance); ; {
		c.with(func() {
			if m.have == t.Version.Size || ctx.Err() != nil {
				return // It is verifying, or the attempt is over.
			}
			if now := time.Now(); now.After(ends) {
				if !ends.IsZero() {
					c.judge(m, source, expected)
				}
				m.began, ends = window{m.have, t.Version.Size}, now.Add(windowLength)
				if source != nil {
					m.began.available = source.have
				}
			}
			if !m.silent && c.sourceOf(m) != source {
				cutOff(errNewSource)
			}
		})
		select {
		case <-ctx.Done():
			return
		case <-glances:
		}
	}
}

// cameDamaged waits for the verdict on the hosts that a damaged copy came from, and reports whether one of them is to blame.
// If so the host begins again in its place, once.
func (c *chain) cameDamaged(ctx context.Context, m *member) bool {
	var again, known, own bool
	c.with(func() { again, m.spoiled, m.have = m.spoiled, true, 0 })
	for glances := time.Tick(glance); !again; {
		c.with(func() {
			if known, own = m.blame(); known {
				m.sources, m.left = nil, own
			}
		})
		if known {
			return !own
		}
		select {
		case <-ctx.Done():
			return false
		case <-glances:
		}
	}
	return false
}
