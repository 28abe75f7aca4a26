package api

import (
	"cmp"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-portal/berth/models"
)

// bookingRequest is models.Request as the API writes it. The tags check its
// shape, and the least amounts, since the service cannot tell 0 from absent.
type bookingRequest struct {
	Name         string            `json:"name,omitempty"        doc:"Up to 200 characters." example:"Wing test"`
	Community    string            `json:"community,omitempty"   doc:"Needed only if you have several and name no contract."`
	Contract     string            `json:"contract,omitempty"    doc:"By default, the community's default."`
	Start        *time.Time        `json:"start,omitempty"       doc:"For a fixed booking. Up to 60 s past means as soon as possible."`
	Window       *window           `json:"window,omitempty"      doc:"For a flexible booking, in place of start."`
	Queued       bool              `json:"queued,omitempty" doc:"Best effort, in place of start: it runs when there is room."`
	IfPreempted  string            `json:"if_preempted,omitempty" enum:"queue,end" doc:"For queued work. By default it is queued again."`
	Urgent       bool              `json:"urgent,omitempty" doc:"In place of start: now, or as soon as preemptible work has stopped."`
	Duration     string            `json:"duration,omitempty"    doc:"In h, m and s, from 1s to a year. Only preemptible work may leave it out, and then has no end." example:"2h"`
	Parts        []partRequest     `json:"parts,omitempty"       maxItems:"32" nullable:"false"`
	Policy       string            `json:"policy,omitempty" enum:"close-to-files,worst-fit,fewest-sites" doc:"Chooses the sites. By default close-to-files for a part with datasets, else worst-fit."`
	Pools        poolAmounts       `json:"pools,omitempty"       doc:"The amount of each pool, by name."`
	Application  string            `json:"application,omitempty" doc:"What to run on the hosts."`
	Parameters   map[string]string `json:"parameters,omitempty" doc:"For the application, by name."`
	Script       string            `json:"script,omitempty" doc:"In place of an application, up to 64 KiB."`
	SetUp        string            `json:"setup,omitempty" doc:"Shell lines that run first, such as module load."`
	Directory    string            `json:"directory,omitempty" doc:"Where it runs."`
	LeastWorkers int               `json:"least_workers,omitempty" doc:"Start with so few, if others fail."`
	UserData     string            `json:"user_data,omitempty"   doc:"For cloud-init in each machine, up to 32 KiB."`
	Repeat       *repeat           `json:"repeat,omitempty" doc:"Makes it a series, from its start on."`
	After        []string          `json:"after,omitempty"       maxItems:"100" nullable:"false" doc:"The ids of bookings that must succeed first."`
	AfterAny     []string          `json:"after_any,omitempty"   maxItems:"100" nullable:"false" doc:"The ids of bookings that must end first, in any way."`
	MaxCost      *string           `json:"max_cost,omitempty"    doc:"Refuse if it would cost more credits than this." nullable:"false"`

	ComputingShare *float64 `json:"computing_share,omitempty" minimum:"0" maximum:"1" nullable:"false" doc:"For queued work: the share of its time that faster hosts shorten. By default the application's, or 1."`
	TaskBandwidth  string   `json:"task_bandwidth,omitempty" example:"100Mb/s" doc:"For queued work: what each host sends to the others. By default the application's, or nothing."`

	read models.Request
}

type poolAmounts map[string]int

// Schema bounds the values, which a tag cannot reach.
func (poolAmounts) Schema(huma.Registry) *huma.Schema {
	units := &huma.Schema{Type: huma.TypeInteger, Minimum: new(1.0), Maximum: new(float64(models.MaxAmount))}
	units.PrecomputeMessages()
	return &huma.Schema{Type: huma.TypeObject, MaxProperties: new(models.MaxPools), AdditionalProperties: units}
}

type window struct {
	Earliest  time.Time `json:"earliest"`
	LatestEnd time.Time `json:"latest_end"`
}

