package quote

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

const (
	// pastTolerance lets "now" be asked for by a clock that is a little behind.
	pastTolerance = models.Minute
	maxLabels     = 32
)

// CheckName refuses what is not text, or is too long for a name.
func CheckName(invalid *models.Invalid, field, name string) {
	if !models.IsText(name) {
		invalid.Add(field, "use text, in UTF-8")
	} else if n := utf8.RuneCountInString(name); n > models.MaxNameLength {
		invalid.Add(field, "use at most %d characters; this has %d", models.MaxNameLength, n)
	}
}

func checkDuration(invalid *models.Invalid, duration models.Seconds) {
	if duration <= 0 {
		invalid.Add("duration", "give a length of at least one second, such as 2h")
	} else if duration > models.MaxDuration {
		invalid.Add("duration", "a booking lasts at most a year (%d days); make several shorter ones", models.MaxDuration/models.Day)
	}
}

func checkStart(invalid *models.Invalid, field string, start, now models.Time) {
	if start < now.Add(-pastTolerance) {
		invalid.Add(field, "that time has passed; choose one from now on")
	}
}

func checkAmount(invalid *models.Invalid, field string, amount, least int) {
	if amount < least || amount > models.MaxAmount {
		invalid.Add(field, "use a whole number from %d to %d", least, models.MaxAmount)
	}
}

// validate checks all that can be checked without looking anything up.
func validate(req models.Request, now models.Time) error {
	var invalid models.Invalid
	CheckName(&invalid, "name", req.Name)
	CheckName(&invalid, "community", req.Community)
	CheckName(&invalid, "contract", req.Contract)
	CheckName(&invalid, "application", req.Application)
	req.CheckDetails(&invalid)
	checkRun(&invalid, req)
	checkBlock(&invalid, req)
	checkSeat(&invalid, req)
	checkAnswers(&invalid, req.Answers)
	checkProfile(&invalid, req)
	if req.Policy != "" && !slices.Contains(models.CoAllocations(), req.Policy) {
		invalid.Add("policy", "use %s, %s or %s, or leave it out", models.CloseToFiles, models.WorstFit, models.FewestSites)
	}
	if !req.Queued || req.Duration != 0 {
		checkDuration(&invalid, req.Duration)
	}
	if req.EndIfPreempted && !req.Queued {
		invalid.Add("if_preempted", "only queued work is preempted; leave this out")
	}
	CheckTiming(&invalid, req, now)
	if req.Repeat != nil && (req.Start == 0 || req.After != nil) {
		invalid.Add("repeat", "a series has fixed starts, and depends on nothing; give the first start, or leave this out")
	}
	if len(req.After) > models.MaxAfter {
		invalid.Add("after", "a booking depends on at most %d others; make them a workflow", models.MaxAfter)
	}
	switch {
	case len(req.Parts)+len(req.Pools) == 0:
		invalid.Add("parts", "ask for some hosts, instances or pools")
	case len(req.Parts) > models.MaxParts:
		invalid.Add("parts", "a booking has at most %d parts", models.MaxParts)
	case len(req.Pools) > models.MaxPools:
		invalid.Add("pools", "a booking has at most %d pools", models.MaxPools)
	default:
		for i, part := range req.Parts {
			checkPart(&invalid, fmt.Sprintf("parts[%d].", i), part)
		}
		for _, name := range slices.Sorted(maps.Keys(req.Pools)) {
			checkAmount(&invalid, "pools."+name, req.Pools[name], 1)
		}
	}
	return invalid.Err()
}

// CheckTiming refuses a start, a window or a choice of timing that cannot be.
func CheckTiming(invalid *models.Invalid, req models.Request, now models.Time) {
	earliest := max(req.Window.Start, now.Add(-pastTolerance))
	switch hasWindow := req.Window != (models.Span{}); {
	case req.Start != 0 && hasWindow:
		invalid.Add("window", "give a start or a window, not both")
	case req.Queued && (req.Urgent || hasWindow || req.Start != 0):
		invalid.Add("queued", "a queued booking starts when there is room; leave out the start, the window and urgent")
	case req.Urgent && (hasWindow || req.Start != 0):
		invalid.Add("urgent", "an urgent booking starts now; leave out the start and the window")
	case req.Queued, req.Urgent:
	case req.Start != 0:
		checkStart(invalid, "start", req.Start, now)
	case !hasWindow:
		invalid.Add("start", "give a start or a window to start in, or make it queued or urgent")
	case req.Window.End <= max(earliest, now):
		invalid.Add("window.latest_end", "the window must end after it begins, and in the future")
	case models.Seconds(req.Window.End-max(earliest, now)) < req.Duration:
		invalid.Add("window.latest_end", "what is left of the window is shorter than the booking (%s); end it later", req.Duration)
	default:
		checkStart(invalid, "window.earliest", earliest, now)
	}
}

func checkPart(invalid *models.Invalid, path string, part models.Part) {
	switch {
	case part.Hosts != 0 && part.Instances != 0:
		invalid.Add(path+"instances", "a part has whole hosts or instances; put the other in a part of its own")
	case part.Instances != 0:
		checkAmount(invalid, path+"instances", part.Instances, 1)
	default:
		checkAmount(invalid, path+"hosts", part.Hosts, 1)
	}
	checkAmount(invalid, path+"cores", part.Cores, 0)
	checkAmount(invalid, path+"gpus", part.GPUs, 0)
	if part.Memory < 0 {
		invalid.Add(path+"memory", "use a size such as 16GiB")
	}
	if part.Bandwidth < 0 || part.Bandwidth > models.MaxBandwidth {
		invalid.Add(path+"bandwidth", "use a rate such as 1Gb/s")
	}
	if !(part.Speed >= 0 && part.Speed <= models.MaxSpeed) {
		invalid.Add(path+"speed", "use a number up to %d, where an ordinary core has 1", models.MaxSpeed)
	}
	switch part.Tenancy {
	case "", models.Alone:
	case models.Shared, models.Dedicated:
		if part.Instances == 0 {
			invalid.Add(path+"sharing", "only instances are %s; ask for instances, or leave it out", part.Tenancy)
		}
	default:
		invalid.Add(path+"sharing", "use shared, dedicated or alone")
	}
	CheckName(invalid, path+"site", part.Site)
	CheckName(invalid, path+"image", part.Image)
	checkDatasets(invalid, path+"datasets", part.Datasets)
	CheckName(invalid, path+"cpu_model", part.CPUModel)
	CheckName(invalid, path+"fabric", part.Fabric)
	if len(part.Labels) > maxLabels {
		invalid.Add(path+"labels", "use at most %d labels", maxLabels)
	}
}

func checkProfile(invalid *models.Invalid, req models.Request) {
	const onlyQueued = "only queued work is placed jointly; leave this out"
	switch share := req.Profile.ComputingShare(); {
	case req.Profile.Computing != nil && !req.Queued:
		invalid.Add("computing_share", onlyQueued)
	case !(share >= 0 && share <= 1):
		invalid.Add("computing_share", "%v", models.ErrNoShare)
	}
	switch bandwidth := req.Profile.Bandwidth; {
	case bandwidth != 0 && !req.Queued:
		invalid.Add("task_bandwidth", onlyQueued)
	case bandwidth < 0 || bandwidth > models.MaxBandwidth:
		invalid.Add("task_bandwidth", "use a rate such as 100Mb/s")
	}
}
