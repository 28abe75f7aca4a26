package api

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/berth-portal/berth/models"
)

type bookingAnswer struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	State      string `json:"state" enum:"pending,queued,confirmed,starting,active,ending,done,cancelled,preempted,failed"`
	Reason     string `json:"reason,omitempty" doc:"Why it was cancelled, was released early, failed or did not finish."`
	Unfinished bool   `json:"unfinished,omitempty" doc:"Its script or program was stopped before it had finished, as at its time limit."`

	Risks []risk `json:"risks,omitempty" nullable:"false" doc:"The maintenance that strands it, and the outages of what it needs."`

	Approvals []string   `json:"approvals,omitempty" nullable:"false" doc:"Those whose approval it waits for."`
	DecideBy  *time.Time `json:"decide_by,omitempty" doc:"When a pending booking is cancelled, unless it has been approved."`

	Start    *time.Time `json:"start"`
	End      *time.Time `json:"end"`
	Duration string     `json:"duration"`
	Timing   string     `json:"timing" example:"fixed"`
	Window   *window    `json:"window,omitempty"`
	Frozen   bool       `json:"frozen"`
	Queue    *queueing  `json:"queue,omitempty"`

	NotGuaranteed bool         `json:"not_guaranteed,omitempty" doc:"It was placed at a site that cannot reserve, and has none of its contract's guarantees."`
	Workflow      string       `json:"workflow,omitempty"  doc:"The id of the workflow that it belongs to."`
	Series        string       `json:"series,omitempty" doc:"The same for all the bookings of a series."`
	Occurrences   []occurrence `json:"occurrences,omitempty" nullable:"false" doc:"In the answer to a request, a change or a cancellation for a series."`
	CancelledToo  []cancelled  `json:"cancelled_too,omitempty" nullable:"false" doc:"In the answer to a cancellation: what needed its success."`
	After         []string     `json:"after,omitempty"     nullable:"false" doc:"What must succeed first. Given, like after_any, when one booking is read."`
	AfterAny      []string     `json:"after_any,omitempty" nullable:"false"`

	Parts       []part            `json:"parts" nullable:"false"`
	Pools       map[string]int    `json:"pools"`
	Securing    []securing        `json:"securing,omitempty" nullable:"false" doc:"Whether each Slurm site has secured it, until it ends."`
	Data        []supply          `json:"data,omitempty" nullable:"false" doc:"How far its datasets are from their sites. Given when one booking is read, until it is over."`
	Application string            `json:"application,omitempty"`
	Workers     *workers          `json:"workers,omitempty" doc:"Given when one session is read."`
	Connect     map[string]string `json:"connect,omitempty" doc:"How to connect to a session that is ready, for its owner and those they have added."`

	Description string   `json:"description,omitempty"`
	MeetingURL  string   `json:"meeting_url,omitempty"`
	CoOwners    []string `json:"co_owners,omitempty" nullable:"false"`
	Attendees   []string `json:"attendees,omitempty" nullable:"false"`

	Cost      string `json:"cost" doc:"In credits: committed until the booking is over, and then what was charged."`
	Fee       string `json:"fee,omitempty" doc:"The part of the cost that is a fee for cancelling late or releasing early."`
	Community string `json:"community"`
	Contract  string `json:"contract"`
	Owner     string `json:"owner"`
	OfferedTo string `json:"offered_to,omitempty" doc:"The member who has been asked to take it over, and has yet to answer."`
	URL       string `json:"url" doc:"The booking's page."`

	sequence int
}

type cancelled struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Fee  string `json:"fee"`
}

func cancelledOf(c *models.CalledOff) cancelled {
	return cancelled{c.ID.String(), c.Name, c.Fee.String()}
}

type risk struct {
	Cause  string     `json:"cause" enum:"maintenance,outage"`
	Reason string     `json:"reason"`
	Start  time.Time  `json:"start"`
	End    *time.Time `json:"end" doc:"Null while no end is known."`
}

func riskOf(r *models.Risk) risk {
	return risk{string(r.Cause), r.Reason, r.Start.UTC(), instant(r.End)}
}

type queueing struct {
	Preemptible bool       `json:"preemptible"`
	Preemptions int        `json:"preemptions"`
	NoEnd       bool       `json:"no_end,omitempty" doc:"Its end and duration are only as far as it is held."`
	Place       int        `json:"place,omitempty" doc:"Given, like the forecast and why it waits, when one queued booking is read."`
	Forecast    *time.Time `json:"forecast_start,omitempty"`
	Why         string     `json:"why,omitempty"`
	Allocated   *allocated `json:"allocated,omitempty" doc:"Given once joint allocation has placed it."`
}

type allocated struct {
	By       string  `json:"by" enum:"solver,local_search"`
	Unsolved string  `json:"unsolved,omitempty" doc:"Why the solver did not give the answer."`
	Beside   int     `json:"beside" doc:"How many other bookings were placed with it."`
	Stretch  float64 `json:"stretch" doc:"Its expected run time over that on hosts of speed 1 at one site."`
}

