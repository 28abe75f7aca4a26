package contracts_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

func TestOnlyTheOtherSideAcceptsAndOnlyTheLatestVersion(t *testing.T) {
	w := newWorld(t)
	must.OK(w, w.Request(t.Context(), w.admin, "physics", proposal("more", "500")))
	w.refused(w.accept(w.admin, "more", 1), "your own side's")
	must.OK(w, w.propose(w.admin, "more", budget("900")))
	w.refused(w.accept(w.operator, "more", 1), "version 2, by lead@example.org, is the latest")
	w.refused(w.Propose(t.Context(), w.operator, "more", 1, proposal("", "1")), "version 2")
	w.refused(w.propose(w.operator, "more", budget("900.0")), "the same as before")
	must.OK(w, w.propose(w.operator, "more", budget("300")))
	w.refused(w.accept(models.System(), "more", 3), "your own side's")
	if w.contract("more") != nil {
		t.Fatal("there is a contract before both sides agreed")
	}
	must.OK(w, w.accept(w.admin, "more", 3))
	w.refused(w.accept(w.admin, "more", 3), "marked accepted")

	w.wantOutcomes("more", "revised countered accepted")
	d := w.dossier("more")
	if v := d.Latest(); *d.Contract.Budget != 300*models.Credit || d.Contract.Default || v.Who != "operator@example.org" || v.AnsweredBy != "lead@example.org" {
		t.Errorf("%+v from %+v", d.Contract, v)
	}
}

func TestACommunitysFirstContractBecomesItsDefault(t *testing.T) {
	w := newWorld(t)
	w.Apply("communities: [{name: optics, admins: lead@example.org}]")
	must.OK(w, w.Request(t.Context(), w.operator, "optics", proposal("first", "")))
	must.OK(w, w.accept(w.Actor("lead@example.org"), "first", 1))
	if !w.contract("first").Default || !w.contract(silver).Default {
		t.Error("each community should have its default")
	}
}

func TestOfRacingAnswersExactlyOneCounts(t *testing.T) {
	w := newWorld(t)
	must.OK(w, w.Request(t.Context(), w.admin, "physics", proposal("more", "500")))
	st := w.Open()
	processes, errs := []*contracts.Service{w.Service, contracts.New(st, calendar.New(st, w.Clock))}, make([]error, 12)
	var answers sync.WaitGroup
	for i := range errs {
		answers.Go(func() {
			s := processes[i%2]
			switch i % 3 {
			case 0:
				_, errs[i] = s.Accept(t.Context(), w.operator, "more", 1, "")
			case 1:
				_, errs[i] = s.Close(t.Context(), w.admin, "more", 1, "")
			default:
				_, errs[i] = s.Close(t.Context(), w.operator, "more", 1, "")
			}
		})
	}
	answers.Wait()
	if lost := slices.DeleteFunc(errs, func(err error) bool { return !errors.As(err, new(models.Conflict)) }); len(lost) != 11 {
		t.Errorf("%d of 12 answers were refused", len(lost))
	}
	if d := w.dossier("more"); (d.Contract != nil) != (d.Latest().Outcome == models.Accepted) {
		t.Errorf("version 1 is %s, and the contract is %v", d.Latest().Outcome, d.Contract)
	}
}

func TestARequestThatCameToNothingCanBeMadeAgain(t *testing.T) {
	w := newWorld(t)
	must.OK(w, w.Request(t.Context(), w.admin, "physics", proposal("more", "500")))
	w.refused(w.Request(t.Context(), w.admin, "physics", proposal("more", "1")), "has this name already")
	_, err := w.Close(t.Context(), w.operator, "more", 1, "We are full")
	must.OK(w, err)
	p, err := w.Overview(t.Context(), w.admin)
	if err != nil || len(p.Open) != 0 || len(p.Failed) != 1 || p.Failed[0].Answer != "We are full" {
		t.Errorf("%+v, %v", p, err)
	}
	w.refused(w.Request(t.Context(), w.operator, "biology", proposal("more", "1")), "has this name already")
	must.OK(w, w.Request(t.Context(), w.admin, "physics", proposal("more", "100")))
	must.OK(w, w.propose(w.operator, "more", budget("50")))
	_, err = w.Close(t.Context(), w.admin, "more", 3, "")
	must.OK(w, err)
	w.wantOutcomes("more", "declined countered withdrawn")
}

func TestBadProposalsAreRefused(t *testing.T) {
	w := newWorld(t)
	for want, spoil := range map[string]func(*contracts.Proposal){
		"name: a contract or a request has": func(p *contracts.Proposal) { p.Name = "biology-silver" },
		`name: "a\x00"`:                     func(p *contracts.Proposal) { p.Name = "a\x00" },
		"note: remove the control":          func(p *contracts.Proposal) { p.Note = "\xff" },
		"note: use at most 2000":            func(p *contracts.Proposal) { p.Note = strings.Repeat("a", 2001) },
		"end: that is past":                 func(p *contracts.Proposal) { p.End = "2027-02-28" },
	} {
		p := proposal("more", "")
		spoil(&p)
		w.refused(w.Request(t.Context(), w.admin, "physics", p), want)
	}
	for i := range 20 {
		must.OK(w, w.Request(t.Context(), w.admin, "physics", proposal(fmt.Sprint("more", i), "")))
	}
	w.refused(w.propose(w.admin, silver, budget("1")), "20 proposals")
	must.OK(w, w.propose(w.operator, "more0", budget("1")))
}

