// Package doctor tries what an installation depends on, as the portal and the workers
// would use it, and says how to mend what fails. It changes nothing at any site.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/static"
	"github.com/berth-portal/berth/web/internal/app"
)

const (
	// serverTimeout bounds each check of a server.
	serverTimeout = 15 * time.Second
	// lateAfter is far longer than a worker leaves a step waiting.
	lateAfter = models.Minute
)

// Grade says whether a finding needs attention.
type Grade string

// The grades. A note is about something that is allowed, and may not be meant.
const (
	OK     Grade = "ok"
	Note   Grade = "note"
	Failed Grade = "FAIL"
)

// Finding is the result of one check.
type Finding struct {
	Grade         Grade
	Subject, Text string
}

type examination struct {
	settings app.Settings
	tell     func(Finding)
}

// Examine tells of each finding as it is made. What does not depend on something that failed is still tried.
func Examine(ctx context.Context, settings app.Settings, clock clockwork.Clock, log *slog.Logger, tell func(Finding)) {
	resolved, err := settings.Resolved()
	e := examination{resolved, tell}
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			e.say(Failed, "Settings", "%s", line)
		}
		return
	}
	e.checkSettings()
	e.checkPortal(ctx)
	hasFolder := e.checkFolder()
	e.checkRedis(ctx)
	e.checkSignIn(ctx)
	e.checkMail(ctx)
	if !hasFolder {
		return
	}
	a, err := app.Open(ctx, settings, clock, log)
	if err != nil {
		e.say(Failed, "Database", "%s%s", err, databaseAdvice(err, resolved))
		return
	}
	defer func() { _ = a.Close() }()
	if err := a.Store.TryWriting(ctx); err != nil {
		e.say(Failed, "Database", "%s takes no writes: %s; make room on its disk, and see that it is no read-only copy", resolved.Database(), err)
	} else {
		e.say(OK, "Database", "%s is up to date", resolved.Database())
	}
	if err := errors.Join(e.checkWorkers(ctx, a), e.checkOperators(ctx, a), e.checkHours(ctx, a), e.checkSites(ctx, a)); err != nil {
		e.say(Failed, "Database", "%s", err)
	}
}

func (e examination) say(grade Grade, subject, format string, args ...any) {
	e.tell(Finding{grade, subject, strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")})
}

func (e examination) checkSettings() {
	switch public := e.settings.PublicURL; {
	case e.settings.Demo:
		e.say(OK, "Settings", "this is the demo")
	case public == "":
		e.say(Note, "Settings", "links will begin with http://%s; set BERTH_PUBLIC_URL to the address that people use", e.settings.Listen)
	case strings.HasPrefix(public, "http://"):
		e.say(Note, "Settings", "logins and tokens would travel in the clear; put a proxy with TLS in front, and begin BERTH_PUBLIC_URL with https://")
	default:
		e.say(OK, "Settings", "each is well formed")
	}
	e.checkOrigins()
	if assets, err := static.Load(); err == nil && !assets.Libraries {
		e.say(Note, "Pages", "this binary has no calendar grid and no live updates; build it with make, where there is npm")
	}
}

// checkPortal only notes a failure, since the portal may not have been started yet, and a worker's machine need not reach it.
func (e examination) checkPortal(ctx context.Context) {
	public := e.settings.PublicURL
	if public == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, public+"/readyz", nil) // The address has been checked.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		why, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status says enough without it.
		err = response.Body.Close()
		if response.StatusCode != http.StatusOK {
			err = fmt.Errorf("/readyz answers %s, %q", response.Status, strings.Join(strings.Fields(string(why)), " "))
		}
	}
	if err != nil {
		e.say(Note, "Portal", "%s is not ready, seen from here: %s; check BERTH_PUBLIC_URL, the proxy and its certificate, and that berth serve runs", public, err)
	} else {
		e.say(OK, "Portal", "%s is ready", public)
	}
}

func (e examination) checkFolder() (usable bool) {
	folder := e.settings.Data
	err := os.MkdirAll(folder, 0o700)
	var free models.Bytes
	if err == nil {
		free, err = e.settings.CheckDisk()
	}
	if err == nil {
		err = tryWriting(folder)
	}
	switch {
	case errors.Is(err, app.ErrDiskFull), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		e.say(Failed, "Data folder", "%s; make room in %s, for instance by deleting old images", err, folder)
		return true
	case err != nil:
		e.say(Failed, "Data folder", "%s; run this as Berth's account, give that the folder, or set BERTH_DATA", err)
		return false
	}
	if info, err := os.Stat(folder); err == nil && info.Mode()&0o007 != 0 {
		e.say(Note, "Data folder", "every account can look into it; run chmod 700 %s", folder)
	} else {
		e.say(OK, "Data folder", "%s can be written, and has %s free", folder, free.Rounded())
	}
	return true
}

// tryWriting finds what the disk's own figures do not show, such as a quota.
func tryWriting(folder string) error {
	trial, err := os.CreateTemp(folder, "doctor-")
	if err != nil {
		return err
	}
	_, err = trial.Write(make([]byte, 64*models.KiB))
	return errors.Join(err, trial.Sync(), trial.Close(), os.Remove(trial.Name()))
}

func (e examination) checkRedis(ctx context.Context) {
	if e.settings.RedisURL == "" {
		e.say(OK, "Redis", "it runs inside the portal, which serves one process")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	if err := e.settings.CheckRedis(ctx); err != nil {
		e.say(Failed, "Redis", "%s; see that Redis runs, check the host and the password in BERTH_REDIS_URL, and that it names a primary which runs scripts", err)
	} else {
		e.say(OK, "Redis", "it takes scripts and writes")
	}
}

func (e examination) checkSignIn(ctx context.Context) {
	public := e.settings.Public()
	switch {
	case e.settings.Demo:
		e.say(OK, "Sign-in", "the demo signs anyone in")
	case e.settings.OIDCIssuer == "":
		e.say(Note, "Sign-in", "only API tokens work; register a client with the redirect URI %s, and set BERTH_OIDC_ISSUER, BERTH_OIDC_CLIENT_ID and BERTH_OIDC_CLIENT_SECRET", public+auth.CallbackPath)
	default:
		advice, err := e.settings.Provider().Check(ctx, public)
		if err != nil {
			e.say(Failed, "Sign-in", "%s", err)
		} else {
			e.say(OK, "Sign-in", "%s answers, and does not refuse the client, whose redirect URI must be %s", e.settings.OIDCIssuer, public+auth.CallbackPath)
		}
		for _, line := range advice {
			e.say(Note, "Sign-in", "%s", line)
		}
	}
}

func (e examination) checkMail(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	switch err := e.settings.CheckMail(ctx); {
	case errors.Is(err, app.ErrNoMail):
		e.say(Note, "Mail", "%s", err)
	case err != nil:
		e.say(Failed, "Mail", "%s; check BERTH_SMTP_URL (smtp:// is STARTTLS, smtps:// is TLS, smtp+plain:// is neither), BERTH_SMTP_USER and BERTH_SMTP_PASSWORD", err)
	default:
		e.say(OK, "Mail", "the server accepts Berth; nothing was sent")
	}
}
