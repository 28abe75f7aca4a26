package audit_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestAnHonestBookPassesInEveryState(t *testing.T) {
	b := newBook(t)
	b.wantExcess("")
	b.Clock.Advance((26 * models.Hour).Duration())
	for _, state := range []models.State{models.Starting, models.Active, models.Ending, models.Done} {
		b.move(b.joint, state)
		b.wantExcess("")
		b.Clock.Advance(models.Minute.Duration())
	}
	b.move(b.beside, models.Starting, models.Ending)
	b.wantExcess("")
	b.move(b.beside, models.Failed)
	b.wantExcess("")
}

func TestTheAuditSeesOneInstantWhileOthersWrite(t *testing.T) {
	b := newBook(t)
	var writer sync.WaitGroup
	writer.Go(func() {
		for range 40 {
			must.Get(b.bookings.Cancel(t.Context(), b.member, b.add(50, map[string]int{"solver": 10}, models.Part{Hosts: 8}).ID))
		}
	})
	for range 40 {
		b.wantExcess("")
	}
	writer.Wait()
}

func TestPlantedFaultsInHoldsAreCaught(t *testing.T) {
	type change = func(*models.Booking)
	grow := func(more models.Size) func(*book) {
		return func(b *book) {
			b.tamper(b.moreInstances, func(s *models.Booking) {
				size := s.Parts[0].Size
				size = models.Size{Cores: size.Cores + more.Cores, Memory: size.Memory + more.Memory, GPUs: size.GPUs + more.GPUs}
				s.Parts[0].Size, s.Holds[0].Size = size, size
			})
		}
	}
	in := func(which func(*book) *models.Booking, c change) func(*book) {
		return func(b *book) { b.tamper(which(b), c) }
	}
	joint := func(b *book) *models.Booking { return b.joint }
	instances := func(b *book) *models.Booking { return b.moreInstances }
	for _, c := range []struct {
		name, want string
		plant      func(*book)
	}{
		{"one second on the same hosts", "never overbooked: host s01 at south is held twice from 2027-03-03T11:59:59Z to 2027-03-03T12:00:00Z, by bookings 3, 5", func(b *book) { b.shift(b.next, -1) }},
		{"one second in the same pool", "never overbooked: pool solver has 10, and 20 are held", func(b *book) { b.shift(b.next, -1) }},
		{"an overlap in the past", "is held twice", func(b *book) { b.shift(b.next, -51*models.Hour) }},
		{"instances on a host held whole", "is held twice", func(b *book) {
			b.tamper(b.moreInstances, func(s *models.Booking) { s.Holds[0].Hosts = b.joint.Holds[0].Hosts.First(1) })
		}},
		{"a core too many", "has 64 cores, and 65 are held", grow(models.Size{Cores: 1})},
		{"a byte too many", "bytes of memory, and 549755813889 are held", grow(models.Size{Memory: 1})},
		{"a GPU too many", "has 4 GPUs, and 5 are held", grow(models.Size{GPUs: 1})},
		{"a seat too many", "pool solver has 10, and 11 are held", in(joint, func(s *models.Booking) { s.Pools["solver"], poolHold(s).Amount = 7, 7 })},

		{"a part is missing", "all or nothing: booking 3 asked for 2 hosts at north, and holds 0", in(joint, func(s *models.Booking) { s.Holds = s.Holds[1:] })},
		{"a host is missing", "asked for 2 hosts at north, and holds 1", in(joint, func(s *models.Booking) { s.Holds[0].Hosts = s.Holds[0].Hosts.First(1) })},
		{"a host too many", "asked for 1 host at north, and holds 2", in(joint, func(s *models.Booking) { s.Parts[0].Hosts = 1 })},
		{"an instance is missing", "asked for 2 instances at north, and holds 1", in(instances, func(s *models.Booking) { s.Parts[0].Instances = 2 })},
		{"a smaller instance", "of another kind or size", in(instances, func(s *models.Booking) { s.Holds[0].Cores-- })},
		{"a pool is missing", "asked for 1 of wind-tunnel, and holds 0", in(joint, func(s *models.Booking) { s.Holds = s.Holds[:len(s.Holds)-1] })},
		{"a pool was not asked for", "asked for 0 of solver, and holds 6", in(joint, func(s *models.Booking) { delete(s.Pools, "solver") })},
		{"a hold for no part", "none of its parts or pools", in(joint, func(s *models.Booking) { s.Parts = s.Parts[:1] })},
		{"a hold for nobody", "must belong to either", in(joint, func(s *models.Booking) { s.Holds[0].BookingID = 0 })},
		{"a hold starts late", "and its hold", in(joint, func(s *models.Booking) { s.Holds[0].Start = s.Start + 1 })},
		{"a hold ends early", "and its hold", in(joint, func(s *models.Booking) { s.Holds[0].End-- })},
		{"a hold ends late", "and its hold", in(joint, func(s *models.Booking) { s.Holds[0].End++ })},
		{"the wrong site", "at another site", in(joint, func(s *models.Booking) { s.Parts[0].Site = "south" })},
		{"hosts that are too small", "which is smaller than it asked for", in(joint, func(s *models.Booking) { s.Parts[0].Cores = 33 })},
		{"hosts that do not exist", "does not exist", in(joint, func(s *models.Booking) { s.Holds[0].Hosts = models.HostsOf(998, 999) })},
		{"a retired host", "retired", func(b *book) { must.Do(b.Store.RetireHosts(b.t.Context(), b.joint.Holds[0].Hosts)) }},
		{"no step", "has no step", func(b *book) { must.Do(b.Store.DeleteStep(b.t.Context(), b.joint.ID)) }},
		{"a final booking still holds", "and still has hold", func(b *book) { b.tamper(b.done, func(s *models.Booking) { s.EndedAt-- }) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBook(t)
			c.plant(b)
			b.wantBreach(c.want)
		})
	}
}

