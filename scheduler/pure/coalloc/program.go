package coalloc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxVariables is more than a solver can do anything with in a few seconds.
const maxVariables = 20_000

// program is a Problem as a mixed-integer program. For job j:
//
//	x_j_c    is its tasks in class c
//	y_j_s_t  says that it has exactly t tasks at site s, which makes its load on the uplink linear
//	v_j_l    says that it has a host at the l-th speed from the top, or a slower one
//	z_j      is its highest ratio of load to capacity, if it is Alone
type program struct {
	*Problem
	objective, rows, bounds strings.Builder
	integers, binaries      []string
	// uplinks has the terms of each one's load.
	uplinks []string
}

func tasksIn(job, class int) string { return fmt.Sprintf("x_%d_%d", job, class) }

// term has a line to itself, since readers of the format limit a line's length.
func term(factor float64, variable string) string {
	return fmt.Sprintf(" %+.12g %s\n", factor, variable)
}

func (m *program) row(terms, relation string, bound float64) {
	if terms != "" {
		fmt.Fprintf(&m.rows, "%s %s %.12g\n", terms, relation, bound)
	}
}

// written gives the program in the CPLEX LP format. Its objective is the Total, less a constant.
func (p *Problem) written() (string, error) {
	m := &program{Problem: p, uplinks: make([]string, len(p.Uplinks))}
	for j := range p.Jobs {
		m.tasks(j)
		m.speeds(j)
		for site := range p.Uplinks {
			m.atSite(j, site)
			if len(m.integers)+len(m.binaries) > maxVariables {
				return "", errors.New("the program would be too large")
			}
		}
	}
	for c := range p.Classes {
		m.hosts(c)
	}
	for site, u := range p.Uplinks {
		m.row(m.uplinks[site], "<=", max(0, u.Capacity-u.Load))
	}
	return fmt.Sprintf("Minimize\n%sSubject To\n%sBounds\n%sGenerals\n %s\nBinaries\n %s\nEnd\n",
		&m.objective, &m.rows, &m.bounds, strings.Join(m.integers, "\n "), strings.Join(m.binaries, "\n ")), nil
}

// sum adds up a job's tasks in some of the classes that it may use, and gives the most that they can be.
func (m *program) sum(j int, in func(Class) bool) (terms string, most int) {
	for c, class := range m.Classes {
		if room := m.Jobs[j].Room[c]; room > 0 && in(class) {
			terms, most = terms+term(1, tasksIn(j, c)), most+room
		}
	}
	return terms, min(most, m.Jobs[j].Tasks)
}

func (m *program) tasks(j int) {
	job := &m.Jobs[j]
	for c, room := range job.Room {
		if room > 0 {
			m.integers = append(m.integers, tasksIn(j, c))
			fmt.Fprintf(&m.bounds, " 0 <= %s <= %d\n", tasksIn(j, c), min(room, job.Tasks))
		}
	}
	all, _ := m.sum(j, func(Class) bool { return true })
	m.row(all, "=", float64(job.Tasks))
	if job.Alone {
		m.objective.WriteString(term(job.Base*(1-job.Computing), fmt.Sprint("z_", j)))
		m.row(term(1, fmt.Sprint("z_", j)), ">=", 1)
	}
}

// speeds charges a job for each step down to its slowest host.
func (m *program) speeds(j int) {
	job := &m.Jobs[j]
	var speeds []float64
	for c, class := range m.Classes {
		if job.Room[c] > 0 {
			speeds = append(speeds, class.Speed)
		}
	}
	slices.Sort(speeds)
	slices.Reverse(speeds)
	pace := 0.0
	for level, speed := range slices.Compact(speeds) {
		v := fmt.Sprintf("v_%d_%d", j, level)
		m.binaries = append(m.binaries, v)
		m.objective.WriteString(term(job.Base*job.Computing*(1/speed-pace), v))
		slower, most := m.sum(j, func(c Class) bool { return c.Speed <= speed })
		m.row(slower+term(-float64(most), v), "<=", 0)
		pace = 1 / speed
	}
}

// atSite lists the numbers of tasks that a job may have at a site, unless any will do.
func (m *program) atSite(j, site int) {
	job, u := &m.Jobs[j], m.Uplinks[site]
	here, most := m.sum(j, func(c Class) bool { return c.Site == site })
	if job.Splittable && (job.Bandwidth == 0 || u.Capacity == 0) {
		return
	}
	var counted, one, load, saturation strings.Builder
	for tasks := 1; tasks <= most && len(m.binaries) <= maxVariables; tasks++ {
		taken := u.takes(job, tasks)
		if tasks < job.Tasks && (!job.Splittable || taken > u.Capacity-u.Load+slack) {
			continue
		}
		y := fmt.Sprintf("y_%d_%d_%d", j, site, tasks)
		m.binaries = append(m.binaries, y)
		counted.WriteString(term(-float64(tasks), y))
		one.WriteString(term(1, y))
		if taken > 0 {
			load.WriteString(term(taken, y))
			saturation.WriteString(term(u.Saturation(job.Load(tasks)), y))
		}
	}
	m.row(here+counted.String(), "=", 0)
	m.row(one.String(), "<=", 1)
	m.uplinks[site] += load.String()
	if job.Alone {
		m.row(saturation.String()+term(-1, fmt.Sprint("z_", j)), "<=", 0)
	}
}

// hosts has a row for each amount of room that some job has in a class.
func (m *program) hosts(c int) {
	var rooms []int
	for _, job := range m.Jobs {
		rooms = append(rooms, job.Room[c])
	}
	slices.Sort(rooms)
	for _, room := range slices.Compact(rooms) {
		var terms strings.Builder
		for j, job := range m.Jobs {
			if job.Room[c] > 0 && job.Room[c] <= room {
				terms.WriteString(term(1, tasksIn(j, c)))
			}
		}
		m.row(terms.String(), "<=", float64(room))
	}
}

// read takes the allocation from a solver's values, and checks it.
func (p *Problem) read(values map[string]float64) (Allocation, error) {
	const tolerance = 1e-4
	a := make(Allocation, len(p.Jobs))
	for j, job := range p.Jobs {
		a[j] = make(Placement, len(p.Classes))
		for c := range p.Classes {
			value := values[tasksIn(j, c)]
			if !(math.Abs(value-math.Round(value)) < tolerance && math.Abs(value) < float64(job.Tasks+1)) {
				return nil, fmt.Errorf("job %d has %g tasks in a class", j+1, value)
			}
			a[j][c] = int(math.Round(value))
		}
	}
	return a, p.check(a)
}
