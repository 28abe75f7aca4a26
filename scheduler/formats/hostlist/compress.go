package hostlist

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// family is what names that can share a pair of brackets have in common.
type family struct {
	prefix, suffix string
	numbered       bool
}

// Compress writes a short list that expands to the same names, each once.
// Names are gathered by their last number, in the order in which each family first appears.
func Compress(names []string) string {
	var families []family
	var members [][]string
	places, place := map[family]int{}, 0
	for i, name := range names {
		f, number := split(name)
		// Most names are of the same family as the one before.
		if i == 0 || f != families[place] {
			var known bool
			if place, known = places[f]; !known {
				place, places[f] = len(families), len(families)
				families, members = append(families, f), append(members, nil)
			}
		}
		members[place] = append(members[place], number)
	}
	patterns := make([]string, len(families))
	for i, f := range families {
		patterns[i] = f.prefix + ranges(members[i]) + f.suffix
	}
	return strings.Join(patterns, ",")
}

// split takes out a name's last number, if it has one.
func split(name string) (f family, number string) {
	isDigit := func(at int) bool { return '0' <= name[at] && name[at] <= '9' }
	end := len(name)
	for end > 0 && !isDigit(end-1) {
		end--
	}
	start := end
	for start > max(0, end-maxDigits) && isDigit(start-1) {
		start--
	}
	return family{name[:start], name[end:], end > 0}, name[start:end]
}

// ranges writes numbers as "[01-03,07]", or a single one as it is.
func ranges(numbers []string) string {
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	numbers = slices.Compact(numbers)
	if len(numbers) == 1 {
		return numbers[0]
	}
	var items []string
	for len(numbers) > 0 {
		item, length := numbers[0], 1
		first, _ := strconv.Atoi(item)
		for length < len(numbers) && writes(numbers[length], first+length, len(item)) {
			length++
		}
		if length > 1 {
			item += "-" + numbers[length-1]
		}
		items, numbers = append(items, item), numbers[length:]
	}
	return "[" + strings.Join(items, ",") + "]"
}

// writes reports whether some digits are a number as padded writes it.
func writes(digits string, number, width int) bool {
	value, err := strconv.Atoi(digits)
	return err == nil && value == number && (len(digits) == width || len(digits) > width && digits[0] != '0')
}
