package check

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Number reads a whole number within bounds.
func (c Checker) Number(text string, least, most int) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		c.Reject(text, "write a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

// Factor reads a decimal number within bounds.
func (c Checker) Factor(text string, least, most float64) float64 {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n >= least && n <= most) {
		c.Reject(text, fmt.Sprintf("write a number from %g to %g, such as 1.5", least, most))
		return least
	}
	return n
}

// WithoutPercentSign turns "25%" into "25".
func WithoutPercentSign(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), "%") }

// Percent reads a whole percentage. Left out, it is 0.
func (c Checker) Percent(text string) int {
	return c.Number(WithoutPercentSign(OrElse(text, "0")), 0, 100)
}

// NonzeroBytes reads a size above zero.
func (c Checker) NonzeroBytes(text string) models.Bytes {
	size := Parse(c, text, models.ParseBytes)
	if size == 0 {
		c.Reject(text, "write a size above zero, such as 500GiB")
	}
	return size
}