func TestAVersionThatTimeOvertookCannotBeAccepted(t *testing.T) {
	w := newWorld(t)
	brief, priced := proposal("brief", ""), proposal("priced", "")
	brief.End, priced.Prices.PoolHour = "2027-03-01", map[string]string{"solver": "2"}
	must.OK(w, w.Request(t.Context(), w.admin, "physics", brief))
	must.OK(w, w.Request(t.Context(), w.admin, "physics", priced))
	w.Clock.Advance(models.Day.Duration())
	_, err := w.Pools().Remove(t.Context(), w.operator, "solver")
	must.OK(w, err)
	w.refused(w.accept(w.operator, "brief", 1), "it has passed")
	w.refused(w.accept(w.operator, "priced", 1), `there is no pool "solver"`)
}

func TestAnAmendmentListsWhatNoLongerFitsAndCancelsNothing(t *testing.T) {
	w := newWorld(t)
	b := w.booked(24, 2)
	must.OK(w, w.propose(w.operator, silver, func(p *contracts.Proposal) {
		p.Budget, p.End, p.Sites, p.Hours, p.Tier = "10", "2027-03-01", []string{"north"}, "Sat-Sun", "bronze"
	}))
	if *w.contract(silver).Budget != 1000*models.Credit {
		t.Fatal("a proposal changed the contract")
	}
	report, err := w.Accept(t.Context(), w.admin, silver, 3, "")
	must.OK(w, err)
	if len(report.Excesses) != 5 {
		t.Fatalf("want the budget, period, sites, hours and tier listed: %+v", report.Excesses)
	}
	for _, excess := range report.Excesses {
		if len(excess.Bookings) != 1 || excess.Bookings[0].ID != b.ID {
			t.Errorf("%s: %v", excess.What, excess.Bookings)
		}
	}
	if kept, err := w.StillBooked(t.Context(), w.admin, silver); err != nil || len(kept) != 1 || kept[0].Cost != b.Cost {
		t.Errorf("still booked: %+v, %v", kept, err)
	}
}

func TestADirectChangeIsAVersionAndOvertakesWhatWasOpen(t *testing.T) {
	w := newWorld(t)
	must.OK(w, w.propose(w.admin, silver, budget("5000")))
	w.Apply(ending)
	w.wantOutcomes(silver, "imposed imposed proposed")
	w.Apply(strings.Replace(ending, "core_hour: 1", "core_hour: 2", 1))
	w.wantOutcomes(silver, "imposed imposed lapsed imposed")
	w.refused(w.accept(w.operator, silver, 3), "version 4")
	if basis := w.dossier(silver).Basis(0); basis.Number != 2 {
		t.Errorf("version 4 is compared with %d, which was never in force", basis.Number)
	}
}

func TestStandingStopsNewBookingsAndSurvivesTheFile(t *testing.T) {
	w := newWorld(t)
	w.booked(1, 1)
	must.OK(w, w.Suspend(t.Context(), w.operator, silver, "Unpaid"))
	w.Apply(strings.Replace(ending, "1000", "1001", 1))
	_, err := w.book(2, 1)
	w.refused(err, "suspended")
	must.OK(w, w.Resume(t.Context(), w.operator, silver, ""))
	w.booked(2, 1)

	must.OK(w, w.propose(w.operator, silver, budget("5")))
	must.OK(w, w.End(t.Context(), w.admin, silver, ""))
	w.Apply(strings.Replace(ending, "1000", "1001", 1))
	_, err = w.book(3, 1)
	w.refused(err, "ended")
	w.refused(w.Resume(t.Context(), w.operator, silver, ""), "final")
	w.refused(w.ChooseDefault(t.Context(), w.admin, silver), "is over")
	w.refused(w.propose(w.admin, silver, budget("7")), "has been ended")
	w.wantOutcomes(silver, "imposed imposed imposed lapsed")
	d := w.dossier(silver)
	if d.Contract.Default || d.Contract.Committed != 32*models.Credit || len(d.History) != 3 || d.History[2].What != "physics-silver was suspended: Unpaid" {
		t.Errorf("%+v after %+v", d.Contract, d.History)
	}
}

func TestTheServiceDeniesWhatThePagesDoNotOffer(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must.OK(w, w.propose(w.operator, silver, budget("5")))
	for actor, want := range map[*models.Actor]error{
		{}: models.ErrUnauthenticated, &w.member: models.ErrForbidden,
		new(w.Actor("other@example.org")): models.ErrNotFound, new(w.Actor("north-operator@example.org")): models.ErrNotFound,
	} {
		_, closing := w.Close(ctx, *actor, silver, 3, "")
		for i, err := range []error{
			closing, w.accept(*actor, silver, 3), w.propose(*actor, silver, budget("1")), w.Renew(ctx, *actor, silver, proposal("next", "")),
			w.Suspend(ctx, *actor, silver, ""), w.Resume(ctx, *actor, silver, ""), w.End(ctx, *actor, silver, ""), w.ChooseDefault(ctx, *actor, silver),
		} {
			if !errors.Is(err, want) {
				t.Errorf("action %d as %q: got %v, want %v", i, actor.Label(), err, want)
			}
		}
	}
	for i, err := range []error{
		w.Suspend(ctx, w.admin, silver, ""), w.Resume(ctx, w.admin, silver, ""),
		w.Request(ctx, w.admin, "biology", proposal("more", "")), w.Request(ctx, w.member, "physics", proposal("more", "")),
	} {
		if !errors.Is(err, models.ErrForbidden) {
			t.Errorf("action %d: got %v", i, err)
		}
	}
}
