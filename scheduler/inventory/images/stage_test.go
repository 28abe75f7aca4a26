package images_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

func TestAnImageGoesOnceToEachHostAfterThoseArePinned(t *testing.T) {
	w := newWorld(t)
	first, second := w.book("a", 3, 2*models.Hour), w.book("a", 3, 2*models.Hour+10*models.Minute)
	ripe := first.Holds[0].Staging.Start.Add(-models.Hour)
	w.setClock(ripe - 1)
	if next := w.stage(); next != ripe || w.reread(first).Holds[0].Pinned {
		t.Errorf("a second early, it is next due at %s, not %s, and the holds are %+v", next, ripe, w.reread(first).Holds)
	}
	w.expectSent("")
	w.site.hinder = func(context.Context, site.Copy, io.Reader) error {
		if !w.reread(first).Holds[0].Pinned {
			t.Error("the driver heard of a host that is not pinned")
		}
		return nil
	}
	for _, b := range []*models.Booking{first, second} {
		w.setClock(b.Holds[0].Staging.Start.Add(-models.Hour))
		w.stage()
		if h := w.reread(b).Holds[0]; !h.Pinned || h.Staging.Length() != 0 {
			t.Errorf("the hold is left as %+v", h)
		}
	}
	w.expectSent("a>l1 a>l2 a>l3")
	w.expectHeld("l1:a l2:a l3:a")
	if step := must.Get(w.Store.NextBookingStep(t.Context())); step.BookingID != first.ID || step.Due != ripe {
		t.Errorf("the booking was not woken: %+v", step)
	}
}

func TestEvictionSparesWhatIsPinnedOrNeeded(t *testing.T) {
	w := newWorld(t)
	w.order(models.OrderPin, "a@1", "l1")
	w.order(models.OrderSend, "a@1", "l[2-3]")
	w.stage()
	w.book("b", 3, models.Minute)
	w.stage()
	w.order(models.OrderSend, "c@1", "l[1-2]")
	w.stage()
	w.expectHeld("l1:a l1:b l2:b l2:c l3:a l3:b")
	copies := must.Get(w.Store.CopiesOf(t.Context(), w.stock().VersionNamed("c@1").Digest))
	if copies[0].State != models.CopyFailed || !strings.Contains(copies[0].Error, "pinned or needed") {
		t.Errorf("the copy that has no room is %+v", copies[0])
	}
	if _, err := w.images.Order(t.Context(), models.System(), w.lab, models.OrderRemove, "b@1", w.hosts("l1")); !errors.As(err, new(models.Conflict)) {
		t.Errorf("removing what a booking needs gave %v", err)
	}
	w.order(models.OrderUnpin, "a@1", "l1")
	w.order(models.OrderSend, "c@1", "l1")
	w.order(models.OrderRemove, "a@1", "l3")
	w.stage()
	w.expectHeld("l1:b l1:c l2:b l2:c l3:b")
}

func TestAHostThatKeepsFailingIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.site.hinder = func(_ context.Context, c site.Copy, _ io.Reader) error {
		return map[string]error{"l1": errors.New("connection reset")}[c.Host.Name]
	}
	b := w.book("a", 1, 30)
	var waits []models.Time
	for range 3 {
		next := w.stage()
		waits = append(waits, next-w.Calendar.Now())
		w.setClock(next)
	}
	w.stage()
	w.expectSent("a>l1 a>l1 a>l1 a>l1 a>l2")
	w.expectHeld("l2:a")
	b = w.reread(b)
	if b.State != models.Confirmed || !slices.Equal(b.Current()[0].Hosts, w.hosts("l2")) || !slices.Equal(waits, []models.Time{3, 3, 4}) {
		t.Errorf("after waits of %d it is %s on %v", waits, b.State, b.Current())
	}
}

