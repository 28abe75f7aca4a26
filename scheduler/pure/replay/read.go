package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// The limits of a log. Those on numbers keep every sum of times far from overflow.
const (
	maxJobs       = 5_000_000
	MaxProcessors = 1_000_000_000
	maxText       = 4 << 30
	maxLine       = 1 << 20
	maxTime       = 1_000_000_000_000
	maxLength     = 10_000_000_000
)

// The reasons for which a job is skipped.
const (
	noRunTime  = "no run time"
	noSize     = "no processors"
	noSubmit   = "no submit time"
	tooWide    = "wider than the machine"
	notStarted = "never started"
	notEnded   = "still running"
	jobStep    = "a step of another job"
)

// Log is the usable jobs of a log, in its order, and the machine that they ran on.
type Log struct {
	Jobs       []Job
	Processors int
	// Guessed says that nothing gave the machine's size, so Processors is the most that the log shows in use at once.
	Guessed bool
	// Skipped counts the other jobs by reason.
	Skipped map[string]int
}

// Record is a job as a log has it, usable or not.
type Record struct {
	Job
	// Waited is how long it really waited, or negative if that is not known.
	Waited models.Seconds
}

// Builder makes a Log of records. The zero Builder has none.
type Builder struct {
	jobs    []Job
	waits   []models.Seconds
	skipped map[string]int
}

// Add keeps a job or counts it as skipped. A missing estimate is the run time, and a run is cut at its estimate.
func (b *Builder) Add(r Record) error {
	switch {
	case r.Run <= 0:
		b.skip(noRunTime)
	case r.Width <= 0:
		b.skip(noSize)
	case r.Submitted < 0:
		b.skip(noSubmit)
	case r.Submitted > maxTime || max(r.Run, r.Estimate, r.Waited) > maxLength:
		return fmt.Errorf("a time is too large: give seconds, up to %d for a submit time and %d for a length", maxTime, maxLength)
	case len(b.jobs) == maxJobs:
		return fmt.Errorf("the log has more than %d jobs; replay a part of it", maxJobs)
	default:
		if r.Estimate <= 0 {
			r.Estimate = r.Run
		}
		r.Run = min(r.Run, r.Estimate)
		b.jobs, b.waits = append(b.jobs, r.Job), append(b.waits, r.Waited)
	}
	return nil
}

func (b *Builder) skip(reason string) {
	if b.skipped == nil {
		b.skipped = map[string]int{}
	}
	b.skipped[reason]++
}

// Log gives the jobs that fit a machine, whose size is guessed if it is 0. It is an error if none does.
func (b *Builder) Log(processors int) (*Log, error) {
	log := &Log{Processors: processors, Guessed: processors == 0}
	if log.Guessed {
		log.Processors = min(b.peak(), MaxProcessors)
	}
	log.Jobs = slices.DeleteFunc(b.jobs, func(j Job) bool {
		if j.Width > log.Processors {
			b.skip(tooWide)
		}
		return j.Width > log.Processors
	})
	log.Skipped = b.skipped
	switch {
	case len(log.Jobs) > 0:
		return log, nil
	case len(log.Skipped) > 0:
		return nil, fmt.Errorf("no job can be replayed: %s", models.SkippedText(log.Skipped))
	}
	return nil, errors.New("there are no jobs in it; give a log in the Standard Workload Format, or the output of sacct")
}

func (b *Builder) peak() int {
	used := timeline.New()
	for i, j := range b.jobs {
		used.Add(models.SpanOf(j.Submitted.Add(max(0, b.waits[i])), j.Run), min(j.Width, MaxProcessors+1))
	}
	return used.Peak(models.Span{End: models.Forever})
}

// Read reads the Standard Workload Format or the output of sacct, gzipped or not.
// The machine has so many processors or, if that is 0, as many as the log says.
func Read(file io.Reader, processors int) (*Log, error) {
	text, err := unpack(file)
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: text, N: maxText + 1}
	source := &watched{Reader: limited}
	lines := bufio.NewScanner(source)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(splitLines)
	var r reader
	for r.number = 1; lines.Scan(); r.number++ {
		// A file that breaks off leaves half a line, which is not what is wrong with it.
		if err := r.line(lines.Bytes()); err != nil && source.err == nil && limited.N > 0 {
			if !errors.As(err, new(lineError)) {
				err = lineError{r.number, err}
			}
			return nil, err
		}
	}
	switch err := lines.Err(); {
	case limited.N == 0:
		return nil, fmt.Errorf("the log is over %s unpacked; replay a part of it", models.Bytes(maxText))
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: it is longer than %s, so this is no job log", r.number, models.Bytes(maxLine))
	case err != nil:
		return nil, unreadable(err)
	}
	if r.sacct != nil {
		if err := r.sacct.finish(); err != nil {
			return nil, err
		}
	}
	return r.Log(cmp.Or(processors, r.maxProcs, r.maxNodes))
}

type lineError struct {
	number int
	err    error
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %s", e.number, e.err) }

// watched remembers why its reader failed.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func unreadable(err error) error {
	return fmt.Errorf("it cannot be read to its end (%w); copy it again", err)
}

// unpack undoes gzip, and gives UTF-8 without a byte-order mark.
func unpack(file io.Reader) (io.Reader, error) {
	text := bufio.NewReaderSize(file, 64<<10)
	if start, _ := text.Peek(2); string(start) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, unreadable(err)
		}
		text = bufio.NewReader(unzipped)
	}
	if _, err := text.Peek(3); err != nil && !errors.Is(err, io.EOF) {
		return nil, unreadable(err)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 && len(data) > 0 {
		line = data[:len(data)-1] // A CR that comes last may be half of CRLF.
	}
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

// reader takes lines, and knows the format from the first that is no comment.
type reader struct {
	Builder
	// number is that of the line. Sacct is nil unless that is the format.
	number             int
	sacct              *sacct
	job                func(line []byte) error
	maxProcs, maxNodes int
	users              map[string]int64
}

func (r *reader) line(line []byte) error {
	switch trimmed := bytes.TrimSpace(line); {
	case len(trimmed) == 0:
		return nil
	case (trimmed[0] == ';' || trimmed[0] == '#') && (r.sacct == nil || !r.sacct.isBrokenOff()):
		return r.comment(string(trimmed[1:]))
	case r.job != nil:
	case isSacct(string(line)):
		r.sacct = &sacct{reader: r}
		r.job = r.sacct.line
	default:
		r.job = r.swfJob
	}
	return r.job(line)
}

// user gives a number for a name.
func (r *reader) user(name string) int64 {
	if name == "" {
		return -1
	}
	if r.users == nil {
		r.users = map[string]int64{}
	}
	id, known := r.users[name]
	if !known {
		id = maxTime + int64(len(r.users)) // clear of those that a log numbers itself
		r.users[strings.Clone(name)] = id  // a copy, or the name would keep its whole line
	}
	return id
}
