package doctor

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

// databaseAdvice is empty for Berth's own refusals, which have theirs.
func databaseAdvice(err error, settings app.Settings) string {
	if answer, is := errors.AsType[*pgconn.PgError](err); is {
		switch answer.Code {
		case "3D000":
			return "; make it: createdb --owner USER DATABASE"
		case "42501":
			return "; make Berth's user its owner: ALTER DATABASE name OWNER TO user"
		case "28000", "28P01":
			return "; check the user and the password, and the server's pg_hba.conf"
		}
	}
	if errors.As(err, new(*pgconn.ConnectError)) {
		return "; check the host, the port and sslmode, and that PostgreSQL runs"
	}
	if settings.DatabaseURL == "" && errors.As(err, new(interface{ Code() int })) {
		return "; " + settings.Database() + " must belong to Berth's account, and if it is damaged, restore a backup into an empty folder"
	}
	return ""
}

func (e examination) checkWorkers(ctx context.Context, a *app.App) error {
	backlog, err := a.Store.Backlog(ctx, a.Calendar.Now())
	if err != nil {
		return err
	}
	ran, err := a.Store.HasWorked(ctx)
	switch {
	case err != nil:
		return err
	case !ran:
		e.say(Note, "Workers", "none has run yet; start berth serve or berth worker")
	case backlog.LongestWait > lateAfter:
		e.say(Failed, "Workers", "a step has waited %s for one; start berth serve or berth worker, with the BERTH_WORKER_NAME that each local site names", backlog.LongestWait)
	case backlog.FailingSteps > 0:
		failing, err := a.Store.TroubledSteps(ctx, 0, 1)
		for _, step := range failing {
			e.say(Failed, "Workers", "%s failed when last tried, the first with: %.300s; each is tried again within five minutes, and listed at %s/operate/steps",
				models.Count(backlog.FailingSteps, "step"), step.Error, e.settings.Public())
		}
		return err
	default:
		e.say(OK, "Workers", "no step is late or failing")
	}
	return nil
}

func (e examination) checkOperators(ctx context.Context, a *app.App) error {
	has, err := a.Store.HasOperator(ctx)
	if err == nil && !has {
		e.say(Note, "Operators", "nobody can run the portal; name yourself under operators in a federation file, and run berth admin apply on it")
	}
	return err
}
