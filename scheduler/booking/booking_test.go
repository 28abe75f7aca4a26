package booking_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func TestABookingHoldsEveryPartAndPoolAndCommitsItsCost(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(models.Request{
		Start: At(10), Duration: 2 * Hour, Pools: map[string]int{"solver": 2, "wind-tunnel": 1},
		Parts: []models.Part{{Site: "north", Hosts: 9}, {Instances: 8, Size: models.Size{Cores: 4, Memory: 16 * models.GiB}, Site: "south"}},
	})
	for _, b := range []*models.Booking{b, w.Reread(b)} {
		Equal(w, "seats", fmt.Sprint(b.Seating[0].Hosts, b.Seating[1].Hosts), "[n01 n02 n03 n04 n05 n06 n07 n08 g1] [s01 s02]")
		Equal(w, "name", b.Name, "9 hosts at north + 8 instances at south + solver + more")
		Equal(w, "cost", b.Cost, (8*32+64+8*4)*2*models.Credit)
	}
	w.ExpectCommitted("704")
	_ = ErrorAs[*models.Refusal](w, w.TryBook(models.Request{Start: At(11), Duration: Hour, Pools: map[string]int{"wind-tunnel": 1}}))
	w.MustBook(models.Request{Start: At(12), Duration: Hour, Pools: map[string]int{"wind-tunnel": 1}})
}

func TestACostIsRoundedOnceHalfUp(t *testing.T) {
	w := NewWorld(t, strings.Replace(SmallBudget, "core_hour: 1", "core_hour: 0.0006", 1))
	one := models.Part{Instances: 1}
	// Each core costs a sixth of a millionth a second.
	Equal(w, "three", w.MustBook(models.Request{Start: At(10), Duration: 1, Parts: []models.Part{one, one, one}}).Cost, 1)
	Equal(w, "two", w.MustBook(models.Request{Start: At(10), Duration: 1, Parts: []models.Part{one, one}}).Cost, 0)
}

func TestARefusalSaysWhatIsShortAndEveryAlternativeWorks(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(2, 11, 12))
	w.MustBook(models.Request{Start: At(11.5), Duration: Hour, Pools: map[string]int{"solver": 7}})
	verify := w.Unchanged()
	req := South(3, 10, 13)
	req.Pools = map[string]int{"solver": 5}
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(req))
	verify()

	want := []models.Shortage{
		{What: "hosts at south", Needed: "3", Free: "2", Span: Between(11, 12)},
		{What: "solver seats", Needed: "5", Free: "3", Span: Between(11.5, 12.5)},
	}
	Equal(w, "shortages", fmt.Sprint(refusal.Shortages), fmt.Sprint(want))
	var differences []string
	for _, offer := range refusal.Alternatives {
		differences = append(differences, offer.Differs)
		b := w.MustBook(offer.Request)
		Equal(w, "as offered", fmt.Sprint(b.Span, b.Cost), fmt.Sprint(offer.Span, offer.Cost))
		must.Get(w.Cancel(w.Context(), w.Member, b.ID))
	}
	Equal(w, "alternatives", strings.Join(differences, "|"), "|2 hosts at south instead of 3, 3 seats of solver instead of 5|1 h instead of 3 h")
	Equal(w, "the earliest later start", refusal.Alternatives[0].Start, At(12.5))
}

func TestARefusalOffersAnotherSite(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(4, 10, 12))
	other := ErrorAs[*models.Refusal](w, w.TryBook(South(2, 10, 12))).Alternatives[1]
	Equal(w, "differs", other.Differs, "2 hosts at north instead of south")
	Equal(w, "site", w.MustBook(other.Request).Seating[0].Part.Site, "north")
}

