// Package cli is Berth's command line. It reads settings and prints results,
// and leaves all the work to the app and its services.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/jonboulle/clockwork"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/client"
	"github.com/berth-portal/berth/web/internal/demo/notepad"
)

// version is set by the linker in a release.
var version string

type commands struct {
	app.Settings `group:"Settings"`
	LogLevel     slog.Level `default:"info" group:"Settings" placeholder:"LEVEL" help:"The least that is logged: debug, info (the default), warn or error."`
	LogFormat    string     `default:"text" enum:"text,json" group:"Settings" placeholder:"FORMAT" help:"How the log is written: text (the default) or json."`

	client.Commands `group:"Booking"`

	Serve      serveCommand      `cmd:"" help:"Serve the portal, with workers in the same process."`
	Worker     workerCommand     `cmd:"" help:"Run workers alone. Needs PostgreSQL and Redis."`
	Admin      adminCommands     `cmd:"" help:"Manage the portal, whether or not it is serving."`
	Doctor     doctorCommand     `cmd:"" help:"Test the settings, database, Redis, identity provider, mail and each site, and say how to mend what fails."`
	Replay     replayCommand     `cmd:"" help:"Run a job log through a queue policy. Needs no database."`
	Completion completionCommand `cmd:"" help:"Print the lines that make a shell complete commands, flags, names and ids."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Notepad    notepadCommand    `cmd:"" hidden:"" help:"Serve the demo's notepad, inside its session."`
}

func (c *commands) parser() *kong.Kong {
	return kong.Must(c, kong.Name("berth"), kong.DefaultEnvars("BERTH"), testbedDefaults(), client.DecimalNumbers(), client.PartsOfGPUs(), kong.ConfigureHelp(kong.HelpOptions{FlagsLast: true, Compact: true}),
		kong.Description("A self-service calendar for clusters, clouds, licences and instruments. To look around: berth serve --demo"))
}

// invocation is what every command is given.
type invocation struct {
	settings app.Settings
	log      *slog.Logger
	// out is for results alone, so that scripts can read them. The log goes to standard error.
	out io.Writer
}

// Run carries out one command, and gives the exit code.
func Run(args []string) int {
	var given commands
	parser := given.parser()
	if len(args) == 0 {
		args = []string{"--help"}
	}
	forgetEmptySettings()
	keepSettingsFromClient(parser.Model, args[0])
	completeIfAsked(parser)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "berth: %s\nSee berth --help.\n", err)
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a shutdown that is taking too long.
	context.AfterFunc(ctx, stop)

	command.BindTo(ctx, (*context.Context)(nil))
	log := app.NewLog(os.Stderr, given.LogLevel, given.LogFormat == "json")
	redis.SetLogger(redisLog{log})
	if err := command.Run(invocation{given.Settings, log, os.Stdout}); err != nil {
		if code, reported := errors.AsType[client.Exit](err); reported {
			return int(code)
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "berth:", line)
		}
		return 1
	}
	return 0
}

// redisLog keeps the Redis client's own messages in the log's format. Whoever called it reports what matters.
type redisLog struct{ log *slog.Logger }

func (l redisLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}

// keepSettingsFromClient spares the booking commands what is for a portal: a variable
// for each flag, and the settings among their own flags in help and completion.
func keepSettingsFromClient(model *kong.Application, asked string) {
	if typed := strings.Fields(os.Getenv("COMP_LINE")); len(typed) > 1 {
		asked = typed[1]
	}
	for _, command := range model.Children {
		if command.Group == nil || command.Group.Key != "Booking" {
			continue
		}
		forgetVariables(command)
		for _, setting := range model.Flags {
			setting.Hidden = setting.Hidden || command.Name == asked && setting != model.HelpFlag
		}
	}
}

func forgetVariables(command *kong.Node) {
	for _, flag := range command.Flags {
		flag.Envs, flag.Tag.Envs = nil, nil
	}
	for _, child := range command.Children {
		forgetVariables(child)
	}
}

// forgetEmptySettings lets "BERTH_RATE_LIMIT=" in a file of settings mean the default.
func forgetEmptySettings() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "BERTH_") {
			_ = os.Unsetenv(name)
		}
	}
}

// withApp opens the app for the length of one command.
func (in invocation) withApp(ctx context.Context, use func(*app.App) error) error {
	a, err := app.Open(ctx, in.settings, clockwork.NewRealClock(), in.log)
	if err != nil {
		return err
	}
	defer func() { _ = a.Close() }()
	return use(a)
}

// printf ignores a closed output: by then the command has done its work.
func (in invocation) printf(format string, args ...any) { _, _ = fmt.Fprintf(in.out, format, args...) }

type notepadCommand struct{}

func (notepadCommand) Run(ctx context.Context, in invocation) error {
	return notepad.Serve(ctx, in.out)
}

type versionCommand struct{}

func (versionCommand) Run(in invocation) error {
	name := version
	if build, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = build.Main.Version
	}
	in.printf("berth %s\n", name)
	return nil
}
