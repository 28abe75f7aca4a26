package queues_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func (w *world) anyRequest(random *rand.Rand) models.Request {
	hosts, length := 1+random.IntN(6), models.Seconds(5+random.IntN(120))
	req := []models.Request{
		queued("bronze", hosts, length), queued("bronze", hosts, length), queued("silver", hosts, length), urgent(hosts, length),
		w.fixed(models.Seconds(w.Calendar.Now()-w.zero)+models.Seconds(1+random.IntN(60)), hosts, length),
	}[random.IntN(5)]
	if req.EndIfPreempted = req.Queued && random.IntN(4) == 0; random.IntN(3) == 0 {
		req.Pools = map[string]int{"solver": 1 + random.IntN(2)}
	}
	if random.IntN(4) == 0 {
		req.Parts = []models.Part{{Instances: hosts}}
	}
	return req
}

func TestAnyMixOfWorkEndsAndGuaranteedWorkStartsOnTime(t *testing.T) {
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w, random := newWorld(t, models.PoliciesAt(models.DriverManual)[seed%5]), rand.New(rand.NewPCG(uint64(seed), 3))
			w.Apply("pools: [{name: solver, kind: licence, size: 3}]")
			var booked []*models.Booking
			for step := range models.Seconds(25) {
				w.runUntil(step*12 + models.Seconds(random.IntN(12)))
				b, err := w.bookings.Book(t.Context(), w.member, w.anyRequest(random), "")
				if err == nil {
					booked = append(booked, b)
				} else if _, refused := errors.AsType[*models.Refusal](err); !refused {
					t.Fatal(err)
				}
				if len(booked) > 0 && random.IntN(5) == 0 {
					if b = w.reread(booked[random.IntN(len(booked))]); !b.State.Final() {
						must.Get(w.bookings.Cancel(t.Context(), w.member, b.ID))
					}
				}
			}
			w.runUntil(3000)
			for _, b := range booked {
				if b = w.reread(b); !b.State.Final() || b.State == models.Failed || b.Queue == nil && b.StartedAt > b.Start {
					t.Errorf("%s booking %s is %s (%s), having started %d s late", b.Timing, b.ID, b.State, b.Reason, b.StartedAt-b.Start)
				}
			}
		})
	}
}

func TestWorkThatAQuotaOrAnApprovalHoldsBackDelaysNobody(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.FCFS)
	w.Apply("communities: [{name: physics, admins: [lead@example.org], members: [member@example.org]}]")
	lead := w.Actor("lead@example.org")
	quota := models.Quota{Level: models.DefaultQuota, Limits: models.Limits{Cores: new(4), ApproveAboveCredits: new(500 * models.Credit)}}
	if err := usage.New(w.Store, w.Calendar).SetQuota(t.Context(), lead, "physics", quota); err != nil {
		t.Fatal(err)
	}
	first, second, dear := w.book(queued("bronze", 4, 100)), w.book(queued("bronze", 4, 100)), w.book(queued("bronze", 1, 600))
	theirs := must.Get(w.bookings.Book(t.Context(), w.Actor("other@example.org"), queued("theirs", 4, 50), ""))
	w.runUntil(300)
	w.equal("before approval", []any{w.starts(first, second, theirs), w.states(dear)}, "[[0 100 0] [pending]]")
	must.Get(w.bookings.Approve(t.Context(), lead, dear.ID, dear.Sequence))
	w.work()
	w.equal("after it", w.starts(dear), "[300]")
}

func TestAnOfferCanBeTakenThoughDearerHostsAreFreeSooner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: big, cores: 3, memory: 1GiB}]}]`)
	w.limitCores(10)
	w.book(w.fixed(0, 8, 100))
	b := w.book(must.Get(w.bookings.Offers(t.Context(), w.member, queued("bronze", 1, 70)))[0].Request)
	w.runUntil(200)
	w.equal("start and cost", []any{w.starts(b), w.reread(b).Cost}, "[[100] 70]")
}
