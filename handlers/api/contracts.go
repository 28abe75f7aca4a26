package api

import (
	"cmp"
	"context"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type contract struct {
	Name    string     `json:"name"`
	Tier    string     `json:"tier" enum:"bronze,silver,gold"`
	Default bool       `json:"default"`
	Start   *time.Time `json:"start"`
	End     *time.Time `json:"end"`

	Budget    *string `json:"budget" doc:"In credits; null for no limit."`
	Used      string  `json:"used"`
	Committed string  `json:"committed" doc:"Set aside for bookings that are not over."`
	Free      *string `json:"free" doc:"Null for no limit."`
	Prices    prices  `json:"prices"`

	Standing   string     `json:"standing" enum:"in-force,suspended,ended" doc:"Only a contract in force takes bookings, and only within its period."`
	Restricted bool       `json:"restricted" doc:"Only the members whom an admin chose may use it."`
	Steering   steering   `json:"steering" doc:"A rule that is left out is off."`
	Guarantees guarantees `json:"guarantees" doc:"What is left out is not promised."`
	Sites      []string   `json:"sites" doc:"Those that it covers; empty for all."`
	Hours      string     `json:"hours,omitempty" doc:"When it may be used; left out for always." example:"Mon-Fri 08:00-18:00"`
	TimeZone   string     `json:"time_zone,omitempty" doc:"That of the hours."`
	Renewed    bool       `json:"renewed" doc:"A renewal takes over at its end, and bookings may cross into that."`
	CarriedIn  string     `json:"carried_in" doc:"What the budget gained from the contract before."`
	CarriedOut string     `json:"carried_out" doc:"What the budget gave to the renewal."`
}

type steering struct {
	GapSurcharge   int    `json:"gap_surcharge,omitempty" doc:"A percentage, like the discounts and the fee."`
	GapUnder       string `json:"gap_under,omitempty"`
	WindowDiscount int    `json:"window_discount,omitempty"`
	WindowTimes    int    `json:"window_times,omitempty"`
	IdleDiscount   int    `json:"idle_discount,omitempty"`
	IdleUnder      int    `json:"idle_under,omitempty"`
	IdleWithin     string `json:"idle_within,omitempty"`
	CancelFee      int    `json:"cancel_fee,omitempty"`
	CancelWithin   string `json:"cancel_within,omitempty"`
	Rebate         int    `json:"rebate,omitempty"`
}

type guarantees struct {
	StartWithin  string `json:"start_within,omitempty"`
	SpreadWithin string `json:"spread_within,omitempty"`
	Availability string `json:"availability,omitempty" doc:"A percentage, as a decimal string."`
	Deadline     bool   `json:"deadline,omitempty"`
	Penalty      int    `json:"penalty,omitempty" doc:"The percentage of a booking's price that a breach credits."`
	JointCostOn  string `json:"joint_cost_on" required:"false" enum:"provider-at-fault,each-provider"`
}

type prices struct {
	CoreHour    string            `json:"core_hour" required:"false"`
	GPUHour     string            `json:"gpu_hour" required:"false"`
	PoolHour    map[string]string `json:"pool_hour" required:"false" doc:"By the pool's name."`
	CountMemory *bool             `json:"count_memory" required:"false" nullable:"false" doc:"An instance is charged and counted by the larger of its shares of a host's cores and memory."`
}

func contractOf(c *models.Contract) contract {
	t := termsOf(c.Terms)
	return contract{
		Name: c.Name, Tier: t.Tier, Default: c.Default, Start: wire.Instant(c.Period.Start), End: wire.Instant(c.Period.End),
		Budget: wire.CreditsText(c.Budget), Used: c.Used.String(), Committed: c.Committed.String(), Free: wire.CreditsText(c.Free()),
		Standing: cmp.Or(string(c.Standing), "in-force"), Restricted: c.Restricted, Prices: t.Prices, Steering: t.Steering, Guarantees: t.Guarantees,
		Sites: append([]string{}, c.Sites...), Hours: t.Hours, TimeZone: t.TimeZone,
		Renewed: c.RenewalID != 0, CarriedIn: c.CarriedIn.String(), CarriedOut: c.CarriedOut.String(),
	}
}

type contractInput struct {
	Name string `path:"name"`
}

func (a API) getContract(ctx context.Context, actor models.Actor, in *contractInput) (*answer[contract], error) {
	c, err := a.Contracts.Get(ctx, actor, in.Name)
	return reply(c, err, contractOf)
}

func (a API) listContracts(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[contract]], error) {
	contracts, err := a.Contracts.List(ctx, actor)
	return replyList(contracts, err, contractOf)
}
