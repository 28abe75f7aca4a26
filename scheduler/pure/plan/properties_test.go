package plan

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/berth-portal/berth/models"
)

const seeds = 150

// book places a demand if it fits, and holds Fits and Explain to the same answer.
func (w *world) book(d Demand, start models.Time) (ok, reseated bool) {
	w.Helper()
	fit, edit, ok := w.snapshot.Place(d, start)
	offered, fits := w.snapshot.Fits(d, start)
	if found, seated := offered.Edit(); seated && !reflect.DeepEqual(found, edit) {
		w.failf("the offer was seated as %+v, and placed as %+v", found, edit)
	}
	offered.seated, fit.seated = nil, nil
	if fits != ok || !reflect.DeepEqual(offered, fit) {
		w.failf("%+v at %d: offered %+v (%v) but placed %+v (%v)", d.parts, start, offered, fits, fit, ok)
	}
	if _, again, _ := w.snapshot.Place(d, start); !reflect.DeepEqual(edit, again) {
		w.failf("the same question had two answers")
	}
	shortages := w.snapshot.Explain(d, start).Shortages
	if ok == (len(shortages) > 0) {
		w.failf("%+v at %d: fits is %v, with shortages %v", d.parts, start, ok, shortages)
	}
	for _, s := range shortages {
		needed, _ := strconv.Atoi(s.Needed)
		if free, _ := strconv.Atoi(s.Free); free >= needed || s.Length() <= 0 {
			w.failf("this explains nothing: %v", s)
		}
	}
	if ok {
		w.checkPlaced(d, fit, edit)
		w.commit(edit)
	}
	return ok, len(edit.Drop) > 0
}

func (w *world) checkPlaced(d Demand, fit Fit, edit models.Edit) {
	w.Helper()
	for i, n := range d.parts {
		amount, cores := 0, 0
		for _, h := range edit.Put {
			if h.ID != 0 || h.PoolID != 0 || h.Part != i {
				continue
			}
			site := w.inv.Site(h.SiteID)
			if site != fit.Parts[i].Site || n.Site != "" && n.Site != site.Name || h.Start != fit.Start.Add(-site.BootTime) || h.Start < w.now || h.End != fit.End {
				w.failf("part %+v got %+v", n.Part, h)
			}
			for id := range h.Hosts.All() {
				host := w.inv.Host(id)
				if host.SiteID != site.ID || host.GPUs < n.GPUs || host.Memory < n.Memory {
					w.failf("part %+v got host %+v", n.Part, host)
				}
				amount += max(1, h.Instances)
				cores += h.Instances * h.Cores
				if h.Instances == 0 {
					cores += host.Cores
				}
			}
		}
		if amount != n.amount() || cores != fit.Parts[i].Cores {
			w.failf("part %+v got %d, with %d cores, and pays for %d", n.Part, amount, cores, fit.Parts[i].Cores)
		}
	}
}

func (w *world) tick() {
	if w.IntN(4) == 0 {
		w.now++
		w.pin(w.now)
	}
}

func (w *world) someBooking() (holds []models.Hold) {
	all := w.sorted()
	if len(all) == 0 {
		return nil
	}
	chosen := all[w.IntN(len(all))]
	if chosen.BookingID == 0 || chosen.End <= w.now {
		return nil
	}
	return slices.DeleteFunc(all, func(h models.Hold) bool { return h.BookingID != chosen.BookingID })
}

func atLeast(t *testing.T, what string, got, want int) {
	t.Helper()
	if got < want {
		t.Errorf("only %d %s: the test has stopped covering them", got, what)
	}
}

func TestWithOnlyBegunPinsWhatCouldFitIsAccepted(t *testing.T) {
	var refusals, reseatings int
	for seed := range uint64(seeds) {
		w := newWorld(t, seed)
		for range 30 {
			w.tick()
			d, start := w.demand(false), w.start()
			want := w.couldFit(d, start, true)
			got, reseated := w.book(d, start)
			if got != want {
				w.failf("%+v at %d for %d: accepted is %v", d.parts, start, d.Length, got)
			}
			if !got {
				refusals++
			} else if reseated {
				reseatings++
			}
		}
	}
	atLeast(t, "refusals", refusals, 500)
	atLeast(t, "re-seatings", reseatings, 20)
}

