package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// The fields of the Standard Workload Format that matter here, counted from 1.
const (
	swfNumber    = 1
	swfSubmit    = 2
	swfWait      = 3
	swfRun       = 4
	swfAllocated = 5
	swfRequested = 8
	swfEstimate  = 9
	swfUser      = 12
	swfFields    = 18
)

// comment takes the machine's size from the header.
func (r *reader) comment(text string) error {
	key, value, _ := strings.Cut(text, ":")
	size, words := &r.maxProcs, strings.Fields(value)
	key = strings.TrimSpace(key)
	if strings.EqualFold(key, "MaxNodes") {
		size = &r.maxNodes
	} else if !strings.EqualFold(key, "MaxProcs") {
		return nil
	}
	if len(words) == 0 {
		return nil
	}
	n, ok := number([]byte(words[0]))
	if !ok || n > MaxProcessors {
		return fmt.Errorf("%s is %.40q; write a number up to %d", key, words[0], MaxProcessors)
	}
	*size = int(max(0, n))
	return nil
}

func (r *reader) swfJob(line []byte) error {
	var fields [swfFields + 1][]byte
	if found := splitFields(line, fields[1:]); found < swfFields {
		return fmt.Errorf("it has %s, where the Standard Workload Format has %d; mend it, or start it with ; to leave it out",
			models.Count(found, "field"), swfFields)
	}
	var n [swfUser]int64
	for i := swfNumber; i < swfUser; i++ {
		var ok bool
		if n[i], ok = number(fields[i]); !ok {
			return fmt.Errorf("field %d is %.40q; write a number, or -1 if it is not known", i, fields[i])
		}
	}
	user, numbered := number(fields[swfUser])
	if !numbered {
		user = r.user(string(fields[swfUser]))
	}
	if n[swfRequested] <= 0 {
		n[swfRequested] = n[swfAllocated]
	}
	return r.Add(Record{Waited: models.Seconds(n[swfWait]), Job: Job{
		Number: n[swfNumber], User: user, Submitted: models.Time(n[swfSubmit]), Width: int(n[swfRequested]),
		Run: models.Seconds(n[swfRun]), Estimate: models.Seconds(n[swfEstimate]),
	}})
}

// splitFields fills fields from a line without allocating, and says how many it found.
func splitFields(line []byte, fields [][]byte) (found int) {
	for i := 0; i < len(line) && found < len(fields); i++ {
		start := i
		for i < len(line) && line[i] != ' ' && line[i] != '\t' {
			i++
		}
		if i > start {
			fields[found] = line[start:i]
			found++
		}
	}
	return found
}

// number reads a whole number quickly, and rounds any other.
func number(field []byte) (n int64, ok bool) {
	if string(field) == "-1" {
		return -1, true
	}
	for i, c := range field {
		if c < '0' || c > '9' || i == 18 {
			const most = 1e18
			f, err := strconv.ParseFloat(string(field), 64)
			return int64(math.Round(max(-most, min(f, most)))), err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
		}
		n = 10*n + int64(c-'0')
	}
	return n, len(field) > 0
}
