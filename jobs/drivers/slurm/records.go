package slurm

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// record is one thing that scontrol shows, by key.
type record map[string]string

var recordKey = regexp.MustCompile(`^[A-Z][A-Za-z_]*$`)

// readRecords reads those that begin with a key, on one line each or on several. Values
// are not quoted and may have spaces, so a word without a key belongs to the value before
// it. The first value of a key stands, since free text comes last.
func readRecords(output, first string) (records []record) {
	var last string
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, first+"=") {
			records, last = append(records, record{}), ""
		}
		if records == nil {
			continue
		}
		r := records[len(records)-1]
		for word := range strings.FieldsSeq(line) {
			key, value, keyed := strings.Cut(word, "=")
			_, repeated := r[key]
			switch {
			case !keyed || !recordKey.MatchString(key):
				r[last] += " " + word
			case repeated:
				last = ""
			default:
				r[key], last = value, key
			}
		}
	}
	return records
}

func given(value string) string {
	if value == "(null)" || value == "N/A" {
		return ""
	}
	return value
}

func splitList(value string) []string {
	return strings.FieldsFunc(given(value), func(r rune) bool { return r == ',' })
}

func (r record) list(key string) []string { return splitList(r[key]) }

func (r record) number(key string) int { return readNumber(r[key]) }

// readNumber gives zero for what is missing or is no count, and keeps the rest small enough to add and to scale.
func readNumber(text string) int {
	n, _ := strconv.ParseUint(text, 10, 40)
	return int(n)
}

func readNodeList(list string) ([]string, error) {
	if given(list) == "" {
		return nil, nil
	}
	return site.ExpandNodes(list)
}

// readLicences reads matlab:2,ansys. Where a job will take either of two, it counts both.
func readLicences(list string) (licences map[string]int) {
	for _, item := range splitList(strings.NewReplacer("|", ",", ";", ",", "*", ":").Replace(list)) {
		name, count, _ := strings.Cut(item, ":")
		if licences == nil {
			licences = map[string]int{}
		}
		licences[name] += max(1, readNumber(count))
	}
	return licences
}

var timeLimit = regexp.MustCompile(`^(?:(\d+)-)?(\d+):(\d+):(\d+)$`)

// readLimit reads 2-00:00:00, and gives zero for UNLIMITED.
func readLimit(text string) (limit models.Seconds) {
	if parts := timeLimit.FindStringSubmatch(text); parts != nil {
		for i, unit := range []models.Seconds{models.Day, models.Hour, models.Minute, 1} {
			limit += models.Seconds(readNumber(parts[i+1])) * unit
		}
	}
	return limit
}