func TestAFullDiskIsClearedOrFailsTheBookingUncharged(t *testing.T) {
	w := newWorld(t)
	w.order(models.OrderSend, "b@1", "l[1-3]")
	w.stage()
	// Each disk takes one image, although its cache is set to two.
	w.site.hinder = func(_ context.Context, c site.Copy, _ io.Reader) error {
		if files, _ := os.ReadDir(filepath.Join(w.site.Folder, "images/lab", c.Host.Name)); len(files) > 0 {
			return site.ErrNoSpace
		}
		return nil
	}
	w.book("a", 3, models.Minute)
	w.stage()
	w.expectHeld("l1:a l2:a l3:a")
	committed := must.Get(w.Store.ContractNamed(t.Context(), "physics-silver")).Committed
	b := w.book("c", 3, 5*models.Minute)
	w.stage()
	w.expectHeld("l1:a l2:a l3:a")
	contract := must.Get(w.Store.ContractNamed(t.Context(), "physics-silver"))
	b = w.reread(b)
	if b.State != models.Failed || !strings.Contains(b.Reason, "the disk is full") || contract.Used != 0 || contract.Committed != committed {
		t.Errorf("it is %s (%s), with %s used and %s committed", b.State, b.Reason, contract.Used, contract.Committed)
	}
}

func TestARunningMachineStaysOnAHostThatLostItsCopy(t *testing.T) {
	for name, unsettle := range map[string]func(slots []models.Slot){
		"alone":                 func([]models.Slot) {},
		"while another arrives": func(slots []models.Slot) { slots[1].Joining = 1 },
		"until it has left":     func(slots []models.Slot) { slots[0].Leaving = true },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.book("a", 2, 5)
			w.stage()
			w.setClock(b.Start)
			steps := runner.Runner{Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverLocal: w.site}}
			if err := steps.Run(t.Context(), must.Get(w.Store.NextBookingStep(t.Context())).ID); err != nil {
				t.Fatal(err)
			}
			b = w.reread(b)
			b.Moved = b.Slots()
			unsettle(b.Moved)
			if err := w.Store.SaveBooking(t.Context(), b); err != nil {
				t.Fatal(err)
			}
			must.Get(w.images.Reconcile(t.Context(), w.stock().Hosts(w.hosts("l1"))[0], []string{}, b.Start))
			w.site.hinder = func(context.Context, site.Copy, io.Reader) error { return site.ErrNoSpace }
			w.stage()
			w.expectSent("a>l1 a>l1 a>l2")
			b = w.reread(b)
			if b.State != models.Active || !slices.Equal(b.Current()[0].Hosts, w.hosts("l[1-2]")) {
				t.Errorf("it is %s on %v", b.State, b.Current())
			}
		})
	}
}

func TestABookingThatIsOverIsNotMovedInItsLastSecond(t *testing.T) {
	w := newWorld(t)
	b := w.book("a", 1, 5)
	w.stage()
	w.setClock(b.Start)
	b = w.reread(b)
	b.State = models.Done
	if err := w.Store.SaveBooking(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	must.Get(w.images.Reconcile(t.Context(), w.stock().Hosts(w.hosts("l1"))[0], []string{}, b.Start))
	w.site.hinder = func(context.Context, site.Copy, io.Reader) error { return site.ErrNoSpace }
	w.stage()
	w.expectSent("a>l1 a>l1")
}

// stall makes the first transfers of an image read half of it, and hang until they are cut off.
func (w *world) stall(image string, transfers int64) {
	var seen atomic.Int64
	w.site.hinder = func(ctx context.Context, c site.Copy, content io.Reader) error {
		if c.Version.Image != image || seen.Add(1) > transfers {
			return nil
		}
		_, err := io.CopyN(io.Discard, content, int64(c.Version.Size/2))
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	}
}

// stageUntilHalf starts the duty, and waits until the stored progress shows a stalled transfer.
func (w *world) stageUntilHalf(ctx context.Context) (ended func() bool) {
	var done atomic.Bool
	go func() {
		if _, err := w.duty(ctx); err != nil && ctx.Err() == nil {
			w.Error(err)
		}
		done.Store(true)
	}()
	w.tickUntil("progress is stored", func() bool {
		return slices.ContainsFunc(must.Get(w.Store.CopiesAt(w.Context(), w.lab)), func(c models.ImageCopy) bool { return c.Sent == c.Size/2 })
	})
	return done.Load
}

func TestATransferByHandYieldsToOneWhoseTimeHasCome(t *testing.T) {
	w := newWorld(t)
	w.order(models.OrderSend, "b@1", "l3")
	w.stall("b", 1)
	ended := w.stageUntilHalf(t.Context())
	w.book("a", 1, models.Seconds(w.Calendar.Now()-w.zero)+2)
	w.tickUntil("both have arrived", ended)
	w.expectSent("a>l1 b>l3 b>l3")
	w.expectHeld("l1:a l3:b")
}

func TestAStalledTransferIsCutOffAndTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.order(models.OrderSend, "b@1", "l3")
	w.stall("b", 1)
	ended := w.stageUntilHalf(t.Context())
	w.Clock.Advance(3 * time.Minute)
	w.tickUntil("it is cut off", ended)
	if c := must.Get(w.Store.CopiesAt(t.Context(), w.lab))[0]; c.Error != "nothing moved for 2m" {
		t.Errorf("the copy is %+v", c)
	}
	w.Clock.Advance(time.Second)
	w.stage()
	w.expectHeld("l3:b")
}

