package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func TestALaterSlotForASessionAllowsItsWholeStartUp(t *testing.T) {
	w := NewWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 1, memory: 1GiB}]}]
applications: [{name: slow, startup: 1m, worker: {run: work}}]`)
	req := models.Request{Start: At(8), Duration: models.Hour, Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	w.MustBook(req)
	req.Start, req.Application = At(8)+20, "slow"
	offers := append(must.Get(w.Offers(w.Context(), w.Member, req))[:1], ErrorAs[*models.Refusal](w, w.TryBook(req)).Alternatives[0])
	for _, offer := range offers {
		Equal(w, "the start", offer.Start, At(9).Add(models.Minute))
		must.Get(w.Quote(w.Context(), w.Member, offer.Request))
	}
}

func TestAnOfferCanBeTakenThoughAQuotaRulesOutDearerHostsBeforeIt(t *testing.T) {
	w := NewWorld(t)
	limit := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(80)}}
	must.OK(w, usage.New(w.Store, w.Calendar).SetQuota(w.Context(), models.System(), "physics", limit))
	w.MustBook(South(4, 9, 10))
	// At ten, south's small hosts are all that is free.
	other := w.Actor("other@example.org")
	must.Get(w.Book(w.Context(), other, models.Request{Start: At(10), Duration: models.Hour, Parts: []models.Part{{Site: "north", Hosts: 10}}}, ""))
	offer := must.Get(w.Quote(w.Context(), w.Member, models.Request{Window: Between(9, 12), Duration: models.Hour, Parts: []models.Part{{Hosts: 1}}}))
	Equal(w, "the booking's time", w.MustBook(offer.Request).Span, Between(10, 11))
}

func TestAnotherSiteIsOfferedAtTheTimeThatItHasRoom(t *testing.T) {
	w := NewWorld(t, `
sites:
  - {name: home, hosts: [{names: h1, cores: 1, memory: 1GiB}]}
  - {name: away, hosts: [{names: a1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
  - {name: full, hosts: [{names: f1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
pools: [{name: home-away, kind: link, between: [home, away], size: 100}, {name: home-full, kind: link, between: [home, full], size: 100}]
datasets: [{name: scans, size: 1GB, public: true, replicas: [{site: home, path: /scans}]}]
communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-gold, tier: gold}]}]`)
	w.MustBook(models.Request{Start: At(8), Duration: models.Hour, Parts: []models.Part{{Site: "full", Hosts: 1}}})
	w.MustBook(models.Request{Start: At(8), Duration: 30, Parts: []models.Part{{Site: "home", Hosts: 1}}})
	req := models.Request{Contract: "physics-gold", Urgent: true, Duration: models.Minute, Parts: []models.Part{{Site: "full", Hosts: 1, Datasets: []string{"scans"}}}}
	elsewhere := ErrorAs[*models.Refusal](w, w.TryBook(req)).Alternatives[1]
	Equal(w, "the time at home", w.MustBook(elsewhere.Request).Span, models.SpanOf(At(8)+30, models.Minute))
}

func TestAMoveIsOfferedNothingThatCostsLessThanCancelling(t *testing.T) {
	w := NewWorld(t, `communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, prices: {core_hour: 1}, steering: {cancel_fee: 50}}]}]`)
	b := w.MustBook(South(1, 9, 10))
	w.MustBook(South(4, 11.25, 12))
	refusal := ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Start: new(At(11))}))
	Equal(w, "alternatives", len(refusal.Alternatives), 1)
	Equal(w, "the one that is left", refusal.Alternatives[0].Span, Between(12, 13))
}
