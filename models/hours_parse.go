package models

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxHoursLength = 500
	allDay         = "all day"
)

var (
	weekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	// A clause has days, times or both, and then what separates it from the next.
	hoursClause = regexp.MustCompile(`^(?:([a-z]{3})[a-z]*(?:(?: ?- ?| to )([a-z]{3})[a-z]*)?)??` +
		`(?:(?:^|:? )(` + allDay + `|(\d\d?):(\d\d)(?: ?- ?| to )(\d\d?):(\d\d)))?( ?[,;/&+][ ,;]*(?:and )?| and |$)`)
	errHours = errors.New("write days and times such as Mon-Fri 08:00-18:00, Sat 09:00-12:00; a night such as Mon-Fri 20:00-06:00; or whole days such as Sat-Sun")
)

// openClause is one item of opening hours, such as "Mon-Fri 08:00-18:00", "Sat" or "13:00-17:00".
type openClause struct {
	// days count from Monday.
	days []int
	// times is empty if the clause gives none. From and to are then a whole day.
	times    string
	from, to int
	// text is the clause as it was typed, and separator what follows it.
	text, separator string
}

func tidyHours(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "–", "-")), " ")
}

// ParseHours reads "Mon-Fri 08:00-18:00, Sat 09:00-12:00" or "Mon,Wed,Fri 09:00-17:00". The zone must be a valid name.
func ParseHours(text, zone string) (Hours, error) {
	h := Hours{Text: tidyHours(text), TimeZone: zone}
	if h.Text == "" {
		return Hours{}, nil
	}
	if len(h.Text) > maxHoursLength {
		return Hours{}, fmt.Errorf("use at most %d characters", maxHoursLength)
	}
	clauses, err := splitHours(h.Text)
	if err != nil {
		return Hours{}, err
	}
	if err := shareTimes(clauses); err != nil {
		return Hours{}, err
	}
	if err := refuseExceptions(clauses); err != nil {
		return Hours{}, err
	}
	h.Open = openStretches(clauses)
	return h, nil
}

func splitHours(text string) (clauses []openClause, err error) {
	text = strings.TrimLeft(text, ",; ")
	for text != "" {
		m := hoursClause.FindStringSubmatch(strings.Map(lowerASCII, text))
		if m == nil || m[1]+m[3] == "" {
			return nil, errHours
		}
		clause := openClause{days: daysBetween(m[1], m[2]), times: m[3], to: minutesPerDay, text: text[:len(m[0])-len(m[8])], separator: m[8]}
		followsTimes := len(clauses) > 0 && clauses[len(clauses)-1].times != ""
		if clause.days == nil && (m[1] != "" || !followsTimes) {
			return nil, errHours
		}
		if m[4] != "" {
			if err := clause.readTimes(m[4], m[5], m[6], m[7]); err != nil {
				return nil, err
			}
		}
		clauses, text = append(clauses, clause), text[len(m[0]):]
	}
	if clauses == nil {
		return nil, errHours
	}
	return clauses, nil
}

// daysBetween gives nil for what is no day.
func daysBetween(firstName, lastName string) (days []int) {
	first, last := slices.Index(weekdays, firstName), slices.Index(weekdays, lastName)
	if lastName == "" {
		last = first
	}
	if first < 0 || last < 0 {
		return nil
	}
	for i := range (last-first+7)%7 + 1 {
		days = append(days, (first+i)%7)
	}
	return days
}

func (c *openClause) readTimes(fromHour, fromMinute, toHour, toMinute string) error {
	const noon = minutesPerDay / 2
	c.from, c.to = minuteOf(fromHour, fromMinute), minuteOf(toHour, toMinute)
	if c.from >= minutesPerDay || c.to > minutesPerDay {
		return errHours
	}
	if len(fromHour) == 1 && c.from >= 60 && c.from < 6*60 && c.to > c.from && c.to < noon {
		return fmt.Errorf("%s could be in the afternoon or early in the morning: write %s or %s", c.times, timesText(c.from+noon, c.to+noon), timesText(c.from, c.to))
	}
	if c.to > c.from {
		return nil
	}
	if len(toHour) == 1 && toHour != "0" && c.from < noon+60 {
		return fmt.Errorf("%[1]s:%[2]s could be in the afternoon or on the next morning: write %[3]d:%[2]s or 0%[1]s:%[2]s", toHour, toMinute, c.to/60+12)
	}
	c.to += minutesPerDay
	return nil
}

