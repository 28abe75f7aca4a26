package sbatch

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// maxCount is above any job's, and keeps products of counts from overflowing.
const maxCount = 100_000

func text(value string) (string, error) { return value, nil }

func readCount(value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > maxCount {
		return 0, errors.New("write a whole number from 1 to 100,000")
	}
	return n, nil
}

// readNodes takes the least of a range.
func readNodes(value string) (int, error) {
	least, _, _ := strings.Cut(value, "-")
	return readCount(least)
}

func readExclusive(value string) (bool, error) {
	if value != "" {
		return false, errors.New("a host is booked whole, or shared with anyone; leave out the value")
	}
	return true, nil
}

// readGPUs passes over a model, as in a100:2.
func readGPUs(value string) (int, error) {
	return readCount(value[strings.LastIndexByte(value, ':')+1:])
}

var (
	withDays    = regexp.MustCompile(`^(\d{1,4})-(\d{1,4})(?::(\d{1,4}))?(?::(\d{1,4}))?$`)
	withHours   = regexp.MustCompile(`^()(\d{1,5}):(\d{1,4}):(\d{1,4})$`)
	withMinutes = regexp.MustCompile(`^()()(\d{1,7})(?::(\d{1,4}))?$`)
	amount      = regexp.MustCompile(`^(?i)(\d{1,9})([KMGT]?)B?$`)
)

// readTime rounds up to a minute, as Slurm does.
func readTime(value string) (length models.Seconds, _ error) {
	for _, form := range []*regexp.Regexp{withDays, withHours, withMinutes} {
		found := form.FindStringSubmatch(value)
		for i := 1; i < len(found); i++ {
			n, _ := strconv.Atoi(found[i])
			length += models.Seconds(n) * []models.Seconds{models.Day, models.Hour, models.Minute, 1}[i-1]
		}
	}
	if length == 0 {
		return 0, errors.New("a booking needs a length, such as 90, 1:30:00 or 2-12")
	}
	return (length + models.Minute - 1) / models.Minute * models.Minute, nil
}

func readMemory(value string) (models.Bytes, error) {
	found := amount.FindStringSubmatch(value)
	if found == nil {
		return 0, errors.New("write an amount, such as 4000M or 4G")
	}
	n, _ := strconv.Atoi(found[1])
	unit := map[string]models.Bytes{"K": models.KiB, "": models.MiB, "M": models.MiB, "G": models.GiB, "T": 1024 * models.GiB}[strings.ToUpper(found[2])]
	if n == 0 || models.Bytes(n) > 64*1024*models.GiB/unit {
		return 0, errors.New("write an amount up to 64T; for all of a node's memory, use --exclusive")
	}
	return models.Bytes(n) * unit, nil
}