func TestOthersAreReseatedRatherThanRefusing(t *testing.T) {
	w := NewWorld(t)
	blocker := w.MustBook(South(2, 11, 12))
	first, second := w.MustBook(South(2, 10, 11)), w.MustBook(South(2, 11, 12))
	must.Get(w.Cancel(w.Context(), w.Member, blocker.ID))
	if slices.Equal(first.Seating[0].Hosts, second.Seating[0].Hosts) {
		t.Fatal("no host should be free for both hours")
	}
	long := w.MustBook(South(2, 10, 12))
	moved := w.Reread(second)
	Equal(w, "the long one's hosts", fmt.Sprint(long.Seating[0].Hosts), "[s03 s04]")
	Equal(w, "the moved one", fmt.Sprint(moved.Seating[0].Hosts, moved.Span, moved.Cost, moved.Sequence), fmt.Sprint(first.Seating[0].Hosts, second.Span, second.Cost, 0))
}

func TestOffersAreEarliestFirstAndCanBeBooked(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(4, 8, 10.5))
	for name, c := range map[string]struct {
		req  models.Request
		want []models.Time
	}{
		"from now":    {models.Request{Duration: Hour, Parts: South(1, 0, 1).Parts}, []models.Time{At(10.5), At(12), At(33), At(57)}},
		"from a time": {South(1, 14, 15), []models.Time{At(14), At(15), At(33), At(57)}},
		"in a window": {InWindow(South(1, 0, 1), 9, 14), []models.Time{At(10.5), At(12), At(13)}},
	} {
		var starts []models.Time
		for _, offer := range must.Get(w.Offers(w.Context(), w.Member, c.req)) {
			starts = append(starts, offer.Start)
			Equal(w, name, must.Get(w.Quote(w.Context(), w.Member, offer.Request)).Span, offer.Span)
		}
		Equal(w, name, fmt.Sprint(starts), fmt.Sprint(c.want))
	}
	_, err := w.Offers(w.Context(), w.Member, InWindow(South(1, 0, 1), 9, 11))
	Equal(w, "after a full window", ErrorAs[*models.Refusal](w, err).Alternatives[0].Start, At(10.5))
}

func TestAStartMeansUsable(t *testing.T) {
	w := NewWorld(t, "sites: [{name: south, driver: manual, boot_time: 5m}]")
	soon := South(1, 8, 9)
	soon.Start += 60
	Equal(w, "the true earliest", ErrorAs[*models.Refusal](w, w.TryBook(soon)).Alternatives[0].Start, At(8)+300)
	soon.Start = At(8) - 60
	Equal(w, "as soon as possible", w.MustBook(soon).Start, At(8)+300)
	w.MustBook(South(4, 10, 11))
	Equal(w, "after another", ErrorAs[*models.Refusal](w, w.TryBook(South(1, 11, 12))).Alternatives[0].Start, At(11)+300)
}

func TestBadRequestsNameTheirFieldAndChangeNothing(t *testing.T) {
	w := NewWorld(t)
	defer w.Unchanged()()
	part := func(p models.Part) func(*models.Request) {
		return func(r *models.Request) { r.Parts = []models.Part{p} }
	}
	for i, c := range []struct {
		field string
		spoil func(*models.Request)
	}{
		{"parts[0].hosts", part(models.Part{})},
		{"parts[0].hosts", part(models.Part{Hosts: -1})},
		{"parts[0].hosts", part(models.Part{Hosts: 1 << 62})},
		{"parts[0].hosts", part(models.Part{Hosts: 11})},
		{"parts[0].instances", part(models.Part{Instances: -1})},
		{"parts[0].instances", part(models.Part{Hosts: 1, Instances: 1})},
		{"parts[0].instances", part(models.Part{Instances: 385})},
		{"parts[0].cores", part(models.Part{Instances: 1, Size: models.Size{Cores: 65}})},
		{"parts[0].memory", part(models.Part{Instances: 1, Size: models.Size{Memory: 1 << 60}})},
		{"parts[0].gpus", part(models.Part{Hosts: 1, Site: "south", Size: models.Size{GPUs: 1}})},
		{"parts[0].site", part(models.Part{Hosts: 1, Site: "west"})},
		{"parts", func(r *models.Request) { r.Parts = nil }},
		{"parts", func(r *models.Request) { r.Parts = slices.Repeat(r.Parts, 5) }},
		{"parts", func(r *models.Request) { r.Parts = slices.Repeat([]models.Part{{Instances: 1}}, models.MaxParts+1) }},
		{"pools.solver", func(r *models.Request) { r.Pools = map[string]int{"solver": 0} }},
		{"pools.solver", func(r *models.Request) { r.Pools = map[string]int{"solver": 11} }},
		{"pools.matlab", func(r *models.Request) { r.Pools = map[string]int{"matlab": 1} }},
		{"duration", func(r *models.Request) { r.Duration = 0 }},
		{"duration", func(r *models.Request) { r.Duration = models.MaxDuration + 1 }},
		{"start", func(r *models.Request) { r.Start = At(8) - 61 }},
		{"start", func(r *models.Request) { r.Start = At(8).Add(models.DefaultAhead + 1) }},
		{"start", func(r *models.Request) { r.Start = 0 }},
		{"window", func(r *models.Request) { r.Window = Between(10, 12) }},
		{"window.latest_end", func(r *models.Request) { *r = InWindow(*r, 10, 10.5) }},
		{"window.latest_end", func(r *models.Request) { *r = InWindow(*r, 6, 8.5) }},
		{"name", func(r *models.Request) { r.Name = strings.Repeat("é", 201) }},
		{"name", func(r *models.Request) { r.Name = "a\x00b" }},
		{"community", func(r *models.Request) { r.Community = "chemistry" }},
		{"contract", func(r *models.Request) { r.Contract = "physics-gold" }},
		{"application", func(r *models.Request) { r.Application = "none" }},
	} {
		req := South(1, 10, 11)
		c.spoil(&req)
		if invalid := ErrorAs[models.Invalid](w, w.TryBook(req)); invalid.For(c.field) == "" {
			t.Errorf("case %d: nothing about %s in %q", i, c.field, invalid)
		}
	}
}

