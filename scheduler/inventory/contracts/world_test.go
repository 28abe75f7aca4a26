package contracts_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const silver = "physics-silver"

// ending gives the usual contract a budget of 1000 and an end, 40 hours after the clock starts.
const ending = `communities: [{name: physics, admins: lead@example.org, members: member@example.org,
  contracts: [{name: physics-silver, default: true, end: 2027-03-02, budget: 1000, prices: {core_hour: 1}}]}]`

type world struct {
	*testing.T
	*schedulertest.World
	*contracts.Service
	member, admin, operator models.Actor
}

// newWorld ends every test with the audit.
func newWorld(t *testing.T) *world {
	t.Parallel()
	base := schedulertest.New(t, schedulertest.Federation)
	base.Apply(ending)
	w := &world{t, base, contracts.New(base.Store, base.Calendar),
		base.Actor("member@example.org"), base.Actor("lead@example.org"), base.Actor("operator@example.org")}
	ctx := context.WithoutCancel(t.Context())
	t.Cleanup(func() {
		rows, err := w.Store.AllRows(ctx)
		must.OK(w, err)
		if breaches := audit.Check(rows, w.Calendar.Now()).Breaches; breaches != nil {
			t.Errorf("audit: %v", breaches)
		}
	})
	return w
}

// refused checks that an error is the caller's, and says that.
func (w *world) refused(err error, text string) {
	w.Helper()
	theirs := errors.As(err, new(models.Conflict)) || errors.As(err, new(models.Invalid)) || errors.As(err, new(*models.Refusal))
	if !theirs || !strings.Contains(err.Error(), text) {
		w.Errorf("got %v, want a refusal that says %q", err, text)
	}
}

func proposal(name, budget string) contracts.Proposal {
	var p contracts.Proposal
	p.Name, p.Budget, p.Prices.CoreHour = name, budget, "1"
	return p
}

func (w *world) dossier(name string) *display.ContractDetail {
	w.Helper()
	d, err := w.Detail(w.Context(), w.operator, name)
	must.OK(w, err)
	return d
}

func (w *world) contract(name string) *models.Contract { return w.dossier(name).Contract }

// propose has someone put the next version, made by changing the terms on the table.
func (w *world) propose(actor models.Actor, name string, change func(*contracts.Proposal)) error {
	d := w.dossier(name)
	p := contracts.Proposal{Spec: contracts.SpecOf(d.LatestTerms()), CarryOver: string(d.LatestTerms().CarryOver.Rule)}
	change(&p)
	return w.Propose(w.Context(), actor, name, d.Latest().Number, p)
}

func budget(amount string) func(*contracts.Proposal) {
	return func(p *contracts.Proposal) { p.Budget = amount }
}

func (w *world) accept(actor models.Actor, name string, number int) error {
	_, err := w.Accept(w.Context(), actor, name, number, "")
	return err
}

// renew has both sides agree a renewal with a budget of 2000.
func (w *world) renew(old, name, end, carry, upTo string) {
	w.Helper()
	p := proposal(name, "2000")
	p.End, p.CarryOver, p.CarryUpTo = end, carry, upTo
	must.OK(w, w.Renew(w.Context(), w.admin, old, p))
	must.OK(w, w.accept(w.operator, name, 1))
}

// book has the member take a host at south, at 16 credits an hour, so many hours from now.
func (w *world) book(in, hours models.Seconds) (*models.Booking, error) {
	request := models.Request{
		Start: w.Calendar.Now().Add(in * models.Hour), Duration: hours * models.Hour, Parts: []models.Part{{Site: "south", Hosts: 1}},
	}
	return booking.New(w.Store, w.Calendar).Book(w.Context(), w.member, request, "")
}

func (w *world) booked(in, hours models.Seconds) *models.Booking {
	w.Helper()
	b, err := w.book(in, hours)
	must.OK(w, err)
	return b
}

// wantOutcomes checks a contract's versions, oldest first.
func (w *world) wantOutcomes(name, want string) {
	w.Helper()
	var got string
	for _, v := range w.dossier(name).Versions {
		got = string(v.Outcome) + " " + got
	}
	got = strings.TrimSpace(got)
	if got != want {
		w.Errorf("the versions of %s are %q, want %q", name, got, want)
	}
}
