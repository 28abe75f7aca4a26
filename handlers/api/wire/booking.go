package wire

import (
	"maps"
	"time"

	"github.com/berth-portal/berth/models"
)

// BookingAnswer is a booking.
type BookingAnswer struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	State      models.State `json:"state" enum:"pending,queued,confirmed,starting,active,ending,done,cancelled,preempted,failed"`
	Reason     string       `json:"reason,omitempty" doc:"Why it was cancelled, was released early, failed or did not finish."`
	Unfinished bool         `json:"unfinished,omitempty" doc:"Its script or program was stopped before it had finished, as at its time limit."`

	Risks []Risk `json:"risks,omitempty" nullable:"false" doc:"The maintenance that strands it, the outages of what it needs, and what its cluster has put in its way."`

	Approvals []string   `json:"approvals,omitempty" nullable:"false" doc:"Those whose approval it waits for."`
	DecideBy  *time.Time `json:"decide_by,omitempty" doc:"When a pending booking is cancelled, unless it has been approved."`

	Start    *time.Time `json:"start"`
	End      *time.Time `json:"end"`
	Duration string     `json:"duration"`
	Timing   string     `json:"timing" example:"fixed"`
	Window   *Window    `json:"window,omitempty"`
	Frozen   bool       `json:"frozen"`
	Queue    *Queueing  `json:"queue,omitempty"`

	MayMoveLater  bool          `json:"may_move_later,omitempty" doc:"It took a window's discount, and so may be moved later, until a day before its start."`
	NotGuaranteed bool          `json:"not_guaranteed,omitempty" doc:"It was placed at a site that cannot reserve, and has none of its contract's guarantees."`
	Workflow      string        `json:"workflow,omitempty"  doc:"The id of the workflow that it belongs to."`
	Series        string        `json:"series,omitempty" doc:"The same for all the bookings of a series."`
	Occurrences   []Occurrence  `json:"occurrences,omitempty" nullable:"false" doc:"In the answer to a request, a change or a cancellation for a series."`
	CancelledToo  []Cancelled   `json:"cancelled_too,omitempty" nullable:"false" doc:"In the answer to a cancellation: what needed its success, or was inside it."`
	WouldBe       *Offer        `json:"would_be,omitempty" doc:"In the answer to a dry run of a change: the time and the price that it would have."`
	WouldCancel   *Cancellation `json:"would_cancel,omitempty" doc:"In the answer to a dry run of a cancellation."`
	After         []string      `json:"after,omitempty"     nullable:"false" doc:"What must succeed first. Given, like after_any, when one booking is read."`
	AfterAny      []string      `json:"after_any,omitempty" nullable:"false"`

	Parts    []Part         `json:"parts" nullable:"false"`
	Pools    map[string]int `json:"pools"`
	Securing []Securing     `json:"securing,omitempty" nullable:"false" doc:"Whether each Slurm site has secured it, until it ends."`
	Data     []Supply       `json:"data,omitempty" nullable:"false" doc:"How far its datasets are from their sites. Given when one booking is read, until it is over."`
	PublicDetails
	Each     *Share   `json:"each,omitempty" doc:"What each member may use of a block."`
	Block    *Block   `json:"block,omitempty"`
	Inside   string   `json:"inside,omitempty" doc:"The id of the block that it is in."`
	Warnings []string `json:"warnings,omitempty" nullable:"false" doc:"In the answer to a request: those of its offer."`
	CheckIn  *CheckIn `json:"check_in,omitempty" doc:"Given if one of its instruments needs that."`

	Workers *Workers          `json:"workers,omitempty" doc:"Given when one session is read."`
	Connect map[string]string `json:"connect,omitempty" doc:"How to connect to a session that is ready, for its owner and those they have added."`
	Links   []string          `json:"links,omitempty" nullable:"false" doc:"What the same people can open in a browser, such as notebook and dashboard."`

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

// BookingList is one page of bookings.
type BookingList struct {
	Items []BookingAnswer `json:"items" nullable:"false"`
	Next  string          `json:"next"  doc:"The cursor of the next page; empty on the last."`
}

// Cancelled is a booking that was cancelled along with another.
type Cancelled struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Fee  string `json:"fee"`
}

func cancelledOf(c *models.CancelledBooking) Cancelled {
	return Cancelled{c.ID.String(), c.Name, c.Fee.String()}
}

// Risk is something in a booking's way.
type Risk struct {
	Cause  string     `json:"cause" enum:"maintenance,outage,rule,limit,others" doc:"The last three are a cluster's: a rule that has changed, a limit on what runs at once, and its other users."`
	Reason string     `json:"reason"`
	Start  time.Time  `json:"start"`
	End    *time.Time `json:"end" doc:"Null while no end is known."`
}

func riskOf(r *models.Risk) Risk {
	return Risk{string(r.Cause), r.Reason, r.Start.UTC(), Instant(r.End)}
}

