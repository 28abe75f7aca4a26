package session

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/berth-portal/berth/models"
)

//go:embed launch.sh
var launchScript string

// Quote makes one word of any text, for bash.
func Quote(text string) string {
	// Only a NUL cannot be quoted, and no text that Berth stores has one.
	quoted, _ := syntax.Quote(text, syntax.LangBash)
	return quoted
}

// variable names one in the environment: "BERTH_LICENCE_FLOW_3D".
func variable(prefix, name string) string {
	return prefix + strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
}

// script is launch.sh after its settings. Everything is in a quoted variable, so no text is ever read as code.
func (s *Session) script(i int) string {
	var script strings.Builder
	assign := func(prefix string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] != "" || prefix != "" {
				fmt.Fprintf(&script, "%s%s=%s\n", prefix, name, Quote(values[name]))
			}
		}
	}
	assign("export ", s.environment(i))
	r := s.Recipe
	settings := map[string]string{
		"berth_roles": strings.Join(s.roles(i), " "), "berth_needs": strings.Join(r.Needs, "\n"),
		"berth_site_setup": s.units[i].site.Settings.Sessions.SetUp, "berth_setup": s.Run.SetUp, "berth_directory": s.Run.Directory,
		"berth_run_folder": s.ownFolder(s.units[i].site),
		"berth_script":     s.Run.Script, "berth_certificate": s.Keys.Certificate, "berth_key": s.Keys.Key, "berth_token": s.Keys.Token,
		"berth_worker_run": r.Worker.Run, "berth_worker_ready": r.Worker.Ready, "berth_worker_stop": r.Worker.Stop,
	}
	if i == 0 {
		maps.Copy(settings, map[string]string{
			"berth_master_run": r.Master.Run, "berth_master_ready": r.Master.Ready, "berth_master_stop": r.Master.Stop, "berth_busy": r.Busy,
		})
	}
	assign("", settings)
	return script.String() + "berth_inputs=" + s.inputList() + "\n" + launchScript
}

// roles are those that a unit starts, in order.
func (s *Session) roles(i int) []string {
	switch {
	case i > 0 || !s.Recipe.HasMaster():
		return []string{"worker"}
	case s.units[i].together || s.Recipe.Worker.Run == "":
		return []string{"master"}
	case s.Recipe.WorkersFirst:
		return []string{"worker", "master"}
	}
	return []string{"master", "worker"}
}

func (s *Session) environment(i int) map[string]string {
	u := s.units[i]
	slot, part, host := u.first(), s.Parts[u.first().Part], s.Inventory.Host(u.first().HostID)
	size := part.Size
	if part.Hosts > 0 {
		size = host.Size
	}
	var hosts []string
	for _, slot := range u.slots {
		hosts = append(hosts, s.Inventory.Host(slot.HostID).Name)
	}
	environment := licenceEnvironment(s.Inventory, s.Pools)
	maps.Copy(environment, map[string]string{
		"BERTH_BOOKING": s.ID.String(), "BERTH_BOOKING_UID": s.UID, "BERTH_SITE": u.site.Name, "BERTH_DRIVER": string(u.site.Driver),
		"BERTH_HOST": host.Name, "BERTH_HOSTS": strings.Join(hosts, ","), "BERTH_PART": strconv.Itoa(slot.Part), "BERTH_RANK": strconv.Itoa(slot.Rank),
		"BERTH_RANKS": strconv.Itoa(part.Hosts + part.Instances), "BERTH_WORKERS": strconv.Itoa(s.Workers()),
		"BERTH_CORES": strconv.Itoa(size.Cores), "BERTH_MEMORY": strconv.FormatInt(int64(size.Memory), 10),
	})
	if s.Run.Runs > 0 {
		environment["BERTH_RUN"], environment["BERTH_RUNS"] = strconv.Itoa(s.Run.Number), strconv.Itoa(s.Run.Runs)
	}
	maps.Copy(environment, dataEnvironment(s.Inventory, u.site, part))
	maps.Copy(environment, s.linkEnvironment())
	for _, parameter := range s.Recipe.Parameters {
		value, given := s.Run.Parameters[parameter.Name]
		if !given {
			value = parameter.Default
		}
		environment[variable("BERTH_PARAM_", parameter.Name)] = value
	}
	if i > 0 {
		for key, value := range s.published() {
			environment[variable("BERTH_MASTER_", key)] = value
		}
	} else if s.Recipe.WorkersFirst {
		environment["BERTH_WORKER_LIST"] = s.workerList()
	}
	return environment
}

// workerList has a line for each worker but the head's, of the key=value words that it published.
func (s *Session) workerList() string {
	var list strings.Builder
	for _, u := range s.units[1:] {
		var words []string
		for key, value := range s.process(u).Progress.Worker {
			words = append(words, key+"="+value)
		}
		slices.Sort(words)
		list.WriteString(strings.Join(words, " ") + "\n")
	}
	return list.String()
}

// scriptRecipe runs a member's script: once for a part, as sbatch would, or once in each machine.
func scriptRecipe() models.Recipe {
	return models.Recipe{Worker: models.ApplicationRole{Run: `exec "$BERTH_DIR/script"`}, Together: true}
}
