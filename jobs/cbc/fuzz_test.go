package cbc

import (
	"math"
	"strings"
	"testing"
)

func FuzzSolutions(f *testing.F) {
	f.Add("Optimal - objective value 3\n      0 x_1   2   0\n** 1 y 1e-9 0\n")
	f.Add("Stopped on time (no integer solution - continuous used)\n0 x 1 0\n")
	f.Add("Optimal\n0 x nan 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		values, err := read(strings.NewReader(text))
		for name, value := range values {
			if err == nil && (math.IsNaN(value) || math.IsInf(value, 0) || !strings.Contains(text, name)) {
				t.Errorf("%s is %g", name, value)
			}
		}
	})
}
