package datasets_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/queues"
)

func TestWhatNoTimeWouldMendIsInvalid(t *testing.T) {
	w := newWorld(t, `
sites: [{name: island, hosts: [{names: i1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 1TB, transfer: [cp, "{source}", "{target}"]}}]
datasets:
  - {name: theirs, size: 1GB, owner: biology, replicas: [{site: east, path: /theirs}]}
  - {name: tied, size: 1GB, forbidden_sites: [work], replicas: [{site: east, path: /tied}]}
communities: [{name: physics, members: [member@example.org], contracts: [{name: strict, data: {forbidden_sites: [work]}}]}]`)
	strict := w.reading("work", 9*hour, "a")
	strict.Contract = "strict"
	for want, req := range map[string]models.Request{
		`there is no dataset "z"; use one of a, b, c, tied`:           w.reading("", hour, "z"),
		"physics may not read theirs; ask an admin of biology":        w.reading("", hour, "theirs"),
		"name each dataset once":                                      w.reading("", hour, "a", "a"),
		"a part reads at most 16":                                     w.reading("", hour, strings.Split("abcdefghijklmnopq", "")...),
		"tied may not be read at work":                                w.reading("work", 9*hour, "tied"),
		"strict forbids reading datasets at work":                     strict,
		"west has no replica of a, and no command to fetch one":       w.reading("west", 9*hour, "a"),
		"no link that physics may use joins island to a replica of a": w.reading("island", 9*hour, "a"),
		"work has 186 GiB for staged copies, which is too little":     w.reading("work", 9*hour, "a", "b", "c"),
	} {
		_, err := w.try(req)
		if invalid, _ := errors.AsType[models.Invalid](err); !strings.Contains(invalid.For("parts[0].datasets"), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	w.fill("east", 20*hour)
	equal(w, "the earliest start, with no site left but east", w.refusal(w.reading("", 9*hour, "tied")).Alternatives[0].Start, w.zero.Add(20*hour))
}

func TestDataThatComesTooLateIsRefusedWithAStartThatWorks(t *testing.T) {
	w := newWorld(t)
	w.fill("east", 20*hour)
	refusal := w.refusal(w.reading("", 600, "a"))
	w.says(refusal, "time to move a to work: 16m44s needed, 10m free")
	w.says(refusal, "its 84 GiB take 16m42s from east, at 800Mb/s of east-work")
	w.says(refusal, "hosts at east: 1 needed, 0 free")
	later := refusal.Alternatives[0]
	equal(w, "the start that is offered", later.Start, w.zero.Add(1004+models.Minute))
	w.says(w.refusal(w.reading("", 1003, "a")), "16m43s free")
	must.Get(w.bookings.Quote(w.Context(), w.Actor("member@example.org"), w.reading("", 1004, "a")))
	w.setClock(w.zero.Add(59))
	equal(w, "the start that is booked a while later", w.book(later.Request).Start, later.Start)
}

func TestATransferMakesDoWithWhatALinkHasLeft(t *testing.T) {
	w := newWorld(t)
	w.book(models.Request{Start: w.zero, Duration: 100 * hour, Pools: map[string]int{"east-work": 500}})
	a, b := w.book(w.reading("work", 3*hour, "a")).Transfers()[0], w.book(w.reading("work", 3*hour, "b")).Transfers()[0]
	equal(w, "Mb/s for a", a.Amount, 300)
	equal(w, "the source of b, whose other link is now the faster", b.Inputs[0].Source, "west")
	w.says(w.refusal(models.Request{Start: a.Start, Duration: 60, Pools: map[string]int{"east-work": 1}}), "Mb/s of east-work: 1 needed, 0 free")
}

func TestATransferThatALoweredLinkKeptCanStillBeShared(t *testing.T) {
	w := newWorld(t)
	first := w.book(w.reading("work", 3*hour, "a"))
	w.apply(`pools: [{name: east-work, kind: link, between: [east, work], size: 600}]`)
	second := w.book(w.reading("work", 3*hour, "a"))
	equal(w, "its time on the link", second.Transfers()[0].Span, first.Transfers()[0].Span)
	must.Get(w.bookings.Cancel(w.Context(), w.Actor("member@example.org"), first.ID))
	w.audit()
}

func TestSpaceIsBookedToo(t *testing.T) {
	w := newWorld(t)
	w.book(w.reading("work", 3*hour, "a", "b"))
	refusal := w.refusal(w.reading("work", 3*hour, "c"))
	w.says(refusal, "that it has for staged copies are kept for other datasets")
	equal(w, "the start that is offered", refusal.Alternatives[0].Start, w.zero.Add(4*hour+1004))
	b := w.book(refusal.Alternatives[0].Request)
	w.runUntil(4*hour + 1004)
	equal(w, "state", w.reread(b).State, models.Active)
}

func TestAsSoonAsPossibleWaitsForHostsIfThatIsSoonerThanMoving(t *testing.T) {
	w := newWorld(t)
	w.fill("east", 500)
	b := w.book(w.reading("", 0, "a"))
	equal(w, "where and when", fmt.Sprint(b.Seating[0].Part.Site, " ", int64(b.Start-w.zero)), "east 500")
}

func sitesOf(b *models.Booking) string {
	var texts []string
	for _, seat := range b.Seating {
		texts = append(texts, seat.Part.String())
	}
	return strings.Join(texts, ", ")
}

func TestPolicies(t *testing.T) {
	two := []models.Part{{Hosts: 4}, {Hosts: 2}}
	for name, c := range map[string]struct {
		policy models.CoAllocation
		parts  []models.Part
		want   string
	}{
		"worst fit spreads":           {models.WorstFit, two, "4 hosts at work, 2 hosts at west"},
		"it is the default":           {"", two, "4 hosts at work, 2 hosts at west"},
		"fewest sites gathers":        {models.FewestSites, two, "4 hosts at work, 2 hosts at work"},
		"worst fit moves data":        {models.WorstFit, []models.Part{{Hosts: 1, Datasets: []string{"a"}}}, "1 host at work"},
		"the roomier of two replicas": {"", []models.Part{{Hosts: 1, Datasets: []string{"b"}}}, "1 host at west"},
		"whole if it can be":          {"", []models.Part{{Hosts: 6, Splittable: true}}, "6 hosts at work"},
		"split largest first":         {models.FewestSites, []models.Part{{Hosts: 8, Splittable: true}}, "6 hosts at work, 2 hosts at west"},
		"split beside another":        {"", []models.Part{{Hosts: 8, Splittable: true}, {Site: "work", Hosts: 3}}, "3 hosts at west, 3 hosts at work, 2 hosts at east, 3 hosts at work"},
		"split near its data first":   {"", []models.Part{{Hosts: 7, Splittable: true, Datasets: []string{"b"}}}, "3 hosts at west, 2 hosts at east, 2 hosts at work"},
		"split instances":             {"", []models.Part{{Instances: 14, Size: models.Size{Cores: 1, Memory: 4 * models.GiB}, Splittable: true}}, "12 instances at work, 2 instances at west"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.book(models.Request{Start: w.zero.Add(3 * hour), Duration: hour, Policy: c.policy, Parts: c.parts})
			equal(w, "parts", sitesOf(w.reread(b)), c.want)
			w.runUntil(5 * hour)
			equal(w, "state", w.reread(b).State, models.Done)
		})
	}
}

func TestSplittingIsRefusedWithItsReason(t *testing.T) {
	w := newWorld(t)
	split := func(hosts int) models.Request {
		return models.Request{Start: w.zero.Add(hour), Duration: hour, Parts: []models.Part{{Hosts: hosts, Splittable: true}}}
	}
	_, err := w.try(split(12))
	w.says(err, "can give at most 11 hosts like this between them")
	subnet := split(2)
	subnet.Parts[0].OneSubnet = true
	_, err = w.try(subnet)
	w.says(err, "parts[0].splittable: a part on one subnet cannot span sites")
	subnet.Policy = "best-fit"
	_, err = w.try(subnet)
	w.says(err, "policy: use close-to-files, worst-fit or fewest-sites")

	w.fill("west", 5*hour)
	refusal := w.refusal(split(9))
	w.says(refusal, "hosts at all sites together: 9 needed, 8 free")
	equal(w, "the later start", refusal.Alternatives[0].Start, w.zero.Add(5*hour))
	equal(w, "the smaller one", sitesOf(w.book(refusal.Alternatives[1].Request)), "6 hosts at work, 2 hosts at east")
}

func TestQueuedWorkIsSplitWhenItStartsAndYieldsToASplitBooking(t *testing.T) {
	w := newWorld(t, "communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-gold, tier: gold}]}]")
	b := w.book(models.Request{Contract: "physics-bronze", Queued: true, Duration: 9 * hour, Parts: []models.Part{{Hosts: 10, Splittable: true, Datasets: []string{"b"}}}})
	equal(w, "parts while it waits", len(b.Parts), 1)
	must.Get(queues.New(w.Store, w.Calendar, w.Waitlist()).Pass(w.Context()))
	w.runUntil(hour)
	b = w.reread(b)
	equal(w, "state", b.State, models.Active)
	equal(w, "parts", sitesOf(b), "3 hosts at west, 2 hosts at east, 5 hosts at work")
	w.expectStaged("b")

	urgent := w.book(models.Request{Contract: "physics-gold", Urgent: true, Duration: hour, Parts: []models.Part{{Hosts: 8, Splittable: true}}})
	w.runUntil(hour + 100)
	equal(w, "the urgent one", w.reread(urgent).State, models.Active)
	equal(w, "its parts", sitesOf(w.reread(urgent)), "6 hosts at work, 2 hosts at west")
}

func TestSitesSideBySideAndWhyHere(t *testing.T) {
	w := newWorld(t)
	w.fill("east", 5*hour)
	member := w.Actor("member@example.org")
	var rows []string
	sites := must.Get(w.bookings.Compare(w.Context(), member, w.reading("", hour, "a")))
	for _, row := range sites {
		if row.Offer == nil {
			rows = append(rows, row.Site+": "+row.Why)
		} else {
			rows = append(rows, fmt.Sprint(row.Site, ": ", models.Seconds(row.Offer.End-w.zero), ", ", row.Offer.ToMove()))
		}
	}
	if want := []string{"work: 2h, 90GB", "east: 6h, 0B", "west: west has no replica of a, and no command to fetch one; a is at east"}; !slices.Equal(rows, want) {
		t.Errorf("got %q, want %q", rows, want)
	}
	equal(w, "the slower row, booked", sitesOf(w.book(sites[1].Offer.Request)), "1 host at east")

	why := must.Get(w.bookings.WhyHere(w.Context(), member, w.book(w.reading("", hour, "a")).ID))[0]
	equal(w, "policy", why.Policy, models.CloseToFiles)
	equal(w, "east", why.Sites[0], models.SiteStanding{Site: "east"})
	equal(w, "work", why.Sites[2], models.SiteStanding{Site: "work", Free: 6, ToMove: 90e9, Transfer: 1002})
}

func TestAnUrgentOfferIsForWhenItsDataCanFirstBeThere(t *testing.T) {
	w := newWorld(t, `communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-gold, tier: gold}]}]`)
	req := w.reading("work", 0, "a")
	req.Contract, req.Start, req.Urgent = "physics-gold", 0, true
	offer := must.Get(w.bookings.Offers(w.Context(), w.Actor("member@example.org"), req))[0]
	equal(w, "the start that is booked", w.book(offer.Request).Start, offer.Start)
}
