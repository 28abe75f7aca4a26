// Package client is the commands with which a member books from a terminal. They
// reach a portal through its API alone, and know no rule that the portal does.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
)

// Commands are for kong to fill in.
type Commands struct {
	Login   loginCommand   `cmd:"" help:"Keep a portal's address and an API token for the other commands."`
	Logout  logoutCommand  `cmd:"" help:"Forget them."`
	Offers  offersCommand  `cmd:"" help:"Find slots that would work, with their prices."`
	Book    bookCommand    `cmd:"" help:"Book hosts, instances and pools, all or nothing."`
	List    listCommand    `cmd:"" help:"List your communities' bookings."`
	Show    showCommand    `cmd:"" help:"Show a booking, its history or its output."`
	Extend  extendCommand  `cmd:"" help:"Make a booking longer."`
	Move    moveCommand    `cmd:"" help:"Give a booking another start."`
	Rename  renameCommand  `cmd:"" help:"Give a booking another name."`
	Resize  resizeCommand  `cmd:"" help:"Add workers to a running session, or drop some."`
	Share   shareCommand   `cmd:"" help:"Set a booking's co-owners and attendees, or hand it over."`
	Cancel  cancelCommand  `cmd:"" help:"Cancel a booking, or release it early."`
	CheckIn checkInCommand `cmd:"" help:"Say that you have turned up at an instrument."`
	Wait    waitCommand    `cmd:"" help:"Wait until a booking is ready, or over."`
	Open    openCommand    `cmd:"" help:"Open a session's notebook or dashboard in your browser."`
	Logs    logsCommand    `cmd:"" help:"Print all that your run has written."`
	Fetch   fetchCommand   `cmd:"" help:"Copy the folder of your run to this machine."`

	Waiting   waitingCommands   `cmd:"" help:"The waiting list."`
	Workflows workflowsCommands `cmd:"" help:"Workflows and sweeps."`

	Members     membersCommands     `cmd:"" help:"A community's members."`
	Quotas      quotasCommands      `cmd:"" help:"A community's quotas."`
	Approvals   approvalsCommands   `cmd:"" help:"Bookings that wait for your approval."`
	Usage       usageCommand        `cmd:"" help:"Show who has spent and booked what."`
	Statement   statementCommand    `cmd:"" help:"Show a contract's month."`
	Maintenance maintenanceCommands `cmd:"" help:"Planned maintenance."`
}

// Exit is the error of a command that has said what went wrong, and only has its exit code left to give.
type Exit int

// The exit codes, which docs/researchers/command-line.md promises.
const (
	exitFault       Exit = 1
	exitInvalid     Exit = 2
	exitRefused     Exit = 3
	exitNotSignedIn Exit = 4
	exitNotYours    Exit = 5
	exitUnreachable Exit = 6
	exitEnded       Exit = 7
	exitTimedOut    Exit = 8
	exitInterrupted Exit = 130
)

func (e Exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

// failure is what to tell the user, and how to exit.
type failure struct {
	code    Exit
	reasons []string
	// instead are commands that would work.
	instead []suggestion
	// problem is the portal's answer, if it gave one.
	problem *problem
}

type suggestion struct{ what, command string }

func fail(code Exit, format string, args ...any) *failure {
	return &failure{code: code, reasons: []string{fmt.Sprintf(format, args...)}}
}

func (f *failure) Error() string { return strings.Join(f.reasons, "; ") }

// common is the flags of every command that asks the portal.
type common struct {
	JSON bool   `help:"Print the portal's answer as JSON."`
	Zone string `placeholder:"NAME" help:"The time zone in which to read and print times, such as Europe/Berlin. Default: TZ, then your profile's, then this machine's."`
}

// session is one command's talk with a portal.
type session struct {
	*portal
	common
	clock
	// unit is the federation's name for its credits.
	unit  string
	roles []wire.Role
	// out is for results alone, so that scripts can read them. All else goes to notes.
	out, notes terminal
}

func newSession(c common) *session {
	return &session{common: c, clock: clock{zone: time.UTC}, out: terminal{os.Stdout}, notes: terminal{os.Stderr}}
}

// run gives a command its session, and reports how it failed.
func (c common) run(ctx context.Context, command func(*session) error) error {
	s := newSession(c)
	err := s.open(ctx)
	if err == nil {
		err = command(s)
	}
	return s.report(ctx, err)
}

func (s *session) open(ctx context.Context) error {
	login, err := currentLogin()
	if err != nil {
		return err
	}
	s.portal = newPortal(login)
	var me wire.Me
	answer, err := s.call(ctx, call{method: http.MethodGet, path: "/me"}, &me)
	if err != nil {
		return err
	}
	s.unit, s.roles = cmp.Or(me.Unit, "credits"), me.Roles
	zone, err := chooseZone(s.Zone, me.TimeZone)
	if err == nil {
		s.clock = clock{now: answer.at, zone: zone}
	}
	return err
}

func (s *session) report(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	f, known := errors.AsType[*failure](err)
	if !known {
		f = fail(exitFault, "%s", err)
	}
	if ctx.Err() != nil {
		f.code, f.reasons = exitInterrupted, []string{"interrupted"}
	}
	if s.JSON && f.problem != nil {
		s.out.json(f.problem.body)
	}
	for _, reason := range f.reasons {
		s.notes.line("berth: %s", s.localise(reason))
	}
	for _, other := range f.instead {
		s.notes.suggest(other)
	}
	return f.code
}

// print shows an answer as JSON if that was asked for, and otherwise for a reader.
func (s *session) print(a *answer, forReader func()) {
	if s.JSON {
		s.out.json(a.body)
	} else {
		forReader()
	}
}

func (s *session) amount(credits string) string { return credits + " " + s.unit }
