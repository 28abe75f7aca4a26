package demo

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// withInstalled lets the lab run the built-in applications whose programs this machine has.
// A local site gives its processes a clean environment, so its set-up lines restore what found them.
func withInstalled(federation string) string {
	names := []string{"estimate-pi", "notepad", "primes", "read-data"}
	for _, application := range session.Applications(new(models.Inventory)) {
		// The lab's network is not private, so what stands in for an unguarded application is what would run.
		runs := application
		if instead := session.Named(new(models.Inventory), application.Recipe.Otherwise); instead != nil {
			runs = *instead
		}
		if !slices.ContainsFunc(runs.Recipe.Needs, missing) {
			names = append(names, application.Name)
		}
	}
	setUp := []string{"export"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "CONDA_PREFIX", "CONDA_BUILD_SYSROOT", "ROOTSYS"} {
		if value := os.Getenv(name); value != "" {
			setUp = append(setUp, name+"="+session.Quote(value))
		}
	}
	quoted, _ := json.Marshal(strings.Join(setUp, " ")) // A string always can be, and JSON is YAML.
	return strings.Replace(federation, "applications: [estimate-pi]", fmt.Sprintf("applications: [%s]\n    setup: %s", strings.Join(names, ", "), quoted), 1)
}

func missing(program string) bool {
	_, err := exec.LookPath(program)
	return err != nil
}
