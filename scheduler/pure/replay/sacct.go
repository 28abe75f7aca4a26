package replay

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// xdmodColumns are assumed where there is no header. They are what Open XDMoD asks sacct for.
const xdmodColumns = "jobid jobidraw cluster partition qos account group gid user uid submit eligible " +
	"start end elapsed exitcode state nnodes ncpus reqcpus reqmem reqtres alloctres timelimit nodelist jobname"

const sacctAdvice = "use sacct --allocations --parsable2 --format JobIDRaw,User,Submit,Start,End,NCPUS,Timelimit"

var (
	sacctHeader = regexp.MustCompile(`(?i)(^|[|,;\s"])jobid(raw)?($|[|,;\s"])`)
	// sacctLine has a date, or bars from its first field on. The extra columns of a workload file may have either, but later.
	sacctLine   = regexp.MustCompile(`^\s*[^\s|]*\||^(\S*[\t;,]){10}\d{4}-\d\d-\d\dT`)
	sacctLength = regexp.MustCompile(`^(?:(?:(\d{1,6})-)?(\d{1,9}):)?(\d{1,9}):(\d\d)(?:\.\d+)?$`)
	sacctJob    = regexp.MustCompile(`^(\d{1,18})([_+][^.]*)?(\..*)?$`)
	sacctTime   = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d`)
	// sacctCutLength is a length whose seconds did not fit its column of a table.
	sacctCutLength = regexp.MustCompile(`^(\d+-\d\d:\d\d)(?::\d?)?\+$`)
	sacctRule      = regexp.MustCompile(`-+`)
)

func isSacct(line string) bool { return sacctHeader.MatchString(line) || sacctLine.MatchString(line) }

// sacct reads Slurm's accounting, whether delimited or set as a table.
type sacct struct {
	*reader
	header    string
	names     []string
	columns   map[string]int
	stretches []stretch
	// delimiter is empty for a table, whose rule of dashes gives the cells. So many are trailing at the header's end.
	delimiter string
	trailing  int
	cells     [][]int
	// record is the last one, which began on recordLine. It is added only once it is known not to go on.
	record     string
	recordLine int
}

func (s *sacct) line(raw []byte) error {
	line := string(raw)
	if s.columns == nil {
		if err := s.begin(line); err != nil {
			return err
		}
	}
	switch {
	case line == s.header, strings.Trim(line, s.delimiter) == "": // The header comes again where outputs were joined.
		return nil
	case s.delimiter == "" && strings.Trim(line, "- ") == "":
		s.cells = sacctRule.FindAllStringIndex(line, -1)
		return nil
	case s.continues(line):
		s.record += "\n" + line
		return nil
	}
	err := s.finish()
	s.record, s.recordLine = line, s.number
	return err
}

// isBrokenOff reports whether the last record awaits its rest, which may look like a comment.
func (s *sacct) isBrokenOff() bool {
	return s.record != "" && len(s.stretches) > 1 && !s.isWhole(s.record)
}

// finish adds the last record.
func (s *sacct) finish() error {
	if s.record == "" {
		return nil
	}
	fields, err := s.align(s.split(s.record))
	if err == nil {
		err = s.add(&row{columns: s.columns, fields: fields})
	}
	s.record = ""
	if err != nil {
		return lineError{s.recordLine, err}
	}
	return nil
}

// begin learns the columns from the first line.
func (s *sacct) begin(line string) error {
	for _, delimiter := range []string{"|", "\t", ";", ","} {
		if s.delimiter == "" && strings.Contains(line, delimiter) {
			s.delimiter = delimiter
		}
	}
	names := strings.Fields(xdmodColumns)
	if sacctHeader.MatchString(line) && !strings.ContainsAny(line, ":") {
		trimmed := strings.TrimRight(line, s.delimiter+" \t")
		s.header, names = line, s.split(strings.ToLower(trimmed))
		if s.delimiter != "" {
			s.trailing = strings.Count(line[len(trimmed):], s.delimiter)
		}
	}
	s.names, s.columns = names, map[string]int{}
	for i, name := range names {
		s.names[i] = strings.TrimSpace(name)
		s.columns[s.names[i]] = i
	}
	s.stretches = stretchesOf(s.names)
	has := func(name string) bool { _, found := s.columns[strings.ToLower(name)]; return found }
	for _, needed := range [][]string{{"Submit"}, {"NCPUS", "AllocCPUS", "ReqCPUS"}, {"Elapsed", "ElapsedRaw", "End"}, {"Start", "Elapsed", "ElapsedRaw"}} {
		if !slices.ContainsFunc(needed, has) {
			return fmt.Errorf("the header has no %s column; %s", needed[0], sacctAdvice)
		}
	}
	return nil
}

func (s *sacct) split(line string) []string {
	if s.delimiter != "" {
		// sacct quotes nothing, but a spreadsheet may have.
		if strings.Contains(line, `"`) && (s.delimiter != "|" || line[0] == '"') {
			quoted := csv.NewReader(strings.NewReader(line))
			quoted.Comma = rune(s.delimiter[0])
			if fields, err := quoted.Read(); err == nil {
				return fields
			}
		}
		return strings.Split(line, s.delimiter)
	}
	if s.cells == nil {
		return strings.Fields(line)
	}
	fields := make([]string, len(s.cells))
	for i, cell := range s.cells {
		fields[i] = line[min(cell[0], len(line)):min(cell[1], len(line))]
	}
	return fields
}

