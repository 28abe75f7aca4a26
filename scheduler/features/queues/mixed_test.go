package queues_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func anyRequest(w *World, random *rand.Rand) models.Request {
	hosts, length := 1+random.IntN(6), models.Seconds(5+random.IntN(120))
	req := []models.Request{
		Queued("bronze", hosts, length), Queued("bronze", hosts, length), Queued("silver", hosts, length), Urgent(hosts, length),
		w.Fixed(models.Seconds(w.Calendar.Now()-w.Zero)+models.Seconds(1+random.IntN(60)), hosts, length),
	}[random.IntN(5)]
	req.EndIfPreempted = req.Queued && random.IntN(4) == 0
	if random.IntN(3) == 0 {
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
			w, random := NewWorld(t, models.PoliciesAt(models.DriverManual)[seed%5]), rand.New(rand.NewPCG(uint64(seed), 3))
			w.Apply("pools: [{name: solver, kind: licence, size: 3}]")
			var booked []*models.Booking
			for step := range models.Seconds(25) {
				w.RunUntil(step*12 + models.Seconds(random.IntN(12)))
				b, err := w.Bookings.Book(t.Context(), w.Member, anyRequest(w, random), "")
				if err == nil {
					booked = append(booked, b)
				} else if _, refused := errors.AsType[*models.Refusal](err); !refused {
					t.Fatal(err)
				}
				if len(booked) > 0 && random.IntN(5) == 0 {
					b = w.Reread(booked[random.IntN(len(booked))])
					if !b.State.Final() {
						must.Get(w.Bookings.Cancel(t.Context(), w.Member, b.ID))
					}
				}
			}
			w.RunUntil(3000)
			for _, b := range booked {
				b = w.Reread(b)
				if !b.State.Final() || b.State == models.Failed || b.Queue == nil && b.StartedAt > b.Start {
					t.Errorf("%s booking %s is %s (%s), having started %d s late", b.Timing, b.ID, b.State, b.Reason, b.StartedAt-b.Start)
				}
			}
		})
	}
}

func TestWorkThatAQuotaOrAnApprovalHoldsBackDelaysNobody(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.FCFS)
	w.Apply("communities: [{name: physics, admins: [lead@example.org], members: [member@example.org]}]")
	lead := w.Actor("lead@example.org")
	quota := models.Quota{Level: models.DefaultQuota, Limits: models.Limits{Cores: new(4), ApproveAboveCredits: new(500 * models.Credit)}}
	if err := usage.New(w.Store, w.Calendar).SetQuota(t.Context(), lead, "physics", quota); err != nil {
		t.Fatal(err)
	}
	first, second, dear := w.Book(Queued("bronze", 4, 100)), w.Book(Queued("bronze", 4, 100)), w.Book(Queued("bronze", 1, 600))
	theirs := must.Get(w.Bookings.Book(t.Context(), w.Actor("other@example.org"), Queued("theirs", 4, 50), ""))
	w.RunUntil(300)
	w.Equal("before approval", []any{w.Starts(first, second, theirs), w.States(dear)}, "[[0 100 0] [pending]]")
	must.Get(w.Bookings.Approve(t.Context(), lead, dear.ID, dear.Sequence))
	w.Work()
	w.Equal("after it", w.Starts(dear), "[300]")
}

func TestAnOfferCanBeTakenThoughDearerHostsAreFreeSooner(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: big, cores: 3, memory: 1GiB}]}]`)
	limitCores(w, 10)
	w.Book(w.Fixed(0, 8, 100))
	b := w.Book(must.Get(w.Bookings.Offers(t.Context(), w.Member, Queued("bronze", 1, 70)))[0].Request)
	w.RunUntil(200)
	w.Equal("start and cost", []any{w.Starts(b), w.Reread(b).Cost}, "[[100] 70]")
}
