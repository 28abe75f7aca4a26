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
	members := map[family][]string{}
	for _, name := range names {
		f, number := split(name)
		if members[f] == nil {
			families = append(families, f)
		}
		members[f] = append(members[f], number)
	}
	patterns := make([]string, len(families))
	for i, f := range families {
		patterns[i] = f.prefix + ranges(members[f]) + f.suffix
	}
	return strings.Join(patterns, ",")
}

// split takes out a name's last number, if it has one.
func split(name string) (f family, number string) {
	const digits = "0123456789"
	end := strings.LastIndexAny(name, digits) + 1
	start := max(len(strings.TrimRight(name[:end], digits)), end-maxDigits)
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
		for length < len(numbers) && numbers[length] == padded(first+length, len(item)) {
			length++
		}
		if length > 1 {
			item += "-" + numbers[length-1]
		}
		items, numbers = append(items, item), numbers[length:]
	}
	return "[" + strings.Join(items, ",") + "]"
}
