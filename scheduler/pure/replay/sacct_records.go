package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// sacct quotes nothing, so what users write can break a record into more fields, or more lines, than its header has.

// freeText are the columns that can hold a delimiter or a line break.
var freeText = []string{
	"jobname", "submitline", "comment", "admincomment", "systemcomment", "extra", "workdir", "constraints",
	"container", "licenses", "wckey", "stdin", "stdout", "stderr",
}

// stretch is the columns from one index up to another, with no free text among them.
type stretch struct{ from, to int }

// stretchesOf divides columns at each that is free text. The first and the last stretch may be empty.
func stretchesOf(names []string) (stretches []stretch) {
	from := 0
	for i, name := range names {
		if slices.Contains(freeText, name) {
			stretches, from = append(stretches, stretch{from, i}), i+1
		}
	}
	return append(stretches, stretch{from, len(names)})
}

// continues reports whether a line is the rest of the record that is being read.
func (s *sacct) continues(line string) bool {
	if s.record == "" || len(s.stretches) == 1 || len(s.record)+len(line) > maxLine {
		return false
	}
	if s.beginsRecord(line) {
		return false
	}
	if !s.isWhole(s.record) {
		return true
	}
	endsInText := s.stretches[len(s.stretches)-1].from == len(s.names)
	return endsInText && !s.isWhole(line)
}

// beginsRecord reports whether a line has a job's number where that belongs, and enough beside it that it is no chance. It may still be faulty.
func (s *sacct) beginsRecord(line string) bool {
	first, fields, id := s.stretches[0], s.split(line), s.idColumn()
	if id >= min(first.to, len(fields)) || !sacctJob.MatchString(strings.TrimSpace(fields[id])) {
		return false
	}
	switch {
	case s.delimiter != "" && len(fields) >= len(s.names):
		return true
	case first.to > 1 && sacctTime.MatchString(line) && s.reads(first, fields):
		return true
	default:
		// The line may be a new record that breaks off in its first free text, or the rest of one that did.
		return s.isWhole(s.record) && (sacctTime.MatchString(line) || len(fields) > first.to && first.to < len(s.names)-1 && s.reads(first, fields))
	}
}

func (s *sacct) idColumn() int {
	if i, has := s.columns["jobidraw"]; has {
		return i
	}
	return s.columns["jobid"]
}

func (s *sacct) isWhole(record string) bool {
	fields, err := s.align(s.split(record))
	return err == nil && strings.TrimSpace(fields[s.columns["submit"]]) != "" &&
		!slices.ContainsFunc(s.stretches, func(st stretch) bool { return !s.reads(st, fields[st.from:]) })
}

// align gives a field for each column. Where there are too many, it finds the free text that they are part of.
func (s *sacct) align(fields []string) ([]string, error) {
	width := len(s.names)
	// With --parsable every line ends in a delimiter, the header too.
	for n := 0; n < s.trailing && len(fields) > width && strings.TrimSpace(fields[len(fields)-1]) == ""; n++ {
		fields = fields[:len(fields)-1]
	}
	extra := len(fields) - width
	switch {
	case extra == 0:
		return fields, nil
	case extra < 0 && s.header == "":
		return nil, fmt.Errorf("it has %s, where sacct output with no header must have Open XDMoD's %d; keep the header, or %s",
			models.Count(len(fields), "field"), width, sacctAdvice)
	case extra > 0 && len(s.stretches) == 1 && strings.TrimSpace(strings.Join(fields[width:], "")) == "":
		return fields[:width], nil
	case extra < 0 || len(s.stretches) == 1:
		return nil, fmt.Errorf("it has %s, where the header has %d; mend it, or start it with ; to leave it out", models.Count(len(fields), "field"), width)
	}
	aligned, shift := make([]string, width), 0
	for i, st := range s.stretches {
		switch {
		case i == len(s.stretches)-1:
			shift = extra
		case i > 0:
			var err error
			if shift, err = s.findShift(st, fields, shift, extra); err != nil {
				return nil, err
			}
		}
		copy(aligned[st.from:st.to], fields[st.from+shift:])
	}
	return aligned, nil
}

// findShift finds by how many fields the columns between two free texts have been pushed along.
func (s *sacct) findShift(st stretch, fields []string, least, most int) (int, error) {
	found := -1
	for shift := least; shift <= most; shift++ {
		if !s.reads(st, fields[st.from+shift:]) {
			continue
		}
		if found < 0 {
			found = shift
		}
		for i := st.from; i < st.to; i++ {
			if one, other := fields[i+found], fields[i+shift]; one != other && new(row).check(s.names[i]) {
				return 0, fmt.Errorf("%s could be %.40q or %.40q, since the text beside it has a %s; %s", s.names[i], one, other, s.delimiter, sacctAdvice)
			}
		}
	}
	return max(found, least), nil
}

// reads reports whether the first of some fields could be a stretch's.
func (s *sacct) reads(st stretch, fields []string) bool {
	r := &row{columns: s.columns, fields: make([]string, len(s.names))}
	copy(r.fields[st.from:st.to], fields)
	for _, name := range s.names[st.from:st.to] {
		r.check(name)
	}
	return r.err == nil
}

// check reads a column, for the fault that this may leave in the row. It reports whether a replay uses that column.
func (r *row) check(column string) (used bool) {
	switch column {
	case "submit", "start", "end":
		r.time(column)
	case "elapsed", "timelimit":
		r.length(column)
	case "ncpus", "alloccpus", "reqcpus", "elapsedraw", "timelimitraw", "uid":
		r.count(column)
	case "jobid", "jobidraw":
		if !sacctJob.MatchString(r.text(column)) {
			r.fail(column, "1234")
		}
	case "user":
		if strings.ContainsAny(r.text(column), " \n") {
			r.fail(column, "a login")
		}
	default:
		return false
	}
	return true
}
