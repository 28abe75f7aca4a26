package federation_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func rename(w *bookingtest.World, noun models.Noun, from, to string) error {
	_, err := w.Federation().Rename(context.Background(), models.System(), models.Renaming{Noun: noun, From: from, To: to})
	return err
}

func retire(w *bookingtest.World, noun models.Noun, name string) error {
	_, err := w.Federation().Retire(context.Background(), models.System(), noun, name)
	return err
}

func TestAQuotaOnARenamedPoolStillCountsWhatWasBooked(t *testing.T) {
	w := bookingtest.NewWorld(t, withQuotas("default: {pools: {solver: 1}}"))
	seat := func(pool string) models.Request {
		return models.Request{Start: bookingtest.At(25), Duration: models.Hour, Pools: map[string]int{pool: 1}}
	}
	booked, other := w.MustBook(seat("solver")), booking.New(w.Store, calendar.New(w.Store, w.Clock))
	must.Get(other.Offers(t.Context(), w.Actor("lead@example.org"), seat("solver")))
	must.OK(t, rename(w, models.PoolNoun, "solver", "fluent"))
	for _, process := range []*booking.Service{w.Bookings(), other} {
		if _, err := process.Book(t.Context(), w.Actor("member@example.org"), seat("fluent"), ""); !strings.Contains(fmt.Sprint(err), "fluent in the quota") {
			t.Errorf("got %v", err)
		}
	}
	must.OK(t, w.TryAmend(booked, models.Amendment{Duration: new(2 * models.Hour)}))
	bookingtest.Equal(w, "the cost at the agreed price", w.Reread(booked).Cost, 2*booked.Cost)
}

func TestANewNameMustBeFree(t *testing.T) {
	w := bookingtest.NewWorld(t)
	w.ExpectInvalid(rename(w, models.SiteNoun, "south", "NORTH"), "name", "there is a site north already")
	w.ExpectInvalid(rename(w, models.SiteNoun, "south", "a b"), "name", "cannot be used")
	must.OK(t, rename(w, models.SiteNoun, "south", "South"))
	if err := rename(w, models.SiteNoun, "south", "west"); !errors.Is(err, models.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestAFileWithAFormerNameConflictsUnlessItDescribesBoth(t *testing.T) {
	w := bookingtest.NewWorld(t)
	must.Get(w.Sites().RemoveHosts(t.Context(), models.System(), "south", "s01"))
	must.OK(t, rename(w, models.SiteNoun, "south", "west"))
	must.OK(t, rename(w, models.SiteNoun, "west", "coast"))
	must.OK(t, rename(w, models.ContractNoun, "physics-silver", "physics-2027"))
	for file, want := range map[string]string{
		"sites: [{name: south}]": ":1: sites[0].name: site south has been renamed to coast",
		"sites: [{name: x, driver: slurm, slurm: {accounts: {physics-silver: a}}}]": "contract physics-silver has been renamed to physics-2027",
	} {
		if _, err := w.TryApply(file); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	mended := w.Apply(strings.NewReplacer("south", "coast", "physics-silver", "physics-2027").Replace(schedulertest.Federation))
	if mended.Changes != nil || !slices.Equal(mended.Kept, []string{"host s01 at coast: removed"}) {
		t.Errorf("%+v", mended)
	}
	schedulertest.WantChanges(t, w.Apply("sites: [{name: coast, time_zone: America/Chicago}, {name: south}]"), "Added site south")
	schedulertest.WantChanges(t, w.Apply("sites: [{name: south}]"))
}

func TestNothingIsRetiredWhileABookingIsOpenInIt(t *testing.T) {
	for noun, name := range map[models.Noun]string{models.SiteNoun: "south", models.PoolNoun: "solver", models.CommunityNoun: "physics", models.ContractNoun: "physics-silver"} {
		t.Run(string(noun), func(t *testing.T) {
			w, request := bookingtest.NewWorld(t), bookingtest.FromTomorrow(1, 1, 2)
			request.Pools = map[string]int{"solver": 1}
			booked := w.MustBook(request)
			bookingtest.Equal(w, "what is in the way", bookingtest.ErrorAs[*models.InUse](w, retire(w, noun, name)).Bookings[0].ID, booked.ID)

			must.Get(w.Bookings().Cancel(t.Context(), w.Actor("member@example.org"), booked.ID))
			must.OK(t, retire(w, noun, name))
			schedulertest.WantChanges(t, w.Apply(schedulertest.Federation))
			if w.TryBook(request) == nil {
				t.Error("it can still be booked")
			}
			bookingtest.Equal(w, "the past booking", w.Reread(booked).Parts[0].Site, "south")
		})
	}
}

func TestARetiredSiteComesBackWithItsFile(t *testing.T) {
	w := bookingtest.NewWorld(t)
	must.OK(t, retire(w, models.SiteNoun, "south"))
	if _, err := w.Sites().AddHosts(t.Context(), models.System(), "south", sites.HostsSpec{Names: []string{"x"}, Cores: "1", Memory: "1GiB"}); !strings.Contains(fmt.Sprint(err), "retired") {
		t.Errorf("got %v", err)
	}
	w.Overwrite(schedulertest.Federation)
	w.MustBook(bookingtest.FromTomorrow(1, 1, 2))
}

func TestAMemberOfARetiredCommunityNeedNotNameTheirOther(t *testing.T) {
	w := bookingtest.NewWorld(t, "communities: [{name: biology, members: member@example.org}]")
	w.ExpectInvalid(w.TryBook(bookingtest.FromTomorrow(1, 1, 2)), "community", "several")
	must.OK(t, retire(w, models.CommunityNoun, "biology"))
	w.MustBook(bookingtest.FromTomorrow(1, 1, 2))
}
