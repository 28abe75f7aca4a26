package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func TestALaterSlotForASessionAllowsItsWholeStartUp(t *testing.T) {
	w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 1, memory: 1GiB}]}]
applications: [{name: slow, startup: 1m, worker: {run: work}}]`)
	req := models.Request{Start: at(8), Duration: models.Hour, Parts: []models.Part{{Site: "lab", Hosts: 1}}}
	w.book(req)
	req.Start, req.Application = at(8)+20, "slow"
	offers := append(must.Get(w.Offers(w.Context(), w.member, req))[:1], errorOf[*models.Refusal](w, w.try(req)).Alternatives[0])
	for _, offer := range offers {
		equal(w, "the start", offer.Start, at(9).Add(models.Minute))
		must.Get(w.Quote(w.Context(), w.member, offer.Request))
	}
}

func TestAnOfferCanBeTakenThoughAQuotaRulesOutDearerHostsBeforeIt(t *testing.T) {
	w := newWorld(t)
	limit := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(80)}}
	must.OK(w, usage.New(w.Store, w.Calendar).SetQuota(w.Context(), models.System(), "physics", limit))
	w.book(south(4, 9, 10))
	// At ten, south's small hosts are all that is free.
	other := w.Actor("other@example.org")
	must.Get(w.Book(w.Context(), other, models.Request{Start: at(10), Duration: models.Hour, Parts: []models.Part{{Site: "north", Hosts: 10}}}, ""))
	offer := must.Get(w.Quote(w.Context(), w.member, models.Request{Window: between(9, 12), Duration: models.Hour, Parts: []models.Part{{Hosts: 1}}}))
	equal(w, "the booking's time", w.book(offer.Request).Span, between(10, 11))
}

func TestAnotherSiteIsOfferedAtTheTimeThatItHasRoom(t *testing.T) {
	w := newWorld(t, `
sites:
  - {name: home, hosts: [{names: h1, cores: 1, memory: 1GiB}]}
  - {name: away, hosts: [{names: a1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
  - {name: full, hosts: [{names: f1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
pools: [{name: home-away, kind: link, between: [home, away], size: 100}, {name: home-full, kind: link, between: [home, full], size: 100}]
datasets: [{name: scans, size: 1GB, public: true, replicas: [{site: home, path: /scans}]}]
communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-gold, tier: gold}]}]`)
	w.book(models.Request{Start: at(8), Duration: models.Hour, Parts: []models.Part{{Site: "full", Hosts: 1}}})
	w.book(models.Request{Start: at(8), Duration: 30, Parts: []models.Part{{Site: "home", Hosts: 1}}})
	req := models.Request{Contract: "physics-gold", Urgent: true, Duration: models.Minute, Parts: []models.Part{{Site: "full", Hosts: 1, Datasets: []string{"scans"}}}}
	elsewhere := errorOf[*models.Refusal](w, w.try(req)).Alternatives[1]
	equal(w, "the time at home", w.book(elsewhere.Request).Span, models.SpanOf(at(8)+30, models.Minute))
}

func TestAMoveIsOfferedNothingThatCostsLessThanCancelling(t *testing.T) {
	w := newWorld(t, `communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, prices: {core_hour: 1}, steering: {cancel_fee: 50}}]}]`)
	b := w.book(south(1, 9, 10))
	w.book(south(4, 11.25, 12))
	refusal := errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Start: new(at(11))}))
	equal(w, "alternatives", len(refusal.Alternatives), 1)
	equal(w, "the one that is left", refusal.Alternatives[0].Span, between(12, 13))
}
