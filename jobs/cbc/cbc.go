// Package cbc solves mixed-integer programs with COIN-OR's cbc program. It knows nothing of what they mean.
package cbc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/jobs/pollers"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

const (
	// maxOutput bounds its log, and its solution.
	maxOutput = 8 * models.MiB
	// searchShare of the time is for searching. It overruns its own limit a little, and must still write what it has.
	searchShare = 0.7
)

// Find gives the cbc on the PATH, or nil if there is none.
func Find() coalloc.Solver {
	path, err := exec.LookPath("cbc")
	if err != nil {
		return nil
	}
	return func(ctx context.Context, program string) (map[string]float64, error) {
		return solve(ctx, path, program)
	}
}

// solve kills the program when the context ends.
func solve(ctx context.Context, path, program string) (map[string]float64, error) {
	folder, err := os.MkdirTemp("", "berth-cbc-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	in, out := filepath.Join(folder, "program.lp"), filepath.Join(folder, "solution")
	if err := os.WriteFile(in, []byte(program), 0o600); err != nil {
		return nil, err
	}
	command := []string{path, in}
	if deadline, limited := ctx.Deadline(); limited {
		command = append(command, "-timeMode", "elapsed", "-seconds", fmt.Sprintf("%.3f", max(0.001, searchShare*time.Until(deadline).Seconds())))
	}
	if _, err := pollers.Run(ctx, append(command, "-solve", "-solution", out), maxOutput); err != nil {
		return nil, err
	}
	solution, err := os.Open(out)
	if err != nil {
		return nil, errors.New("cbc wrote no solution")
	}
	defer func() { _ = solution.Close() }()
	return read(io.LimitReader(solution, int64(maxOutput)))
}

// read takes a line of status, and then a line for each variable: its number, name, value and reduced cost.
func read(solution io.Reader) (map[string]float64, error) {
	lines := bufio.NewScanner(solution)
	lines.Scan()
	if status := lines.Text(); !strings.HasPrefix(status, "Optimal") && !strings.HasPrefix(status, "Stopped") || strings.Contains(status, "no integer solution") {
		return nil, fmt.Errorf("cbc found no solution (%.60q)", status)
	}
	values := map[string]float64{}
	for n := 2; lines.Scan(); n++ {
		// Stars mark a value that is a little outside its bounds.
		fields := strings.Fields(strings.TrimPrefix(lines.Text(), "**"))
		if len(fields) != 4 {
			return nil, fmt.Errorf("line %d of cbc's solution is not a variable", n)
		}
		value, err := strconv.ParseFloat(fields[2], 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("line %d of cbc's solution has no value", n)
		}
		values[fields[1]] = value
	}
	return values, lines.Err()
}
