package booking_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestAChangeSaysWhatComesWithItAndApprovesNothing(t *testing.T) {
	w := newWorld(t)
	w.steer(models.Steering{CancelFee: 25, CancelWithin: 24 * hour})
	far, lead := w.book(south(1, 100, 101)), w.Actor("lead@example.org")
	preview := func(b *models.Booking, start float64) *models.Offer {
		return must.Get(w.Preview(w.Context(), w.member, b.ID, models.Amendment{Start: new(at(start))}))
	}
	equal(w, "the fee far off", preview(far, 90).CancelFee, 0)
	equal(w, "the fee near", preview(far, 10).CancelFee.String(), "4")

	flow := must.Get(w.Workflows().BookWorkflow(w.Context(), w.member, models.WorkflowRequest{
		Window: between(50, 60), Items: []models.WorkflowItem{{Name: "only"}}, Requests: []models.Request{south(1, 0, 1)},
	}, ""))
	equal(w, "in time", preview(&flow.Bookings[0], 59).MissesDeadline, 0)
	equal(w, "too late", preview(&flow.Bookings[0], 59.5).MissesDeadline, at(60))

	w.limit(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(20 * models.Credit)})
	pending := w.book(south(2, 70, 71))
	equal(w, "moved by an admin", must.Get(w.Amend(w.Context(), lead, pending.ID, models.Amendment{Start: new(at(80))})).State, models.Pending)
}

func TestACancellationNamesAllThatGoAndTheWholeFee(t *testing.T) {
	w := newWorld(t)
	w.steer(models.Steering{CancelFee: 25, CancelWithin: 24 * hour})
	first := w.book(south(1, 10, 11))
	last := first
	for hosts := 2; hosts <= 3; hosts++ {
		req := south(hosts, float64(9+hosts), float64(10+hosts))
		req.After = []models.Dependency{{AfterID: last.ID}}
		last = w.book(req)
	}
	unchanged := w.unchanged()
	preview := must.Get(w.PreviewCancel(w.Context(), w.member, first.ID, ""))
	unchanged()
	equal(w, "previewed", fmt.Sprint(len(preview), len(preview.Dependants()), preview.Fee(), preview.Refund()), "3 2 24 72")
	equal(w, "answered", must.Get(w.Cancel(w.Context(), w.member, first.ID)).Cancellation.Fee(), preview.Fee())
	equal(w, "charged", w.contract().Used, preview.Fee())
	equal(w, "reason", w.reread(last).Reason, "It depends on “2 hosts at south”, which was cancelled")
}

func TestAnInstanceIsChargedAndCountedByItsLargerShare(t *testing.T) {
	w := newWorld(t)
	instances := func(n, cores int, memory models.Bytes) models.Request {
		req := south(0, 10, 11)
		req.Parts = []models.Part{{Site: "south", Instances: n, Size: models.Size{Cores: cores, Memory: memory * models.GiB}}}
		return req
	}
	// South's hosts have 16 cores and 64 GiB.
	equal(w, "all the memory", w.price(instances(4, 1, 64)), "64")
	equal(w, "a little more than its share", w.price(instances(1, 1, 6)), "1.5")
	equal(w, "less than its share", w.price(instances(2, 4, 8)), "8")
	w.limit(models.DefaultQuota, models.Limits{Cores: new(40)})
	equal(w, "counted", w.refusal(instances(4, 1, 64)).Shortages[0].Needed, "64")

	w.setTerms(func(c *models.Contract) { c.Prices.CountMemory = false })
	w.Apply(schedulertest.Federation)
	equal(w, "where it was not agreed, and the file is silent", w.price(instances(4, 1, 64)), "4")
}

func TestBerthsOwnMovesLeaveTheWaitingListItsHeadStart(t *testing.T) {
	l := newLine(t)
	flexible := l.book(inWindow(south(4, 20, 22), 20, 30))
	entry := l.wait("other", south(4, 20, 22), false)
	l.free()
	for _, state := range []string{"waiting", "told"} {
		must.OK(l, l.Windows().MoveEarlier(l.Context()))
		equal(l.world, "while the entry is "+state, l.reread(flexible).Start, at(22))
		l.expect("told", entry)
	}
	l.Clock.Advance(models.HeadStart.Duration())
	must.OK(l, l.Windows().MoveEarlier(l.Context()))
	equal(l.world, "after the head start", l.reread(flexible).Start, at(20))
}

func TestAnEntryClosesWhenItsOwnerBooksThatSlot(t *testing.T) {
	l := newLine(t)
	other := l.Actor("other@example.org")
	entry, larger := l.wait("other", inWindow(south(1, 20, 21), 20, 22), false), l.wait("other", south(2, 21, 22), false)
	l.free()
	b := must.Get(l.Book(l.Context(), other, south(1, 21, 22), ""))
	equal(l.world, "its booking", must.Get(l.Store.Wait(l.Context(), entry.ID)).BookingID, b.ID)
	l.expect("booked told", entry, larger)
}

func TestAnEntryClosesWhenItsOwnerMovesABookingThereOrBooksASeries(t *testing.T) {
	l := newLine(t)
	other := l.Actor("other@example.org")
	move := func(b *models.Booking, start float64) {
		must.Get(l.Amend(l.Context(), other, b.ID, models.Amendment{Start: new(at(start))}))
	}
	fallback := must.Get(l.Book(l.Context(), other, south(1, 30, 31), ""))
	first, inSeries := l.wait("other", south(1, 20, 21), false), l.wait("other", south(2, 20, 21), false)
	l.free()
	move(fallback, 20)
	l.expect("booked told", first, inSeries)

	second := l.wait("other", inWindow(south(1, 20, 21), 20, 22), false)
	move(fallback, 21)
	series := south(2, 20, 21)
	series.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=2"}
	must.Get(l.Book(l.Context(), other, series, ""))
	l.expect("booked told", inSeries, second)
}

func TestAnEntryStaysWhenItsOwnerMakesDoWithOtherHardware(t *testing.T) {
	l := newLine(t)
	l.Apply(`sites: [{name: south, time_zone: America/Chicago, hosts: [{names: big, cores: 16, memory: 1TiB, labels: [fast]}]}]`)
	l.book(south(1, 20, 22))
	large, labelled := south(1, 20, 22), south(1, 20, 22)
	large.Parts[0].Memory, labelled.Parts[0].Labels = models.TiB, []string{"fast"}
	entries := []*models.Wait{l.wait("other", large, false), l.wait("other", labelled, false)}
	l.free()
	must.Get(l.Book(l.Context(), l.Actor("other@example.org"), south(1, 20, 22), ""))
	l.expect("waiting waiting", entries...)
}
