package views

import (
	"cmp"
	"fmt"
	"slices"
)

// vertex is a box in a drawing of what depends on what.
type vertex struct {
	name, detail, address string
	tone                  colouring
	// before are the arrows that end here.
	before []arrow
	// stacked draws it as several.
	stacked bool

	column int
	x, y   float64
}

type arrow struct {
	from   int
	dashed bool
}

// The drawing's measures, in pixels.
const (
	boxWidth, boxHeight = 172.0, 50.0
	columnGap, rowGap   = 52.0, 18.0
	graphMargin         = 8.0
)

// drawing has vertices in columns, from left to right. Those beyond the first few are only bends in long arrows.
type drawing struct {
	vertices      []vertex
	boxes         int
	width, height float64
}

// layOut takes a graph with no cycle.
func layOut(vertices []vertex) *drawing {
	d := &drawing{vertices: vertices, boxes: len(vertices)}
	for changed := true; changed; {
		changed = false
		for i, v := range vertices {
			for _, a := range v.before {
				if next := vertices[a.from].column + 1; next > vertices[i].column {
					vertices[i].column, changed = next, true
				}
			}
		}
	}
	d.bendLongArrows()
	d.stackColumns()
	return d
}

// bendLongArrows gives an arrow a place in each column that it passes, so that it goes through no box. Arrows from one box share theirs.
func (d *drawing) bendLongArrows() {
	bends := map[arrow]int{}
	for i := range d.boxes {
		for n, a := range d.vertices[i].before {
			for d.vertices[a.from].column+1 < d.vertices[i].column {
				if _, made := bends[a]; !made {
					bends[a] = len(d.vertices)
					d.vertices = append(d.vertices, vertex{column: d.vertices[a.from].column + 1, before: []arrow{a}})
				}
				a.from = bends[a]
			}
			d.vertices[i].before[n] = a
		}
	}
}

// stackColumns orders each column by where its arrows come from, which avoids most crossings, and centres it.
func (d *drawing) stackColumns() {
	var columns [][]int
	for i, v := range d.vertices {
		for len(columns) <= v.column {
			columns = append(columns, nil)
		}
		columns[v.column] = append(columns[v.column], i)
	}
	for c, column := range columns {
		slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(d.pull(a), d.pull(b)) })
		height := -rowGap
		for _, i := range column {
			own := map[bool]float64{true: boxHeight}[i < d.boxes]
			d.vertices[i].x, d.vertices[i].y = graphMargin+float64(c)*(boxWidth+columnGap), height+rowGap+own/2
			height += rowGap + own
		}
		for _, i := range column {
			d.vertices[i].y -= height / 2
		}
		d.height = max(d.height, height+2*graphMargin)
	}
	d.width = float64(len(columns))*(boxWidth+columnGap) - columnGap + 2*graphMargin
}

// pull is the mean height of what a vertex depends on.
func (d *drawing) pull(i int) (y float64) {
	for _, a := range d.vertices[i].before {
		y += d.vertices[a.from].y / float64(len(d.vertices[i].before))
	}
	return y
}

func (d *drawing) viewBox() string {
	return fmt.Sprintf("0 %g %g %g", -d.height/2, d.width, d.height)
}

func (d *drawing) path(to int, a arrow) string {
	from, end := d.vertices[a.from], d.vertices[to]
	middle := end.x - columnGap/2
	path := fmt.Sprintf("M%g %gC%g %[2]g %[3]g %g %g %[4]g", from.x+boxWidth, from.y, middle, end.y, end.x-1)
	if to >= d.boxes {
		path += fmt.Sprintf("h%g", boxWidth+1)
	}
	return path
}

// clipped fits a text into a box.
func clipped(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return text
}
