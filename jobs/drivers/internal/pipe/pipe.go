// Package pipe talks with a command through its input and output. It knows nothing of what they say.
package pipe

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Ready is the line that the command prints before it begins. A login on the way there may print others first.
const Ready = "berth is ready\n"

// Failure is what a command said that ended before it was ready.
type Failure string

func (f Failure) Error() string { return string(f) }

type pipe struct {
	io.Reader
	io.Writer
	close func() error
}

func (p pipe) Close() error { return p.close() }

// Open starts a command, and waits until it is ready. The context bounds only that.
func Open(ctx context.Context, cmd *exec.Cmd) (io.ReadWriteCloser, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	var said strings.Builder
	cmd.Stderr, cmd.WaitDelay = &said, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// The end of its input is what ends it: behind sudo, no signal of ours would reach it.
	wait := sync.OnceValue(func() error {
		_, _ = input.Close(), output.Close()
		defer time.AfterFunc(time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		return cmd.Wait()
	})
	lines := bufio.NewReaderSize(output, 64<<10)
	p := pipe{lines, input, func() error {
		go wait() //nolint:errcheck // A file system that hangs must not keep the caller, who has no use for the result.
		return nil
	}}
	defer context.AfterFunc(ctx, func() { _ = p.Close() })()
	for {
		line, err := lines.ReadString('\n')
		switch {
		case ctx.Err() != nil:
			return nil, errors.Join(ctx.Err(), p.Close())
		case strings.HasSuffix(line, Ready):
			return p, nil
		case err != nil:
			ended := cmp.Or(wait(), err)
			return nil, Failure(cmp.Or(strings.TrimSpace(said.String()), ended.Error()))
		}
	}
}
