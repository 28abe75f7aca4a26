package booking_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestAChangeSaysWhatComesWithItAndApprovesNothing(t *testing.T) {
	w := NewWorld(t)
	steer(w, models.Steering{CancelFee: 25, CancelWithin: 24 * Hour})
	far, lead := w.MustBook(South(1, 100, 101)), w.Actor("lead@example.org")
	preview := func(b *models.Booking, start float64) *models.Offer {
		return must.Get(w.Preview(w.Context(), w.Member, b.ID, models.Amendment{Start: new(At(start))}))
	}
	Equal(w, "the fee far off", preview(far, 90).CancelFee, 0)
	Equal(w, "the fee near", preview(far, 10).CancelFee.String(), "4")

	flow := must.Get(w.Workflows().BookWorkflow(w.Context(), w.Member, models.WorkflowRequest{
		Window: Between(50, 60), Items: []models.WorkflowItem{{Name: "only"}}, Requests: []models.Request{South(1, 0, 1)},
	}, ""))
	Equal(w, "in time", preview(&flow.Bookings[0], 59).MissesDeadline, 0)
	Equal(w, "too late", preview(&flow.Bookings[0], 59.5).MissesDeadline, At(60))

	w.SetQuota(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(20 * models.Credit)})
	pending := w.MustBook(South(2, 70, 71))
	Equal(w, "moved by an admin", must.Get(w.Amend(w.Context(), lead, pending.ID, models.Amendment{Start: new(At(80))})).State, models.Pending)
}

func TestACancellationNamesAllThatGoAndTheWholeFee(t *testing.T) {
	w := NewWorld(t)
	steer(w, models.Steering{CancelFee: 25, CancelWithin: 24 * Hour})
	first := w.MustBook(South(1, 10, 11))
	last := first
	for hosts := 2; hosts <= 3; hosts++ {
		req := South(hosts, float64(9+hosts), float64(10+hosts))
		req.After = []models.Dependency{{AfterID: last.ID}}
		last = w.MustBook(req)
	}
	unchanged := w.Unchanged()
	preview := must.Get(w.PreviewCancel(w.Context(), w.Member, first.ID, ""))
	unchanged()
	Equal(w, "previewed", fmt.Sprint(len(preview), len(preview.Dependants()), preview.Fee(), preview.Refund()), "3 2 24 72")
	Equal(w, "answered", must.Get(w.Cancel(w.Context(), w.Member, first.ID)).Cancellation.Fee(), preview.Fee())
	Equal(w, "charged", w.Contract().Used, preview.Fee())
	Equal(w, "reason", w.Reread(last).Reason, "It depends on “2 hosts at south”, which was cancelled")
}

func TestAnInstanceIsChargedAndCountedByItsLargerShare(t *testing.T) {
	w := NewWorld(t)
	instances := func(n, cores int, memory models.Bytes) models.Request {
		req := South(0, 10, 11)
		req.Parts = []models.Part{{Site: "south", Instances: n, Size: models.Size{Cores: cores, Memory: memory * models.GiB}}}
		return req
	}
	// South's hosts have 16 cores and 64 GiB.
	Equal(w, "all the memory", price(w, instances(4, 1, 64)), "64")
	Equal(w, "a little more than its share", price(w, instances(1, 1, 6)), "1.5")
	Equal(w, "less than its share", price(w, instances(2, 4, 8)), "8")
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(40)})
	Equal(w, "counted", w.Refusal(instances(4, 1, 64)).Shortages[0].Needed, "64")

	w.SetTerms(func(c *models.Contract) { c.Prices.CountMemory = false })
	w.Apply(schedulertest.Federation)
	Equal(w, "where it was not agreed, and the file is silent", price(w, instances(4, 1, 64)), "4")
}
