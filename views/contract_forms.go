package views

import (
	"context"
	"slices"

	"github.com/a-h/templ"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// The addresses of the operators' pages about contracts.
const (
	TemplatesPath = "/operate/templates"
	TiersPath     = "/operate/tiers"
)

// TermsEditor describes a form for terms, whose fields are named as in the federation file.
// Its Rows come before those that all terms have.
type TermsEditor struct {
	Editor
	// Direct, if set, labels a second button, with which an operator saves without asking.
	Direct string
	// Note asks for one to the other side.
	Note bool
	// Templates are offered to begin from.
	Templates []models.ContractTemplate
}

// PoolPriceField names the input for a pool's price.
func PoolPriceField(pool string) string { return "prices.pool_hour." + pool }

// CoveredSiteField names the box that is ticked for a site that terms cover.
func CoveredSiteField(site string) string { return "sites." + site }

func decimalInput(name, label, placeholder string) Input {
	return Input{Name: name, Label: label, Placeholder: placeholder, Attrs: templ.Attributes{"inputmode": "decimal"}}
}

func lengthInput(name, label, placeholder string) Input {
	return Input{Name: name, Label: label, Placeholder: placeholder, Attrs: verbatim()}
}

func periodRow(contract models.Contract) []Input {
	var row []Input
	if !contract.IsRenewal() {
		row = append(row, Input{Name: "start", Label: "First day", Placeholder: "No start", Hint: "In UTC, such as 2027-01-01."})
	}
	if contract.RenewalID == 0 {
		row = append(row, Input{Name: "end", Label: "Last day", Placeholder: "No end", Hint: "In UTC, such as 2027-12-31."})
	}
	return row
}

func renewalRows() [][]Input {
	return [][]Input{periodRow(models.Contract{Terms: models.Terms{CarryOver: models.CarryOver{Rule: models.CarryAll}}}), {
		{Name: "carry_over", Label: "Budget to carry over", Hint: "Of what is free when the old contract ends.", Options: []Option{
			{Value: string(models.CarryNothing), Label: "Nothing"}, {Value: string(models.CarryAll), Label: "All"},
			{Value: string(models.CarryUpTo), Label: "Up to an amount"},
		}},
		decimalInput("carry_up_to", "That amount", ""),
	}}
}

// NewContract is the form that asks for a contract or, for an operator, offers or adds one.
func NewContract(community string, side models.Side, templates []models.ContractTemplate) TermsEditor {
	e := TermsEditor{Note: true, Templates: templates, Editor: Editor{
		Title: "Ask for a contract for " + community, Submit: "Send the request", Back: "/contracts",
		Sentence: "An operator accepts, declines or counters. Nothing binds you until both sides have agreed to the same version.",
		Rows:     named(community+"-silver", [][]Input{periodRow(models.Contract{})}),
	}}
	if side == models.OperatorSide {
		e.Title, e.Submit, e.Direct = "Add a contract for "+community, "Offer it to the community", "Add it without asking"
		e.Sentence = "Offer it for an admin of the community to accept, or add it at once."
	}
	return e
}

// NextVersion is the form that amends a contract, or counters or revises what is proposed.
func NextVersion(ctx context.Context, d *display.ContractDetail, side models.Side) TermsEditor {
	e := TermsEditor{Note: true, Editor: Editor{
		Title: "Propose " + d.Name + " again", Submit: "Propose these terms", Back: ContractPath(d.Name),
		Sentence: "The other side sees what you changed, and accepts, counters or breaks off.",
	}}
	switch {
	case d.Contract != nil:
		e.Title, e.Rows = "Amend "+d.Name, [][]Input{periodRow(*d.Contract)}
		e.Sentence += " " + CreditsText(ctx, d.Contract.Used+d.Contract.Committed) + " are used or committed. Bookings keep their prices, and none is cancelled."
	case d.Renews != nil:
		e.Rows = renewalRows()
	default:
		e.Rows = [][]Input{periodRow(models.Contract{})}
	}
	switch {
	case d.Negotiating() && d.Latest().Side == side:
		e.Title = "Revise " + d.Name
	case d.Negotiating():
		e.Title = "Counter " + d.Name
	case d.Contract != nil && side == models.OperatorSide:
		e.Direct = "Save without asking"
	}
	return e
}

// RenewContract is the form that proposes a renewal.
func RenewContract(name string) TermsEditor {
	return TermsEditor{Note: true, Editor: Editor{
		Title: "Renew " + name, Submit: "Propose the renewal", Back: ContractPath(name), Rows: named("", renewalRows()),
		Sentence: "A renewal is a new contract that begins where this one ends. Once both sides agree, bookings can cross into it.",
	}}
}

// SuspendContract asks before a contract is suspended.
func SuspendContract(name string) Editor {
	return Editor{
		Title: "Suspend " + name, Submit: "Suspend the contract", Danger: true, Back: ContractPath(name),
		Sentence: "It takes no new bookings until an operator resumes it. Nothing is cancelled.",
	}
}

// ResumeContract asks before a suspension is lifted.
func ResumeContract(name string) Editor {
	return Editor{Title: "Resume " + name, Submit: "Resume the contract", Back: ContractPath(name), Sentence: "It takes bookings again at once."}
}

// EndContract asks before a contract is ended.
func EndContract(name string) Editor {
	return Editor{
		Title: "End " + name, Submit: "End the contract", Danger: true, Back: ContractPath(name),
		Sentence: "It takes no new bookings, and cannot be resumed, amended or renewed. Nothing is cancelled.",
	}
}

func templateRows() [][]Input {
	return [][]Input{descriptionRow("Tells an admin what it is good for."), {
		{Name: "months", Label: "Months for which it runs", Type: "number", Placeholder: "No end"},
	}}
}

// AddTemplate is the form for a new template.
func AddTemplate() TermsEditor {
	return TermsEditor{Editor: Editor{
		Title: "Add a template", Submit: "Add the template", Back: TemplatesPath, Rows: named("silver-year", templateRows()),
		Sentence: "Terms from which a request can begin. An operator must still accept each request.",
	}}
}

// EditTemplate is the form for a template.
func EditTemplate(name string) TermsEditor {
	return TermsEditor{Editor: Editor{
		Title: "Edit " + name, Submit: "Save", Back: TemplatesPath, Rows: templateRows(), Sentence: "Contracts that began from it stay as they are.",
	}}
}

// RemoveTemplate asks before a template goes.
func RemoveTemplate(name string) Editor {
	return Editor{
		Title: "Remove " + name, Submit: "Remove the template", Danger: true, Back: TemplatesPath, Sentence: "Contracts that began from it stay as they are.",
	}
}

// EditTier is the form for a tier's rules. Each timing has a box of its own name.
func EditTier(tier models.Tier) Editor {
	box := func(name, label string) []Input { return []Input{{Name: name, Label: label, Type: "checkbox"}} }
	return Editor{
		Title: "Edit " + string(tier), Submit: "Save", Back: TiersPath,
		Sentence: "This changes what every " + string(tier) + " contract may book from now on. What is booked stays.",
		Rows: [][]Input{
			{{Name: "promise", Label: "Promise", Required: true, Hint: "Members read it beside the prices."}},
			box(string(models.Fixed), "Fixed timing"), box(string(models.Flexible), "Flexible timing"),
			box(string(models.BestEffort), "Queued work"), box(string(models.Urgent), "Urgent work"),
			box("preemptible", "Its work may be preempted"), box("may_preempt", "It may preempt such work"),
		},
	}
}

func tierRow(inv *models.Inventory) []Input {
	tier := Input{Name: "tier", Label: "Tier", Options: []Option{}}
	for _, rules := range inv.Tiers {
		tier.Options = append(tier.Options, Option{Value: string(rules.Tier)})
		if !rules.Bookable() {
			tier.Hint += capitalised(string(rules.Tier)) + " cannot book anything until its tier allows some timing. "
		}
	}
	return []Input{tier, decimalInput("budget", "Budget", "No limit")}
}

func priceRow(inv *models.Inventory) []Input {
	row := []Input{decimalInput("prices.core_hour", "Core", "0"), decimalInput("prices.gpu_hour", "GPU", "0")}
	for _, pool := range inv.Pools {
		row = append(row, decimalInput(PoolPriceField(pool.Name), poolLabel(pool), "0"))
	}
	return row
}

func memoryInput() Input {
	return Input{Name: "prices.count_memory", Label: "An instance is charged and counted by", Options: []Option{
		{Value: "true", Label: "The larger of its shares of a host's cores and memory"}, {Value: "false", Label: "Its cores alone"},
	}}
}

func steeringRows() [][]Input {
	return [][]Input{{
		decimalInput("steering.gap_surcharge", "Surcharge for idle gaps, %", "Off"), lengthInput("steering.gap_under", "For gaps under", "2h"),
	}, {
		decimalInput("steering.window_discount", "Discount for a wide window, %", "Off"), decimalInput("steering.window_times", "From so many times the length", "2"),
	}, {
		decimalInput("steering.idle_discount", "Discount on an idle class, %", "Off"),
		decimalInput("steering.idle_under", "If booked at most, %", "25"), lengthInput("steering.idle_within", "For a start within", "48h"),
	}, {
		decimalInput("steering.cancel_fee", "Cancellation fee, %", "Off"), lengthInput("steering.cancel_within", "For a start within", "24h"),
	}, {
		decimalInput("steering.rebate", "Rebate on a run that is preempted, %", "Off"),
	}}
}

func guaranteeRows() [][]Input {
	const none = "Not promised"
	start := lengthInput("guarantees.start_within", "Usable this soon after the start", none)
	start.Hint = "Such as 5m."
	return [][]Input{{start, lengthInput("guarantees.spread_within", "All parts usable within", none)}, {
		decimalInput("guarantees.availability", "Availability, %", none),
		{Name: "guarantees.deadline", Label: "Finished by the deadline", Options: []Option{{Label: none}, {Value: "true", Label: "Promised"}}},
	}, {
		decimalInput("guarantees.penalty", "Credit for a breach, % of the price", "0"),
		{Name: "guarantees.joint_cost_on", Label: "A spoilt joint booking is paid by", Options: []Option{
			{Label: "The provider at fault"}, {Value: string(models.EachProvider), Label: "Each provider, for its part"},
		}},
	}}
}

func usableHoursRow() []Input {
	return []Input{
		{Name: "hours", Label: "Hours", Placeholder: "At all times", Hint: "Such as Mon-Fri 20:00-06:00, Sat-Sun."},
		{Name: "time_zone", Label: "Their time zone", Placeholder: "UTC", Hint: "Such as Europe/Berlin.", Attrs: verbatim()},
	}
}

// filledIn reports whether any of the fields has a value, so that it must not be folded away.
func filledIn(form Form, rows ...[]Input) bool {
	return slices.ContainsFunc(slices.Concat(rows...), func(in Input) bool { return form.Values.Get(in.Name) != "" })
}

func siteBoxes(inv *models.Inventory) []Input {
	var boxes []Input
	for _, site := range inv.Sites {
		boxes = append(boxes, Input{Name: CoveredSiteField(site.Name), Label: site.Name})
	}
	return boxes
}
