package wire

import (
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
)

// BookingRequest is models.Request. Its tags check the least amounts, since the service cannot tell 0 from absent.
// A flag takes no enum, so that the portal alone says which words it knows.
type BookingRequest struct {
	Name        string        `json:"name,omitempty" doc:"Up to 200 characters." example:"Wing test" name:"name" placeholder:"TEXT" help:"What to call it."`
	Community   string        `json:"community,omitempty" doc:"Needed only if you have several and name no contract." name:"community" placeholder:"NAME" help:"Needed only if you have several."`
	Contract    string        `json:"contract,omitempty" doc:"By default, the community's default." name:"contract" placeholder:"NAME" predictor:"contracts" help:"Default: the community's."`
	Start       *time.Time    `json:"start,omitempty" doc:"For a fixed booking. Up to 60 s past means as soon as possible." kong:"-"`
	Window      *Window       `json:"window,omitempty" doc:"For a flexible booking, in place of start." kong:"-"`
	Queued      bool          `json:"queued,omitempty" doc:"Best effort, in place of start: it runs when there is room." name:"queued" group:"When" help:"Best effort: it runs when there is room."`
	Urgent      bool          `json:"urgent,omitempty" doc:"In place of start: now, or as soon as preemptible work has stopped." name:"urgent" group:"When" help:"Now, or as soon as preemptible work has stopped."`
	IfPreempted string        `json:"if_preempted,omitempty" enum:"queue,end" doc:"For queued work. By default it is queued again." kong:"enum=''" name:"if-preempted" group:"When" placeholder:"queue|end" help:"For queued work. Default: queue."`
	Duration    string        `json:"duration,omitempty" doc:"In h, m and s, from 1s to a year. Only preemptible work may leave it out, and then has no end." example:"2h" kong:"-"`
	Parts       []PartRequest `json:"parts,omitempty" maxItems:"32" nullable:"false" kong:"-"`
	Policy      string        `json:"policy,omitempty" enum:"close-to-files,worst-fit,fewest-sites" doc:"Chooses the sites. By default close-to-files for a part with datasets, else worst-fit." kong:"enum=''" name:"policy" group:"What" placeholder:"NAME" help:"Chooses the sites: close-to-files, worst-fit or fewest-sites."`
	Pools       PoolAmounts   `json:"pools,omitempty" doc:"The amount of each pool, by name." kong:"-"`
	Details
	Repeat   *Repeat  `json:"repeat,omitempty" doc:"Makes it a series, from its start on." kong:"-"`
	After    []string `json:"after,omitempty" maxItems:"100" nullable:"false" doc:"The ids of bookings that must succeed first." name:"after" group:"When" placeholder:"ID" predictor:"bookings" help:"Bookings that must succeed first."`
	AfterAny []string `json:"after_any,omitempty" maxItems:"100" nullable:"false" doc:"The ids of bookings that must end first, in any way." name:"after-any" group:"When" placeholder:"ID" predictor:"bookings" help:"Bookings that must end first, in any way."`
	MaxCost  *string  `json:"max_cost,omitempty" nullable:"false" doc:"Refuse if it would cost more credits than this." name:"max-cost" placeholder:"CREDITS" help:"Refuse if it would cost more."`

	Each    *Share `json:"each,omitempty" doc:"Makes it a block, of which each member may use so much at once. What it leaves out is not capped." kong:"-"`
	OwnJobs bool   `json:"own_jobs,omitempty" doc:"For a block on Slurm: members may also submit to it themselves. Those jobs are not held to a share." name:"own-jobs" group:"A block" help:"On Slurm, members may also submit to it themselves."`
	Inside  string `json:"inside,omitempty" doc:"The id of a block. It takes its room from that, and costs nothing more. By default it has your whole share from now until the block's end, and runs what the block's owner chose." name:"inside" group:"A block" placeholder:"ID" predictor:"bookings" help:"Take the room from this block, at no cost."`
	Accept  string `json:"accept,omitempty" doc:"That of the block, once you have read its set-up." name:"accept" group:"A block" placeholder:"TEXT" help:"Accept the block's set-up, as berth show gives it."`
	For     string `json:"for,omitempty" doc:"For a site's operators: the address of the member who is to own it." name:"for" placeholder:"EMAIL" help:"For a site's operators: who is to own it."`

	ComputingShare *float64 `json:"computing_share,omitempty" minimum:"0" maximum:"1" nullable:"false" doc:"For queued work: the share of its time that faster hosts shorten. By default the application's, or 1." name:"computing-share" group:"To run" placeholder:"0..1" help:"For queued work: the share of its time that faster hosts shorten."`
	TaskBandwidth  string   `json:"task_bandwidth,omitempty" example:"100Mb/s" doc:"For queued work: what each host sends to the others. By default the application's, or nothing." name:"task-bandwidth" group:"To run" placeholder:"RATE" help:"For queued work: what each host sends to the others."`
}