func (s *sacct) add(r *row) error {
	id := sacctJob.FindStringSubmatch(cmp.Or(r.text("jobidraw"), r.text("jobid")))
	if id == nil {
		return errors.New("it has no job number")
	}
	// A table may cut a step's number short of its dot. Only a job has a user.
	cutStep := strings.HasSuffix(id[0], "+") && r.has("user") && r.text("user") == ""
	if id[3] != "" || strings.Contains(r.text("jobid"), ".") || cutStep {
		s.skip(jobStep)
		return nil
	}
	job := Record{Waited: -1, Job: Job{Task: strings.Clone(id[2]), User: s.user(cmp.Or(r.text("user"), r.text("uid")))}}
	job.Number, _ = strconv.ParseInt(id[1], 10, 64) // The pattern leaves only digits.
	job.Submitted = r.time("submit")
	job.Width = int(cmp.Or(r.count("ncpus"), r.count("alloccpus"), r.count("reqcpus")))
	job.Estimate = cmp.Or(r.length("timelimit"), r.minutes("timelimitraw"))
	// The elapsed time is right across a change of the clocks, and leaves out suspensions.
	job.Run = cmp.Or(r.length("elapsed"), models.Seconds(r.count("elapsedraw")))
	start, end := r.time("start"), r.time("end")
	if lost := models.Seconds(end-start) - job.Run; strings.HasSuffix(r.text("elapsed"), "+") && lost > 0 && lost < models.Minute {
		job.Run += lost
	}
	if start >= 0 {
		job.Waited, job.Run = models.Seconds(start-job.Submitted), cmp.Or(job.Run, models.Seconds(end-start))
	}
	switch {
	case r.err != nil:
		return r.err
	case start < 0 && r.has("start"):
		s.skip(notStarted)
	case end < 0 && r.has("end"), r.text("state") == "RUNNING":
		s.skip(notEnded)
	default:
		return s.Add(job)
	}
	return nil
}

// row reads a line's fields by column, and keeps the first fault.
type row struct {
	columns map[string]int
	fields  []string
	err     error
}

func (r *row) has(column string) bool { _, found := r.columns[column]; return found }

// text is empty for each of sacct's ways of giving no value.
func (r *row) text(column string) string {
	if !r.has(column) {
		return ""
	}
	switch text := strings.TrimSpace(r.fields[r.columns[column]]); text {
	case "Unknown", "None", "UNLIMITED", "Partition_Limit", "Partition+", "Partition_+", "INVALID":
		return ""
	default:
		return text
	}
}

func (r *row) fail(column, example string) {
	switch {
	case r.err != nil:
	case strings.HasSuffix(r.text(column), "+"):
		r.err = fmt.Errorf("%s is %.40q, which sacct has cut short; %s", column, r.text(column), sacctAdvice)
	default:
		r.err = fmt.Errorf("%s is %.40q; write it like %s", column, r.text(column), example)
	}
}

// time is -1 if there is none. sacct prints no zone, so UTC stands for the cluster's.
func (r *row) time(column string) models.Time {
	text := r.text(column)
	if text == "" {
		return -1
	}
	if t, err := time.Parse("2006-01-02T15:04:05", strings.Replace(text, " ", "T", 1)); err == nil {
		return models.TimeOf(t)
	}
	unix, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		r.fail(column, "2027-03-22T08:00:00, or in Unix seconds")
	}
	return models.Time(unix)
}

// count allows for the K that sacct writes for 1,024 unless it is given --noconvert.
func (r *row) count(column string) int64 {
	text, thousands := strings.CutSuffix(r.text(column), "K")
	n, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if thousands {
		n *= 1024
	}
	if err != nil || !(n >= 0 && n <= maxTime) {
		r.fail(column, "16")
	}
	return int64(n)
}

func (r *row) minutes(column string) models.Seconds {
	return models.Seconds(r.count(column)) * models.Minute
}

func (r *row) length(column string) (length models.Seconds) {
	text := cmp.Or(r.text(column), "00:00")
	if strings.HasSuffix(text, "+") {
		text = sacctCutLength.ReplaceAllString(text, "$1:00")
	}
	parts := sacctLength.FindStringSubmatch(text)
	if parts == nil {
		r.fail(column, "1-12:30:00")
		return 0
	}
	for i, unit := range []models.Seconds{models.Day, models.Hour, models.Minute, 1} {
		n, _ := strconv.Atoi(parts[i+1]) // A part that is left out is 0.
		length += models.Seconds(n) * unit
	}
	return length
}