func TestEarliestIsTheFirstSecondThatFits(t *testing.T) {
	for seed := range uint64(seeds) {
		w := newWorld(t, seed)
		mixed := seed%2 == 1
		for range 14 {
			w.tick()
			d, from := w.demand(mixed), w.start()
			fits := func(t models.Time) bool { return w.couldFit(d, t, true) }
			if mixed {
				fits = func(t models.Time) bool { _, ok := w.snapshot.Fits(d, t); return ok }
			}
			want := from
			for !fits(want) && want < lastSecond {
				want++
			}
			fit, found := w.snapshot.Earliest(d, from, lastSecond)
			if !found || fit.Start != want {
				w.failf("%+v from %d for %d: got %d (%v), want %d", d.parts, from, d.Length, fit.Start, found, want)
			}
			if _, found := w.snapshot.Earliest(d, from, want-1); found {
				w.failf("found a start after the latest")
			}
			w.book(d, fit.Start)
		}
	}
}

func TestABegunBookingIsExtendedWheneverOthersCanMakeWay(t *testing.T) {
	var refusals, reseatings int
	for seed := range uint64(seeds) {
		w := newWorld(t, seed)
		for range 40 {
			w.book(w.demand(false), w.start())
			w.tick()
			holds := w.someBooking()
			if holds == nil || slices.ContainsFunc(holds, func(h models.Hold) bool { return !h.Pinned || h.PoolID != 0 }) {
				continue
			}
			end, all := holds[0].End+1+models.Time(w.IntN(4)), w.sorted()
			for i := range all {
				if all[i].BookingID == holds[0].BookingID {
					all[i].End = end
				}
			}
			edit, shortages := w.snapshot.Extend(holds, models.Seconds(end-holds[0].End))
			if want := grantable(w.wishesOf(all, true)); want != (shortages == nil) {
				w.failf("extending %+v to %d: could be %v, but shortages are %v", holds, end, want, shortages)
			}
			if shortages != nil {
				refusals++
				continue
			}
			reseatings += len(edit.Drop) - len(holds)
			w.commit(edit)
		}
	}
	atLeast(t, "refusals", refusals, 30)
	atLeast(t, "re-seatings", reseatings, 30)
}

// close plans maintenance on one host, and reports whether that re-seated anything.
func (w *world) close() (rescued bool) {
	class := w.inv.Classes[w.IntN(len(w.inv.Classes))]
	put := []models.Hold{{MaintenanceID: 1, SiteID: class.SiteID, Hosts: class.Hosts.First(1), Span: models.SpanOf(w.start(), models.Seconds(1+w.IntN(3)))}}
	w.commit(models.Edit{Put: put})
	edit, left := w.snapshot.Rescue(put[0])
	w.commit(edit)
	if want := w.underMaintenance(put[0].ID); !slices.Equal(left, want) {
		w.failf("stranded are %v, not %v", want, left)
	}
	return len(edit.Put) > 0
}

// underMaintenance lists the bookings under one hold of maintenance, or under any if it is 0.
func (w *world) underMaintenance(id models.ID) (bookings []models.ID) {
	for _, m := range w.holds {
		for _, h := range w.holds {
			if m.MaintenanceID != 0 && (id == 0 || m.ID == id) && h.BookingID != 0 && h.Overlaps(m.Span) && h.Hosts.Shared(m.Hosts) > 0 {
				bookings = append(bookings, h.BookingID)
			}
		}
	}
	slices.Sort(bookings)
	return slices.Compact(bookings)
}

