package federation

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

const maxInstructions = 16

type applicationSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Command is short for a worker that runs one program.
	Command      check.Arguments   `yaml:"command"`
	Parameters   []parameterSpec   `yaml:"parameters"`
	Needs        []string          `yaml:"needs"`
	Master       roleSpec          `yaml:"master"`
	Worker       roleSpec          `yaml:"worker"`
	WorkersFirst string            `yaml:"workers_first"`
	Together     string            `yaml:"together"`
	Elastic      string            `yaml:"elastic"`
	Startup      string            `yaml:"startup"`
	Busy         string            `yaml:"busy"`
	Connect      map[string]string `yaml:"connect"`
	Links        []linkSpec        `yaml:"links"`
	Unguarded    string            `yaml:"unguarded"`

	ComputingShare string `yaml:"computing_share"`
	TaskBandwidth  string `yaml:"task_bandwidth"`
}

type parameterSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Default     string `yaml:"default"`
	Required    string `yaml:"required"`
}

type roleSpec struct {
	Run   string `yaml:"run"`
	Ready string `yaml:"ready"`
	Stop  string `yaml:"stop"`
}

func (spec roleSpec) check(c check.Checker) models.ApplicationRole {
	if check.Blank(spec.Run) && spec != (roleSpec{}) {
		c.In("run").Reject("", "write the shell lines that start it")
	}
	return models.ApplicationRole{Run: c.In("run").Shell(spec.Run), Ready: c.In("ready").Shell(spec.Ready), Stop: c.In("stop").Shell(spec.Stop)}
}

func (spec applicationSpec) check(c check.Checker) models.Application {
	r := models.Recipe{
		Master: spec.Master.check(c.In("master")), Worker: spec.Worker.check(c.In("worker")), Busy: c.In("busy").Shell(spec.Busy),
		WorkersFirst: c.In("workers_first").Flag(spec.WorkersFirst), Together: c.In("together").Flag(spec.Together),
		Elastic: c.In("elastic").Flag(spec.Elastic), Unguarded: c.In("unguarded").Flag(spec.Unguarded),
		Startup: c.In("startup").Length(cmp.Or(spec.Startup, "0s"), 0, models.Hour), Parameters: spec.checkParameters(c.In("parameters")),
	}
	r.Profile, r.Links = spec.checkProfile(c), checkLinks(c.In("links"), spec.Links, r.HasMaster())
	for i, program := range spec.Needs {
		r.Needs = append(r.Needs, c.In("needs").Item(i).Text(program, check.MaxDescriptionLength))
	}
	if r.Elastic && (r.WorkersFirst || r.Together) {
		c.In("elastic").Fail("workers can join only a master that starts before them: remove this, or workers_first and together")
	}
	if r.Worker.Run == "" || spec.Command != nil {
		spec.checkCommand(c.In("command"), &r)
	}
	if len(spec.Connect) > maxInstructions || len(spec.Connect) > 0 && !r.HasMaster() {
		c.In("connect").Fail("give up to %d instructions, and a master whose ready check publishes what they need", maxInstructions)
	}
	for name, text := range spec.Connect {
		r.Connect = spec.Connect
		c.In("connect").In(name).Identifier(name)
		c.In("connect").In(name).Storable(text, check.MaxArgumentLength)
	}
	return models.Application{Name: c.In("name").Name(spec.Name), Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength), Recipe: r}
}

func (spec applicationSpec) checkProfile(c check.Checker) (p models.Profile) {
	if !check.Blank(spec.ComputingShare) {
		p.Computing = new(check.Parse(c.In("computing_share"), spec.ComputingShare, models.ParseShare))
	}
	if !check.Blank(spec.TaskBandwidth) {
		p.Bandwidth = check.Parse(c.In("task_bandwidth"), spec.TaskBandwidth, models.ParseBandwidth)
	}
	return p
}

func (spec applicationSpec) checkCommand(c check.Checker, r *models.Recipe) {
	switch {
	case spec.Command == nil && r.HasMaster() && r.Together:
	case r.Worker.Run != "":
		c.Fail("give a command or a worker, not both")
	case len(c.Command(spec.Command)) > 0:
		r.Worker.Run, r.Needs = "exec", append(r.Needs, spec.Command[0])
		for _, argument := range spec.Command {
			r.Worker.Run += " " + session.Quote(argument)
		}
	}
}

func (spec applicationSpec) checkParameters(list check.Checker) (parameters []models.Parameter) {
	if len(spec.Parameters) > models.MaxParameters {
		list.Fail("use at most %d parameters", models.MaxParameters)
	}
	seen := map[string]bool{}
	for i, p := range spec.Parameters {
		c := list.Item(i)
		c.In("name").Unique(seen, p.Name)
		parameters = append(parameters, models.Parameter{
			Name: c.In("name").Identifier(p.Name), Description: c.In("description").Text(p.Description, check.MaxLineLength),
			Default: c.In("default").Text(p.Default, check.MaxDescriptionLength), Required: c.In("required").Flag(p.Required),
		})
	}
	return parameters
}

func putApplication(ctx context.Context, e *edit.Edit, application models.Application) error {
	changed, err := e.Tx.PutApplication(ctx, application)
	if changed {
		e.Note("Set application %s", application.Name)
		e.Tx.InventoryChanged()
	}
	return err
}

// applicationSpecOf writes an application so that checking the spec gives it back. A command comes out as the worker that it stood for.
func applicationSpecOf(application models.Application) applicationSpec {
	r := application.Recipe
	spec := applicationSpec{
		Name: application.Name, Description: application.Description, Needs: r.Needs, Master: roleSpec(r.Master), Worker: roleSpec(r.Worker),
		WorkersFirst: check.TextOf(r.WorkersFirst), Together: check.TextOf(r.Together), Elastic: check.TextOf(r.Elastic),
		Startup: check.TextOf(r.Startup), Busy: r.Busy, Connect: r.Connect, Unguarded: check.TextOf(r.Unguarded),
	}
	for _, p := range r.Parameters {
		spec.Parameters = append(spec.Parameters, parameterSpec{p.Name, p.Description, p.Default, check.TextOf(p.Required)})
	}
	for _, link := range r.Links {
		spec.Links = append(spec.Links, linkSpec{link.Name, link.Port, link.Path})
	}
	if r.Profile.Computing != nil {
		spec.ComputingShare = fmt.Sprint(*r.Profile.Computing)
	}
	if r.Profile.Bandwidth != 0 {
		spec.TaskBandwidth = r.Profile.Bandwidth.String()
	}
	return spec
}
