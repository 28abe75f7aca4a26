// Package hostlist reads and writes Slurm's host lists, such as
// "r[1-2]n[08-10],login". It knows names only, nothing of the hosts behind them.
package hostlist

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxNameLength is that of a name in the DNS.
	maxNameLength = 253
	// maxDigits keeps every number within 32 bits.
	maxDigits = 9
	// maxBrackets bounds how often the names of one pattern are copied.
	maxBrackets = 8
)

var (
	// A pattern runs to the next comma or space that is outside brackets.
	patterns = regexp.MustCompile(`(?:\[[^\[\]]*\]|[^,\s])+`)
	pieces   = regexp.MustCompile(`\[[^\[\]]*\]|[^\[]+|\[`)
	numbers  = regexp.MustCompile(fmt.Sprintf(`^\s*(\d{1,%d})\s*(?:-\s*(\d{1,%[1]d})\s*)?$`, maxDigits))
	hostName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

	errTooMany = errors.New("too many hosts")
)

// Expand gives the names in a list, in its order and with its repeats. Its work
// is bounded by limit, the most names that the list may have.
func Expand(list string, limit int) ([]string, error) {
	var names []string
	for _, pattern := range patterns.FindAllString(list, limit+1) {
		more, err := expandPattern(pattern, limit-len(names))
		if errors.Is(err, errTooMany) {
			return nil, fmt.Errorf("name at most %d hosts", limit)
		}
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	if len(names) == 0 {
		return nil, errors.New("name at least one host, such as n1 or n[01-08]")
	}
	return names, nil
}

func expandPattern(pattern string, limit int) ([]string, error) {
	if strings.Count(pattern, "[") > maxBrackets {
		return nil, fmt.Errorf("use at most %d pairs of brackets in a name", maxBrackets)
	}
	names := []string{""}
	for _, piece := range pieces.FindAllString(pattern, -1) {
		endings, err := expandPiece(piece, limit/len(names))
		if err != nil {
			return nil, err
		}
		longer := make([]string, 0, len(names)*len(endings))
		for _, name := range names {
			for _, ending := range endings {
				if len(name)+len(ending) > maxNameLength {
					return nil, fmt.Errorf("keep each name to %d characters", maxNameLength)
				}
				longer = append(longer, name+ending)
			}
		}
		names = longer
	}
	// The names of one pattern differ only in their digits.
	if !hostName.MatchString(names[0]) {
		return nil, fmt.Errorf("%q is not a host's name: begin with a letter or digit, and use only those, dots, hyphens and underscores", names[0])
	}
	return names, nil
}

// expandPiece gives what plain text, or one pair of brackets, stands for.
func expandPiece(piece string, limit int) ([]string, error) {
	inside, bracketed := strings.CutPrefix(piece, "[")
	inside, closed := strings.CutSuffix(inside, "]")
	switch {
	case limit < 1:
		return nil, errTooMany
	case bracketed != closed:
		return nil, errors.New("pair each [ with a ], as in n[01-08]")
	case !bracketed:
		return []string{piece}, nil
	}
	var texts []string
	for item := range strings.SplitSeq(inside, ",") {
		first, last, width, err := parseRange(item)
		if err != nil {
			return nil, err
		}
		if last-first >= limit-len(texts) {
			return nil, errTooMany
		}
		for n := first; n <= last; n++ {
			texts = append(texts, padded(n, width))
		}
	}
	return texts, nil
}

// parseRange reads "7" or "08-10". As in Slurm, the first number sets the padding.
func parseRange(item string) (first, last, width int, err error) {
	match := numbers.FindStringSubmatch(item)
	if match == nil {
		return 0, 0, 0, fmt.Errorf("%.40q is not a range: between brackets write numbers of up to %d digits, as in n[01-08,12]", item, maxDigits)
	}
	first, _ = strconv.Atoi(match[1])
	last = first
	if match[2] != "" {
		last, _ = strconv.Atoi(match[2])
	}
	if last < first {
		return 0, 0, 0, fmt.Errorf("the range %s-%s runs backwards: put the lower number first", match[1], match[2])
	}
	return first, last, len(match[1]), nil
}

func padded(n, width int) string { return fmt.Sprintf("%0*d", width, n) }
