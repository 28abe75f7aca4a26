package blocks_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

const students = 30

// class is a lecturer, who is the member, with their students.
type class struct {
	*World
	students []models.Actor
}

func newClass(t *testing.T) *class {
	addresses := []string{"member@example.org"}
	for n := range students {
		addresses = append(addresses, fmt.Sprintf("student%d@example.org", n))
	}
	c := &class{World: NewWorld(t, `
sites:
  - name: lab
    driver: local
    local: {user: apps}
    applications: [nap]
    hosts: [{names: "l[1-2]", cores: 32, memory: 64GiB, gpus: 4, gpu_model: A100}]
applications: [{name: nap, command: [sleep, "60"]}]
communities:
  - name: physics
    admins: [lead@example.org]
    members: [`+strings.Join(addresses, ", ")+`]
    contracts: [{name: physics-silver, tier: silver, default: true, budget: 100000, prices: {core_hour: 1}}]
`)}
	for _, address := range addresses[1:] {
		c.students = append(c.students, c.Actor(address))
	}
	return c
}

// lesson has room for 32 shares.
func lesson(from, to float64) models.Request {
	req := AtSite("lab", 2, from, to)
	req.Name, req.Application = "Lesson", "nap"
	req.Each = &models.Share{Cores: 2, Memory: 4 * models.GiB, GPUs: new(models.GPUCount(0.25))}
	return req
}

func inside(block *models.Booking, parts ...models.Part) models.Request {
	return models.Request{Details: models.Details{Inside: block.ID}, Parts: parts}
}

func cores(n int) models.Part { return models.Part{Instances: 1, Size: models.Size{Cores: n}} }

func (c *class) try(student int, req models.Request) error {
	_, err := c.Book(c.Context(), c.students[student], req, "")
	return err
}

func (c *class) seat(student int, req models.Request) *models.Booking {
	c.Helper()
	b, err := c.Book(c.Context(), c.students[student], req, "")
	must.OK(c, err)
	return b
}

func (c *class) passesTheAudit() {
	c.Helper()
	if report := audit.Check(must.Get(c.Store.AllRows(c.Context())), c.Calendar.Now()); report.Breaches != nil || report.Excesses != nil {
		c.Fatal(report.Breaches, report.Excesses)
	}
}

func TestThirtyWhoPressTogetherEachGetAShareAtNoCost(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	c.Begin(block)
	var pressing sync.WaitGroup
	for n := range students {
		pressing.Go(func() {
			if err := c.try(n, inside(block)); err != nil {
				t.Error(err)
			}
		})
	}
	pressing.Wait()

	seats := must.Get(c.Blocks().Status(c.Context(), c.Member, c.Reread(block))).Seats
	Equal(c.World, "seats", len(seats), students)
	for _, seat := range seats {
		if seat.Cost != 0 || seat.End != block.End || seat.Cores != 2 || seat.Parts[0].GPUCount() != 0.25 || seat.Application != "nap" {
			t.Fatalf("a seat is %+v", seat)
		}
	}
	c.ExpectCommitted("128")
	Equal(c.World, "seats that a student sees", len(must.Get(c.Blocks().Status(c.Context(), c.students[0], c.Reread(block))).Seats), 1)
	c.passesTheAudit()
}

func TestNobodyGetsMoreThanAShare(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	wholeGPU, muchMemory := cores(1), cores(1)
	wholeGPU.GPUs, muchMemory.Memory = 1, 5*models.GiB
	for _, part := range []models.Part{cores(3), wholeGPU, muchMemory, {Instances: 3, Size: models.Size{Cores: 1}}} {
		if err := c.try(0, inside(block, part)); err == nil || !strings.Contains(err.Error(), "your share of “Lesson” is 2 cores, 4GiB of memory and 1/4 of a GPU") {
			t.Errorf("%+v: %v", part, err)
		}
	}
	if err := c.try(0, inside(block, models.Part{Hosts: 1})); err == nil {
		t.Error("a student has a whole host")
	}

	first := c.seat(0, inside(block, cores(1)))
	c.seat(0, inside(block, cores(1)))
	if refusal := ErrorAs[*models.Refusal](c.World, c.try(0, inside(block, cores(1)))); !strings.Contains(refusal.Error(), "cores in your share") {
		t.Error(refusal)
	}
	must.Get(c.Cancel(c.Context(), c.students[0], first.ID))
	c.seat(0, inside(block, cores(1)))
	c.passesTheAudit()
}

func TestASeatCannotBeHandedToSomeoneWhoHasTheirShare(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	seat := c.seat(0, inside(block))
	c.seat(1, inside(block))
	if _, err := c.Sharing().HandOver(c.Context(), c.Actor("lead@example.org"), seat.ID, c.students[1].Email, models.ThisOne); err == nil {
		t.Error("a student has two shares")
	}
	c.passesTheAudit()
}