func TestPlantedFaultsInMoneyAreCaught(t *testing.T) {
	post := func(b *book, of *models.Booking, e models.LedgerEntry) {
		e.BookingID, e.ContractID = of.ID, of.ContractID
		must.Do(b.Store.Post(b.t.Context(), e))
	}
	for want, plant := range map[string]func(*book){
		"the books add up: booking 3 is confirmed and costs 192, and the ledger has 384 committed and 0 used": func(b *book) {
			post(b, b.joint, models.LedgerEntry{Kind: models.EntryCommit, Committed: b.joint.Cost})
		},
		"booking 3 is confirmed and costs 192, and the ledger has 0 committed and 192 used": func(b *book) {
			post(b, b.joint, models.LedgerEntry{Kind: models.EntryCharge, Committed: -b.joint.Cost, Used: b.joint.Cost})
		},
		"booking 2 is cancelled and costs 0, and the ledger has 0.000001 committed": func(b *book) {
			post(b, b.cancelled, models.LedgerEntry{Kind: models.EntryCommit, Committed: 1})
		},
		"booking 1 is done and costs 64.000001, and the ledger has 0 committed and 64 used": func(b *book) {
			b.tamper(b.done, func(s *models.Booking) { s.Cost++ })
		},
		`which no entry of kind "release" does`: func(b *book) {
			post(b, b.joint, models.LedgerEntry{Kind: models.EntryRelease, Committed: 5})
			post(b, b.joint, models.LedgerEntry{Kind: models.EntryRelease, Committed: -5})
		},
		"is for no booking of its contract": func(b *book) {
			other := must.Get(b.Store.ContractNamed(b.t.Context(), "biology-silver"))
			post(b, b.joint, models.LedgerEntry{Kind: models.EntryRelease, Committed: -5})
			post(b, &models.Booking{ID: b.joint.ID, ContractID: other.ID}, models.LedgerEntry{Kind: models.EntryCommit, Committed: 5})
		},
		"contract physics-silver has 640.000001 committed and 64 used, and the ledger has 640 committed and 64 used": func(b *book) {
			b.corrupt = func(rows *store.Rows) { rows.Contracts[0].Committed++ }
		},
		"contract physics-silver has 640 committed and 64 used, and the ledger has 704 committed and 0 used": func(b *book) {
			b.corrupt = func(rows *store.Rows) { rows.Ledger = slices.Delete(rows.Ledger, 2, 3) }
		},
		"never overbooked: contract physics-silver has a budget of 703, and 704 is used or committed": func(b *book) {
			contract := b.joint.Contract
			contract.Budget = new(703 * models.Credit)
			must.Do(b.Store.SaveContract(b.t.Context(), &contract))
		},
	} {
		b := newBook(t)
		plant(b)
		b.wantBreach(want)
	}
}

// lower applies the federation with one thing changed, and gives the IDs of the bookings that are listed.
func (b *book) lower(from, to string) string {
	var ids []string
	for _, excess := range b.Apply(strings.Replace(schedulertest.Federation, from, to, 1)).Excesses {
		for _, listed := range excess.Bookings {
			ids = append(ids, listed.ID.String())
		}
	}
	return strings.Join(ids, " ")
}

