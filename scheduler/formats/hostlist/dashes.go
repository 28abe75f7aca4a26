package hostlist

import (
	"fmt"
	"regexp"
	"strconv"
)

// dashed is a name that may be a range without its brackets: c01-c08, c01-08 or c01..08, perhaps with a domain.
var dashed = regexp.MustCompile(`^(.*?\D)(\d{1,9})(-|\.\.\.?)(.*\D)?(\d{1,9})(\.[A-Za-z].*)?$`)

var oneWord = regexp.MustCompile(`^[A-Za-z_]+$`)

// Doubts finds the names that could each be one host or a range, and says how to write either.
// It judges them together: r01-02 beside r01-03 or r02-01 is a place in a rack.
func Doubts(names []string) map[string]error {
	doubts, matches := map[string]error{}, map[string][]string{}
	byStem, placed := map[string]int{}, map[string]bool{}
	for _, name := range names {
		m := dashed.FindStringSubmatch(name)
		if m == nil || matches[name] != nil {
			continue
		}
		matches[name] = m
		prefix, stem := m[1], m[1]+m[2]
		byStem[stem]++
		placed[prefix] = placed[prefix] || byStem[stem] > 1 || number(m[5]) <= number(m[2])
	}
	for name, m := range matches {
		prefix, first, dash, again, last, domain := m[1], m[2], m[3], m[4], m[5], m[6]
		short := again == "" && oneWord.MatchString(prefix) && !placed[prefix]
		if count := number(last) - number(first) + 1; count > 1 && (again == prefix || short) {
			doubts[name] = fmt.Errorf("%s could be %d hosts or one: write %s[%s-%s]%s for the range, or %[3]s[%[4]s]%[7]s for one host of that name",
				name, count, prefix, first, last, domain, dash+again+last+domain)
		}
	}
	return doubts
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // They are few enough.
	return n
}