func TestAFullBlockRefusesTheNextAndLendsNothingToOutsiders(t *testing.T) {
	c := newClass(t)
	req := lesson(9, 11)
	req.Each.Cores = 32
	offer := must.Get(c.Quote(c.Context(), c.Member, req))
	if warnings := offer.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "2 of the community's 32") {
		t.Errorf("the offer warns of %q", warnings)
	}
	block := c.MustBook(req)
	c.seat(0, inside(block))
	c.seat(1, inside(block))
	_ = ErrorAs[*models.Refusal](c.World, c.try(2, inside(block)))
	_ = c.Refusal(AtSite("lab", 1, 9, 10))
	if _, err := c.Book(c.Context(), c.Actor("other@example.org"), inside(block), ""); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("another community's member got %v", err)
	}
}

func TestBadBlocksSayWhatToDo(t *testing.T) {
	c := newClass(t)
	for _, bad := range []struct {
		field, says string
		change      func(*models.Request)
	}{
		{"each", "larger than the block", func(r *models.Request) { r.Each.Cores = 65 }},
		{"each", "larger than the block", func(r *models.Request) { r.Each.GPUs = new(models.GPUCount(9)) }},
		{"each.gpus", "equal part", func(r *models.Request) { r.Each.GPUs = new(models.GPUCount(0.7)) }},
		{"own_jobs", "for a block", func(r *models.Request) { r.Each, r.OwnJobs = nil, true }},
		{"parts[0].gpus", "inside a block", func(r *models.Request) { r.Parts[0].GPUs, r.Parts[0].PerGPU = 1, 4 }},
	} {
		req := lesson(9, 11)
		bad.change(&req)
		c.ExpectInvalid(c.TryBook(req), bad.field, bad.says)
	}
	c.ExpectInvalid(c.try(0, inside(c.MustBook(South(1, 9, 10)))), "inside", "is not a block")
}

func TestNothingInsideOutlastsTheBlock(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	long := inside(block)
	long.Start, long.Duration = At(10), 2*Hour
	c.ExpectInvalid(c.try(0, long), "duration", "ask its owner to extend it")
	long.Start = At(8.5)
	c.ExpectInvalid(c.try(0, long), "start", "begins at")

	seat := c.seat(0, inside(block))
	_, err := c.Amend(c.Context(), c.students[0], seat.ID, models.Amendment{Duration: new(3 * Hour)})
	c.ExpectInvalid(err, "duration", "ends at")
	c.SetClock(At(11))
	_ = ErrorAs[models.Conflict](c.World, c.try(1, inside(block)))
}

func TestSeatsGoWhereTheirBlockGoes(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	late := inside(block)
	late.Start, late.Duration = At(10), Hour/2
	whole, short := c.seat(0, inside(block)), c.seat(1, late)
	expect := func(wholeSpan, shortSpan models.Span) {
		t.Helper()
		Equal(c.World, "the whole lesson's seat", c.Reread(whole).Span, wholeSpan)
		Equal(c.World, "the short seat", c.Reread(short).Span, shortSpan)
		c.passesTheAudit()
	}

	must.OK(t, c.TryAmend(block, models.Amendment{Start: new(At(13))}))
	expect(Between(13, 15), Between(14, 14.5))
	must.OK(t, c.TryAmend(block, models.Amendment{Duration: new(3 * Hour)}))
	expect(Between(13, 16), Between(14, 14.5))
	must.OK(t, c.TryAmend(block, models.Amendment{Duration: new(Hour)}))
	expect(Between(13, 14), Between(14, 14.5))
	Equal(c.World, "the seat that is left without time", c.Reread(short).State, models.Cancelled)

	must.Get(c.Cancel(c.Context(), c.Member, block.ID))
	Equal(c.World, "the seat of a cancelled block", c.Reread(whole).State, models.Cancelled)
	c.ExpectCommitted("0")
	c.passesTheAudit()
}

func TestItsOwnerEndsASessionAndAClassmateCannot(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	seat := c.seat(0, inside(block))
	if _, err := c.Cancel(c.Context(), c.students[1], seat.ID); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("a classmate got %v", err)
	}
	if err := c.TryAmend(seat, models.Amendment{Name: new("Mine")}); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("the block's owner renamed a seat: %v", err)
	}
	Equal(c.World, "state", must.Get(c.Cancel(c.Context(), c.Member, seat.ID)).State, models.Cancelled)
}

func TestASetUpRunsAsAMemberOnlyOnceTheyHaveAcceptedIt(t *testing.T) {
	c := newClass(t)
	c.Apply(`
sites:
  - name: cluster
    driver: slurm
    logins: {member@example.org: member, student0@example.org: s0, student1@example.org: s1, student2@example.org: s2}
    hosts: [{names: "k[1-2]", cores: 32, memory: 64GiB, gpus: 4, gpu_model: A100}]`)
	req := Repeating(lesson(9, 11), "FREQ=WEEKLY;COUNT=3")
	req.Parts[0].Site, req.Run.SetUp = "cluster", "module load course"
	first := c.MustBook(req)
	second, third := c.Reread(c.Occurrence(first, 1)), c.Reread(c.Occurrence(first, 2))

	c.ExpectInvalid(c.try(0, inside(first)), "accept", "would run as you")
	accepting := inside(first)
	accepting.Accept = first.ProgramDigest()
	seat := c.seat(0, accepting)
	Equal(c.World, "the seat's set-up", seat.Run.SetUp, "module load course")
	c.seat(0, inside(second))
	c.ExpectInvalid(c.try(1, inside(second)), "accept", "would run as you")

	other := models.Run{SetUp: "cp -r ~ /shared"}
	if err := c.Blocks().SetProgram(c.Context(), c.students[1], first.ID, models.WholeSeries, "nap", other); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("a student changed the set-up: %v", err)
	}
	must.OK(t, c.Blocks().SetProgram(c.Context(), c.Member, first.ID, models.WholeSeries, "nap", other))
	c.ExpectInvalid(c.try(0, inside(third)), "accept", "has changed")
	c.ExpectInvalid(c.try(1, accepting), "accept", "has changed")
	Equal(c.World, "the set-up of the seat that was booked before", c.Reread(seat).Run.SetUp, "module load course")

	own := inside(third)
	own.Application = "nap"
	Equal(c.World, "the set-up of someone who names the application", c.seat(2, own).Run.SetUp, "")
}

