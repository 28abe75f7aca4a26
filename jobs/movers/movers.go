// Package movers runs the commands that copy datasets to a site, and that look at them there.
// It is told the paths, and knows nothing of bookings or the calendar.
package movers

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/berth-portal/berth/models"
)

//go:embed site.sh
var script string

// Shell works through sh, find, awk and sha256sum, behind the site's command prefix if it has one.
type Shell struct{}

// Fetch runs the site's transfer command, which copies a source into a folder.
func (Shell) Fetch(ctx context.Context, site *models.Site, source, folder string, rate models.Bandwidth) error {
	fill := strings.NewReplacer(
		"{source}", source, "{target}", folder+"/",
		"{kib_per_second}", strconv.FormatInt(int64(rate.Rate()/models.KiB), 10), "{mbit_per_second}", strconv.Itoa(int(rate)))
	arguments := []string{"fetch", folder}
	for _, argument := range site.Settings.Data.Transfer {
		arguments = append(arguments, fill.Replace(argument))
	}
	_, err := run(ctx, site, arguments...)
	return err
}

// Measure adds up the files at a path. It gives models.ErrNotFound if nothing is there.
func (Shell) Measure(ctx context.Context, site *models.Site, at string) (models.Bytes, error) {
	answer, err := run(ctx, site, "measure", at)
	if err != nil {
		return 0, err
	}
	if answer == "absent" {
		return 0, models.ErrNotFound
	}
	size, err := strconv.ParseInt(answer, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s answered %.80q when it was asked for a size", site.Name, answer)
	}
	return models.Bytes(size), nil
}

// Digest gives the SHA-256 of a file or, for a folder, of the sorted list of its files' digests and names.
func (Shell) Digest(ctx context.Context, site *models.Site, at string) (string, error) {
	answer, err := run(ctx, site, "digest", at)
	if err != nil {
		return "", err
	}
	digest, err := models.ParseDigest(strings.TrimRight(answer, " -*"))
	if err != nil {
		return "", fmt.Errorf("%s answered %.80q when it was asked for a digest", site.Name, answer)
	}
	return digest, nil
}

// Keep puts what has arrived in its place, and removes the folder that it arrived in.
func (Shell) Keep(ctx context.Context, site *models.Site, arrived, at string) error {
	_, err := run(ctx, site, "keep", arrived, at, path.Dir(arrived))
	return err
}

// Remove deletes whatever is at some paths.
func (Shell) Remove(ctx context.Context, site *models.Site, paths ...string) error {
	_, err := run(ctx, site, append([]string{"remove"}, paths...)...)
	return err
}

// line gives the whole command for a site. A prefix such as ssh hands what follows to a shell, so that is one quoted word.
func line(site *models.Site, arguments []string) []string {
	words, prefix := append([]string{"sh", "-c", script, "berth"}, arguments...), site.Settings.Data.CommandPrefix
	if len(prefix) == 0 {
		return words
	}
	for i, word := range words {
		// Plain quotes, since the script has line breaks and a login's shell need not be bash.
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return append(slices.Clone(prefix), strings.Join(words, " "))
}

// run gives the last line that the script printed. It sees nothing of Berth's environment but the PATH and the HOME.
func run(ctx context.Context, site *models.Site, arguments ...string) (string, error) {
	words := line(site, arguments)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	var output, problems tail
	cmd.Env, cmd.Dir = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, "/"
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &problems, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// The script stops a transfer when this closes, which Wait sees to, as does the worker's death.
	if _, err := cmd.StdinPipe(); err != nil {
		return "", err
	}
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", errors.New(cmp.Or(strings.Join(strings.Fields(string(problems)), " "), err.Error()))
	}
	text := strings.TrimSpace(string(output))
	return text[strings.LastIndexByte(text, '\n')+1:], nil
}

// tail keeps the end of what is written to it, since a transfer may list every file.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const most = 500
	*t = append(*t, p[max(0, len(p)-most):]...)
	*t = (*t)[max(0, len(*t)-most):]
	return len(p), nil
}