type partRequest struct {
	Site      string `json:"site,omitempty"      doc:"Leave it out to let Berth choose."`
	Hosts     int    `json:"hosts,omitempty"     minimum:"1" maximum:"1000000" doc:"Whole hosts."`
	Instances int    `json:"instances,omitempty" minimum:"1" maximum:"1000000" doc:"Slices of shared hosts, in place of hosts."`
	Cores     int    `json:"cores,omitempty"     minimum:"1" maximum:"1000000" doc:"For each instance, or the least for each host; so are memory and gpus."`
	Memory    string `json:"memory,omitempty"    example:"16GiB"`
	GPUs      int    `json:"gpus,omitempty"      minimum:"0" maximum:"1000000"`

	GPUModel string   `json:"gpu_model,omitempty"`
	Class    string   `json:"class,omitempty"  doc:"One of a site's classes."`
	Labels   []string `json:"labels,omitempty" doc:"Each host must have them all." maxItems:"32" nullable:"false"`

	CPUModel  string  `json:"cpu_model,omitempty"  doc:"Some of the model's name, in any letter case." example:"EPYC"`
	Speed     float64 `json:"speed,omitempty"      doc:"The least, where an ordinary core has 1."`
	Fabric    string  `json:"fabric,omitempty"     example:"infiniband"`
	OneSubnet bool    `json:"one_subnet,omitempty"`
	Bandwidth string  `json:"bandwidth,omitempty"  doc:"Guaranteed to each instance, or the least for each host." example:"1Gb/s"`
	Sharing   string  `json:"sharing,omitempty"    doc:"For instances: shared (the default), dedicated or alone."`
	Image     string  `json:"image,omitempty"      doc:"A name, or NAME@VERSION."`

	Datasets   []string `json:"datasets,omitempty" maxItems:"16" nullable:"false" doc:"The names of those that it reads."`
	Splittable bool     `json:"splittable,omitempty" doc:"It may span sites if no one has room, and then comes back as one part for each."`
}

func (p partRequest) read(faults *faults, path string) models.Part {
	part := models.Part{
		Site: p.Site, Hosts: p.Hosts, Instances: p.Instances, Size: models.Size{Cores: p.Cores, GPUs: p.GPUs},
		GPUModel: p.GPUModel, Class: p.Class, Labels: p.Labels, CPUModel: p.CPUModel, Speed: p.Speed,
		Fabric: p.Fabric, OneSubnet: p.OneSubnet, Sharing: models.Sharing(p.Sharing), Image: p.Image, Datasets: p.Datasets, Splittable: p.Splittable,
	}
	if p.Memory != "" {
		part.Memory = parse(faults, path+"memory", p.Memory, models.ParseBytes)
	}
	if p.Bandwidth != "" {
		part.Bandwidth = parse(faults, path+"bandwidth", p.Bandwidth, models.ParseBandwidth)
	}
	return part
}

// Resolve runs even where the tags found faults, so that one answer names them all.
func (r *bookingRequest) Resolve(huma.Context) []error { return r.resolve() }

func (r *bookingRequest) resolve() (faults faults) {
	r.read = models.Request{
		Name: r.Name, Community: r.Community, Contract: r.Contract, Pools: r.Pools, Application: r.Application, UserData: r.UserData,
		Run:     models.Run{Parameters: r.Parameters, Script: r.Script, SetUp: r.SetUp, Directory: r.Directory, LeastWorkers: r.LeastWorkers},
		MaxCost: parseGiven(&faults, "max_cost", r.MaxCost, models.ParseCredits),
		Queued:  r.Queued, Urgent: r.Urgent, EndIfPreempted: r.IfPreempted == "end", Policy: models.CoAllocation(r.Policy),
	}
	if r.Duration != "" {
		r.read.Duration = parse(&faults, "duration", r.Duration, models.ParseSeconds)
	}
	if r.Queued && r.Duration != "" && r.read.Duration == 0 && faults == nil {
		faults.add("duration", "give a length, or leave it out for no end")
	}
	if r.read.Profile.Computing = r.ComputingShare; r.TaskBandwidth != "" {
		r.read.Profile.Bandwidth = parse(&faults, "task_bandwidth", r.TaskBandwidth, models.ParseBandwidth)
	}
	if r.Start != nil {
		r.read.Start = timeOf(*r.Start)
	}
	if r.Window != nil {
		r.read.Window = models.Span{Start: timeOf(r.Window.Earliest), End: timeOf(r.Window.LatestEnd)}
	}
	if r.Repeat != nil {
		r.read.Repeat = new(models.Repeat(*r.Repeat))
	}
	for _, text := range r.After {
		r.read.After = append(r.read.After, models.Dependency{AfterID: parse(&faults, "after", text, models.ParseBookingNumber)})
	}
	for _, text := range r.AfterAny {
		r.read.After = append(r.read.After, models.Dependency{AfterID: parse(&faults, "after_any", text, models.ParseBookingNumber), AnyEnd: true})
	}
	for i, p := range r.Parts {
		r.read.Parts = append(r.read.Parts, p.read(&faults, fmt.Sprintf("parts[%d].", i)))
	}
	return faults
}

