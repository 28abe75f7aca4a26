package views

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Lines is a chart with a line for each policy. Both its axes run from 0 to 1.
type Lines struct {
	title, across string
	x, y          []mark
	lines         []line
}

type mark struct {
	at    float64
	label string
}

type line struct {
	policy models.Policy
	points []point
}

// point may have a spread above and below it.
type point struct{ x, y, spread float64 }

// The plot's place in the picture.
const plotLeft, plotWidth, plotBottom, plotHeight = 48, 276, 190, 136

func plotX(x float64) string { return strconv.FormatFloat(plotLeft+plotWidth*x, 'f', 1, 64) }
func plotY(y float64) string {
	return strconv.FormatFloat(plotBottom-plotHeight*max(0, min(y, 1)), 'f', 1, 64)
}

func (l line) path() string {
	var steps []string
	for _, p := range l.points {
		steps = append(steps, plotX(p.x)+" "+plotY(p.y))
	}
	return "M" + strings.Join(steps, " ")
}

func (l line) spreads() (path string) {
	for _, p := range l.points {
		if p.spread > 0 {
			path += fmt.Sprintf("M%s %sV%s", plotX(p.x), plotY(p.y-p.spread), plotY(p.y+p.spread))
		}
	}
	return path
}

// pen differs in its dashes too, so that colour is never the only sign.
type pen struct{ colour, dashes string }

var pens = map[models.Policy]pen{
	models.Adaptive: {"#0b6470", "none"}, models.EASY: {"#8a5200", "7 3"}, models.Conservative: {"#6a3fb5", "2 2"}, models.FCFS: {"#55656c", "8 2 2 2"},
}

// legendX leaves room for the names before a line's.
func (c Lines) legendX(i int) (x int) {
	for _, l := range c.lines[:i] {
		x += 36 + 6*len(l.policy)
	}
	return x + 8
}

// roundScale gives the top of an axis that reaches a value, and its marks.
func roundScale(highest float64) (top float64, marks []mark) {
	highest = max(highest, 1)
	step := math.Pow(10, math.Floor(math.Log10(highest/5)))
	factors := []float64{1, 2, 5, 10}
	step *= factors[slices.IndexFunc(factors, func(f float64) bool { return f == 10 || highest <= 5*f*step })]
	steps := math.Ceil(highest / step)
	for i := 0.0; i <= steps; i++ {
		marks = append(marks, mark{i / steps, strconv.FormatFloat(i*step, 'g', 6, 64)})
	}
	return steps * step, marks
}

// logScale spans the rungs of a ladder up to the first that reaches a value. Whatever is below the first lies on it.
func logScale(ladder []mark, highest float64) (place func(float64) float64, marks []mark) {
	last := 1
	for last < len(ladder)-1 && ladder[last].at < highest {
		last++
	}
	low, high := ladder[0].at, max(ladder[last].at, highest)
	place = func(v float64) float64 { return math.Log(max(v, low)/low) / math.Log(high/low) }
	for _, rung := range ladder[:last+1] {
		marks = append(marks, mark{place(rung.at), rung.label})
	}
	return place, marks
}
