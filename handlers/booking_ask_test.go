package handlers_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const (
	// allOfSouth is tomorrow from 10:00 to 12:00 in Berlin, for 128.00 credits.
	allOfSouth = "what=hosts/south&count=4&duration=2h&start=2027-03-02T10:00"
	// oneAtNorth is at the same time, for 64.00 credits.
	oneAtNorth = "what=hosts/north&count=1&duration=2h&start=2027-03-02T10:00"
)

func TestShortFormOffersPricedSlotsAndOneClickBooks(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	slots := p.as("member").Get("/book").Press("Find slots", "what", "hosts/south", "count", "2", "duration", "90 min")
	slots.Expect(http.StatusOK, "Right away", "Mon 1 Mar, 09:00–10:30 CET", "02:00–03:30 CST at south",
		"48.00 credits", "leaves 99,952.00 credits", "Tue 2 Mar, 09:00–10:30 CET")
	if len(p.all()) != 0 {
		t.Fatal("asking booked something")
	}
	booked := slots.Press("Book Tue 2 Mar").Expect(http.StatusOK, "Booked for Tue 2 Mar, 09:00–10:30 CET", "s[01-02]", "32 cores at south")
	p.as("member").Get(booked.URL.Path).Lacks("Booked for")
}

func TestMoreOptionsReachTheServiceAndComeBackInBookAgain(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	form := p.as("member").Get("/book").Press("Add another part", "what2", "hosts/south", "count2", "3", "take2", "instances", "cores2", "4", "memory2", "8 GiB")
	booked := form.Press("Find slots", "name", "<b>Wing</b> & tail", "gpus", "2", "gpu_model", "A100", "what3", "hosts/north/32c-128GiB", "count3", "2",
		"pool.solver", "2", "pool.wind-tunnel", "1").Press("Book").Expect(http.StatusOK, "<b>Wing</b> & tail", "2 × solver", "wind-tunnel")
	want := []models.Part{
		{Hosts: 1, Size: models.Size{GPUs: 2}, GPUModel: "A100"},
		{Site: "south", Instances: 3, Size: models.Size{Cores: 4, Memory: 8 * models.GiB}},
		{Site: "north", Class: "32c-128GiB", Hosts: 2},
	}
	first := p.shownOn(booked)
	if !reflect.DeepEqual(first.Parts, want) {
		t.Fatalf("parts = %+v, want %+v", first.Parts, want)
	}
	second := p.shownOn(booked.Follow("Book again").Press("Book"))
	if !reflect.DeepEqual(second.Again(), first.Again()) || second.Start != first.End {
		t.Errorf("booked again as %+v at %s, want %+v at %s", second.Again(), second.Start, first.Again(), first.End)
	}
}

func TestPoolAloneCanBeBookedAndBookedAgain(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	again := p.book("member", "what=pool/solver&count=3&duration=1h").Follow("Book again").Press("Book")
	if b := p.shownOn(again); len(b.Parts) != 0 || b.Pools["solver"] != 3 {
		t.Errorf("booked %+v and %v, want 3 of solver alone", b.Parts, b.Pools)
	}
}

func TestSlotInAWindowIsFlexibleUntilFrozen(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	booked := p.book("member", "earliest=2027-03-03T08:00&latest_end=2027-03-05T18:00").Expect(http.StatusOK, "Berth moves it earlier")
	frozen := booked.Press("Freeze").Expect(http.StatusOK, "Frozen at Wed 3 Mar, 08:00–09:00 CET").Lacks("Berth moves it")
	if b := p.shownOn(frozen); b.Timing != models.Flexible || !b.Frozen {
		t.Errorf("timing %s, frozen %t", b.Timing, b.Frozen)
	}
}

func TestRefusalExplainsItselfAndEachAlternativeIsOneClickAway(t *testing.T) {
	for button, want := range map[string]string{
		"Book Tue 2 Mar, 12:00–15:00": "2 hosts at south",
		"Book Tue 2 Mar, 09:00–12:00": "2 hosts at north",
		"Book Tue 2 Mar, 09:00–10:00": "2 hosts at south",
	} {
		p := newResearchPortal(t, schedulertest.Federation)
		p.book("other", allOfSouth+"&name=Secret")
		p.as("member").Get("/book?what=hosts/south&count=2&duration=3h&start=2027-03-02T09:00").
			Expect(http.StatusOK, "Not enough hosts at south: this needs 2, and can have none. Tue 2 Mar, 10:00–12:00 CET").Lacks("Secret").
			Press(button).Expect(http.StatusOK, "Booked for"+strings.TrimPrefix(button, "Book"), want)
	}
}

func TestSlotThatChangedSinceItWasOfferedIsRefused(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	taken, dearer := p.as("member").Get("/book?"+allOfSouth), p.as("member").Get("/book?"+oneAtNorth)
	p.book("other", allOfSouth)
	taken.Press("Book").Expect(http.StatusConflict, "this needs 4, and can have none.", "This would work instead")
	p.Apply(strings.Replace(schedulertest.Federation, "core_hour: 1", "core_hour: 2", 1))
	dearer.Press("Book").Expect(http.StatusConflict, "credits that you agreed to", "128.00 credits")
	if n := len(p.all()); n != 1 {
		t.Errorf("%d bookings, want only the other community's", n)
	}
}

