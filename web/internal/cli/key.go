package cli

import (
	"context"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/web/internal/app"
)

type forgetKeyCommand struct{}

func (forgetKeyCommand) Run(ctx context.Context, in invocation) error {
	if err := app.ForgetKey(ctx, in.settings, clockwork.NewRealClock(), in.log); err != nil {
		return err
	}
	in.printf("The database has a new key. People must subscribe to their feeds again, and sessions that run cannot be connected to.\n")
	in.printf("If any pool polls a licence server, apply the federation file to give it its command again.\n")
	return nil
}
