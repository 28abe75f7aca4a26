package contracts_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func (w *world) handOverIn(hours models.Seconds) {
	w.Helper()
	w.Clock.Advance((hours * models.Hour).Duration())
	must.OK(w, w.HandOver(w.Context()))
}

func (w *world) wantBudget(name, want string) {
	w.Helper()
	if got := w.contract(name).Budget.String(); got != want {
		w.Errorf("%s has a budget of %s, want %s", name, got, want)
	}
}

func TestWhatIsFreeCarriesOverOnceAtTheOldEnd(t *testing.T) {
	// A booking that crosses the end keeps 160 of the 1000 committed.
	for _, c := range []struct{ carry, upTo, old, renewal string }{
		{"nothing", "", "1000", "2000"}, {"all", "", "160", "2840"}, {"up-to", "250.5", "749.5", "2250.5"}, {"up-to", "900", "160", "2840"},
	} {
		t.Run(c.carry+c.upTo, func(t *testing.T) {
			w := newWorld(t)
			_, err := w.book(39, 10)
			w.refused(err, silver)
			w.renew(silver, "next", "", c.carry, c.upTo)
			if crossing, later := w.booked(39, 10), w.booked(50, 1); crossing.Contract.Name != silver || later.Contract.Name != "next" {
				t.Errorf("paid by %s and %s", crossing.Contract.Name, later.Contract.Name)
			}
			w.handOverIn(39)
			w.wantBudget(silver, "1000")

			w.Clock.Advance(models.Hour.Duration())
			var workers sync.WaitGroup
			for range 3 {
				st := w.Open()
				workers.Go(func() {
					if err := contracts.New(st, calendar.New(st, w.Clock)).HandOver(t.Context()); err != nil {
						t.Error(err)
					}
				})
			}
			workers.Wait()
			w.handOverIn(0)
			if report := w.Apply(ending); report.Changes != nil {
				t.Errorf("the file, applied again: %q", report.Changes)
			}
			w.wantBudget(silver, c.old)
			w.wantBudget("next", c.renewal)
			old, renewal := w.dossier(silver), w.dossier("next")
			if old.Contract.Default || !renewal.Contract.Default || len(renewal.History) != 1 || old.History[0].What != renewal.History[0].What {
				t.Errorf("%+v and %+v", old, renewal)
			}
		})
	}
}

func TestRenewalsThatWereMissedTakeOverInOrder(t *testing.T) {
	w := newWorld(t)
	w.renew(silver, "second", "2027-03-03", "all", "")
	w.renew("second", "third", "", "all", "")
	w.handOverIn(100)
	w.wantBudget(silver, "0")
	w.wantBudget("second", "0")
	w.wantBudget("third", "5000")

	w.refused(w.propose(w.admin, silver, budget("999")), "1000 credits of it were carried over")
	must.OK(w, w.propose(w.admin, "third", budget("10")))
	must.OK(w, w.accept(w.operator, "third", 2))
	w.wantBudget("third", "3010")
}

func TestNothingCarriesOverFromAnOverspentOrUnlimitedBudget(t *testing.T) {
	for _, line := range []string{"budget: 5", "budget: null"} {
		t.Run(line, func(t *testing.T) {
			w := newWorld(t)
			w.booked(39, 1)
			w.Apply(strings.Replace(ending, "budget: 1000", line, 1))
			w.renew(silver, "next", "", "all", "")
			w.handOverIn(40)
			w.wantBudget("next", "2000")
		})
	}
}

func TestAContractAndItsRenewalAlwaysMeet(t *testing.T) {
	w := newWorld(t)
	p := proposal("next", "")
	p.CarryOver = "all"
	w.refused(w.Renew(t.Context(), w.operator, "biology-silver", p), "has no end")
	must.OK(w, w.Renew(t.Context(), w.admin, silver, p))
	p.Name = "other"
	w.refused(w.Renew(t.Context(), w.admin, silver, p), "next is proposed as the renewal already")

	w.Apply(strings.Replace(ending, "03-02", "03-05", 1))
	w.refused(w.accept(w.operator, "next", 1), "begins where the contract before it ends")
	must.OK(w, w.propose(w.operator, "next", func(p *contracts.Proposal) { p.Start = "" }))
	must.OK(w, w.propose(w.operator, silver, func(p *contracts.Proposal) { p.End = "" }))
	must.OK(w, w.accept(w.admin, "next", 2))
	w.refused(w.accept(w.admin, silver, 4), "has been renewed")
	w.refused(w.propose(w.admin, silver, func(p *contracts.Proposal) { p.End = "2027-04-01" }), "write 2027-03-05")
	w.refused(w.propose(w.admin, "next", func(p *contracts.Proposal) { p.Start = "2027-04-01" }), "write 2027-03-06")
	w.refused(w.Renew(t.Context(), w.admin, silver, p), "has a renewal already")

	w.Apply(strings.Replace(ending, "end: 2027-03-02, ", "", 1))
	if d := w.dossier(silver); d.Renewal == nil || d.Contract.Period.End != d.Renewal.Period.Start {
		t.Errorf("the file parted %+v from %+v", d.Contract, d.Renewal)
	}
}

func TestEndingARenewalBeforeItsTimeFreesTheOldContract(t *testing.T) {
	w := newWorld(t)
	w.renew(silver, "next", "", "all", "")
	w.booked(1, 1)
	crossing := w.booked(39, 2)
	if listed, err := w.StillBooked(t.Context(), w.admin, "next"); err != nil || len(listed) != 1 || listed[0].ID != crossing.ID {
		t.Errorf("listed %v, %v", listed, err)
	}
	must.OK(w, w.End(t.Context(), w.operator, "next", ""))
	w.renew(silver, "instead", "", "all", "")
	w.handOverIn(40)
	w.wantBudget("next", "2000")
	w.wantBudget("instead", "2952")
}

