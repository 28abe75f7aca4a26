package simulation

import (
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

// setQuota lifts one as often as it sets one, so that a run does not choke.
func (w *world) setQuota(p *process) error {
	c := pick(w, w.communities...)
	q := pick(w,
		models.Quota{Level: models.CommunityQuota}, models.Quota{Level: models.DefaultQuota},
		models.Quota{Level: models.MemberQuota, PersonID: c.member.ID, Expires: pick(w, 0, w.soon(120)+1)})
	if w.chance(60) {
		q.Limits = pick(w,
			models.Limits{Cores: new(w.between(30, 120)), GPUs: new(2)},
			models.Limits{Cores: new(w.between(30, 120)), Pools: map[string]int{"solver": w.between(2, 6)}},
			models.Limits{CoreHours: new(w.between(100, 600)), Credits: new(models.Credit * models.Credits(w.between(200, 900))), Period: models.PerDay},
			models.Limits{Open: new(w.between(10, 30)), Longest: new(w.minutes(25, 60)), Ahead: new(3 * models.Day)},
			models.Limits{ApproveAboveCoreHours: new(w.between(2, 10)), ApproveWithin: new(w.minutes(5, 60))})
	}
	w.say("  in", c.Name, q)
	return p.Usage.SetQuota(p.ctx, w.operator, c.Name, q)
}

// proposal is for a contract that ends within the run.
func (w *world) proposal(c *community, from models.Time) contracts.Proposal {
	return contracts.Proposal{Spec: contracts.Spec{
		Name: fmt.Sprint(c.Name, "-term-", len(c.terms)), End: from.Add(w.minutes(10, 60)).String(),
		TermsSpec: contracts.TermsSpec{Tier: "gold", Budget: fmt.Sprint(w.between(20, 200)), Prices: contracts.PricesSpec{CoreHour: pick(w, "0.3", "1")}},
	}}
}

func (w *world) askForContract(p *process) error {
	c := pick(w, w.communities...)
	proposal := w.proposal(c, w.now)
	err := p.Contracts.Request(p.ctx, c.admin, c.Name, proposal)
	if err == nil {
		c.terms = append(c.terms, proposal.Name)
	}
	return err
}

// lastTerm reads a community's latest short contract, or gives nil.
func (w *world) lastTerm(p *process) (*community, *display.ContractDetail) {
	c := pick(w, w.communities...)
	if c.terms == nil {
		return c, nil
	}
	w.say("  of", c.terms[len(c.terms)-1])
	return c, must.Get(p.Contracts.Detail(p.ctx, w.operator, c.terms[len(c.terms)-1]))
}

func (w *world) askForRenewal(p *process) error {
	c, d := w.lastTerm(p)
	if d == nil || d.Contract == nil {
		return errNoOccasion
	}
	proposal := w.proposal(c, max(w.now, d.Contract.Period.End))
	proposal.CarryOver = string(pick(w, models.CarryNothing, models.CarryAll, models.CarryAll))
	err := p.Contracts.Renew(p.ctx, c.admin, d.Name, proposal)
	if err == nil {
		c.terms = append(c.terms, proposal.Name)
	}
	return err
}

func (w *world) acceptTerms(p *process) error {
	_, d := w.lastTerm(p)
	if d == nil || !d.Negotiating() {
		return errNoOccasion
	}
	_, err := p.Contracts.Accept(p.ctx, w.operator, d.Name, d.Latest().Number, "")
	return err
}

func (w *world) changeStanding(p *process) error {
	switch _, d := w.lastTerm(p); {
	case d == nil || d.Contract == nil:
		return errNoOccasion
	case d.Contract.Standing == models.Suspended:
		return p.Contracts.Resume(p.ctx, w.operator, d.Name, "")
	default:
		return pick(w, p.Contracts.Suspend, p.Contracts.Suspend, p.Contracts.End)(p.ctx, w.operator, d.Name, "")
	}
}

// changeBudget leaves plenty, little, or less than is spent.
func (w *world) changeBudget(p *process) error {
	c := pick(w, w.communities...)
	contract := pick(w, must.Get(w.store.ContractsOf(p.ctx, c.ID))...)
	spec := contracts.SpecOf(contract.Agreed())
	spec.Name, spec.Budget = contract.Name, max(0, contract.Used+contract.Committed+models.Credit*models.Credits(pick(w, -10, 30, 300, 20000, 20000))).String()
	w.say("  of", spec.Name, spec.Budget)
	_, err := p.Contracts.Edit(p.ctx, w.operator, c.Name, spec)
	return err
}
