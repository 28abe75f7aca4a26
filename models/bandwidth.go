package models

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Bandwidth is in megabits a second.
type Bandwidth int

// MaxBandwidth is 100 Tb/s.
const MaxBandwidth Bandwidth = 100_000_000

// A capital B would be bytes, so it is not taken for bits.
var bandwidthWithUnit = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([MmGg])b(?:it)?(?:/s|ps)$`)

// ParseBandwidth reads a rate with its unit, such as "500Mb/s" or "10 Gbps".
func ParseBandwidth(text string) (Bandwidth, error) {
	match := bandwidthWithUnit.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, errors.New("write a number of bits a second and its unit, such as 500Mb/s or 10Gb/s")
	}
	exponent := "e0"
	if strings.EqualFold(match[2], "G") {
		exponent = "e3"
	}
	megabits, err := strconv.ParseFloat(match[1]+exponent, 64)
	if err != nil || megabits < 1 || megabits > float64(MaxBandwidth) {
		return 0, errors.New("use a rate from 1Mb/s to " + MaxBandwidth.String())
	}
	return Bandwidth(megabits), nil
}

// Rate is the same in bytes a second.
func (b Bandwidth) Rate() Bytes { return Bytes(b) * 1e6 / 8 }

// String writes the rate as ParseBandwidth reads it.
func (b Bandwidth) String() string {
	if b != 0 && b%1000 == 0 {
		return strconv.Itoa(int(b/1000)) + "Gb/s"
	}
	return strconv.Itoa(int(b)) + "Mb/s"
}