func TestWithEverythingMixedNothingIsOverbooked(t *testing.T) {
	var rescues int
	for seed := range uint64(seeds) {
		w := newWorld(t, seed)
		for range 40 {
			w.tick()
			if w.IntN(8) == 0 {
				if w.close() {
					rescues++
				}
			}
			stranded := w.underMaintenance(0)
			switch holds := w.someBooking(); {
			case holds != nil && w.IntN(5) == 0:
				if edit, shortages := w.snapshot.Extend(holds, 2); shortages == nil {
					w.commit(edit)
				}
			case holds != nil && w.IntN(8) == 0:
				for _, h := range holds {
					delete(w.holds, h.ID)
				}
				w.snapshot = w.snapshot.Apply(models.Edit{Drop: holds})
				w.checkCounts()
			default:
				d, start := w.demand(true), w.start()
				wholeHosts := !slices.ContainsFunc(d.parts, func(n need) bool { return n.Instances > 0 })
				plainlyFits := wholeHosts && w.couldFit(d, start, false)
				if ok, _ := w.book(d, start); plainlyFits && !ok {
					w.failf("%+v at %d was refused, though it fits with nothing moved", d.parts, start)
				}
			}
			for _, booking := range w.underMaintenance(0) {
				if !slices.Contains(stranded, booking) {
					w.failf("booking %d was put under maintenance", booking)
				}
			}
		}
	}
	atLeast(t, "rescues", rescues, 50)
}

// The search is bounded here, so it may refuse what could fit. It rarely should.
func TestAroundMaintenanceNearlyAllThatCouldFitIsAccepted(t *testing.T) {
	var possible, missed int
	for seed := range uint64(seeds) {
		w := newWorld(t, seed)
		for range 3 {
			w.close()
		}
		if !grantable(w.wishesOf(w.sorted(), true)) {
			continue // The oracle cannot lay maintenance over maintenance.
		}
		for range 25 {
			d, start := w.demand(false), w.start()
			could := w.couldFit(d, start, true)
			switch ok, _ := w.book(d, start); {
			case ok && !could:
				w.failf("%+v at %d was accepted", d.parts, start)
			case could && !ok:
				missed++
			}
			if could {
				possible++
			}
		}
	}
	t.Logf("missed %d of %d", missed, possible)
	if missed*200 > possible {
		t.Errorf("missed %d of %d", missed, possible)
	}
}

// Too large for the oracle, which is not needed: with no pins, counts are the truth.
func TestAFullBookAcceptsWhateverFitsByCount(t *testing.T) {
	const hostCount, horizon = 150, 400
	hosts := make([]models.Host, hostCount)
	for i := range hosts {
		hosts[i] = models.Host{ID: models.ID(i + 1), SiteID: 1, Hardware: models.Hardware{Size: models.Size{Cores: 1}}}
	}
	w := newWorld(t, 0)
	w.inv = models.NewInventory([]models.Site{{ID: 1}}, hosts, nil)
	w.snapshot = NewSnapshot(w.inv, nil)
	var inUse [horizon + 200]int
	longestChain := 0
	for range 1500 {
		req := models.Request{Duration: models.Seconds(1 + w.IntN(40)), Parts: []models.Part{{Hosts: 1 << w.IntN(5)}}}
		span := models.SpanOf(w.now+models.Time(w.IntN(horizon)), req.Duration)
		d, _ := Resolve(w.inv, req, w.now, func(models.Part, *models.Site) bool { return true })
		_, edit, ok := w.snapshot.Place(d, span.Start)
		if want := slices.Max(inUse[span.Start:span.End])+req.Parts[0].Hosts <= hostCount; ok != want {
			t.Fatalf("%v over %v: accepted is %v", req.Parts[0], span, ok)
		}
		if !ok {
			continue
		}
		for at := span.Start; at < span.End; at++ {
			inUse[at] += req.Parts[0].Hosts
		}
		w.lastID++
		edit.Put[len(edit.Put)-1].ID = w.lastID
		w.snapshot, longestChain = w.snapshot.Apply(edit), max(longestChain, len(edit.Drop))
	}
	for at, want := range inUse {
		var seated models.HostSet
		for h := range w.snapshot.HostHolds(1, models.SpanOf(models.Time(at), 1)) {
			if seated.Shared(h.Hosts) > 0 {
				t.Fatalf("a host is held twice at %d", at)
			}
			seated = seated.Union(h.Hosts)
		}
		if seated.Len() != want {
			t.Fatalf("%d hosts are seated at %d, not %d", seated.Len(), at, want)
		}
	}
	atLeast(t, "holds moved by one sweep", longestChain, 30)
}
