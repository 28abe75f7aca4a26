package calendar_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// crowd has writes wait for the committer, which it keeps busy until they all do.
type crowd struct {
	*schedulertest.World
	t       *testing.T
	release func()
	group   sync.WaitGroup
	results []*error
	// ran has the names of the writes, each time that one ran.
	ran []string
}

func newCrowd(t *testing.T) *crowd {
	t.Parallel()
	c := &crowd{World: schedulertest.New(t, schedulertest.Federation), t: t}
	busy, released := make(chan struct{}), make(chan struct{})
	c.release = func() { close(released) }
	c.group.Go(func() {
		_ = c.Calendar.Write(calendar.For(t.Context(), 1000), func(*calendar.Tx) error {
			close(busy)
			<-released
			return errors.New("it only kept the committer busy")
		})
	})
	<-busy
	return c
}

// join has a write take a seat and log its name, and then do one thing more.
func (c *crowd) join(ctx context.Context, name string, then func(*calendar.Tx) error) {
	c.send(func() error {
		return c.Calendar.Commit(ctx, func(tx *calendar.Tx) error {
			c.ran = append(c.ran, name)
			hold := models.Hold{Span: nextYear, PoolID: tx.Snapshot().Inventory.PoolNamed("solver").ID, Amount: 1}
			must.Do(tx.Apply(ctx, models.Edit{Put: []models.Hold{hold}}))
			must.Do(tx.Log(ctx, models.NewEvent(tx.Now, models.System(), "crowd "+name)))
			if then == nil {
				return nil
			}
			return then(tx)
		})
	})
}

func (c *crowd) send(write func() error) {
	waiting, result := c.Calendar.Waiting(), new(error)
	c.results = append(c.results, result)
	c.group.Go(func() {
		defer func() {
			if fault := recover(); fault != nil {
				*result = fmt.Errorf("%v", fault)
			}
		}()
		*result = write()
	})
	for c.Calendar.Waiting() == waiting {
		runtime.Gosched()
	}
}

// expect lets them all run, and checks what was stored, in how many transactions, and what every process sees.
func (c *crowd) expect(transactions int64, stored ...string) {
	c.t.Helper()
	before := must.Get(c.Store.Stamp(c.t.Context())).Version
	c.release()
	c.group.Wait()
	var got []string
	for _, line := range slices.Backward(must.Get(c.Store.FindEvents(c.t.Context(), models.LogFilter{}, models.Search{Text: "crowd", Take: 100}))) {
		got = append(got, strings.TrimPrefix(line.What, "crowd "))
	}
	if made := must.Get(c.Store.Stamp(c.t.Context())).Version - before; !slices.Equal(got, stored) || made != transactions {
		c.t.Errorf("stored %v in %d transactions, want %v in %d", got, made, stored, transactions)
	}
	expectSeats(c.t, c.Calendar, 10-len(stored))
	expectSeats(c.t, calendar.New(c.Open(), c.Clock), 10-len(stored))
	if succeeded := len(slices.DeleteFunc(slices.Clone(c.results), func(err *error) bool { return *err != nil })); succeeded != len(stored) {
		c.t.Errorf("%d writes were acknowledged, and %d stored", succeeded, len(stored))
	}
}

func (c *crowd) person(id models.ID) context.Context { return calendar.For(c.t.Context(), id) }

func TestAllWhoWaitShareOneTransactionAndWorkersGoFirst(t *testing.T) {
	c := newCrowd(t)
	c.join(c.person(1), "first", nil)
	c.join(c.person(2), "second", nil)
	c.join(t.Context(), "worker", nil)
	c.expect(1, "worker", "first", "second")
}

func TestAWriteThatFailsTakesNoOtherWithIt(t *testing.T) {
	for name, fail := range map[string]func(*calendar.Tx) error{
		"by its own error": func(*calendar.Tx) error { return models.ErrStale },
		"by a panic":       func(*calendar.Tx) error { panic("a fault") },
		"because the database refuses what it wrote": func(tx *calendar.Tx) error {
			return tx.Log(t.Context(), models.Event{BookingID: 404})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrowd(t)
			c.join(c.person(1), "before", nil)
			c.join(c.person(2), "failing", fail)
			c.join(c.person(3), "after", nil)
			c.expect(map[bool]int64{true: 1, false: 2}[name == "by a panic"], "before", "after")
		})
	}
}

func TestARefusalThatWroteNothingRunsNoOtherTwice(t *testing.T) {
	c := newCrowd(t)
	c.join(c.person(1), "before", nil)
	c.send(func() error {
		return c.Calendar.Commit(c.person(2), func(*calendar.Tx) error { return models.ErrStale })
	})
	c.join(c.person(3), "after", nil)
	c.expect(1, "before", "after")
	if len(c.ran) != 2 || !errors.Is(*c.results[1], models.ErrStale) {
		t.Errorf("ran %v, and the refusal was %v", c.ran, *c.results[1])
	}
}

func TestARequestThatIsGivenUpOnIsNotStored(t *testing.T) {
	c := newCrowd(t)
	early, giveUpEarly := context.WithCancel(c.person(1))
	late, giveUpLate := context.WithCancel(c.person(2))
	c.join(early, "while it waits", nil)
	c.join(late, "after it has run", nil)
	c.join(c.person(3), "patient", func(*calendar.Tx) error {
		giveUpLate()
		return nil
	})
	giveUpEarly()
	c.expect(1, "patient")
}

