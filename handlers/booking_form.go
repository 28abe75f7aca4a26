package handlers

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// requestForm reads the booking form. Its first thing has the fields "what",
// "count" and so on; further parts have "what2", "count2" and so on.
type requestForm struct {
	*form.Reader
	request models.Request
	// fields gives the form's name for each field that the service may name.
	fields map[string]string
	// lastPart is the highest number of a part that is filled in.
	lastPart int
}

func readRequest(r *form.Reader, now models.Time) *requestForm {
	f := &requestForm{Reader: r, lastPart: 1, fields: map[string]string{
		"parts": "what", "community": "contract", "window": "earliest", "window.earliest": "earliest", "window.latest_end": "latest_end",
	}}
	f.request = models.Request{
		For: r.Text("for"), Name: r.Text("name"), Community: r.Text("community"), Contract: r.Text("contract"), Policy: models.CoAllocation(r.Text("policy")),
		Details: models.Details{Application: r.Text("application"), UserData: r.Lines("user_data")},
		MaxCost: r.Credits("max_cost"), Pools: map[string]int{},
	}
	r.Require("what")
	for number := 1; number <= models.MaxParts; number++ {
		f.readThing(number)
	}
	for _, field := range slices.Sorted(maps.Keys(r.Values)) {
		if pool, ok := strings.CutPrefix(field, views.PoolField("")); ok && r.Values.Get(field) != "0" {
			f.addPool(pool, field)
		}
	}
	f.readRun()
	f.readBlock()
	f.readAnswers()
	f.readDependencies()
	f.readTiming(now)
	f.readRepeat()
	return f
}

func partSuffix(number int) string {
	if number == 1 {
		return ""
	}
	return strconv.Itoa(number)
}

func (f *requestForm) readThing(number int) {
	suffix := partSuffix(number)
	if f.Values.Get("what"+suffix) == "" {
		return
	}
	f.lastPart = number
	what := form.Parse(f.Reader, "what"+suffix, views.ParseWhat)
	f.Require("count" + suffix)
	if what.Pool != "" {
		f.addPool(what.Pool, "count"+suffix)
		return
	}
	part := f.readPart(suffix)
	part.Site, part.Class = what.Site, what.Class
	path := "parts[" + strconv.Itoa(len(f.request.Parts)) + "]"
	for field, name := range map[string]string{"": "what", ".site": "what", ".class": "what", ".hosts": "count", ".instances": "count", ".image": "image", ".datasets": "datasets", ".sharing": "take"} {
		f.fields[path+field] = name + suffix
	}
	for _, name := range views.PartDetails() {
		f.fields[path+"."+name] = name + suffix
	}
	f.request.Parts = append(f.request.Parts, part)
}

func (f *requestForm) readPart(suffix string) models.Part {
	part := models.Part{
		Hosts: f.Int("count" + suffix), Image: f.Text("image" + suffix), Datasets: f.readDatasets("datasets" + suffix), Splittable: f.Checked("splittable" + suffix),
		Size: models.Size{
			Cores: f.Int("cores" + suffix), Memory: f.Bytes("memory" + suffix),
			Bandwidth: form.Parse(f.Reader, "bandwidth"+suffix, models.ParseBandwidth),
		},
		GPUModel: f.Text("gpu_model" + suffix), CPUModel: f.Text("cpu_model" + suffix), Speed: form.Parse(f.Reader, "speed"+suffix, parseSpeed),
		Fabric: f.Text("fabric" + suffix), OneSubnet: f.Checked("one_subnet" + suffix),
		Labels: strings.Fields(strings.ReplaceAll(f.Text("labels"+suffix), ",", " ")),
	}
	part.GPUs, part.PerGPU = readGPUs(f.Reader, "gpus"+suffix)
	if take := f.Text("take" + suffix); take != "" {
		part.Hosts, part.Instances = 0, part.Hosts
		if take != takeShared {
			part.Tenancy = models.Tenancy(take)
		}
	}
	return part
}

// takeShared is the "take" of plain instances. Others are named by their sharing.
const takeShared = "instances"

