package images

import (
	"context"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/pace"
)

// minRateSample is the smallest transfer whose time shows the link's rate. That of a smaller one is mostly fixed costs.
const minRateSample = 64 * models.MiB

// meter measures a stretch of time in which the link is never idle.
type meter struct {
	running int
	since   time.Time
	// bulk is what the large transfers moved, and overhead the longest that one of the others took beyond its bytes.
	bulk     models.Bytes
	overhead time.Duration
	small    int
	// relayed are the images that have been counted, at a site where each crosses the link once.
	relayed []string
	// spoiled says that time went into a transfer that did not arrive, had begun before, or came from a host.
	spoiled bool
}

// sample is what a stretch showed. Zero is nothing.
type sample struct {
	rate     models.Bytes
	overhead time.Duration
}

func (m *meter) begin(now time.Time) {
	if m.running == 0 {
		*m = meter{since: now}
	}
	m.running++
}

// end gives a sample when the last transfer of a stretch ends.
func (m *meter) end(now time.Time, t *task) sample {
	switch read := models.Bytes(t.read.Load()); {
	case t.err != nil || t.resumed.Load() || t.supply.Holders != nil && t.copy.Site.Settings.Images.Relays():
		m.spoiled = true
	case read >= minRateSample && slices.Contains(m.relayed, t.Digest):
	case read >= minRateSample:
		m.bulk += read
		if t.copy.Site.Settings.Images.Relays() {
			m.relayed = append(m.relayed, t.Digest)
		}
	case t.copy.Version.Size < minRateSample:
		onLink := float64(read) * float64(m.running) / float64(t.copy.Site.Rate())
		m.overhead, m.small = max(m.overhead, t.took-time.Duration(onLink*float64(time.Second)), 1), m.small+1
	}
	m.running--
	took := now.Sub(m.since)
	switch {
	// Where large and small ran together, neither's time is its own.
	case m.running > 0 || m.spoiled || took <= 0 || m.bulk > 0 && m.small > 0:
		return sample{}
	case m.bulk > 0:
		return sample{rate: models.Bytes(float64(m.bulk) / took.Seconds())}
	}
	return sample{overhead: m.overhead}
}

func (s sample) teach(ctx context.Context, tx *calendar.Tx, id models.ID) error {
	site := tx.Snapshot().Inventory.Site(id)
	switch {
	case s.rate > 0:
		return pace.NoteRate(ctx, tx, site, s.rate)
	case s.overhead > 0:
		return pace.NoteOverhead(ctx, tx, site, s.overhead)
	}
	return nil
}