func TestAQuotaForOnePersonCountsOneShareOfABlock(t *testing.T) {
	c := newClass(t)
	c.SetQuota(models.DefaultQuota, models.Limits{Cores: new(4)})
	_ = c.Refusal(AtSite("lab", 2, 9, 11))
	greedy := lesson(9, 11)
	greedy.Each.Cores = 64
	_ = c.Refusal(greedy)

	block := c.MustBook(lesson(9, 11))
	Equal(c.World, "state", block.State, models.Confirmed)
	c.seat(0, inside(block))
	c.passesTheAudit()

	c.SetQuota(models.CommunityQuota, models.Limits{Cores: new(32)})
	_ = c.Refusal(lesson(12, 13))
}

func TestMembersFindABlockWhileItsDoorsAreOpen(t *testing.T) {
	c := newClass(t)
	block := c.MustBook(lesson(9, 11))
	open := func(actor models.Actor) int { return len(must.Get(c.Blocks().Open(c.Context(), actor))) }
	Equal(c.World, "open an hour before", open(c.students[0]), 0)
	c.SetClock(At(8.9))
	Equal(c.World, "open just before", open(c.students[0]), 1)
	Equal(c.World, "open to another community", open(c.Actor("other@example.org")), 0)

	early := inside(block)
	early.Start = c.Calendar.Now()
	Equal(c.World, "the seat of someone early", c.seat(0, early).Span, block.Span)

	theirs := must.Get(c.Store.Bookings(c.Context(), models.BookingFilter{Involving: c.students[1].ID}))
	if len(theirs) != 1 || theirs[0].ID != block.ID {
		t.Errorf("a student's agenda and feed have %+v", theirs)
	}
}

func TestABlockThatSpendsMoreThanItsOwnersQuotaWaitsForAnAdmin(t *testing.T) {
	c := newClass(t)
	c.SetQuota(models.DefaultQuota, models.Limits{Credits: new(100 * models.Credit), Period: models.PerMonth})
	block := c.MustBook(lesson(9, 11))
	Equal(c.World, "a member's block", block.State, models.Pending)
	_ = ErrorAs[models.Conflict](c.World, c.try(0, inside(block)))
	Equal(c.World, "an admin's block", must.Get(c.Book(c.Context(), c.Actor("lead@example.org"), lesson(12, 14), "")).State, models.Confirmed)
}

func TestAShareOfSeveralHostsStartsWithOne(t *testing.T) {
	c := newClass(t)
	req := lesson(9, 11)
	req.Each = &models.Share{Cores: 64}
	block := c.MustBook(req)
	seat := c.seat(0, inside(block))
	Equal(c.World, "cores", seat.Cores, 32)
	after := South(1, 11, 12)
	after.After = []models.Dependency{{AfterID: seat.ID}}
	c.ExpectInvalid(c.try(0, after), "after", "queue this booking")
}

func TestASeatWaitsWhileMaintenanceHoldsUpItsBlock(t *testing.T) {
	c := newClass(t)
	req := South(4, 9, 11)
	req.Each = &models.Share{Cores: 4}
	block := c.MustBook(req)
	closing := models.Maintenance{SiteID: block.Holds[0].SiteID, Hosts: block.Holds[0].Hosts.First(1), Span: Between(8.5, 10), Reason: "Firmware"}
	must.Get(maintenance.New(c.Store, c.Calendar).Schedule(c.Context(), models.System(), &closing))
	seat := c.seat(0, inside(block))
	workers := &runner.Runner{Store: c.Store, Calendar: c.Calendar, Clock: c.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: manual.Driver{}}}
	for _, then := range []struct {
		hour  float64
		state models.State
	}{{9, models.Confirmed}, {9.9, models.Confirmed}, {10, models.Active}} {
		c.SetClock(At(then.hour))
		for _, step := range must.Get(workers.Due(c.Context())) {
			if step.BookingID != 0 {
				must.OK(t, workers.Run(c.Context(), step.ID))
			}
		}
		Equal(c.World, "the block", c.Reread(block).State, then.state)
		Equal(c.World, "the seat", c.Reread(seat).State, then.state)
	}
}