func TestWorkersDoNotKeepPeopleWaitingForEver(t *testing.T) {
	c := newCrowd(t)
	slow := func(*calendar.Tx) error {
		c.Clock.Advance(time.Second)
		return nil
	}
	c.join(c.person(1), "person", slow)
	for _, name := range []string{"one", "two", "three"} {
		c.join(t.Context(), name, slow)
	}
	c.expect(4, "one", "person", "two", "three")
}

func TestEachRequestsConditionIsItsOwn(t *testing.T) {
	c := newCrowd(t)
	seatsAre := func(person models.ID, want int) context.Context {
		return guard.Require(c.person(person), func(ctx context.Context) error {
			if seatsIn(must.Get(c.Calendar.Snapshot(ctx))) != want {
				return models.Conflict("it has changed")
			}
			return nil
		})
	}
	c.join(seatsAre(1, 10), "first", nil)
	c.join(seatsAre(2, 10), "stale", nil)
	c.join(seatsAre(3, 9), "third", nil)
	c.expect(1, "first", "third")
}

func TestAPersonsRequestsWaitTheirTurnUpToALimit(t *testing.T) {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	ctx, begun, finish, answers := calendar.For(t.Context(), 1), make(chan struct{}), make(chan struct{}), make(chan error)
	request := func() {
		answers <- w.Calendar.Decide(ctx, func(context.Context, *calendar.View) error {
			begun <- struct{}{}
			<-finish
			return nil
		})
	}
	go request()
	<-begun
	for range calendar.MaxWaiting + 1 {
		go request()
	}
	if err := <-answers; !errors.Is(err, models.ErrBusy) {
		t.Fatalf("the one too many got %v", err)
	}
	must.Do(w.Calendar.Commit(calendar.For(t.Context(), 2), func(*calendar.Tx) error { return nil }))
	for left := calendar.MaxWaiting; ; left-- {
		select {
		case <-begun:
			t.Fatal("two of one person's requests ran at once")
		case finish <- struct{}{}:
		}
		must.Do(<-answers)
		if left == 0 {
			break
		}
		<-begun
	}
}

func TestAViewHasTheTermsAndBalancesOfItsVersion(t *testing.T) {
	t.Parallel()
	w, ctx := schedulertest.New(t, schedulertest.Federation), t.Context()
	member, other := w.Actor("member@example.org"), calendar.New(w.Open(), w.Clock)
	community := member.Communities()[0]
	read := func(view *calendar.View) string {
		contract := must.Get(view.Contract(ctx, must.Get(view.ContractID(ctx, "physics-silver"))))
		return fmt.Sprint(int64(contract.Committed), contract.Restricted, len(must.Get(view.QuotasOn(ctx, community, member.ID))), len(must.Get(view.LoginsOf(ctx, member.ID))))
	}
	first := must.Get(w.Calendar.View(ctx))
	contract := must.Get(first.ContractID(ctx, "physics-silver"))
	for _, step := range []struct {
		want   string
		change func(*calendar.Tx) error
	}{
		{"0 false 0 0", func(*calendar.Tx) error { return nil }},
		{"7 false 0 0", func(tx *calendar.Tx) error {
			return tx.Post(ctx, models.LedgerEntry{ContractID: contract, Kind: models.EntryCommit, Committed: 7})
		}},
		{"7 true 0 0", func(tx *calendar.Tx) error { return tx.RestrictContract(ctx, contract, true, nil) }},
		{"7 true 1 0", func(tx *calendar.Tx) error {
			return tx.PutQuota(ctx, models.Quota{CommunityID: community, Level: models.DefaultQuota, Limits: models.Limits{Pools: map[string]int{"solver": 1}}})
		}},
		{"7 true 1 1", func(tx *calendar.Tx) error {
			return tx.SaveLogin(ctx, models.SiteLogin{PersonID: member.ID, SiteID: tx.Snapshot().Inventory.Sites[0].ID, Name: "member"})
		}},
	} {
		before := read(must.Get(w.Calendar.View(ctx)))
		_ = w.Calendar.Write(ctx, func(tx *calendar.Tx) error {
			must.Do(step.change(tx))
			if read(tx.View()) != step.want {
				t.Errorf("the transaction sees %s, want %s", read(tx.View()), step.want)
			}
			return models.ErrStale
		})
		if got := read(must.Get(w.Calendar.View(ctx))); got != before {
			t.Errorf("after a rollback: %s, want %s", got, before)
		}
		must.Do(other.Write(ctx, step.change))
		if got := read(must.Get(w.Calendar.View(ctx))); got != step.want {
			t.Errorf("after another process's change: %s, want %s", got, step.want)
		}
	}
}

func TestATransactionKnowsWhatHasChangedSinceAView(t *testing.T) {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	view := must.Get(w.Calendar.View(t.Context()))
	since := func() (n int, known bool) {
		must.Do(w.Calendar.Commit(t.Context(), func(tx *calendar.Tx) error {
			var edits []models.Edit
			edits, known = tx.EditsSince(view)
			n = len(edits)
			return nil
		}))
		return n, known
	}
	takeSeat(t, w.Calendar, nil)
	takeSeat(t, calendar.New(w.Open(), w.Clock), nil)
	if n, known := since(); n != 2 || !known {
		t.Errorf("%d edits, known: %v", n, known)
	}
	w.Apply("sites: [{name: west, driver: manual, hosts: [{names: w1, cores: 1, memory: 1GiB}]}]")
	if _, known := since(); known {
		t.Error("the edits are said to be known across a new inventory")
	}
}