func TestAnotherWorkerTakesUpWhatOneLeft(t *testing.T) {
	w := newWorld(t)
	w.book("a", 3, models.Minute)
	w.stall("a", 2)
	ctx, kill := context.WithCancel(t.Context())
	ended := w.stageUntilHalf(ctx)
	kill()
	w.tickUntil("the worker is gone", ended)
	w.expectSent("a>l1 a>l2")
	part := filepath.Join(w.site.Folder, "images/lab/l1", w.stock().VersionNamed("a@1").Digest+".123")
	must.OK(t, os.MkdirAll(filepath.Dir(part), 0o700))
	must.OK(t, os.WriteFile(part, nil, 0o600))
	w.stage()
	w.expectSent("a>l1 a>l2 a>l3")
	w.expectHeld("l1:a l2:a l3:a")
}

func TestASurveyCorrectsTheRecord(t *testing.T) {
	w := newWorld(t)
	w.order(models.OrderPin, "a@1", "l1")
	w.order(models.OrderSend, "b@1", "l1")
	w.stage()
	w.expectSent("a>l1 b>l1")
	host, stray, foreign := w.stock().Hosts(w.hosts("l1"))[0], w.stock().VersionNamed("c@1").Digest, strings.Repeat("f", 64)
	must.Get(w.images.Reconcile(t.Context(), host, []string{}, w.Calendar.Now()))
	w.expectHeld("l1:a l1:b") // That survey may have looked before they arrived.

	folder := filepath.Join(w.site.Folder, "images/lab/l1")
	must.OK(t, os.RemoveAll(folder))
	must.OK(t, os.Mkdir(folder, 0o700))
	must.OK(t, os.WriteFile(filepath.Join(folder, stray), nil, 0o600))
	w.Clock.Advance(time.Second)
	if unknown := must.Get(w.images.Reconcile(t.Context(), host, []string{stray, foreign}, w.Calendar.Now())); !slices.Equal(unknown, []string{foreign}) || w.counted(w.Calendar) != nil {
		t.Errorf("it reports %v, and counts on %v", unknown, w.counted(w.Calendar))
	}
	w.stage()
	w.expectSent("a>l1")
	w.expectHeld("l1:a")
}

func TestARequestedCopyCountsAndIsShownAsSuch(t *testing.T) {
	w := newWorld(t)
	w.site.requests = true
	b := w.book("a", 2, models.Minute)
	w.stage()
	w.expectHeld("l1:a l2:a")
	if got := must.Get(w.images.Transfers(t.Context(), w.reread(b)))[0].Copies; len(got) != 1 || got[0].State != models.CopyRequested || got[0].Hosts != "l[1-2]" {
		t.Errorf("the booking's page gets %+v", got)
	}
}

func TestOnlyLargeImagesTeachTheRateAndSmallOnesTheOverhead(t *testing.T) {
	w := newWorld(t)
	w.Apply(strings.Replace(lab, "48KiB", "1GiB", 1))
	w.AddImage("large", diskstest.Raw("large", 80_000_000))
	w.site.hinder = func(context.Context, site.Copy, io.Reader) error {
		w.Clock.Advance(4 * time.Second)
		return nil
	}
	w.order(models.OrderSend, "a@1", "l1")
	w.stage()
	// Three hosts take two rounds, each of 4 s with a quarter's margin.
	if at := w.stock().Site(w.lab); at.LearnedRate != 0 || at.TimeToSend(1, 3) != 12 {
		t.Errorf("a small image taught %+v", at)
	}
	w.order(models.OrderSend, "large@1", "l1")
	w.stage()
	if at := w.stock().Site(w.lab); at.LearnedRate != 16_000_000 {
		t.Errorf("20 MB/s taught %d", at.LearnedRate)
	}
}