func timesText(from, to int) string {
	if from == 0 && to == minutesPerDay {
		return allDay
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", from/60, from%60, to/60, to%60)
}

func minuteOf(hour, minute string) int {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	if m >= 60 {
		return minutesPerWeek
	}
	return 60*h + m
}

// shareTimes gives the times at the end of a list of days to all of them. Days at the very end are whole.
func shareTimes(clauses []openClause) error {
	first := 0
	for i := range clauses {
		timed := &clauses[i]
		if timed.times == "" {
			continue
		}
		bare := clauses[first:i]
		first = i + 1
		switch {
		case timed.days == nil:
			// In "Mon-Fri 09:00-12:00, 13:00-17:00" the second times are on the same days.
			timed.days = clauses[i-1].days
		case len(bare) == 0 || timed.times == allDay || isWholeWeekend(bare, *timed):
		case !isListOfDays(bare, *timed):
			return doubtAboutDays(bare, *timed)
		default:
			for j := range bare {
				timed.days, bare[j].days = append(timed.days, bare[j].days...), nil
			}
		}
	}
	return nil
}

// isWholeWeekend knows "Sat-Sun, Mon-Fri 18:00-08:00". Only times at night show that the weekend does not share them.
func isWholeWeekend(bare []openClause, timed openClause) bool {
	var days []int
	for _, clause := range bare {
		days = append(days, clause.days...)
	}
	atNight := timed.from == 0 || timed.to >= minutesPerDay
	return atNight && slices.Equal(days, []int{5, 6}) && (len(bare) == 1 || len(timed.days) > 1)
}

// isListOfDays knows "Mon, Wed, Fri 09:00-17:00" and "Mon-Wed,Fri 09:00-17:00". A comma with
// a space also separates clauses, so beside a range it proves nothing; nor does a semicolon.
func isListOfDays(bare []openClause, timed openClause) bool {
	hasRange := len(timed.days) > 1 || slices.ContainsFunc(bare, func(c openClause) bool { return len(c.days) > 1 })
	return !slices.ContainsFunc(bare, func(c openClause) bool {
		return strings.Contains(c.separator, ";") || hasRange && strings.HasSuffix(c.separator, ", ")
	})
}

func doubtAboutDays(bare []openClause, timed openClause) error {
	var texts []string
	for _, clause := range bare {
		texts = append(texts, clause.text)
	}
	days := strings.Join(texts, ",")
	return fmt.Errorf(`%[1]s could be open %[2]s, or %[3]s: write "%[1]s %[2]s, %[4]s" or "%[1]s %[3]s, %[4]s"`, days, allDay, timed.times, timed.text)
}

// refuseExceptions knows "Mon-Fri 08:00-18:00, Fri 08:00-12:00", where Friday may be meant to close early.
func refuseExceptions(clauses []openClause) error {
	for i, later := range clauses {
		for _, earlier := range clauses[:i] {
			sharesADay := slices.ContainsFunc(later.days, func(day int) bool { return slices.Contains(earlier.days, day) })
			overlaps := later.from < earlier.to && earlier.from < later.to
			covers := later.from <= earlier.from && later.to >= earlier.to
			if sharesADay && len(later.days) < len(earlier.days) && overlaps && !covers {
				return fmt.Errorf("%q could add to %q or take its place on those days: name each day once, with all its times", later.text, earlier.text)
			}
		}
	}
	return nil
}

func openStretches(clauses []openClause) (stretches [][2]int) {
	var open [minutesPerWeek]bool
	for _, clause := range clauses {
		for _, day := range clause.days {
			for minute := clause.from; minute < clause.to; minute++ {
				open[(day*minutesPerDay+minute)%minutesPerWeek] = true
			}
		}
	}
	for from := range minutesPerWeek {
		if open[from] && !open[(from+minutesPerWeek-1)%minutesPerWeek] {
			to := from
			for open[to%minutesPerWeek] {
				to++
			}
			stretches = append(stretches, [2]int{from, to})
		}
	}
	return stretches
}
