package quote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Order is a valid request from someone who may make it, with whoever pays.
type Order struct {
	models.Request
	terms
	community models.Community
	// recipe is the application's, once that has been looked up.
	recipe  models.Recipe
	endless bool
	// block is the one that it is inside. members counts its community's, if it is a block itself.
	block   *enclosure
	members int
	// clusters have what their rules need to be told, by site.
	clusters map[models.ID]onCluster
	// inWorkflow says that other bookings of the same request rest on its time.
	inWorkflow bool
	// like, if set, are holds on the classes that it must keep to.
	like []models.Hold
	// workflow is the size of all its workflow, if that needs approval.
	workflow *quota.Size
	// pricedOn, if set, is the calendar before others made way, since the room that they leave is not idle.
	pricedOn *plan.Snapshot
	// paidFor, if set, is the length that was asked for, where slower hosts are held for longer at no more cost.
	paidFor models.Seconds
	// putOff delays its transfers by so long.
	putOff models.Seconds
	// unhurried gives the application its whole start-up, however near the start that was asked for.
	unhurried bool
	// within, if set, narrows the sites that a part may go to if it names none.
	within func(*models.Site) bool
	// notBefore is the end of what it depends on, and endBy the beginning of what depends on it.
	notBefore, endBy Bound
	// asker may be an admin who changes the booking of another owner, whose quotas then apply.
	asker models.Actor
	owner models.ID
	// agent is the site's operator who has asked in the owner's place, if one has.
	agent *models.Actor
	// training is the owner's, by instrument.
	training map[models.ID]training
	// changing is the booking that the order would replace, if any. One that Berth moves keeps its price or,
	// if it is repriced for other hardware, pays no more than that.
	changing               *models.Booking
	movedByBerth, repriced bool
}

// NewOrder does the checks that need neither the database nor the lock.
func NewOrder(actor models.Actor, req models.Request, now models.Time) (Order, error) {
	if actor.ID == 0 {
		return Order{}, models.ErrUnauthenticated
	}
	if err := validate(req, now); err != nil {
		return Order{}, err
	}
	if actor.Communities() == nil && req.For == "" {
		return Order{}, fmt.Errorf("%w: booking is for the members of a community; ask an admin of one to invite you", models.ErrForbidden)
	}
	o := Order{Request: req, asker: actor, owner: actor.ID}
	switch {
	case o.Urgent:
		o.Start = now
	case o.Queued:
		// It is priced, and given its queue, where there is room first.
		o.endless, o.Duration, o.Window = o.Duration == 0, cmp.Or(o.Duration, models.EndlessStep), models.Span{Start: now, End: models.Forever}
	}
	o.Parts, o.Run = slices.Clone(o.Parts), withUnixLines(o.Run)
	for i := range o.Parts {
		if o.Parts[i].Instances > 0 {
			o.Parts[i].Cores = max(o.Parts[i].Cores, 1)
		}
	}
	if o.IsBlock() {
		o.Parts = withMemoryFor(*o.Each, o.Parts)
	}
	return o, nil
}

// InWorkflow gives the order for one of a workflow's bookings, which follows what ends at a bound. Whole is the size of all
// the workflow, if that needs approval. Like, if given, are holds on the classes that it must keep to.
func (o Order) InWorkflow(after Bound, whole *quota.Size, like []models.Hold) Order {
	o.inWorkflow, o.notBefore, o.workflow, o.like = true, after, whole, like
	return o
}

// lookUp finds the community and the contract, either of which implies the other, and reads the terms for the order's first start.
func (o *Order) lookUp(ctx context.Context, view View) error {
	if err := o.actFor(ctx, view); err != nil {
		return err
	}
	if err := o.readTraining(ctx, view); err != nil {
		return err
	}
	var contract *models.Contract
	if o.Contract != "" {
		id, err := view.ContractID(ctx, o.Contract)
		if err != nil {
			return unknownName(err, "contract", o.Contract)
		}
		if contract, err = view.Contract(ctx, id); err != nil {
			return err
		}
	}
	from := max(view.Now(), o.notBefore.At)
	community, err := o.findCommunity(ctx, view, contract)
	if err != nil {
		return err
	}
	if !o.asker.BelongsTo(community.ID) || contract != nil && !o.asker.BelongsTo(contract.CommunityID) {
		return fmt.Errorf("%w: only a community's members can book for it", models.ErrForbidden)
	}
	o.community = *community
	if contract == nil {
		contract, err = defaultContract(ctx, view, community, from)
	} else if contract.CommunityID != community.ID {
		err = models.InvalidField("contract", "%s is not a contract of %s; leave one of the two out", o.Contract, community.Name)
	}
	if err != nil {
		return err
	}
	if contract, err = inForceAt(ctx, view, contract, max(o.Start, o.Window.Start, from)); err != nil {
		return err
	}
	if o.terms, err = termsOf(ctx, view, contract, o.owner); err != nil {
		return err
	}
	if o.Inside != 0 {
		return o.enter(ctx, view)
	}
	if o.IsBlock() {
		if o.members, err = view.CountMembers(ctx, community.ID, view.Now()); err != nil {
			return err
		}
	}
	return MayUse(ctx, view, o.asker, contract)
}