func TestALoweredLimitIsListedAndIsNoBreach(t *testing.T) {
	for _, c := range []struct{ from, to, listed, excess string }{
		{"size: 10", "size: 6", "3 4 5", "pool solver has 6, and 10 are held from 2027-03-03T10:00:00Z to 2027-03-03T12:00:00Z, by bookings 3, 4: it was lowered"},
		{"size: 1\n", "size: 0\n", "3", "pool wind-tunnel has 0"},
		{"cores: 32", "cores: 16", "3", "booking 3 holds n02 at north, which was made smaller"},
		{"gpus: 4", "gpus: 3", "6 7", "has 3 GPUs, and 4 are held"},
		{"memory: 512GiB", "memory: 500GiB", "6 7", "bytes of memory"},
		{"cores: 16", "cores: 8", "3 4 5", ""}, // They asked for any host, and yesterday's instances fitted then.
		{"budget: 100000", "budget: 100", "3 4 6 7 5", "contract physics-silver has a budget of 100, and 704 is used or committed: it was lowered"},
		{"budget: 100000", "budget: 704", "", ""},
		{"budget: 100000", "end: 2027-03-03T13:00:00Z", "5", ""},
	} {
		t.Run(c.to, func(t *testing.T) {
			b := newBook(t)
			if listed := b.lower(c.from, c.to); listed != c.listed {
				t.Errorf("listed bookings %q, want %q", listed, c.listed)
			}
			b.wantExcess(c.excess)
		})
	}
}

func TestALoweredLimitStillExcusesARunThatWasPreempted(t *testing.T) {
	b := newBook(t)
	b.lower("size: 1\n", "size: 0\n")
	// As when it is queued again: what it had becomes a record of its own, and the lowering names the booking.
	b.corrupt = func(rows *store.Rows) {
		rows.Lowerings[0].Kept[0].BookingID = b.cancelled.ID
		rows.Bookings[b.joint.ID-1].RunOf = b.cancelled.ID
	}
	b.wantExcess("pool wind-tunnel has 0")
	// A run that was a record already, and was still being cleared down, is named itself.
	b.corrupt = func(rows *store.Rows) { rows.Bookings[b.joint.ID-1].RunOf = b.cancelled.ID }
	b.wantExcess("pool wind-tunnel has 0")
}

func TestALoweredLimitExcusesNothingNew(t *testing.T) {
	for name, plant := range map[string]func(*book){
		"moved":    func(b *book) { b.shift(b.next, models.Day) },
		"extended": func(b *book) { b.tamper(b.next, func(s *models.Booking) { s.End++; poolHold(s).End++ }) },
		"enlarged": func(b *book) { b.tamper(b.next, func(s *models.Booking) { poolHold(s).Amount++ }) },
		"joined": func(b *book) {
			must.Get(b.bookings.Cancel(b.t.Context(), b.member, b.beside.ID))
			b.shift(b.add(100, map[string]int{"solver": 1}), -74*models.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBook(t)
			b.lower("size: 10", "size: 8")
			b.lower("size: 10", "size: 6")
			b.wantExcess("it was lowered")
			plant(b)
			b.wantBreach("never overbooked: pool solver has 6")
		})
	}
	t.Run("spent more", func(t *testing.T) {
		b := newBook(t)
		b.lower("budget: 100000", "budget: 100")
		b.tamper(b.joint, func(s *models.Booking) { s.Cost++ })
		must.Do(b.Store.Post(t.Context(), models.LedgerEntry{ContractID: b.joint.ContractID, BookingID: b.joint.ID, Kind: models.EntryCommit, Committed: 1}))
		b.wantBreach("never overbooked: contract physics-silver")
	})
}

func TestBookingsUnderMaintenanceAreListedUntilItIsOver(t *testing.T) {
	b := newBook(t)
	planner := maintenance.New(b.Store, b.Calendar)
	hosts, seats := b.next.Holds[0], poolHold(b.beside)
	must.Get(planner.Schedule(t.Context(), models.System(), &models.Maintenance{SiteID: hosts.SiteID, Hosts: hosts.Hosts, Span: b.next.Span, Reason: "Power"}))
	must.Get(planner.Schedule(t.Context(), models.System(), &models.Maintenance{PoolID: seats.PoolID, Amount: 1, Span: b.beside.Span, Reason: "Upgrade"}))
	b.wantExcess("booking 5 lies under maintenance 1 from 2027-03-03T12:00:00Z to 2027-03-03T14:00:00Z")
	b.wantExcess("booking 4 lies under maintenance 2")
	b.Clock.Advance((2 * models.Day).Duration())
	b.wantExcess("")
}