func TestSecondClickBooksNothingMore(t *testing.T) {
	for _, query := range []string{oneAtNorth, "when=soon"} {
		p := newResearchPortal(t, schedulertest.Federation)
		slots := p.as("member").Get("/book?" + query)
		p.Clock.Advance(10 * time.Minute) // "Right away" must outlast a cup of tea.
		slots.Press("Book").Expect(http.StatusOK, "Booked for")
		p.Clock.Advance(time.Second)
		slots.Press("Book").Expect(http.StatusOK)
		if n := len(p.all()); n != 1 {
			t.Errorf("%s: %d bookings, want 1", query, n)
		}
	}
}

func TestBadBookingFormComesBackWithAMessageAtEachField(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	for _, c := range []struct{ field, value, message string }{
		{"count", "0", "from 1 to"},
		{"count", "", "Fill in"},
		{"count", "4611686018427387904", "from 1 to"},
		{"count", "99999999999999999999", "smaller number"},
		{"count", "two", "whole number"},
		{"count", "500", "10"},
		{"what", "hosts/atlantis", "no site"},
		{"what", "boats", "choose something"},
		{"duration", "2", "with its unit"},
		{"duration", "-1h", "with its unit"},
		{"duration", "400 days", "at most a year"},
		{"memory", "16", "its unit"},
		{"count2", "-1", "from 1 to"},
		{"pool.solver", "11", "only 10"},
		{"start", "2027-02-01T10:00", "has passed"},
		{"start", "2027-02-30T10:00", "date and a time"},
		{"name", strings.Repeat("é", 201), "at most 200"},
		{"contract", "nothing", "no contract"},
	} {
		back := p.as("member").Get("/book?"+oneAtNorth+"&what2=hosts/south&count2=1").Press("Find slots", c.field, c.value)
		back.Expect(http.StatusUnprocessableEntity).Lacks("Pick a slot")
		if got := back.Message(c.field); !strings.Contains(got, c.message) || back.Value(c.field) != c.value {
			t.Errorf("%s=%s came back as %q with %q, want a message with %q", c.field, c.value, back.Value(c.field), got, c.message)
		}
	}
	both := p.as("member").Get("/book?count=0&duration=soon").Expect(http.StatusUnprocessableEntity)
	if !strings.Contains(both.Message("count"), "from 1") || !strings.Contains(both.Message("duration"), "unit") {
		t.Errorf("two wrong fields gave %q and %q", both.Message("count"), both.Message("duration"))
	}
	for _, bad := range []string{"name=a%00b", "name=%ff", "pool.%00=1", "max_cost=free", "application=%ff"} {
		p.as("member").Send(http.MethodPost, "/bookings", oneAtNorth+"&"+bad).Expect(http.StatusUnprocessableEntity)
	}
	if len(p.all()) != 0 {
		t.Error("a bad form booked something")
	}
}

func TestDaysWhenTheClocksChangeAreChargedAsLongAsTheyAre(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("member", "what=hosts/south&start=2027-03-28T00:00&end=2027-03-29T00:00").Expect(http.StatusOK, "23 h", "368.00 credits", "00:00 CET – Mon 29 Mar, 00:00 CEST")
	p.book("member", "what=hosts/south&start=2027-10-31T00:00&end=2027-11-01T00:00").Expect(http.StatusOK, "25 h", "400.00 credits")
}

func TestFormSaysWhichTimeItUsesForADoubtfulOne(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	for typed, want := range map[string]struct{ note, start string }{
		"2027-03-28T02:30": {"does not exist in Europe/Berlin, as the clocks go forward. Berth will use 03:30 CEST", "2027-03-28T01:30:00Z"},
		"2027-10-31T02:30": {"comes twice in Europe/Berlin, as the clocks go back. Berth will use the first, 02:30 CEST", "2027-10-31T00:30:00Z"},
	} {
		slots := p.as("member").Get("/book?start=" + typed)
		if note := slots.Message("start"); !strings.Contains(note, want.note) {
			t.Errorf("%s: the form says %q", typed, note)
		}
		if start := p.shownOn(slots.Press("Book")).Start.String(); start != want.start {
			t.Errorf("%s was booked at %s, want %s", typed, start, want.start)
		}
	}
}

func TestMemberOfTwoCommunitiesChoosesWhoPays(t *testing.T) {
	p := newResearchPortal(t, strings.Replace(schedulertest.Federation, "[other@example.org]", "[other@example.org, member@example.org]", 1))
	p.book("member", "community=physics&when=soon").Expect(http.StatusOK, "for physics")
	p.as("member").Get("/book").Press("Find slots", "contract", "biology-silver").
		Expect(http.StatusOK, "which has no limit").Press("Book").Expect(http.StatusOK, "for biology")
}
