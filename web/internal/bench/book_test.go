//go:build bench

package bench

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
	"github.com/berth-portal/berth/web/internal/app"
)

const (
	bookHosts   = 10_000
	bookMembers = 50
	quarter     = 15 * models.Minute
)

// workload draws bookings from splitmix64.
type workload struct {
	name               string
	bookings, quarters int
	offGrid            bool

	state uint64
	first models.Time
}

func (w *workload) draw(n int) int {
	w.state += 0x9e3779b97f4a7c15
	z := w.state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}

// next is a flexible request for up to 2^(widths-1) hosts.
func (w *workload) next(widths int) models.Request {
	hosts, length := 1<<w.draw(widths), models.Seconds(1+w.draw(96))*quarter
	from := w.first.Add(models.Seconds(w.draw(w.quarters)) * quarter)
	if w.offGrid {
		from = from.Add(models.Seconds(w.draw(int(quarter))))
	}
	return models.Request{Parts: []models.Part{{Hosts: hosts}}, Duration: length, Window: models.Span{Start: from, End: w.first.Add(models.DefaultAhead + models.Seconds(w.quarters)*quarter)}}
}

// fill places each booking at its earliest fit by count, then seats them all in one sweep.
func (w *workload) fill() []models.Hold {
	w.state, w.first = 1, (models.TimeOf(time.Now())/models.Time(quarter)+4)*models.Time(quarter)
	inUse, holds := timeline.New(), make([]models.Hold, w.bookings)
	for i := range holds {
		req := w.next(9)
		hosts := req.Parts[0].Hosts
		holds[i] = models.Hold{SiteID: 1, Amount: hosts, Span: models.SpanOf(inUse.Earliest(req.Window.Start, req.Duration, bookHosts-hosts), req.Duration)}
		inUse.Add(holds[i].Span, hosts)
	}
	byEnd := inOrder(holds, func(h *models.Hold) models.Time { return h.End })
	free := models.HostSet{{From: 1, To: bookHosts + 1}}
	for _, start := range inOrder(holds, func(h *models.Hold) models.Time { return h.Start }) {
		h := &holds[start.hold]
		for ; byEnd[0].at <= start.at; byEnd = byEnd[1:] {
			free = free.Union(holds[byEnd[0].hold].Hosts)
		}
		h.Hosts, h.Amount = slices.Clone(free.First(h.Amount)), 0
		free = free.Without(h.Hosts)
	}
	return holds
}

// moment is a hold's start or end, kept apart from it so that sorting stays in the processor's cache.
type moment struct {
	at   models.Time
	hold int
}

func inOrder(holds []models.Hold, when func(*models.Hold) models.Time) []moment {
	moments := make([]moment, len(holds))
	for i := range holds {
		moments[i] = moment{when(&holds[i]), i}
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Or(cmp.Compare(a.at, b.at), a.hold-b.hold) })
	return moments
}

// allow raises the limit on booking ahead, if the workload goes beyond it.
func (w *workload) allow(t *testing.T, a *app.App) {
	if span := models.Seconds(w.quarters) * quarter; span > models.DefaultAhead {
		must.Get(a.Federation.Apply(t.Context(), models.System(), "limits", strings.NewReader(fmt.Sprintf("limits: {ahead: %d days}", 2*span/models.Day))))
	}
}

func services(t *testing.T, settings app.Settings) *app.App {
	a := must.Get(app.Open(t.Context(), settings, clockwork.NewRealClock(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// open gives the services in this process, with the book's federation, and its members signed in.
func open(t *testing.T, settings app.Settings) (a *app.App, members []models.Actor, logins []string) {
	a = services(t, settings)
	must.Get(a.Federation.Apply(t.Context(), models.System(), "federation", strings.NewReader(federation(bookHosts, bookMembers/10))))
	for i := range bookMembers {
		login := must.Get(a.Access.SignIn(t.Context(), models.Identity{Issuer: "bench", Subject: fmt.Sprint(i), VerifiedEmail: member(i)}))
		person := must.Get(a.Store.PersonByEmail(t.Context(), member(i)))
		members, logins = append(members, must.Get(a.Store.Actor(t.Context(), person.ID))), append(logins, login.Secret)
	}
	return a, members, logins
}

// keep stores the holds with every row that the booking service would have written for them.
func keep(t *testing.T, a *app.App, members []models.Actor, holds []models.Hold) {
	contracts := map[models.ID]models.Contract{}
	for _, m := range members {
		contracts[m.ID] = must.Get(a.Store.ContractsOf(t.Context(), m.Communities()...))[0]
	}
	i := 0
	for batch := range slices.Chunk(holds, 500) {
		err := a.Store.Transaction(t.Context(), func(tx *store.Store) (err error) {
			for _, h := range batch {
				owner := members[i%len(members)]
				i, err = i+1, errors.Join(err, keepOne(t, tx, owner, contracts[owner.ID], h))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	// A missing change row has every process load the calendar anew.
	must.Do(a.Calendar.Write(t.Context(), func(tx *calendar.Tx) error { tx.InventoryChanged(); return nil }))
	must.Do(a.Store.DeleteChangesBefore(t.Context(), models.Forever))
}

func keepOne(t *testing.T, tx *store.Store, owner models.Actor, contract models.Contract, h models.Hold) error {
	part, now := models.Part{Hosts: h.Hosts.Len()}, models.TimeOf(time.Now())
	b := &models.Booking{
		UID: rand.Text(), Name: part.String(), OwnerID: owner.ID, CommunityID: contract.CommunityID, ContractID: contract.ID,
		State: models.Confirmed, Timing: models.Fixed, Span: h.Span, Parts: []models.Part{part}, Cores: 32 * part.Hosts, BookedAt: now, ChangedAt: now,
		Prices: contract.Prices, Items: []models.CostItem{{What: "core", SiteID: h.SiteID, Units: 32 * part.Hosts, Price: contract.Prices.CoreHour}},
		Cost: models.Credits(32*part.Hosts) * models.Credits(h.Length()) * models.Credit / 3600,
	}
	if err := tx.AddBooking(t.Context(), b); err != nil {
		return err
	}
	event := models.NewEvent(now, owner, "Booked")
	h.BookingID, event.BookingID, event.State, event.Span = b.ID, b.ID, b.State, b.Span
	if err := tx.EditHolds(t.Context(), models.Edit{Put: []models.Hold{h}}); err != nil {
		return err
	}
	if err := tx.Post(t.Context(), models.LedgerEntry{ContractID: contract.ID, BookingID: b.ID, At: now, Kind: models.EntryCommit, Committed: b.Cost, Span: b.Span}); err != nil {
		return err
	}
	if err := tx.ScheduleStep(t.Context(), models.Step{BookingID: b.ID, Due: b.Start}); err != nil {
		return err
	}
	return tx.Log(t.Context(), event)
}