func TestABudgetIsNeverExceeded(t *testing.T) {
	w := NewWorld(t, SmallBudget)
	w.MustBook(South(1, 10, 16))
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(South(1, 20, 25)))
	Equal(w, "shortage", refusal.Shortages[0], models.Shortage{
		What: "credits in physics-silver", Needed: "80", Free: "64", Limit: "its budget is 160 credits, as agreed with the operators",
		Sentence: "this needs 80 credits, and physics-silver has only 64 credits left",
	})
	Equal(w, "what can be afforded", w.MustBook(refusal.Alternatives[0].Request).Length(), 4*Hour)
	w.ExpectCommitted("160")
}

func TestAPriceThatHasRisenSinceTheOfferIsRefused(t *testing.T) {
	w := NewWorld(t)
	offer := must.Get(w.Quote(w.Context(), w.Member, South(1, 10, 11)))
	w.Apply(strings.Replace(SmallBudget, "core_hour: 1", "core_hour: 2", 1))
	anew := ErrorAs[*models.Refusal](w, w.TryBook(offer.Request)).Alternatives[0]
	Equal(w, "the new offer", fmt.Sprint(anew.Span, anew.Cost), fmt.Sprint(offer.Span, 2*offer.Cost))
}

func TestNoBookingOutlivesItsContract(t *testing.T) {
	w := NewWorld(t, strings.Replace(SmallBudget, "budget: 160", "end: 2027-03-01T12:00:00Z", 1))
	b := w.MustBook(South(1, 11, 12))
	for _, err := range []error{w.TryBook(South(1, 11.5, 12.5)), w.TryAmend(b, models.Amendment{Duration: new(2 * Hour)})} {
		if ErrorAs[models.Invalid](w, err).For("contract") == "" {
			t.Fatal(err)
		}
	}
}

func TestAnIdempotencyKeyBooksOnce(t *testing.T) {
	w := NewWorld(t)
	ids := make([]models.ID, 8)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = must.Get(w.Book(w.Context(), w.Member, South(1, 10, 11), "key")).ID })
	}
	group.Wait()
	Equal(w, "bookings", len(slices.Compact(ids)), 1)
	w.ExpectCommitted("16")

	_, err := w.Book(w.Context(), w.Member, South(2, 10, 11), "key")
	_ = ErrorAs[models.Invalid](w, err)
	if must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), South(1, 10, 11), "key")).ID == ids[0] {
		t.Error("keys are not per person")
	}
	w.SetClock(At(20))
	Equal(w, "a late repeat", must.Get(w.Book(w.Context(), w.Member, South(1, 10, 11), "key")).ID, ids[0])
}

