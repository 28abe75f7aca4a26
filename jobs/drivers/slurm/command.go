package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth-portal/berth/models"
)

// command is one of Slurm's, with its arguments.
type command []string

// String writes it as a shell would read it.
func (c command) String() string {
	words := make([]string, len(c))
	for i, argument := range c {
		// Only a NUL cannot be quoted, and no text that Berth stores has one.
		words[i], _ = syntax.Quote(argument, syntax.LangBash)
	}
	return strings.Join(words, " ")
}

// at gives the whole line for a site. A prefix such as ssh hands what follows to a shell, so that is one quoted word.
func (c command) at(site models.Site) command {
	settings := site.Settings.Slurm
	line := command{"env", "SLURM_TIME_FORMAT=%s"}
	if settings.Conf != "" {
		line = append(line, "SLURM_CONF="+settings.Conf)
	}
	line = append(line, c...)
	if len(settings.CommandPrefix) == 0 {
		return line
	}
	return append(slices.Clone(settings.CommandPrefix), line.forAnyShell())
}

// forAnyShell is for a login shell that may not be bash, and so may not read bash's way of quoting a line break.
func (c command) forAnyShell() string {
	words := make([]string, len(c))
	for i, argument := range c {
		var err error
		if words[i], err = syntax.Quote(argument, syntax.LangPOSIX); err != nil {
			words[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// commandError is a command that ran and failed.
type commandError struct {
	program string
	// said is its standard error.
	said string
}

func (e *commandError) Error() string { return e.program + ": " + e.said }

// commandsAtOnce is for one site, from one process. As it comes, sshd starts to drop connections at ten.
const commandsAtOnce = 8

// turns has a semaphore for each site's mark.
var turns sync.Map

func turnsAt(site models.Site) *semaphore.Weighted {
	stored, _ := turns.LoadOrStore(site.Mark, semaphore.NewWeighted(commandsAtOnce))
	return stored.(*semaphore.Weighted)
}

// run gives the command's standard output.
func (c command) run(ctx context.Context, site models.Site, input string) (string, error) {
	turn := turnsAt(site)
	if err := turn.Acquire(ctx, 1); err != nil {
		return "", fmt.Errorf("%s waited for other commands, which did not answer: %w", c[0], err)
	}
	defer turn.Release(1)

	line := c.at(site)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	var output, problems bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.WaitDelay = strings.NewReader(input), &output, &problems, "/", time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not answer: %w", c[0], ctx.Err())
	case err != nil:
		return output.String(), &commandError{c[0], cmp.Or(strings.TrimSpace(problems.String()), err.Error())}
	}
	return output.String(), nil
}
