package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// record is one thing that a command shows, by key. Reading a value that makes no sense leaves its first such fault in problem.
type record struct {
	values  map[string]string
	line    string
	problem error
}

// unreadable is the error for a line of a command's output.
func unreadable(c command, line string, problem error) error {
	return fmt.Errorf("cannot read what `%s` printed: %w, in the line %.400q", c, problem, strings.TrimSpace(line))
}

// readAll turns records into values, and stops at the first that cannot be read.
func readAll[T any](c command, records []*record, read func(*record) T) (all []T, _ error) {
	for _, r := range records {
		all = append(all, read(r))
		if r.problem != nil {
			return nil, unreadable(c, r.line, r.problem)
		}
	}
	return all, nil
}

// listing is a kind of thing that scontrol shows.
type listing struct {
	kind, firstKey string
	// none begins what it prints if there are none. Without that there must be some.
	none string
}

// show reads all of one kind of thing, hidden partitions and their nodes included.
func show[T any](ctx context.Context, at models.Site, l listing, read func(*record) T) ([]T, error) {
	c := command{"scontrol", "--all", "--oneliner", "show", l.kind}
	output, err := c.run(ctx, at, "")
	// scontrol has some of its reasons on standard output.
	if failed := new(commandError); errors.As(err, &failed) && strings.HasPrefix(failed.said, "exit status") && output != "" {
		failed.said = strings.TrimSpace(output)
	}
	if err != nil {
		return nil, err
	}
	records := readRecords(output, l.firstKey)
	// Taking a prefix's silence for an empty cluster would fail every booking there.
	if records == nil && (l.none == "" || !strings.Contains(output, l.none)) {
		return nil, unreadable(c, lastLine(output), fmt.Errorf("it lists no %s", l.kind))
	}
	return readAll(c, records, read)
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// readRecords reads those that begin with a key, on one line each or on several. Values
// are not quoted and may have spaces, so a word without a key belongs to the value before
// it. The first value of a key stands, since free text comes last.
func readRecords(output, first string) (records []*record) {
	var last string
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, first+"=") {
			records, last = append(records, &record{values: make(map[string]string, 48)}), ""
		}
		if records == nil {
			continue
		}
		r := records[len(records)-1]
		r.line += line
		for word := range strings.FieldsSeq(line) {
			key, value, keyed := strings.Cut(word, "=")
			_, repeated := r.values[key]
			switch {
			case !keyed || !isKey(key):
				r.values[last] += " " + word
			case repeated:
				last = ""
			default:
				r.values[key], last = value, key
			}
		}
	}
	return records
}

func isKey(word string) bool {
	isOther := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && r != '_' }
	return word != "" && 'A' <= word[0] && word[0] <= 'Z' && !strings.ContainsFunc(word, isOther)
}

// table gives the lines that follow a heading, each split at its bars. What a login host says before that is passed over.
// The last column may itself have bars.
func table(c command, output, heading string, columns []string, read func(*record)) error {
	if !strings.HasPrefix(output, heading) {
		_, rest, found := strings.Cut(output, "\n"+heading)
		if !found {
			return unreadable(c, lastLine(output), errors.New("it has no heading"))
		}
		output = rest
	}
	_, output, _ = strings.Cut(output, "\n")
	r := &record{values: make(map[string]string, len(columns))}
	for r.line = range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimRight(r.line, "\r\n"), "|", len(columns))
		if len(fields) < len(columns) {
			return unreadable(c, r.line, fmt.Errorf("it has %d of %d columns", len(fields), len(columns)))
		}
		for i, column := range columns {
			r.values[column] = fields[i]
		}
		if read(r); r.problem != nil {
			return unreadable(c, r.line, r.problem)
		}
	}
	return nil
}

func (r *record) fail(key, expected string) {
	if r.problem == nil {
		r.problem = fmt.Errorf("%s is %.60q, not %s", key, r.values[key], expected)
	}
}

// text gives a value, or nothing for Slurm's words for that.
func (r *record) text(key string) string { return given(r.values[key]) }

func (r *record) list(key string) []string { return splitList(r.values[key]) }

// number reads a count that must be there.
func (r *record) number(key string) int {
	n, ok := readNumber(r.values[key])
	if !ok {
		r.fail(key, "a number")
	}
	return n
}

// limit reads a count that may be left out, or be unlimited.
func (r *record) limit(key string) (n int, set bool) {
	if text := r.text(key); text == "" || text == unlimited {
		return 0, false
	}
	return r.number(key), true
}

// length reads a time limit, and gives zero if there is none.
func (r *record) length(key string) models.Seconds {
	text := r.text(key)
	if text == "" || text == unlimited {
		return 0
	}
	length, ok := readLength(text)
	if !ok {
		r.fail(key, "a length of time")
	}
	return max(1, length)
}

func (r *record) time(key string) models.Time {
	n, ok := readNumber(r.values[key])
	if !ok {
		r.fail(key, "Unix seconds (SLURM_TIME_FORMAT must reach Slurm's commands)")
	}
	return models.Time(n)
}

func (r *record) nodes(key string) []string {
	nodes, err := readNodeList(r.values[key])
	if err != nil {
		r.fail(key, "a list of nodes")
	}
	return nodes
}

func (r *record) resources(key string) models.Resources {
	resources, ok := readResources(r.values[key])
	if !ok {
		r.fail(key, "a list of resources")
	}
	return resources
}

func readNodeList(list string) ([]string, error) {
	switch {
	case given(list) == "":
		return nil, nil
	case !strings.ContainsAny(list, "[], "):
		return []string{list}, nil
	}
	return site.ExpandNodes(list)
}