func parseSpeed(text string) (float64, error) {
	speed, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("write a number, such as 1.3")
	}
	return speed, nil
}

func (f *requestForm) addPool(pool, field string) {
	if f.Text(field) == "" {
		return
	}
	if _, twice := f.request.Pools[pool]; twice {
		f.Invalid.Add(field, "%s is already asked for above; give its amount once", pool)
		return
	}
	f.request.Pools[pool], f.fields["pools."+pool] = f.Int(field), field
}

// readRun takes only the fields of what was chosen to run, since the form has those of every application.
func (f *requestForm) readRun() {
	req, run := &f.request, &f.request.Run
	if req.Application == "" {
		return
	}
	run.SetUp, run.Directory, run.LeastWorkers = f.Lines("setup"), f.Text("directory"), f.Int("least_workers")
	run.Inputs = strings.FieldsFunc(f.Lines("inputs"), func(r rune) bool { return r == '\n' || r == '\r' })
	if req.Application == views.OwnScript {
		f.Require("script")
		req.Application, run.Script = "", f.Lines("script")
		return
	}
	f.fields["script"] = "application"
	for field := range f.Values {
		if name, ok := strings.CutPrefix(field, views.ParameterField(req.Application, "")); ok {
			f.fields["parameters."+name] = field
			if f.Text(field) != "" {
				if run.Parameters == nil {
					run.Parameters = map[string]string{}
				}
				run.Parameters[name] = f.Text(field)
			}
		}
	}
}

func (f *requestForm) readDependencies() {
	for _, field := range []string{"after", "after_any"} {
		for text := range strings.FieldsSeq(strings.ReplaceAll(f.Text(field), ",", " ")) {
			id, err := models.ParseBookingNumber(text)
			if err != nil {
				f.Invalid.Add(field, "%s", err)
				break
			}
			f.request.After = append(f.request.After, models.Dependency{AfterID: id, AnyEnd: field == "after_any"})
		}
	}
}

// readTiming lets a link give an end in place of a length, and leave "when" to be inferred.
func (f *requestForm) readTiming(now models.Time) {
	when := f.Text("when")
	switch {
	case when == views.WhenAt, when == "" && f.Values.Has("start"):
		f.Values.Set("when", views.WhenAt)
		f.Require("start")
		f.request.Start = f.Time("start")
	case when == views.WhenWindow, when == "" && f.Values.Has("latest_end"):
		f.Values.Set("when", views.WhenWindow)
		f.Require("latest_end")
		f.request.Window = models.Span{Start: cmp.Or(f.Time("earliest"), now), End: f.Time("latest_end")}
	case when == views.WhenQueued:
		f.request.Queued, f.request.EndIfPreempted = true, f.Text("if_preempted") == views.EndIfPreempted
		f.request.Profile = readProfile(f.Reader)
		if f.Text("duration") == "" {
			return
		}
	case when == views.WhenUrgent:
		f.request.Urgent = true
	default:
		f.Values.Set("when", views.WhenSoon)
	}
	if f.request.Inside != 0 && f.Text("duration") == "" {
		return // It lasts as long as its block.
	}
	f.request.Duration = readLength(f.Reader, cmp.Or(f.request.Start, now))
	if f.request.Queued && f.request.Duration == 0 && f.Invalid.For("duration") == "" {
		f.Invalid.Add("duration", "give a length, or leave this empty for no end")
	}
}

// readLength takes the time from a start to the form's "end", if there is one, as its "duration".
func readLength(r *form.Reader, start models.Time) models.Seconds {
	if end := r.Time("end"); end != 0 {
		r.Values.Set("duration", models.LengthText(models.Seconds(end-start)))
		r.Notes["duration"] = r.Notes["end"]
	}
	r.Require("duration")
	return r.Length("duration")
}

// rejected puts the service's messages at the form's fields, where none is there yet.
func (f *requestForm) rejected(err error) bool {
	invalid, ok := errors.AsType[models.Invalid](err)
	for _, problem := range invalid {
		if field := cmp.Or(f.fields[problem.Field], problem.Field); f.Invalid.For(field) == "" {
			f.Invalid.Add(field, "%s", problem.Message)
		}
	}
	return ok
}

