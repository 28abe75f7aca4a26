package views

import (
	"math"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// The answers to "When?".
const (
	WhenSoon   = "soon"
	WhenAt     = "at"
	WhenWindow = "window"
	WhenQueued = "queued"
	WhenUrgent = "urgent"
)

// EndIfPreempted is the choice not to be queued again.
const EndIfPreempted = "end"

// Book is the booking form with its answer.
type Book struct {
	Script       ScriptReading
	Form         Form
	Choices      display.Choices
	Contracts    []models.Contract
	Applications []models.Application
	SetUps       []models.SetUp
	// Parts has the suffix of each further part's fields, empty ones included.
	Parts []string
	// Shortages make Offers the alternatives of a refusal.
	Refused   bool
	Shortages []models.Shortage
	Offers    []OfferForm
	// Queue is offered for a session that a cluster has no room for.
	Queue *SessionQueue
	// Wait is offered with a refusal, if room could yet appear.
	Wait *WaitOffer
	// WaitTerms is the waiting list's form, if that came back.
	WaitTerms Form
	// Sites are the earliest slot at each. MayCompare says that they could be asked for.
	Sites      []SiteOfferForm
	MayCompare bool
	// Occurrences are those of the series that was asked for.
	Occurrences []models.Occurrence
	// Capacity is shown until there is an answer.
	Capacity *display.Capacity
	// Allowances are the member's, in the chosen contract's community.
	Allowances []models.Allowance
	// ContractChoices set the contracts side by side, where there are several.
	ContractChoices []ContractChoice
}

// ContractChoice is a contract with the first slot on it, or why that cannot be had.
type ContractChoice struct {
	models.Contract
	Offer *OfferForm
	Why   string
}

// PartDetails names the fields that describe a part's hosts or instances.
func PartDetails() []string {
	return []string{"take", "cores", "memory", "gpus", "gpu_model", "labels", "cpu_model", "speed", "fabric", "bandwidth", "one_subnet", "splittable"}
}

// PoolField names the field for the amount of a pool.
func PoolField(pool string) string { return "pool." + pool }

func (p Book) anyOf(names []string, suffix string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return p.Form.Values.Get(name+suffix) != "" || p.Form.Invalid.For(name+suffix) != ""
	})
}

func (p Book) contractInput() Input {
	input := Input{Name: "contract", Label: "Paid from"}
	for _, community := range p.Choices.Communities {
		for _, c := range p.Contracts {
			if c.CommunityID == community.ID {
				input.Options = append(input.Options, Option{Value: c.Name, Label: c.Name + " (" + string(c.Tier) + ")", Group: community.Name})
			}
		}
	}
	return input
}

// imageInput offers the images that any of the viewer's communities may book. It has no options if there are none.
func (p Book) imageInput(suffix string) Input {
	input := Input{Name: "image" + suffix, Label: "Image"}
	for _, image := range p.Choices.Images {
		if len(image.Versions) > 0 && slices.ContainsFunc(p.Choices.Communities, func(c models.Community) bool { return image.OpenTo(c.ID) }) {
			input.Options = append(input.Options, Option{Value: image.Name, Label: strings.TrimSuffix(image.Name+": "+firstLine(image.Description), ": ")})
		}
	}
	if input.Options != nil || p.Form.Values.Get(input.Name) != "" || p.Form.Invalid.For(input.Name) != "" {
		input.Options = append([]Option{{Label: "None"}}, input.Options...)
	}
	return input
}

func firstLine(text string) string {
	const most = 60
	line, _, _ := strings.Cut(text, "\n")
	if letters := []rune(line); len(letters) > most {
		return string(letters[:most]) + "…"
	}
	return line
}

// whenOptions offers to queue, or to displace others, only where one of the viewer's contracts can.
func (p Book) whenOptions() []Option {
	options := []Option{{WhenSoon, "Soonest", ""}, {WhenAt, "At a time", ""}, {WhenWindow, "In a window", ""}}
	for _, more := range []Option{{WhenQueued, "Queued", ""}, {WhenUrgent, "Urgent", ""}} {
		allows := func(c models.Contract) bool {
			return slices.Contains(p.Choices.RulesOf(c.Tier).Timings, models.Timing(more.Value))
		}
		if slices.ContainsFunc(p.Contracts, allows) || p.Form.Values.Get("when") == more.Value {
			options = append(options, more)
		}
	}
	return options
}

func takeOptions() []Option {
	return []Option{
		{Label: "Whole hosts"}, {Value: "instances", Label: "Shared instances"},
		{Value: string(models.Dedicated), Label: "Dedicated instances"}, {Value: string(models.Alone), Label: "Instances, each alone"},
	}
}

// Chosen is the contract that the form names.
func (p Book) Chosen() *models.Contract {
	for i, c := range p.Contracts {
		if c.Name == p.Form.Values.Get("contract") {
			return &p.Contracts[i]
		}
	}
	return nil
}

func numberInput(name, label string) Input {
	return Input{Name: name, Label: label, Attrs: templ.Attributes{"inputmode": "numeric", "autocomplete": "off"}}
}

func poolFieldsOf(pools []models.Pool) (fields []string) {
	for _, pool := range pools {
		fields = append(fields, PoolField(pool.Name))
	}
	return fields
}

func (p Book) licences() []models.Pool {
	return slices.DeleteFunc(slices.Clone(p.Choices.Pools), func(pool models.Pool) bool { return pool.Kind != models.PoolLicence })
}

// nearestLimit is the one of which the first slot would leave the smallest share, among those that it counts in.
func (p Book) nearestLimit() (nearest *models.Allowance) {
	if len(p.Offers) == 0 {
		return nil
	}
	offer, least := p.Offers[0].Offer, math.Inf(1)
	for i := range p.Allowances {
		room := &p.Allowances[i]
		takes := map[models.Measure]int64{
			models.CoresAtOnce: int64(offer.Cores), models.GPUsAtOnce: int64(offer.GPUs), models.PoolAtOnce: int64(offer.Request.Pools[room.Pool]),
			models.CreditsInPeriod: int64(offer.Cost), models.CoreTimeInPeriod: int64(offer.Cores) * int64(offer.Length()), models.OpenBookings: 1,
		}[room.Measure]
		if left := float64(room.Left()-takes) / float64(max(1, room.Most)); room.Counted && takes > 0 && left < least {
			nearest, least = room, left
		}
	}
	return nearest
}

// anotherContractWouldDo reports whether the chosen contract has no slot, and another has.
func (p Book) anotherContractWouldDo() bool {
	return (p.Refused || p.Offers == nil) && slices.ContainsFunc(p.ContractChoices, func(c ContractChoice) bool { return c.Offer != nil && c.ID != p.Chosen().ID })
}
