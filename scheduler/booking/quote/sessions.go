package quote

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// CheckText refuses what is not text, or is longer than a limit.
func CheckText(invalid *models.Invalid, field, text string, limit models.Bytes) {
	if len(text) > int(limit) || !models.IsText(text) {
		invalid.Add(field, "use text of at most %s", limit)
	}
}

func checkRun(invalid *models.Invalid, req models.Request) {
	run := req.Run
	CheckText(invalid, "script", run.Script, models.MaxScript)
	CheckText(invalid, "setup", run.SetUp, models.MaxSetUp)
	CheckText(invalid, "directory", run.Directory, models.MaxParameter)
	for _, name := range slices.Sorted(maps.Keys(run.Parameters)) {
		CheckText(invalid, "parameters."+name, run.Parameters[name], models.MaxParameter)
	}
	checkInputs(invalid, run.Inputs)
	workers := slotsOf(req.Parts)
	switch {
	case req.Application != "" && run.Script != "":
		invalid.Add("script", "give an application or a script, not both")
	case req.Application == "" && len(run.Parameters) > 0, !req.HasProgram() && (run.DependsOnMember() || run.LeastWorkers != 0):
		invalid.Add("application", "parameters, set-up lines, a directory, inputs and a least number of workers are for an application; choose one")
	case !req.IsSession():
	case workers == 0:
		invalid.Add("parts", "a session needs some hosts or instances to run on")
	case workers > MaxWorkers:
		invalid.Add("parts", "a session has at most %d workers", MaxWorkers)
	case run.LeastWorkers < 0 || run.LeastWorkers > workers:
		invalid.Add("least_workers", "use a number up to the %d asked for, or leave it out", workers)
	}
}

func slotsOf(parts []models.Part) (slots int) {
	for _, part := range parts {
		slots += part.Hosts + part.Instances
	}
	return slots
}

// MaxWorkers bounds a session, each of whose workers is watched on its own.
const MaxWorkers = 1000

// withUnixLines mends a script that was saved on Windows.
func withUnixLines(run models.Run) models.Run {
	mend := strings.NewReplacer("\r\n", "\n", "\ufeff", "")
	run.Script, run.SetUp = mend.Replace(run.Script), mend.Replace(run.SetUp)
	return run
}

// resolveApplication finds what the order runs, and checks all that it says about that.
func (o *Order) resolveApplication(inv *models.Inventory) error {
	if o.Application == "" {
		return o.goToInputs(inv)
	}
	application := session.Named(inv, o.Application)
	if application == nil {
		var names []string
		for _, known := range Runnable(inv) {
			names = append(names, known.Name)
		}
		return models.InvalidField("application", "there is no application %q; leave it out, or choose from: %.300s", o.Application, strings.Join(names, ", "))
	}
	if application.Recipe.Unguarded && !o.canBePrivate(inv) {
		if instead := session.Named(inv, application.Recipe.Otherwise); instead != nil {
			application, o.Application = instead, instead.Name
		}
	}
	o.recipe = application.Recipe
	var invalid models.Invalid
	o.checkParameters(&invalid)
	if o.IsBlock() {
		o.recipe.Startup = 0 // Its members' sessions start up inside it.
		return invalid.Err()
	}
	if o.recipe.OnePart && len(o.Parts) > 1 {
		invalid.Add("application", "%s runs within one part; ask for all its workers in the first", o.Application)
	}
	if o.recipe.OneHost {
		o.gatherOnOneHost(&invalid)
	}
	if invalid != nil {
		return invalid
	}
	return o.goToInputs(inv)
}

// canBePrivate reports whether every part could be at a site whose network is private.
func (o *Order) canBePrivate(inv *models.Inventory) bool {
	private := func(site models.Site) bool { return site.Runs(o.Application) && site.Settings.Sessions.PrivateNetwork }
	return !slices.ContainsFunc(o.Parts, func(part models.Part) bool {
		if site := inv.SiteNamed(part.Site); site != nil {
			return site.Runs(o.Application) && !private(*site)
		}
		return !slices.ContainsFunc(inv.Sites, private)
	})
}

func (o *Order) checkParameters(invalid *models.Invalid) {
	var known []string
	for _, parameter := range o.recipe.Parameters {
		known = append(known, parameter.Name)
		if parameter.Required && o.Run.Parameters[parameter.Name] == "" {
			invalid.Add("parameters."+parameter.Name, "%s needs this", o.Application)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Run.Parameters)) {
		if !slices.Contains(known, name) {
			invalid.Add("parameters."+name, "%s has no such parameter; it has %d: %s", o.Application, len(known), strings.Join(known, ", "))
		}
	}
}

// gatherOnOneHost turns many small instances into one large one.
func (o *Order) gatherOnOneHost(invalid *models.Invalid) {
	if len(o.Parts) > 1 || o.Parts[0].WholeHosts() > 1 {
		several := "book a site whose operator has declared its network private"
		if o.recipe.IsPersonal() {
			several = "choose jupyter-dask"
		}
		invalid.Add("application", "%s runs on one host; to use several, %s", o.Application, several)
		return
	}
	part := o.Parts[0]
	if n := part.Instances; n > 1 {
		part.Instances, part.Cores, part.Memory, part.GPUs = 1, n*part.Cores, models.Bytes(n)*part.Memory, n*part.GPUs
	}
	o.Parts, o.Run.LeastWorkers = []models.Part{part}, 0
}

