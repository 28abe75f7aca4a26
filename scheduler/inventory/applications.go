package inventory

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

const (
	maxArguments      = 256
	maxArgumentLength = 16_000
	maxInstructions   = 16
)

// Parameters and instructions become variables and keys, in any language.
var identifier = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

type applicationSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Command is short for a worker that runs one program.
	Command    arguments `yaml:"command"`
	Parameters []struct {
		Name        string `yaml:"name"`
		Description string `yaml:"description"`
		Default     string `yaml:"default"`
		Required    string `yaml:"required"`
	} `yaml:"parameters"`
	Needs        []string          `yaml:"needs"`
	Master       roleSpec          `yaml:"master"`
	Worker       roleSpec          `yaml:"worker"`
	WorkersFirst string            `yaml:"workers_first"`
	Together     string            `yaml:"together"`
	Elastic      string            `yaml:"elastic"`
	Startup      string            `yaml:"startup"`
	Busy         string            `yaml:"busy"`
	Connect      map[string]string `yaml:"connect"`
	Unguarded    string            `yaml:"unguarded"`

	ComputingShare string `yaml:"computing_share"`
	TaskBandwidth  string `yaml:"task_bandwidth"`
}

type roleSpec struct {
	Run   string `yaml:"run"`
	Ready string `yaml:"ready"`
	Stop  string `yaml:"stop"`
}

// shell reads lines for bash.
func (c checker) shell(text string) string {
	text = c.text(text, maxArgumentLength)
	if _, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		c.fail("bash cannot read this (%s): mend it, counting lines from its first", err)
	}
	return text
}

func (c checker) identifier(text string) string {
	if !identifier.MatchString(text) {
		c.reject(text, "write up to 32 small letters, digits and underscores, beginning with a letter")
	}
	return text
}

func (spec roleSpec) check(c checker) models.ApplicationRole {
	if blank(spec.Run) && spec != (roleSpec{}) {
		c.in("run").reject("", "write the shell lines that start it")
	}
	return models.ApplicationRole{Run: c.in("run").shell(spec.Run), Ready: c.in("ready").shell(spec.Ready), Stop: c.in("stop").shell(spec.Stop)}
}

func (spec applicationSpec) check(c checker) models.Application {
	r := models.Recipe{
		Master: spec.Master.check(c.in("master")), Worker: spec.Worker.check(c.in("worker")), Busy: c.in("busy").shell(spec.Busy),
		WorkersFirst: c.in("workers_first").flag(spec.WorkersFirst), Together: c.in("together").flag(spec.Together),
		Elastic: c.in("elastic").flag(spec.Elastic), Unguarded: c.in("unguarded").flag(spec.Unguarded),
		Startup: c.in("startup").length(cmp.Or(spec.Startup, "0s"), 0, models.Hour), Parameters: spec.checkParameters(c.in("parameters")),
	}
	r.Profile = spec.checkProfile(c)
	for i, program := range spec.Needs {
		r.Needs = append(r.Needs, c.in("needs").item(i).text(program, maxDescriptionLength))
	}
	if r.Elastic && (r.WorkersFirst || r.Together) {
		c.in("elastic").fail("workers can join only a master that starts before them: remove this, or workers_first and together")
	}
	if r.Worker.Run == "" || spec.Command != nil {
		spec.checkCommand(c.in("command"), &r)
	}
	if len(spec.Connect) > maxInstructions || len(spec.Connect) > 0 && !r.HasMaster() {
		c.in("connect").fail("give up to %d instructions, and a master whose ready check publishes what they need", maxInstructions)
	}
	for name, text := range spec.Connect {
		r.Connect = spec.Connect
		c.in("connect").in(name).identifier(name)
		c.in("connect").in(name).storable(text, maxArgumentLength)
	}
	return models.Application{Name: c.in("name").name(spec.Name), Description: c.in("description").text(spec.Description, maxDescriptionLength), Recipe: r}
}

func (spec applicationSpec) checkProfile(c checker) (p models.Profile) {
	if !blank(spec.ComputingShare) {
		p.Computing = new(parsed(c.in("computing_share"), spec.ComputingShare, models.ParseShare))
	}
	if !blank(spec.TaskBandwidth) {
		p.Bandwidth = parsed(c.in("task_bandwidth"), spec.TaskBandwidth, models.ParseBandwidth)
	}
	return p
}

func (spec applicationSpec) checkCommand(c checker, r *models.Recipe) {
	switch {
	case spec.Command == nil && r.HasMaster() && r.Together:
	case r.Worker.Run != "":
		c.fail("give a command or a worker, not both")
	case len(c.command(spec.Command)) > 0:
		r.Worker.Run, r.Needs = "exec", append(r.Needs, spec.Command[0])
		for _, argument := range spec.Command {
			r.Worker.Run += " " + session.Quote(argument)
		}
	}
}

// command reads a program with its arguments.
func (c checker) command(command arguments) []string {
	switch {
	case len(command) == 0 || blank(command[0]):
		c.reject("", `write the program and each argument as a list, such as [sleep, "60"]`)
	case len(command) > maxArguments:
		c.fail("use at most %d arguments: put the rest in a script", maxArguments)
	}
	for i, argument := range command {
		c.item(i).storable(argument, maxArgumentLength)
	}
	return command
}

func (spec applicationSpec) checkParameters(list checker) (parameters []models.Parameter) {
	if len(spec.Parameters) > models.MaxParameters {
		list.fail("use at most %d parameters", models.MaxParameters)
	}
	seen := map[string]bool{}
	for i, p := range spec.Parameters {
		c := list.item(i)
		c.in("name").once(seen, p.Name)
		parameters = append(parameters, models.Parameter{
			Name: c.in("name").identifier(p.Name), Description: c.in("description").text(p.Description, maxLineLength),
			Default: c.in("default").text(p.Default, maxDescriptionLength), Required: c.in("required").flag(p.Required),
		})
	}
	return parameters
}

func (e *edit) putApplication(ctx context.Context, application models.Application) error {
	changed, err := e.tx.PutApplication(ctx, application)
	if changed {
		e.note("Set application %s", application.Name)
		e.tx.InventoryChanged()
	}
	return err
}
