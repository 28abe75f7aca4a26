package cli

import (
	"context"
	"fmt"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/doctor"
)

type doctorCommand struct{}

func (doctorCommand) Run(ctx context.Context, in invocation) error {
	failed := 0
	doctor.Examine(ctx, in.settings, clockwork.NewRealClock(), in.log, func(f doctor.Finding) {
		if f.Grade == doctor.Failed {
			failed++
		}
		in.printf("%-4s  %s: %s\n", f.Grade, f.Subject, f.Text)
	})
	if failed > 0 {
		return fmt.Errorf("%s failed", models.Count(failed, "check"))
	}
	return nil
}