// requestValues fills in the booking form so that readRequest gives the request again.
func requestValues(req models.Request) url.Values {
	values := url.Values{}
	set := func(name, value string) {
		if value != "" && value != "0" {
			values.Set(name, value)
		}
	}
	for i, part := range req.Parts {
		for name, value := range partValues(part) {
			set(name+partSuffix(i+1), value)
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(req.Pools)) {
		field := views.PoolField(pool)
		if !values.Has("what") {
			field = "count"
			set("what", views.What{Pool: pool}.String())
		}
		set(field, strconv.Itoa(req.Pools[pool]))
	}
	after, afterAny := models.DependencyNumbers(req.After)
	texts := map[string]string{
		"after": strings.Join(after, ", "), "after_any": strings.Join(afterAny, ", "),
		"for": req.For, "name": req.Name, "contract": req.Contract, "policy": string(req.Policy), "application": req.Application, "user_data": req.UserData,
		"script": req.Run.Script, "setup": req.Run.SetUp, "directory": req.Run.Directory, "inputs": strings.Join(req.Run.Inputs, "\n"),
	}
	if req.Run.Script != "" {
		texts["application"] = views.OwnScript
	}
	for name, value := range req.Run.Parameters {
		texts[views.ParameterField(req.Application, name)] = value
	}
	set("least_workers", strconv.Itoa(req.Run.LeastWorkers))
	for name, text := range texts {
		if text != "" {
			values.Set(name, text)
		}
	}
	for key, answer := range req.Answers {
		values.Set(views.AnswerField(key), answer)
	}
	setBlock(values, req)
	setTiming(values, req)
	setRepeat(values, req.Repeat)
	return values
}

func setTiming(values url.Values, req models.Request) {
	for name, t := range map[string]models.Time{"start": req.Start, "earliest": req.Window.Start, "latest_end": req.Window.End} {
		if t != 0 {
			values.Set(name, t.String())
		}
	}
	values.Set("duration", "")
	if req.Duration > 0 {
		values.Set("duration", models.LengthText(req.Duration))
	}
	switch {
	case req.Urgent:
		values.Set("when", views.WhenUrgent)
	case req.Queued:
		values.Set("when", views.WhenQueued)
	}
	if req.EndIfPreempted {
		values.Set("if_preempted", views.EndIfPreempted)
	}
	setProfile(values, req.Profile)
}

func partValues(part models.Part) map[string]string {
	values := map[string]string{
		"what": views.What{Site: part.Site, Class: part.Class}.String(), "count": strconv.Itoa(part.Hosts + part.Instances), "image": part.Image,
		"cores": strconv.Itoa(part.Cores), "gpus": part.GPUCount().String(), "gpu_model": part.GPUModel, "cpu_model": part.CPUModel,
		"speed": strconv.FormatFloat(part.Speed, 'g', -1, 64), "fabric": part.Fabric, "labels": strings.Join(part.Labels, ", "),
		"datasets": strings.Join(part.Datasets, ", "),
	}
	if part.Splittable {
		values["splittable"] = "on"
	}
	if part.Memory > 0 {
		values["memory"] = part.Memory.String()
	}
	if part.Bandwidth > 0 {
		values["bandwidth"] = part.Bandwidth.String()
	}
	if part.OneSubnet {
		values["one_subnet"] = "on"
	}
	if part.Instances > 0 {
		values["take"] = cmp.Or(string(part.Tenancy), takeShared)
	}
	return values
}

// readAnswers leaves out those that were not given, and all if the form no longer asks for a pool.
func (f *requestForm) readAnswers() {
	for field := range f.Values {
		if key, ok := strings.CutPrefix(field, views.AnswerField("")); ok && f.Text(field) != "" && len(f.request.Pools) > 0 {
			if f.request.Answers == nil {
				f.request.Answers = map[string]string{}
			}
			f.request.Answers[key] = f.Text(field)
		}
	}
}