func requestOf(r models.Request) *bookingRequest {
	request := &bookingRequest{
		Name: r.Name, Community: r.Community, Contract: r.Contract, Start: instant(r.Start), Window: windowOf(r.Window), Policy: string(r.Policy),
		Queued: r.Queued, Urgent: r.Urgent, Duration: textOf(r.Duration), Pools: r.Pools, Application: r.Application, UserData: r.UserData, MaxCost: amount(r.MaxCost),
		Parameters: r.Run.Parameters, Script: r.Run.Script, SetUp: r.Run.SetUp, Directory: r.Run.Directory, LeastWorkers: r.Run.LeastWorkers,
	}
	if r.Repeat != nil {
		request.Repeat = new(repeat(*r.Repeat))
	}
	request.After, request.AfterAny = models.DependencyNumbers(r.After)
	request.ComputingShare, request.TaskBandwidth = r.Profile.Computing, textOf(r.Profile.Bandwidth)
	if request.Parts = each(r.Parts, partRequestOf); r.EndIfPreempted {
		request.IfPreempted = "end"
	}
	return request
}

func partRequestOf(p *models.Part) partRequest {
	return partRequest{
		p.Site, p.Hosts, p.Instances, p.Cores, textOf(p.Memory), p.GPUs, p.GPUModel, p.Class, p.Labels,
		p.CPUModel, p.Speed, p.Fabric, p.OneSubnet, textOf(p.Bandwidth), string(p.Sharing), p.Image, p.Datasets, p.Splittable,
	}
}

// change is models.Amendment as the API writes it.
type change struct {
	Name        *string      `json:"name,omitempty"     nullable:"false"`
	Start       *time.Time   `json:"start,omitempty"    nullable:"false" doc:"Moves the booking, and makes a flexible one fixed."`
	Duration    *string      `json:"duration,omitempty" nullable:"false" example:"3h"`
	Frozen      *bool        `json:"frozen,omitempty"   nullable:"false" doc:"True stops Berth from moving a flexible booking, for good."`
	MaxCost     *string      `json:"max_cost,omitempty" nullable:"false" doc:"Refuse if the booking would then cost more credits than this."`
	Scope       models.Reach `json:"scope,omitempty" enum:"one,following,all" doc:"In a series: which occurrences change. Each moves by as many days, to the same time on the clocks."`
	SkipClashes bool         `json:"skip_clashes,omitempty" doc:"Leaves the occurrences for which the change does not fit as they are."`

	read models.Amendment
}

// Resolve reads the fields that are written as text.
func (c *change) Resolve(huma.Context) []error {
	var faults faults
	c.read = models.Amendment{
		Name: c.Name, Reach: c.Scope, SkipClashes: c.SkipClashes, Freeze: c.Frozen != nil,
		Duration: parseGiven(&faults, "duration", c.Duration, models.ParseSeconds),
		MaxCost:  parseGiven(&faults, "max_cost", c.MaxCost, models.ParseCredits),
	}
	if c.Start != nil {
		c.read.Start = new(timeOf(*c.Start))
	}
	if c.Frozen != nil && !*c.Frozen {
		faults.add("frozen", "freezing cannot be undone; use true, or leave it out")
	}
	return faults
}

type faults []error

func (f *faults) add(field, message string) {
	*f = append(*f, &huma.ErrorDetail{Location: "body." + field, Message: message})
}

func parse[T any](f *faults, field, text string, parser func(string) (T, error)) T {
	value, err := parser(text)
	if err != nil {
		f.add(field, err.Error())
	}
	return value
}

func parseGiven[T any](f *faults, field string, text *string, parser func(string) (T, error)) *T {
	if text == nil {
		return nil
	}
	return new(parse(f, field, *text, parser))
}

// timeOf keeps the first second of 1970 from reading as no time at all.
func timeOf(t time.Time) models.Time { return cmp.Or(models.TimeOf(t), -1) }

// instant is nil for a time that is not set, or never comes.
func instant(t models.Time) *time.Time {
	if t == 0 || t == models.Forever {
		return nil
	}
	return new(t.UTC())
}

func windowOf(span models.Span) *window {
	if span == (models.Span{}) {
		return nil
	}
	return &window{span.Start.UTC(), span.End.UTC()}
}

func amount(credits *models.Credits) *string {
	if credits == nil {
		return nil
	}
	return new(credits.String())
}

// textOf leaves out an amount that is not set.
func textOf[T interface {
	comparable
	fmt.Stringer
}](amount T) string {
	if amount == *new(T) {
		return ""
	}
	return amount.String()
}
