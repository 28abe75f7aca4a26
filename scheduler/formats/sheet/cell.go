package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
)

// Kind says how a column's cells are tidied.
type Kind int

// The kinds. What does not look like one of its kind is passed on, for the caller to refuse.
const (
	// Text loses only the space around it.
	Text Kind = iota
	// Number comes with a point for decimals, and none if it is whole.
	Number
	// Quantity is a number and a unit, which may stand in the heading: "Memory (GiB)".
	Quantity
	// Date comes as 2027-03-22 09:00:00, from a workbook's count of days or a form that has only one reading.
	Date
)

// dialect is what a kind of file tells about its cells.
type dialect struct {
	// separator is 0 in a workbook, whose numbers always have a point.
	separator rune
	from1904  bool
}

const saveAsUTF8 = "save the file as “CSV UTF-8”, or as .xlsx"

var (
	plainNumber   = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	numberAndUnit = regexp.MustCompile(`^(\d(?:[\d.,'’ ]*\d)?)( ?[A-Za-z/]+)$`)
	formulaError  = regexp.MustCompile(`^#(N/A|(DIV/0|NAME|NULL|NUM|REF|VALUE)[!?])$`)
	scientific    = regexp.MustCompile(`^\d([.,]\d+)?[eE][+-]?\d{1,2}$`)
	// thousandsOrDecimals is 1500 in one country and 1.5 in the next.
	thousandsOrDecimals = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// trim also takes off the invisible marks that come along when text is pasted.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
}

func (d dialect) read(text string, p place) (string, error) {
	switch {
	case strings.ContainsRune(text, utf8.RuneError):
		return text, errors.New("it has bytes that are not UTF-8; " + saveAsUTF8)
	case formulaError.MatchString(text):
		return text, errors.New("it is the error of a formula; mend that, or clear the cell")
	case p.Kind == Number:
		return d.number(text)
	case p.Kind == Quantity:
		return d.quantity(strings.Join(strings.Fields(text), " "), p.unit)
	case p.Kind == Date:
		return d.date(text)
	}
	return text, nil
}

// quantity takes the heading's unit for a number that has none.
func (d dialect) quantity(text, unit string) (string, error) {
	if m := numberAndUnit.FindStringSubmatch(text); m != nil {
		// With its unit the cell is text, so in a workbook it has whatever separators its author uses.
		d.separator = cmp.Or(d.separator, ';')
		number, err := d.number(m[1])
		return number + m[2], err
	}
	if unit == "" || !plainNumber.MatchString(ungrouped(text)) && !scientific.MatchString(text) {
		return text, nil
	}
	number, err := d.number(text)
	return number + unit, err
}

func (d dialect) number(text string) (string, error) {
	if scientific.MatchString(text) {
		n, err := decimal.NewFromString(strings.Replace(text, ",", ".", 1))
		return n.String(), err
	}
	text = ungrouped(text)
	if !plainNumber.MatchString(text) {
		return text, nil
	}
	// A spreadsheet that separates cells with commas writes decimals with a point.
	pointIsDecimal := d.separator == 0 || d.separator == ','
	if thousandsOrDecimals.MatchString(text) && (strings.Contains(text, ",") || !pointIsDecimal) {
		return text, fmt.Errorf("the separator could mark thousands or decimals, so it is %s or %s; leave it out for thousands, or add a 0 at the end for decimals",
			strings.NewReplacer(",", "", ".", "").Replace(text), strings.Replace(text, ",", ".", 1))
	}
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), "."), nil
}

// grouped numbers have more than a lone point or comma to show which marks thousands: 1,500.25, 1.500.000, 1 500.
var grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:((?:,\d{3})+)\.\d+|((?:\.\d{3})+),\d+|((?:,\d{3}){2,}|(?:\.\d{3}){2,})|((?:[\p{Zs}'’]\d{3})+)(?:[.,]\d+)?)$`)

func ungrouped(text string) string {
	match := grouped.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	mark, _ := utf8.DecodeRuneInString(cmp.Or(match[1:]...))
	return strings.ReplaceAll(text, string(mark), "")
}

func (d dialect) date(text string) (string, error) {
	const lastDay = 2_958_465 // 31 December 9999
	if days, err := strconv.ParseFloat(text, 64); err == nil && days <= lastDay && d.separator == 0 {
		t, err := excelize.ExcelDateToTime(days, d.from1904)
		return t.Round(time.Second).Format(time.DateTime), err
	}
	var readings []string
	for _, date := range []string{"2/1/2006", "1/2/2006", "2.1.2006", "2006/1/2", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM"} {
			if t, err := time.Parse(date+clock, text); err == nil {
				readings = append(readings, t.Format(time.DateTime))
			}
		}
	}
	readings = slices.Compact(readings)
	if len(readings) > 1 {
		return text, fmt.Errorf("day and month could be either way round; write the year first: %.10s or %.10s", readings[0], readings[1])
	}
	return cmp.Or(append(readings, text)...), nil
}