// Queueing is how queued work stands.
type Queueing struct {
	Preemptible bool       `json:"preemptible"`
	Preemptions int        `json:"preemptions"`
	NoEnd       bool       `json:"no_end,omitempty" doc:"Its end and duration are only as far as it is held."`
	Place       int        `json:"place,omitempty" doc:"Given, like the forecast and why it waits, when one queued booking is read."`
	Forecast    *time.Time `json:"forecast_start,omitempty"`
	Why         string     `json:"why,omitempty"`
	Weight      float64    `json:"weight,omitempty" doc:"How fast it gains priority, from its tier and its community's recent use. The ordinary is 1."`
	LikelyRun   string     `json:"likely_run,omitempty" doc:"How long an adaptive queue expects it to run, from its owner's earlier runs."`
	Overdue     *time.Time `json:"overdue_at,omitempty" doc:"From then on, nothing may delay it once it is first in an adaptive queue."`
	Allocated   *Allocated `json:"allocated,omitempty" doc:"Given once joint allocation has placed it."`
}

// SetForecast fills in what the last pass made of it.
func (q *Queueing) SetForecast(f *models.Forecast) {
	q.Place, q.Forecast, q.Why, q.Weight = f.Place, Instant(f.Start), f.Why, f.Weight
	if s := f.Standing; s != nil {
		q.LikelyRun, q.Overdue = s.Likely.String(), Instant(s.Overdue)
	}
}

// Allocated says how joint allocation placed queued work.
type Allocated struct {
	By       string  `json:"by" enum:"solver,local_search"`
	Unsolved string  `json:"unsolved,omitempty" doc:"Why the solver did not give the answer."`
	Beside   int     `json:"beside" doc:"How many other bookings were placed with it."`
	Stretch  float64 `json:"stretch" doc:"Its expected run time over that on hosts of speed 1 at one site. Above 1, it is held that much longer, at the same cost."`
}

func allocatedOf(a *models.Allocated) *Allocated {
	switch {
	case a == nil:
		return nil
	case a.Unsolved != "":
		return &Allocated{"local_search", a.Unsolved, a.Beside, a.Stretch}
	}
	return &Allocated{"solver", "", a.Beside, a.Stretch}
}

// Ticket leads into one of a session's links.
type Ticket struct {
	URL string `json:"url" doc:"Works once, within two minutes. Follow its redirects, with cookies."`
}

// Workers counts a session's workers.
type Workers struct {
	Total int `json:"total"`
	Ready int `json:"ready"`
}

// BookingOf gives what every answer has of a booking, at a portal with some address.
func BookingOf(b *models.Booking, portal string) BookingAnswer {
	pools := map[string]int{}
	maps.Copy(pools, b.Pools)
	answer := BookingAnswer{
		ID: b.ID.String(), Name: b.Name, State: b.State, Reason: b.Reason,
		Start: Instant(b.Start), End: Instant(b.End), Duration: b.Length().String(),
		Timing: string(b.Timing), Window: windowOf(b.Window), Frozen: b.Frozen, NotGuaranteed: b.Unguaranteed(),
		Parts: Each(b.Seating, partOf), Pools: pools, PublicDetails: publicDetailsOf(b.Details),
		Cost: b.TotalCost().String(), Community: b.Community.Name, Contract: b.Contract.Name, Owner: b.Owner.Label(),
		URL: portal + "/bookings/" + b.ID.String(), sequence: b.Sequence,
	}
	answer.Unfinished, answer.Fee, answer.CancelledToo = b.Unfinished(), TextOf(b.Fee), Each(b.Cancellation.Dependants(), cancelledOf)
	answer.Each, answer.Block, answer.Inside, answer.CheckIn = shareOf(b.Each), blockOf(b), TextOf(b.Inside), checkInOf(b)
	answer.Warnings, answer.MayMoveLater = b.Warnings, b.Postponable()
	if b.OfferedToID != 0 {
		answer.OfferedTo = addressOf(&b.OfferedTo)
	}
	if b.State == models.Pending {
		answer.Approvals, answer.DecideBy = models.Awaited(b.Approvals), Instant(b.DecideBy)
	}
	for i := range answer.Parts {
		answer.Parts[i].Reservation = b.ReservationOf(i)
	}
	if b.Queue != nil {
		answer.Queue = &Queueing{Preemptible: b.Queue.Preemptible, Preemptions: b.Queue.Preemptions, NoEnd: b.Endless(), Allocated: allocatedOf(b.Queue.Allocated)}
	}
	answer.Workflow, answer.Series, answer.Occurrences = TextOf(b.WorkflowID), TextOf(b.SeriesID), Each(b.Occurrences, OccurrenceOf)
	if b.Unscheduled() {
		answer.End = nil
	}
	shared := b.Shared()
	answer.Description, answer.MeetingURL, answer.CoOwners, answer.Attendees = shared.Description, shared.MeetingURL, Each(shared.CoOwners, addressOf), shared.Attendees
	answer.Securing, answer.Risks = Each(b.Securing, securingOf), Each(b.Risks, riskOf)
	if b.Delivery != nil {
		for i, ready := range b.Delivery.Ready {
			answer.Parts[i].ReadyAt = Instant(ready)
		}
	}
	return answer
}

// Version changes when the booking does, but not with its progress.
func (b BookingAnswer) Version() any { return []any{b.ID, b.sequence} }
