package cbc

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The real program is tried in coalloc's tests. These scripts show the faults that it will not.
func TestWhatTheProgramMayDo(t *testing.T) {
	writes := func(solution string) string { return `for last; do :; done; printf '` + solution + `' >"$last"` }
	for name, c := range map[string]struct {
		script, fault string
		want          map[string]float64
	}{
		"solves":        {script: writes(`Optimal - objective value 3\n 0 x 2 0\n** 1 y 1.5 0\n`), want: map[string]float64{"x": 2, "y": 1.5}},
		"stops in time": {script: writes(`Stopped on time - objective value 3\n 0 x 2 0\n`), want: map[string]float64{"x": 2}},
		"finds none":    {script: writes(`Stopped on time (no integer solution - continuous used)\n 0 x 2 0\n`), fault: "found no solution"},
		"is infeasible": {script: writes(`Infeasible - objective value 0\n`), fault: "found no solution"},
		"babbles":       {script: writes(`Optimal\n 0 x two 0\n`), fault: "line 2"},
		"is cut short":  {script: writes(`Optimal\n 0 x`), fault: "line 2"},
		"says nothing":  {script: "true", fault: "wrote no solution"},
		"crashes":       {script: "kill -KILL $$", fault: "killed"},
		"hangs":         {script: "while :; do :; done", fault: "deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			bin, scratch, limit := t.TempDir(), t.TempDir(), time.Minute
			if err := os.WriteFile(filepath.Join(bin, "cbc"), []byte("#!/bin/sh\n"+c.script), 0o700); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", bin)
			t.Setenv("TMPDIR", scratch)
			if c.fault == "deadline" {
				limit = 50 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			got, err := Find()(ctx, "End")
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) || !maps.Equal(got, c.want) {
				t.Errorf("got %v, %v", got, err)
			}
			if left, _ := os.ReadDir(scratch); len(left) > 0 {
				t.Errorf("it left %v", left)
			}
		})
	}
}

func TestWithoutTheProgramThereIsNoSolver(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if Find() != nil {
		t.Error("found one")
	}
}
