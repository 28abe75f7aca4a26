// Package audit proves three promises from the stored rows: never overbooked
// (1), all or nothing (2), and the books add up (7). It must share no code with
// the planner or the services, so that a fault of theirs cannot hide itself.
package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Promise is one that the audit proves.
type Promise string

// The promises.
const (
	NeverOverbooked Promise = "never overbooked"
	AllOrNothing    Promise = "all or nothing"
	BooksAddUp      Promise = "the books add up"
)

// Breach is a broken promise, with its evidence.
type Breach struct {
	Promise Promise
	What    string
}

// Report is what an audit found.
type Report struct {
	Breaches []Breach
	// Excesses are left by maintenance or a lowered limit, and are not yet over. They are no breach.
	Excesses []string
}

// Check audits the whole book, past and future.
func Check(rows *store.Rows, now models.Time) Report {
	a := &auditor{
		Rows: rows, now: now, said: map[string]bool{},
		sites:    byID(rows.Sites, func(s *models.Site) models.ID { return s.ID }),
		pools:    byID(rows.Pools, func(p *models.Pool) models.ID { return p.ID }),
		bookings: byID(rows.Bookings, func(b *models.Booking) models.ID { return b.ID }),
	}
	a.indexHosts()
	a.indexKept()
	a.checkCapacity()
	a.checkBookings()
	a.checkBlocks()
	a.checkCheckIns()
	a.checkLedger()
	a.checkTotals()
	a.checkMemberTotals()
	a.checkOutsideUses()
	a.checkSettlements()
	a.checkQuotas()
	return a.report
}

type auditor struct {
	*store.Rows
	now    models.Time
	report Report
	said   map[string]bool

	sites    map[models.ID]*models.Site
	pools    map[models.ID]*models.Pool
	bookings map[models.ID]*models.Booking
	// hosts is indexed by ID, since it is looked up for each host of each hold.
	hosts []*models.Host
	// kept has the spans for which each lowering let each booking stay.
	kept map[keptBy][]models.Span
}

type keptBy struct{ lowering, booking models.ID }

func byID[T any](rows []T, id func(*T) models.ID) map[models.ID]*T {
	index := make(map[models.ID]*T, len(rows))
	for i := range rows {
		index[id(&rows[i])] = &rows[i]
	}
	return index
}

func (a *auditor) indexHosts() {
	if len(a.Hosts) > 0 {
		a.hosts = make([]*models.Host, a.Hosts[len(a.Hosts)-1].ID+1)
	}
	for i := range a.Hosts {
		a.hosts[a.Hosts[i].ID] = &a.Hosts[i]
	}
}

func (a *auditor) indexKept() {
	a.kept = map[keptBy][]models.Span{}
	for _, l := range a.Lowerings {
		for _, k := range l.Kept {
			key := keptBy{l.ID, k.BookingID}
			a.kept[key] = append(a.kept[key], k.Span)
		}
	}
}

// keptFor gives the spans for which a lowering let a hold's booking stay. A run that was preempted may since have become a record of its own.
func (a *auditor) keptFor(l *models.Lowering, h *models.Hold) []models.Span {
	// A later booking may share a transfer that was kept, which takes no more of the link.
	if h.IsTransfer() && slices.ContainsFunc(l.Kept, func(k models.KeptHold) bool { return k.Span == h.Span }) {
		return []models.Span{h.Span}
	}
	kept := a.kept[keptBy{l.ID, h.BookingID}]
	if b := a.bookings[h.BookingID]; b != nil && b.RunOf != 0 {
		return slices.Concat(kept, a.kept[keptBy{l.ID, b.RunOf}])
	}
	return kept
}

// eachHost visits the hosts of a hold, and reports whether they all exist.
func (a *auditor) eachHost(h *models.Hold, visit func(*models.Host)) bool {
	for id := range h.Hosts.All() {
		if int(id) >= len(a.hosts) || a.hosts[id] == nil {
			return false
		}
		visit(a.hosts[id])
	}
	return true
}

func (a *auditor) hostName(host *models.Host) string {
	return host.Name + " at " + a.sites[host.SiteID].Name
}

func (a *auditor) breach(promise Promise, format string, args ...any) {
	a.report.Breaches = append(a.report.Breaches, Breach{promise, fmt.Sprintf(format, args...)})
}

func (a *auditor) excess(format string, args ...any) {
	a.report.Excesses = append(a.report.Excesses, fmt.Sprintf(format, args...))
}

// isNew lets a finding be told once, though it recurs on each of a thousand hosts.
func (a *auditor) isNew(finding string) bool {
	known := a.said[finding]
	a.said[finding] = true
	return !known
}

// holders names the bookings that have the holds: "bookings 3, 7".
func holders(holds []*models.Hold) string {
	ids := make([]models.ID, len(holds))
	for i, h := range holds {
		ids[i] = h.BookingID
	}
	slices.Sort(ids)
	var texts []string
	for _, id := range slices.Compact(ids) {
		texts = append(texts, id.String())
	}
	if len(texts) == 1 {
		return "booking " + texts[0]
	}
	return "bookings " + strings.Join(texts, ", ")
}

func during(span models.Span) string { return fmt.Sprintf("from %s to %s", span.Start, span.End) }
