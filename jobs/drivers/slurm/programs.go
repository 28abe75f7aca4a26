package slurm

import (
	"context"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// setUpTimeout keeps slow set-up lines from holding up the reading of the rules.
const setUpTimeout = 10 * time.Second

// lackedPrograms looks for Jupyter as a job would: in a login shell, after the site's set-up lines. Only a clear answer counts as a lack.
func lackedPrograms(ctx context.Context, at models.Site) []string {
	if at.Settings.Sessions.Applications != nil || !at.Runs("") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	const look = `eval "$(cat)" >&2 && { command -v "$0" || echo "berth lacks $0"; }`
	output, err := command{"bash", "-l", "-c", look, models.JupyterProgram}.run(ctx, at, at.Settings.Sessions.SetUp)
	if err == nil && strings.Contains(output, "berth lacks "+models.JupyterProgram) {
		return []string{models.JupyterProgram}
	}
	return nil
}