// Runnable lists the applications that some site has.
func Runnable(inv *models.Inventory) []models.Application {
	return slices.DeleteFunc(session.Applications(inv), func(a models.Application) bool {
		return !slices.ContainsFunc(inv.Sites, func(site models.Site) bool { return site.Runs(a.Name) })
	})
}

// startup is how long before the start the application is launched. A template allows for
// a busy site, so a fixed start that is nearer is still taken, with as little as a fifth of that.
func (g gate) startup(site *models.Site) models.Seconds {
	usual := g.recipe.Startup
	// A machine is told of the master as it boots, or the master of its workers, so one role boots after the other.
	if site.Driver.Boots() && g.recipe.HasMaster() && (len(g.Parts) > 1 || slices.ContainsFunc(g.Parts, func(p models.Part) bool { return p.Hosts+p.Instances > 1 })) {
		usual += site.Boot()
	}
	switch {
	case !site.Runs(g.Application):
		return 0
	case g.Start > g.now && !g.unhurried:
		return min(usual, max(usual/5, models.Seconds(g.Start-g.now)-site.Boot()))
	default:
		return usual
	}
}

func (o *Order) runs() string {
	if o.Application == "" {
		return "a member's script"
	}
	return o.Application
}

// namedSites are those of the parts that name one where the session runs. Its other parts are only held.
func (g gate) namedSites() (sites []*models.Site) {
	for _, part := range g.Parts {
		if site := g.snapshot.Inventory.SiteNamed(part.Site); site != nil && site.Runs(g.Application) {
			sites = append(sites, site)
		}
	}
	return sites
}

// admitSession checks the sites that a session names.
func (g gate) admitSession(invalid *models.Invalid) {
	named := g.namedSites()
	running := len(named)
	for _, part := range g.Parts {
		if part.Site == "" {
			running++
		}
	}
	field := "application"
	if g.Application == "" {
		field = "script"
	}
	for i, site := range named {
		if why := g.cannotRunBeside(site, named[:i]); why != "" {
			invalid.Add(field, "%s", why)
			return
		}
	}
	can := slices.IndexFunc(g.snapshot.Inventory.Sites, func(site models.Site) bool { return site.Runs(g.Application) })
	switch {
	case can < 0:
		invalid.Add(field, "no site here runs %s; leave it out", g.runs())
	case running == 0:
		invalid.Add(field, "it needs hosts at a site that runs %s, such as %s", g.runs(), g.snapshot.Inventory.Sites[can].Name)
	case running > 1 && g.recipe.Together && g.recipe.HasMaster():
		invalid.Add(field, "%s runs on a single part; join the parts into one", g.Application)
	}
}

// cannotJoin says why a part that names no site may not go to one, if it may not. Where there are several such
// parts, the sites are taken in order, so that all that are open can run the session together.
func (g gate) cannotJoin(site *models.Site) string {
	others := g.namedSites()
	sites := g.snapshot.Inventory.Sites
	for i := 0; !g.oneSite() && sites[i].ID != site.ID; i++ {
		if g.barred(sites[i].Name) == "" && g.cannotRunBeside(&sites[i], others) == "" {
			others = append(others, &sites[i])
		}
	}
	return g.cannotRunBeside(site, others)
}

// workers counts the slots of the parts that are not merely held.
func (g gate) workers() int {
	return slotsOf(slices.DeleteFunc(slices.Clone(g.Parts), func(part models.Part) bool {
		named := g.snapshot.Inventory.SiteNamed(part.Site)
		return named != nil && !named.Runs(g.Application)
	}))
}

func (g gate) cannotRunBeside(site *models.Site, others []*models.Site) string {
	switch {
	case !site.Runs(g.Application):
		return fmt.Sprintf("%s does not run %s; choose another site", site.Name, g.runs())
	case g.Run.HasMembersCode() && !site.Driver.RunsMembersCode():
		return fmt.Sprintf("%s does not run members' own lines; leave out the set-up and the directory, or choose another site", site.Name)
	case g.Run.SetUp == "" && site.Lacks(g.Application, &g.recipe) != "":
		return fmt.Sprintf("%s has no %s; choose another site, or give set-up lines that put your own on the PATH", site.Name, site.Lacks(g.Application, &g.recipe))
	case site.IsolatesGuests() && g.recipe.IsPersonal():
		return fmt.Sprintf("the machines of %s can be reached only by SSH, so %s cannot be opened there; choose another site", site.Name, g.Application)
	case site.IsolatesGuests() && g.recipe.HasMaster() && g.workers() > 1:
		return fmt.Sprintf("the machines of %s cannot reach each other, so %s can have only one there; ask for one larger machine, or choose another site", site.Name, g.Application)
	case g.recipe.Unguarded && !site.Settings.Sessions.PrivateNetwork:
		return fmt.Sprintf("%s admits anyone who can reach it, and the network of %s is not declared private; choose another site", g.Application, site.Name)
	}
	for _, other := range others {
		switch {
		case site.Driver == models.DriverLocal && other.Driver == models.DriverLocal && site.Settings.Local.Worker != other.Settings.Local.Worker:
			return fmt.Sprintf("%s and %s run applications on different workers; book them separately", other.Name, site.Name)
		case g.recipe.HasMaster() && !site.Reaches(other):
			return fmt.Sprintf("%s and %s are not declared to reach each other, so one session cannot span them; use one of the two", other.Name, site.Name)
		}
	}
	return ""
}