func (o *Order) findCommunity(ctx context.Context, view View, contract *models.Contract) (*models.Community, error) {
	switch {
	case o.Community != "":
		community, err := view.CommunityNamed(ctx, o.Community)
		return community, unknownName(err, "community", o.Community)
	case contract != nil:
		return view.Community(ctx, contract.CommunityID)
	}
	var only *models.Community
	for _, id := range o.asker.Communities() {
		community, err := view.Community(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case only == nil || only.Retired:
			only = community
		case !community.Retired:
			return nil, errWhichCommunity
		}
	}
	if only == nil {
		return nil, errWhichCommunity
	}
	return only, nil
}

var errWhichCommunity = models.InvalidField("community", "you belong to several communities; name the one that pays, or its contract")

// defaultContract gives the default, or the only one to choose from. One that has run out with no renewal is passed over.
func defaultContract(ctx context.Context, view View, community *models.Community, now models.Time) (*models.Contract, error) {
	ids, err := view.ContractIDs(ctx, community.ID)
	if err != nil {
		return nil, err
	}
	contracts := make([]*models.Contract, len(ids))
	for i, id := range ids {
		if contracts[i], err = view.Contract(ctx, id); err != nil {
			return nil, err
		}
	}
	if len(contracts) == 1 {
		return contracts[0], nil
	}
	var choices []*models.Contract
	var names []string
	for _, c := range contracts {
		follows := slices.ContainsFunc(contracts, func(other *models.Contract) bool { return other.RenewalID == c.ID && !other.Over(now) })
		switch {
		case c.Default && !c.Lapsed(now):
			return c, nil
		case !c.Over(now) && !follows:
			choices, names = append(choices, c), append(names, c.Name)
		}
	}
	switch len(choices) {
	case 0:
		return nil, models.InvalidField("contract", "%s has no contract that is still running; ask an operator for one", community.Name)
	case 1:
		return choices[0], nil
	}
	return nil, models.InvalidField("contract", "%s has no default contract; use one of %s", community.Name, strings.Join(names, ", "))
}

func unknownName(err error, field, name string) error {
	if errors.Is(err, models.ErrNotFound) {
		return models.InvalidField(field, "there is no %s %q; check the name, or leave it out", field, name)
	}
	return err
}

func (o *Order) timing() models.Timing {
	switch {
	case o.Queued:
		return models.BestEffort
	case o.Urgent || o.changing != nil && o.changing.Timing == models.Urgent && o.Start == o.changing.Start:
		return models.Urgent
	case o.flexible() || o.changing != nil && o.changing.Timing == models.Flexible && o.Start == o.changing.Start:
		return models.Flexible
	}
	return models.Fixed
}

// prices are the contract's. Queued work takes whatever room there is, so nothing steers it.
func (o *Order) prices() models.Prices {
	prices := o.contract.Prices
	if o.Queued {
		prices.Steering = models.Steering{Rebate: prices.Steering.Rebate}
	}
	return prices
}

func (o *Order) flexible() bool { return o.Start == 0 }

// name is the one that was given, or else says what was booked.
func (o *Order) name() string {
	if strings.TrimSpace(o.Name) != "" {
		return o.Name
	}
	var things []string
	for _, part := range o.Parts {
		things = append(things, o.Describe(part))
	}
	things = append(things, slices.Sorted(maps.Keys(o.Pools))...)
	const most = 3
	if len(things) > most {
		things = append(things[:most], "more")
	}
	runs := o.Application
	if o.Run.Script != "" {
		runs = "Script"
	}
	if o.IsBlock() {
		runs = "Block"
	}
	name := []rune(strings.TrimPrefix(runs+" on "+strings.Join(things, " + "), " on "))
	return string(name[:min(len(name), models.MaxNameLength)])
}