func allocatedOf(a *models.Allocated) *allocated {
	switch {
	case a == nil:
		return nil
	case a.Unsolved != "":
		return &allocated{"local_search", a.Unsolved, a.Beside, a.Stretch}
	}
	return &allocated{"solver", "", a.Beside, a.Stretch}
}

type workers struct {
	Total int `json:"total"`
	Ready int `json:"ready"`
}

type part struct {
	Site      string   `json:"site"`
	Hosts     []string `json:"hosts" nullable:"false" doc:"Names. They can change until the booking starts."`
	Instances int      `json:"instances,omitempty"`
	Cores     int      `json:"cores,omitempty"`
	Memory    string   `json:"memory,omitempty"`
	GPUs      int      `json:"gpus,omitempty"`
	Sharing   string   `json:"sharing,omitempty"`
	Image     string   `json:"image,omitempty" doc:"With its version."`
	Datasets  []string `json:"datasets,omitempty" nullable:"false"`

	Reservation string `json:"reservation,omitempty" doc:"Its name at a Slurm site, once the site has secured it."`

	ReadyAt  *time.Time `json:"ready_at,omitempty"`
	Machines []machine  `json:"machines,omitempty" nullable:"false" doc:"Given when one booking is read."`
}

type machine struct {
	Name    string `json:"name"`
	Host    string `json:"host"`
	State   string `json:"state" enum:"booting,running,migrating,stopping,off,gone,broken,unreachable"`
	Trouble string `json:"trouble,omitempty"`
	Address string `json:"address,omitempty"`
	SSH     string `json:"ssh,omitempty"     doc:"The command that logs in."`
	Console string `json:"console,omitempty" doc:"The end of its log, for those who may change the booking."`
}

func (a API) bookingOf(b *models.Booking) bookingAnswer {
	pools := map[string]int{}
	maps.Copy(pools, b.Pools)
	answer := bookingAnswer{
		ID: b.ID.String(), Name: b.Name, State: string(b.State), Reason: b.Reason,
		Start: instant(b.Start), End: instant(b.End), Duration: b.Length().String(),
		Timing: string(b.Timing), Window: windowOf(b.Window), Frozen: b.Frozen, NotGuaranteed: b.Unguaranteed(),
		Parts: each(b.Seating, partOf), Pools: pools, Application: b.Application,
		Cost: b.TotalCost().String(), Community: b.Community.Name, Contract: b.Contract.Name, Owner: b.Owner.Label(),
		URL: a.PublicURL + "/bookings/" + b.ID.String(), sequence: b.Sequence,
	}
	answer.Unfinished, answer.Fee, answer.CancelledToo = b.Unfinished(), textOf(b.Fee), each(b.Cancellation.Dependants(), cancelledOf)
	if b.OfferedToID != 0 {
		answer.OfferedTo = addressOf(&b.OfferedTo)
	}
	if b.State == models.Pending {
		answer.Approvals, answer.DecideBy = models.Awaited(b.Approvals), instant(b.DecideBy)
	}
	for i := range answer.Parts {
		answer.Parts[i].Reservation = b.ReservationOf(i)
	}
	if b.Queue != nil {
		answer.Queue = &queueing{Preemptible: b.Queue.Preemptible, Preemptions: b.Queue.Preemptions, NoEnd: b.Endless(), Allocated: allocatedOf(b.Queue.Allocated)}
	}
	answer.Workflow, answer.Series, answer.Occurrences = textOf(b.WorkflowID), textOf(b.SeriesID), each(b.Occurrences, occurrenceOf)
	if b.Unscheduled() {
		answer.End = nil
	}
	shared := b.Shared()
	answer.Description, answer.MeetingURL, answer.CoOwners, answer.Attendees = shared.Description, shared.MeetingURL, each(shared.CoOwners, addressOf), shared.Attendees
	answer.Securing, answer.Risks = each(b.Securing, securingOf), each(b.Risks, riskOf)
	if b.Delivery != nil {
		for i, ready := range b.Delivery.Ready {
			answer.Parts[i].ReadyAt = instant(ready)
		}
	}
	return answer
}

func partOf(s *models.Seating) part {
	p := s.Part
	return part{
		Site: p.Site, Hosts: append([]string{}, s.Hosts...), Instances: p.Instances, Cores: p.Cores, Memory: textOf(p.Memory), GPUs: p.GPUs,
		Sharing: string(p.Sharing), Image: p.Image, Datasets: p.Datasets,
	}
}

type createInput struct {
	Key  string `header:"Idempotency-Key" doc:"Makes a retry safe: a repeat gives the first booking. Up to 255 bytes."`
	Body bookingRequest
}

type createOutput struct {
	Location string `header:"Location"`
	Body     bookingAnswer
}

func (a API) createBooking(ctx context.Context, actor models.Actor, in *createInput) (*createOutput, error) {
	b, err := a.Bookings.Book(ctx, actor, in.Body.read, in.Key)
	if err != nil {
		return nil, err
	}
	return &createOutput{a.PublicURL + prefix + "/bookings/" + b.ID.String(), a.bookingOf(b)}, nil
}

