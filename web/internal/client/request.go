package client

import "time"

// request is the API's.
type request struct {
	terms
	Start    time.Time      `json:"start,omitzero"`
	Window   window         `json:"window,omitzero"`
	Duration string         `json:"duration,omitempty"`
	Parts    []part         `json:"parts,omitempty"`
	Pools    map[string]int `json:"pools,omitempty"`
	Script   string         `json:"script,omitempty"`
	UserData string         `json:"user_data,omitempty"`
	Repeat   repeat         `json:"repeat,omitzero"`
}

type window struct {
	Earliest  time.Time `json:"earliest"`
	LatestEnd time.Time `json:"latest_end"`
}

type repeat struct {
	Rule        string `json:"rrule"`
	TimeZone    string `json:"time_zone"`
	SkipClashes bool   `json:"skip_clashes,omitempty" name:"skip-clashes"`
	Alike       bool   `json:"alike,omitempty" name:"alike"`
}

// terms are the fields that are the same as flags and in the API.
type terms struct {
	Queued         bool              `json:"queued,omitempty" name:"queued" group:"When" help:"Best effort: it runs when there is room."`
	Urgent         bool              `json:"urgent,omitempty" name:"urgent" group:"When" help:"Now, or as soon as preemptible work has stopped."`
	IfPreempted    string            `json:"if_preempted,omitempty" name:"if-preempted" group:"When" placeholder:"queue|end" help:"For queued work. Default: queue."`
	After          []string          `json:"after,omitempty" name:"after" group:"When" placeholder:"ID" predictor:"bookings" help:"Bookings that must succeed first."`
	AfterAny       []string          `json:"after_any,omitempty" name:"after-any" group:"When" placeholder:"ID" predictor:"bookings" help:"Bookings that must end first, in any way."`
	Application    string            `json:"application,omitempty" name:"application" group:"To run" placeholder:"NAME" predictor:"applications" help:"Such as dask or mpi."`
	Parameters     map[string]string `json:"parameters,omitempty" name:"parameter" mapsep:"none" group:"To run" placeholder:"NAME=VALUE" help:"For the application. Repeat it for more."`
	SetUp          string            `json:"setup,omitempty" name:"setup" group:"To run" placeholder:"LINES" help:"Shell lines that run first, such as module load."`
	Directory      string            `json:"directory,omitempty" name:"directory" group:"To run" placeholder:"PATH" help:"Where it runs."`
	LeastWorkers   int               `json:"least_workers,omitempty" name:"least-workers" group:"To run" placeholder:"N" help:"Start with so few, if others fail."`
	ComputingShare *float64          `json:"computing_share,omitempty" name:"computing-share" group:"To run" placeholder:"0..1" help:"For queued work: the share of its time that faster hosts shorten."`
	TaskBandwidth  string            `json:"task_bandwidth,omitempty" name:"task-bandwidth" group:"To run" placeholder:"RATE" help:"For queued work: what each host sends to the others."`
	Policy         string            `json:"policy,omitempty" name:"policy" group:"What" placeholder:"NAME" help:"Chooses the sites: close-to-files, worst-fit or fewest-sites."`
	Name           string            `json:"name,omitempty" name:"name" placeholder:"TEXT" help:"What to call it."`
	Community      string            `json:"community,omitempty" name:"community" placeholder:"NAME" help:"Needed only if you have several."`
	Contract       string            `json:"contract,omitempty" name:"contract" placeholder:"NAME" predictor:"contracts" help:"Default: the community's."`
	MaxCost        string            `json:"max_cost,omitempty" name:"max-cost" placeholder:"CREDITS" help:"Refuse if it would cost more."`
}

// part is also the same as flags and in the API. Its counts are pointers, so that a 0 is refused and not left out.
type part struct {
	Site       string   `json:"site,omitempty" name:"site" placeholder:"NAME" predictor:"sites" help:"Default: Berth chooses."`
	Hosts      *int     `json:"hosts,omitempty" name:"hosts" placeholder:"N" help:"Whole hosts."`
	Instances  *int     `json:"instances,omitempty" name:"instances" placeholder:"N" help:"Slices of shared hosts."`
	Cores      *int     `json:"cores,omitempty" name:"cores" placeholder:"N" help:"For each instance, or the least for each host."`
	Memory     string   `json:"memory,omitempty" name:"memory" placeholder:"SIZE" help:"Likewise, such as 16GiB."`
	GPUs       int      `json:"gpus,omitempty" name:"gpus" placeholder:"N" help:"Likewise."`
	Bandwidth  string   `json:"bandwidth,omitempty" name:"bandwidth" placeholder:"RATE" help:"Likewise, such as 1Gb/s."`
	GPUModel   string   `json:"gpu_model,omitempty" name:"gpu-model" placeholder:"NAME" help:"Such as A100."`
	CPUModel   string   `json:"cpu_model,omitempty" name:"cpu-model" placeholder:"TEXT" help:"Some of the model's name."`
	Class      string   `json:"class,omitempty" name:"class" placeholder:"NAME" help:"One of the site's classes."`
	Labels     []string `json:"labels,omitempty" name:"label" placeholder:"NAME" help:"Each host must have them all."`
	Speed      float64  `json:"speed,omitempty" name:"speed" placeholder:"N" help:"The least, where an ordinary core has 1."`
	Fabric     string   `json:"fabric,omitempty" name:"fabric" placeholder:"NAME" help:"Such as infiniband."`
	OneSubnet  bool     `json:"one_subnet,omitempty" name:"one-subnet" help:"Keep the hosts to one subnet."`
	Sharing    string   `json:"sharing,omitempty" name:"sharing" placeholder:"HOW" help:"For instances: shared, dedicated or alone."`
	Image      string   `json:"image,omitempty" name:"image" placeholder:"NAME[@VERSION]" predictor:"images" help:"What the machines boot."`
	Datasets   []string `json:"datasets,omitempty" name:"dataset" placeholder:"NAME" predictor:"datasets" help:"Those that it reads."`
	Splittable bool     `json:"splittable,omitempty" name:"splittable" help:"It may span sites if no one has room."`
}
