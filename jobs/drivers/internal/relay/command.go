package relay

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth-portal/berth/models"
)

//go:embed relay.sh
var script string

// What relay.sh says with its status.
var (
	errSourceEnded = errors.New("the host that it came from stopped sending")
	errDamaged     = errors.New("what arrived does not have the image's digest")
)

// on gives the command that runs some words on a host. The site's command hands them to a shell, so they are one quoted line.
func on(relay []string, host string, words ...string) (command []string) {
	for _, argument := range relay {
		command = append(command, strings.ReplaceAll(argument, models.HostPlaceholder, host))
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return append(command, strings.Join(quoted, " "))
}

// command sees nothing of Berth's environment but the PATH and the HOME.
func command(ctx context.Context, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env, cmd.Dir = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, "/"
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Try has one host run a command on another, as it would to fetch an image, and checks that it may write in a folder there.
func Try(ctx context.Context, relay []string, host, other, folder string) error {
	output, err := command(ctx, on(relay, host, on(relay, other, "sh", "-c", `[ -w "$1" ] || { echo "$(id -un) may not write in $1"; exit 1; }`, "berth", folder)...)).CombinedOutput()
	if err != nil {
		return errors.New(reason(string(output), err))
	}
	return nil
}

func reason(printed string, err error) string {
	return models.Clipped(cmp.Or(strings.Join(strings.Fields(printed), " "), err.Error()), 400)
}

func (t *Transfer) scriptOn(host peer, operation string, arguments ...string) []string {
	position := func(n models.Bytes) string { return strconv.FormatInt(int64(n), 10) }
	words := []string{"sh", "-c", script, "berth", operation, host.Path, position(t.Offset), position(t.Offset + t.Version.Size)}
	return on(t.Site.Settings.Images.Relay, host.Host, append(words, arguments...)...)
}

// receive fills the host's file from a source or, with none, from the portal's. It tells how much the host has as that grows.
func (t *Transfer) receive(ctx context.Context, source *peer, whole bool, tell func(models.Bytes)) error {
	arguments := []string{t.Version.Digest}
	if source != nil {
		arguments = append(arguments, t.scriptOn(*source, "serve", map[bool]string{true: "whole", false: "growing"}[whole])...)
	}
	cmd := command(ctx, t.scriptOn(peer{t.Host.Name, t.Path}, "receive", arguments...))
	var problems strings.Builder
	cmd.Stderr = &problems
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var feeding sync.WaitGroup
	defer feeding.Wait()
	for lines, fed := bufio.NewScanner(output), source != nil; lines.Scan(); {
		have, err := strconv.ParseInt(lines.Text(), 10, 64)
		if err != nil || have < 0 {
			continue // A login may print a greeting.
		}
		have = min(have, int64(t.Version.Size))
		tell(models.Bytes(have))
		if !fed {
			fed = true
			feeding.Go(func() {
				// If this is cut short, the host says so.
				_, _ = io.Copy(input, io.NewSectionReader(t.Content, have, int64(t.Version.Size)-have))
				_ = input.Close()
			})
		}
	}
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == 3:
		return fmt.Errorf("%w: %s", errSourceEnded, reason(problems.String(), err))
	case cmd.ProcessState.ExitCode() == 4:
		return errDamaged
	default:
		return errors.New(reason(problems.String(), err))
	}
}