type listInput struct {
	Limit  int       `query:"limit"  minimum:"1" maximum:"500" default:"50"`
	Cursor string    `query:"cursor" doc:"The previous page's next."`
	States []string  `query:"state"  enum:"pending,queued,confirmed,starting,active,ending,done,cancelled,preempted,failed" uniqueItems:"true"`
	From   time.Time `query:"from"   doc:"Only those that end after this."`
	Until  time.Time `query:"until"  doc:"Only those that start before this."`
	All    bool      `query:"all"    doc:"Gives an operator every community's."`
	Mine   bool      `query:"mine"   doc:"Only your own."`
}

type bookingList struct {
	Items []bookingAnswer `json:"items" nullable:"false"`
	Next  string          `json:"next"  doc:"The cursor of the next page; empty on the last."`
}

func (a API) listBookings(ctx context.Context, actor models.Actor, in *listInput) (*answer[bookingList], error) {
	filter := models.BookingFilter{Limit: in.Limit, After: in.Cursor}
	if !in.All {
		filter.Communities = append([]models.ID{}, actor.Communities()...)
	}
	if in.Mine {
		filter.OwnerID = actor.ID
	}
	for _, state := range in.States {
		filter.States = append(filter.States, models.State(state))
	}
	if !in.From.IsZero() {
		filter.During.Start = timeOf(in.From)
	}
	if !in.Until.IsZero() {
		filter.During.End = timeOf(in.Until)
	}
	page, next, err := a.Bookings.List(ctx, actor, filter)
	if err == nil {
		err = a.Bookings.MarkRisksIn(ctx, actor, page)
	}
	return reply(page, err, func(page []models.Booking) bookingList { return bookingList{each(page, a.bookingOf), next} })
}

type bookingInput struct {
	ID string `path:"id"`
}

// id gives none, which no booking has, for what cannot be read.
func id(text string) models.ID {
	id, _ := models.ParseID(text)
	return id
}

func (a API) getBooking(ctx context.Context, actor models.Actor, in *bookingInput) (*answer[bookingAnswer], error) {
	b, err := a.Bookings.Get(ctx, actor, id(in.ID))
	return a.inFull(ctx, actor, b, err)
}

// inFull answers with a booking and all that runs in it.
func (a API) inFull(ctx context.Context, actor models.Actor, b *models.Booking, err error) (*answer[bookingAnswer], error) {
	if err != nil {
		return nil, err
	}
	if err := a.Bookings.MarkRisks(ctx, actor, b); err != nil {
		return nil, err
	}
	machines, err := a.Bookings.Machines(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	forecast, err := a.Queues.Forecast(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	supplies, err := a.Datasets.Deliveries(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	neighbours, err := a.Bookings.Neighbours(ctx, actor, b)
	if err != nil {
		return nil, err
	}
	session, err := a.Sessions.Session(ctx, actor, b)
	return reply(b, err, func(b *models.Booking) bookingAnswer {
		answer := a.bookingOf(b)
		answer.Data = each(supplies, supplyOf)
		for _, m := range machines {
			of := &answer.Parts[m.Part]
			of.Machines = append(of.Machines, machine{m.Name, m.Host, string(m.State), m.Trouble, m.Address, m.SSH(), m.Console})
		}
		answer.After, answer.AfterAny = models.DependencyNumbers(each(neighbours.Before, func(n *models.Neighbour) models.Dependency {
			return models.Dependency{AfterID: n.ID, AnyEnd: n.AnyEnd}
		}))
		if forecast != nil {
			answer.Queue.Place, answer.Queue.Forecast, answer.Queue.Why = forecast.Place, instant(forecast.Start), forecast.Why
		}
		if session != nil {
			answer.Workers, answer.Connect = &workers{session.Workers, session.Ready}, session.Connect
		}
		return answer
	})
}

type resizeInput struct {
	ID   string `path:"id"`
	Body struct {
		Total int `json:"total" minimum:"1" doc:"How many workers it should have."`
	}
}

func (a API) resizeBooking(ctx context.Context, actor models.Actor, in *resizeInput) (*answer[bookingAnswer], error) {
	b, err := a.Bookings.Resize(ctx, actor, id(in.ID), in.Body.Total)
	return a.inFull(ctx, actor, b, err)
}

type amendInput struct {
	ID   string `path:"id"`
	Body change
}

func (a API) amendBooking(ctx context.Context, actor models.Actor, in *amendInput) (*answer[bookingAnswer], error) {
	b, err := a.Bookings.Amend(ctx, actor, id(in.ID), in.Body.read)
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return nil, refusedChange(refusal)
	}
	return a.inFull(ctx, actor, b, err)
}

type cancelInput struct {
	ID    string       `path:"id"`
	Scope models.Reach `query:"scope" enum:"one,following,all" doc:"In a series: which occurrences."`
}

func (a API) cancelBooking(ctx context.Context, actor models.Actor, in *cancelInput) (*answer[bookingAnswer], error) {
	if in.Scope.Several() {
		b, err := a.Bookings.CancelSeries(ctx, actor, id(in.ID), in.Scope)
		return a.inFull(ctx, actor, b, err)
	}
	b, err := a.Bookings.Cancel(ctx, actor, id(in.ID))
	return reply(b, err, a.bookingOf)
}