func TestTwoCalendarsRaceForTheLastHostAndOneWins(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(3, 10, 11))
	other := w.Open()
	services := []*booking.Service{w.Service, booking.New(other, calendar.New(other, w.Clock))}
	errs := make([]error, 20)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = services[i%2].Book(w.Context(), w.Member, South(1, 10, 11), "") })
	}
	group.Wait()
	refused := slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	Equal(w, "refusals", len(refused), 19)
	for _, err := range refused {
		_ = ErrorAs[*models.Refusal](w, err)
	}
}

func TestWhoMayDoWhat(t *testing.T) {
	w := NewWorld(t, strings.Replace(SmallBudget, "[member@example.org]", "[member@example.org, colleague@example.org]", 1))
	atNorth := models.Request{Community: "physics", Start: At(10), Duration: 60, Parts: []models.Part{{Site: "north", Hosts: 1}}}
	stranger, hidden, denied := models.ErrUnauthenticated, models.ErrNotFound, models.ErrForbidden
	for email, want := range map[string]struct{ book, read, change, cancel error }{
		"":                           {stranger, stranger, stranger, stranger},
		"nobody@example.org":         {denied, hidden, hidden, hidden},
		"other@example.org":          {denied, hidden, hidden, hidden},
		"north-operator@example.org": {denied, nil, denied, nil},
		"colleague@example.org":      {nil, nil, denied, denied},
		"lead@example.org":           {nil, nil, nil, nil},
		"operator@example.org":       {denied, nil, nil, nil},
	} {
		var actor models.Actor
		if email != "" {
			actor = w.Actor(email)
		}
		ctx, id, rename := w.Context(), w.MustBook(atNorth).ID, models.Amendment{Name: new("Mine")}
		expect := func(what string, want error) func(any, error) {
			return func(_ any, got error) {
				if !errors.Is(got, want) {
					t.Errorf("%s, %s: got %v, want %v", email, what, got, want)
				}
			}
		}
		expect("offers", want.book)(w.Offers(ctx, actor, atNorth))
		expect("get", want.read)(w.Get(ctx, actor, id))
		expect("history", want.read)(w.History(ctx, actor, id))
		expect("processes", want.read)(w.Sessions().Processes(ctx, actor, id))
		expect("preview", want.change)(w.Preview(ctx, actor, id, rename))
		expect("amend", want.change)(w.Amend(ctx, actor, id, rename))
		expect("refund", want.cancel)(w.PreviewCancel(ctx, actor, id, ""))
		expect("cancel", want.cancel)(w.CancelBecause(ctx, actor, id, "", "Repairs"))
		expect("book", want.book)(w.Book(ctx, actor, atNorth, ""))
		atNorth.Start += 60
	}
}

func TestListsArePagedAndKeptToTheCallersCommunities(t *testing.T) {
	w := NewWorld(t)
	var soonest []models.ID
	for _, start := range []float64{14, 12, 12, 10} {
		soonest = append(soonest, w.MustBook(South(1, start, 15)).ID)
	}
	soonest[0], soonest[3] = soonest[3], soonest[0]
	theirs := must.Get(w.Book(w.Context(), w.Actor("other@example.org"), South(1, 20, 21), ""))

	var got []models.ID
	for filter := (models.BookingFilter{Order: models.Soonest, Limit: 2}); ; {
		page, next, err := w.List(w.Context(), w.Member, filter)
		must.OK(w, err)
		for _, b := range page {
			got = append(got, b.ID)
		}
		filter.After = next
		if next == "" {
			break
		}
	}
	Equal(w, "pages", fmt.Sprint(got), fmt.Sprint(soonest))
	for actor, filter := range map[string]models.BookingFilter{"member@example.org": {Communities: []models.ID{theirs.CommunityID}}, "nobody@example.org": {}} {
		page, _, err := w.List(w.Context(), w.Actor(actor), filter)
		must.OK(w, err)
		Equal(w, actor, len(page), 0)
	}
}