// PoolAmounts has the amount of each pool, by name.
type PoolAmounts map[string]int

// Model reads the request, and lists the fields whose text cannot be read.
func (r BookingRequest) Model() (models.Request, models.Invalid) {
	var invalid models.Invalid
	req := models.Request{
		Name: r.Name, Community: r.Community, Contract: r.Contract, Window: r.Window.model(), Pools: r.Pools, Details: r.model(),
		Queued: r.Queued, Urgent: r.Urgent, EndIfPreempted: r.IfPreempted == "end", Policy: models.CoAllocation(r.Policy),
	}
	req.MaxCost = parseGiven(&invalid, "max_cost", r.MaxCost, models.ParseCredits)
	req.Each, req.OwnJobs, req.Accept, req.For = r.Each.model(&invalid), r.OwnJobs, r.Accept, r.For
	req.Inside = parseUnlessEmpty(&invalid, "inside", r.Inside, models.ParseBookingNumber)
	req.Duration = parseUnlessEmpty(&invalid, "duration", r.Duration, models.ParseSeconds)
	if r.Queued && r.Duration != "" && req.Duration == 0 && invalid == nil {
		invalid.Add("duration", "give a length, or leave it out for no end")
	}
	req.Profile = models.Profile{Computing: r.ComputingShare, Bandwidth: parseUnlessEmpty(&invalid, "task_bandwidth", r.TaskBandwidth, models.ParseBandwidth)}
	if r.Start != nil {
		req.Start = TimeOf(*r.Start)
	}
	if r.Repeat != nil {
		req.Repeat = new(models.Repeat(*r.Repeat))
	}
	for _, text := range r.After {
		req.After = append(req.After, models.Dependency{AfterID: parse(&invalid, "after", text, models.ParseBookingNumber)})
	}
	for _, text := range r.AfterAny {
		req.After = append(req.After, models.Dependency{AfterID: parse(&invalid, "after_any", text, models.ParseBookingNumber), AnyEnd: true})
	}
	for i, p := range r.Parts {
		req.Parts = append(req.Parts, p.model(&invalid, fmt.Sprintf("parts[%d].", i)))
	}
	return req, invalid
}

// RequestOf writes a request so that Model gives it back.
func RequestOf(r models.Request) *BookingRequest {
	request := &BookingRequest{
		Name: r.Name, Community: r.Community, Contract: r.Contract, Start: Instant(r.Start), Window: windowOf(r.Window), Policy: string(r.Policy),
		Queued: r.Queued, Urgent: r.Urgent, Duration: TextOf(r.Duration), Parts: Each(r.Parts, partRequestOf), Pools: r.Pools,
		Details: detailsOf(r.Details), MaxCost: CreditsText(r.MaxCost), ComputingShare: r.Profile.Computing, TaskBandwidth: TextOf(r.Profile.Bandwidth),
	}
	request.Each, request.OwnJobs, request.Inside, request.Accept, request.For = shareOf(r.Each), r.OwnJobs, TextOf(r.Inside), r.Accept, r.For
	request.After, request.AfterAny = models.DependencyNumbers(r.After)
	if r.Repeat != nil {
		request.Repeat = new(Repeat(*r.Repeat))
	}
	if r.EndIfPreempted {
		request.IfPreempted = "end"
	}
	return request
}
