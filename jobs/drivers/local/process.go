package local

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/berth-portal/berth/models"
)

//go:embed supervise.sh
var superviseScript string

// A supervisor that is killed cannot remove its home, so that is done for it.
const signalScript = `kill -s "$1" -- "-$2" 2>/dev/null; [ "$1" != KILL ] || rm -rf -- "$3"`

const (
	pollInterval = 10 * time.Millisecond
	maxStatus    = 4 << 20
)

const statusSuffix = ".status"

// process is one launch. Its files are named by its path.
type process struct {
	account, path string
	models.Launch
	host string
	// image is the path of its image, if it has one.
	image              string
	filesHome, program string
}

func (p process) statusPath() string { return p.path + statusSuffix }

// status is what the status file says.
type status struct {
	// alive means that the supervisor still holds the file's lock. Unlike a
	// process ID, that cannot come to mean some other process.
	alive bool
	// group is the process group, once it has started.
	group    int
	home     string
	exitCode *int
	// refused means that it never started. The output says why.
	refused bool
	report  string
}

func (p process) status() (s status, err error) {
	file, err := os.Open(p.statusPath())
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	defer func() { _ = file.Close() }()
	s.alive = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
	text, err := io.ReadAll(io.LimitReader(file, maxStatus))
	for line := range strings.Lines(string(text)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, home, _ := strings.Cut(rest, " ")
		n, _ := strconv.Atoi(number)
		switch word {
		case "started":
			s.group, s.home = n, home
		case "exited":
			s.exitCode = &n
		case "refused":
			s.refused = true
		case "berth:":
			s.report += line
		}
	}
	return s, err
}

func (p process) observe() (seen models.Process, begun bool, err error) {
	s, err := p.status()
	if err != nil || s.group == 0 && !s.refused {
		return seen, false, err
	}
	seen = models.Process{Rank: p.Rank, Attempt: p.Attempt, Host: p.host, Running: s.alive && s.exitCode == nil, ExitCode: s.exitCode, Report: s.report}
	seen.Output, err = p.output()
	switch {
	case s.refused:
		seen.Trouble = lastLine(seen.Output)
	case !s.alive && s.exitCode == nil:
		seen.Trouble = "it was killed, or the worker's machine restarted"
	}
	return seen, true, err
}

// start launches the supervisor, unless one is there or has been.
func (p process) start(ctx context.Context) error {
	if p.Script == "" {
		return nil
	}
	launched, err := p.launch(ctx)
	if err != nil || !launched {
		return err
	}
	s, err := p.await(ctx, func(s status) bool { return s.group != 0 || !s.alive })
	if err != nil || s.group != 0 {
		return err
	}
	return os.WriteFile(p.statusPath(), []byte("refused\n"), 0o600)
}

func (p process) launch(ctx context.Context) (launched bool, err error) {
	statusFile, err := os.OpenFile(p.statusPath(), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer func() { _ = statusFile.Close() }()
	if syscall.Flock(int(statusFile.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false, nil
	}
	if s, err := p.status(); err != nil || s.group != 0 || s.refused {
		return false, err
	}
	// The script holds credentials, so it is the first line of the supervisor's input, and no argument.
	err = statusFile.Truncate(0)
	if err == nil {
		_, err = fmt.Fprintln(statusFile, base64.StdEncoding.EncodeToString([]byte(p.Script)))
	}
	if err == nil {
		_, err = statusFile.Seek(0, io.SeekStart)
	}
	if err != nil {
		return false, err
	}
	output, err := os.OpenFile(p.outputPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	defer func() { _ = output.Close() }()

	// The application outlives this step, and this worker.
	cmd := shell(context.WithoutCancel(ctx), p.account, p.environment(), superviseScript)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = statusFile, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	go func() { _ = cmd.Wait() }()
	return true, nil
}

func (p process) environment() []string {
	environment := []string{"LANG=C.UTF-8", "BERTH_ADDRESS=127.0.0.1", "BERTH_FILES_HOME=" + p.filesHome}
	if p.program != "" {
		environment = append(environment, "BERTH_PROGRAM="+p.program)
	}
	if p.image != "" {
		environment = append(environment, "BERTH_IMAGE="+p.image)
	}
	return environment
}

// signal reaches the whole group. It is sent as the site's account, so it can reach nothing of Berth's.
func (p process) signal(ctx context.Context, name string) error {
	s, err := p.await(ctx, func(s status) bool { return s.group != 0 || !s.alive })
	if err != nil || !s.alive {
		return err
	}
	if output, err := shell(ctx, p.account, nil, signalScript, name, strconv.Itoa(s.group), s.home).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (p process) await(ctx context.Context, reached func(status) bool) (status, error) {
	for {
		s, err := p.status()
		if err != nil || reached(s) {
			return s, err
		}
		select {
		case <-ctx.Done():
			return s, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
