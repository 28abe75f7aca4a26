package lmstat

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/berth-portal/berth/models"
)

var (
	flexVendor = regexp.MustCompile(`(?i)^"[^"]+" v\S*, vendor: ([^\s,]+)`)
	// flexCheckout begins with the user and the host. A display and a version follow.
	flexCheckout = regexp.MustCompile(`^(\S+) (\S+) `)
	flexSeats    = regexp.MustCompile(`(?i)^[^,]*(?:, pid: \d+)?, (\d{1,9}) licen[sc]es?\b`)
	rlmCheckout  = regexp.MustCompile(`^(\S+) v\d\S*: (.+)@(\S+) (\d{1,9})/(\d{1,9}) at `)
)

// listing is what one "Users of" line of FlexLM's says, with the lines below it.
type listing struct {
	models.Feature
	// server and daemon are the last that were named above it. Vendor is named below it, and only if a seat is in use.
	server, daemon, vendor string
}

// addListings adds up FlexLM's features. lmstat prints the same totals twice for one that has
// several versions, but two vendors may also have features of one name.
func (s *status) addListings() {
	type seats struct {
		server, daemon, feature string
		issued                  int
	}
	first, counted := map[seats]listing{}, map[seats]bool{}
	for _, l := range s.listings {
		key := seats{l.server, l.daemon, l.Name, l.Issued}
		earlier, repeated := first[key]
		if !repeated {
			first[key] = l
		} else if l.vendor == "" && earlier.InUse == l.InUse {
			continue
		}
		// One that nobody uses names no vendor, nor does output that was filtered. What is in use then tells them apart.
		key.daemon += " " + cmp.Or(l.vendor, strconv.Itoa(l.InUse))
		if !counted[key] {
			counted[key] = true
			s.add(l.Feature)
		}
	}
}

// readFlexCheckout takes a line that has been cut at its ", start ".
func (l *listing) readFlexCheckout(who, since string) {
	names := flexCheckout.FindStringSubmatch(who)
	if names == nil {
		return
	}
	seats := 1
	if several := flexSeats.FindStringSubmatch(since); several != nil {
		seats = number(several[1])
	}
	l.Checkouts = append(l.Checkouts, models.Checkout{User: names[1], Host: names[2], Seats: seats})
}

// readRLMCheckout reports whether the line is one. It has the seats that were free to all, and those that were reserved.
func (s *status) readRLMCheckout(line string) bool {
	found := rlmCheckout.FindStringSubmatch(line)
	if found == nil {
		return false
	}
	if place, counted := s.places[found[1]]; counted {
		checkout := models.Checkout{User: found[2], Host: found[3], Seats: cmp.Or(number(found[4])+number(found[5]), 1)}
		s.features[place].Checkouts = append(s.features[place].Checkouts, checkout)
	}
	return true
}

// number takes digits that a pattern has limited to nine.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
