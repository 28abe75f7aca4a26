package slurm

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

const unlimited = "UNLIMITED"

func given(value string) string {
	if value == "(null)" || value == "N/A" {
		return ""
	}
	return value
}

func splitList(value string) []string {
	if given(value) == "" {
		return nil
	}
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
}

// readNumber takes only counts that are small enough to add and to scale.
func readNumber(text string) (_ int, ok bool) {
	n, err := strconv.ParseUint(text, 10, 40)
	if err != nil {
		return 0, false
	}
	return int(n), true
}

var timeLimit = regexp.MustCompile(`^(?:(\d{1,9})-)?(\d{1,9}):(\d\d):(\d\d)$`)

// readLength reads 2-00:00:00.
func readLength(text string) (length models.Seconds, ok bool) {
	parts := timeLimit.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	for i, unit := range []models.Seconds{models.Day, models.Hour, models.Minute, 1} {
		n, _ := readNumber(parts[i+1]) // The days may be left out.
		length += models.Seconds(n) * unit
	}
	return length, true
}

// readLicences reads matlab:2,ansys. Where a job will take either of two, it counts both. A job's list is as its user
// wrote it, and Slurm takes a count that is signed, spaced or left out, so none is refused here either.
func readLicences(list string) (licences map[string]int) {
	if given(list) == "" {
		return nil
	}
	licences = map[string]int{}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(",;|", r) }) {
		name, seats := item, 1
		if i := strings.IndexAny(item, ":*="); i >= 0 {
			n, _ := readNumber(strings.TrimPrefix(strings.TrimSpace(item[i+1:]), "+"))
			name, seats = item[:i], max(1, n)
		}
		licences[name] += seats
	}
	return licences
}

// readResources reads cpu=4,mem=1.50G,gres/gpu=1, and keeps the resources that Berth asks for.
func readResources(list string) (resources models.Resources, ok bool) {
	if given(list) == "" {
		return nil, true
	}
	resources = make(models.Resources, 4)
	for item := range strings.SplitSeq(list, ",") {
		name, text, found := strings.Cut(item, "=")
		switch {
		case !found:
			return nil, false
		case name == models.ResourceMemory:
			resources[name], ok = readMiB(text)
		case name == models.ResourceCPU, name == models.ResourceNode, name == models.ResourceGPU, strings.HasPrefix(name, models.ResourceGPU+":"):
			var n int
			n, ok = readNumber(text)
			resources[strings.ToLower(name)] = int64(n)
		default:
			continue
		}
		if !ok {
			return nil, false
		}
	}
	return resources, true
}

func readMiB(text string) (_ int64, ok bool) {
	scale := 1.0
	if last := len(text) - 1; last > 0 {
		if unit := strings.IndexByte("KMGTP", text[last]); unit >= 0 {
			text, scale = text[:last], math.Pow(1024, float64(unit-1))
		}
	}
	amount, err := strconv.ParseFloat(text, 64)
	amount = math.Round(amount * scale)
	if err != nil || !(amount >= 0 && amount < 1<<42) {
		return 0, false
	}
	return int64(amount), true
}

// countIDs counts 0-3,8 as five.
func countIDs(list string) (count int, ok bool) {
	ids, ok := readIDs(list)
	return len(ids), ok
}

// maxID is more than a node has of CPUs.
const maxID = 1 << 14

func readIDs(list string) (ids []int, ok bool) {
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstOK := readNumber(from)
		last, lastOK := readNumber(to)
		if !firstOK || !lastOK || last > maxID || len(ids) > maxID {
			return nil, false
		}
		for id := first; id <= last; id++ {
			ids = append(ids, id)
		}
	}
	return ids, true
}
