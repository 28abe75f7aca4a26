package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/doctor"
)

type doctorCommand struct{}

func (doctorCommand) Run(ctx context.Context, in invocation, command *kong.Context) error {
	failed := 0
	tell := func(f doctor.Finding) {
		if f.Grade == doctor.Failed {
			failed++
		}
		in.printf("%-4s  %s: %s\n", f.Grade, f.Subject, f.Text)
	}
	for _, name := range unknownSettings(command.Model) {
		tell(doctor.Finding{Grade: doctor.Note, Subject: "Settings", Text: name + " is no setting, and is ignored; compare its spelling with berth --help"})
	}
	doctor.Examine(ctx, in.settings, clockwork.NewRealClock(), in.log, tell)
	if failed > 0 {
		return fmt.Errorf("%s failed", models.Count(failed, "check"))
	}
	return nil
}

// unknownSettings finds the BERTH_ variables that no command reads. A misspelt one would silently leave its default in force.
func unknownSettings(model *kong.Application) (names []string) {
	known := []string{"BERTH_URL", "BERTH_TOKEN"} // These have no flags.
	for _, command := range model.Leaves(false) {
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			known = append(known, flag.Envs...)
		}
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "BERTH_") && !slices.Contains(known, name) {
			names = append(names, name)
		}
	}
	return names
}