func TestTheChosenMembersPassOnUnlessTheRenewalHasItsOwn(t *testing.T) {
	for _, ownChoice := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			w := newWorld(t)
			restrict := func(name string, people ...models.ID) {
				id := w.contract(name).ID
				must.OK(w, w.Store.Transaction(t.Context(), func(tx *store.Store) error { return tx.RestrictContract(t.Context(), id, true, people) }))
			}
			wantUsers := func(want ...models.ID) {
				t.Helper()
				renewal := w.contract("next")
				if got, err := w.Store.ContractUsers(t.Context(), renewal.ID); err != nil || !renewal.Restricted || !slices.Equal(got, want) {
					t.Errorf("restricted: %t, to %v (%v); want to %v", renewal.Restricted, got, err, want)
				}
			}
			restrict(silver, w.member.ID)
			w.Apply(strings.Replace(ending, "1000", "1001", 1))
			w.renew(silver, "next", "", "nothing", "")
			wantUsers(w.member.ID)
			restrict(silver, w.admin.ID)
			if ownChoice {
				restrict("next")
			}
			w.handOverIn(40)
			if ownChoice {
				wantUsers()
			} else {
				wantUsers(w.admin.ID)
			}
		})
	}
}

func TestAFrozenEnvironmentCarriesIntoTheRenewal(t *testing.T) {
	w := newWorld(t)
	freeze := func(version string) {
		_, err := w.Images().LockVersion(t.Context(), w.admin, silver, version, false)
		must.OK(w, err)
	}
	for _, name := range []string{"before", "after"} {
		w.AddImage(name, diskstest.QCOW2("first"))
		w.AddImage(name, diskstest.QCOW2("second"))
	}
	freeze("before@1")
	w.renew(silver, "next", "", "all", "")
	freeze("after@1")
	w.handOverIn(100)
	for _, version := range []string{"before@1", "after@1"} {
		if _, err := w.Images().DeleteVersion(t.Context(), w.operator, version); err == nil || !strings.Contains(err.Error(), "contract next has frozen") {
			t.Errorf("deleting %s gave %v", version, err)
		}
	}
}

func TestTheRenewalPaysForWhatABookingGrowsByAfterTheOldEnd(t *testing.T) {
	w := newWorld(t)
	w.renew(silver, "next", "", "all", "")
	b, bookings := w.booked(39, 10), booking.New(w.Store, w.Calendar)
	move := func(moves ...lifecycle.Move) {
		must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
			stored := must.Get(tx.BookingWithHolds(w.Context(), b.ID))
			for _, move := range moves {
				must.Do(record.Move(w.Context(), tx, models.System(), stored, move))
			}
			return nil
		}))
	}
	expect := func(want string) {
		t.Helper()
		old, next := w.contract(silver), w.contract("next")
		if got := fmt.Sprint(old.Committed, old.Used, next.Committed, next.Used); got != want {
			t.Errorf("committed and used are %s, want %s", got, want)
		}
	}
	last := func(hours models.Seconds) error {
		_, err := bookings.Amend(w.Context(), w.member, b.ID, models.Amendment{Duration: new(hours * models.Hour)})
		return err
	}
	w.handOverIn(39)
	move(lifecycle.Move{To: models.Starting}, lifecycle.Move{To: models.Active})
	w.handOverIn(2)
	if offer, err := bookings.Preview(w.Context(), w.member, b.ID, models.Amendment{Duration: new(15 * models.Hour)}); err != nil || offer.Payer != "next" {
		t.Fatalf("offered %v: %v", offer, err)
	}
	w.refused(last(200), "credits in next: 3040 needed, 2840 free")
	must.OK(w, last(15))
	expect("160 0 80 0")
	must.OK(w, last(8))
	must.OK(w, last(12))
	expect("128 0 64 0")
	w.handOverIn(10)
	move(lifecycle.Move{To: models.Ending, Outcome: models.Done}, lifecycle.Move{To: models.Done})
	expect("0 128 0 64")
}

func TestAContractThatHasRunOutIsNobodysDefault(t *testing.T) {
	w := newWorld(t)
	w.Apply(`communities: [{name: physics, admins: lead@example.org, members: member@example.org, contracts: [{name: lasting}]}]`)
	w.Clock.Advance((41 * models.Hour).Duration())
	if b := w.booked(1, 1); b.Contract.Name != "lasting" {
		t.Errorf("paid by %s", b.Contract.Name)
	}
	w.handOverIn(0)
	w.Apply(ending)
	if w.contract(silver).Default {
		t.Error("it is still marked as the default")
	}
}

func TestARenewalKeepsTheNearestSlurmAccountBeforeIt(t *testing.T) {
	w := newWorld(t)
	w.renew(silver, "second", "2027-03-03", "all", "")
	w.renew("second", "third", "", "all", "")
	for want, accounts := range map[string]map[string]string{
		"":     {"biology-silver": "bio"},
		"old":  {silver: "old"},
		"near": {silver: "old", "second": "near"},
		"own":  {silver: "old", "third": "own"},
	} {
		if got := (models.SlurmJobs{Accounts: accounts}).AccountOf(w.contract("third")); got != want {
			t.Errorf("with %v it has the account %q, want %q", accounts, got, want)
		}
	}
}
