// Package lmstat reads what FlexLM's lmstat and RLM's rlmstat print. It is
// pure, and knows nothing of pools or of how the output was had. Output that
// does not tell what is in use is an error, so that nobody takes it for no use.
package lmstat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth-portal/berth/models"
)

// MaxSize is the most output that is read: some 150,000 checkouts.
const MaxSize = 16 * models.MiB

// colourCode is what grep or a terminal's log leaves around a word.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// The lines that matter, once their spaces are single.
var (
	serverLine = regexp.MustCompile(`(?i)^license server status:`)
	flexUsers  = regexp.MustCompile(`(?i)^users of (\S+): ?(.*)`)
	flexTotals = regexp.MustCompile(`(?i)^\(total of (\d{1,9}) licen[sc]es? issued; ?total of (\d{1,9}) (?:\S+ )*?licen[sc]es? in use\)`)
	// flexNoCount is a feature that has no seats to count, which is no fault of the server's.
	flexNoCount = regexp.MustCompile(`(?i)^\((uncounted|error:)`)
	rlmProduct  = regexp.MustCompile(`^(\S+) v\d[^\s:,]*(?:,? .*)?$`)
	rlmCounts   = regexp.MustCompile(`(?i)^count: ?(\d{1,9}),.*\binuse: ?(\d{1,9})(?:,| |$)`)
	rlmNoCount  = regexp.MustCompile(`(?i)^count: ?(unlimited|uncounted)`)

	// A daemon serves the features. The server in front of it can be up while it is down.
	daemonUp = regexp.MustCompile(`(?i)^\S+: up v\d|license pool status on `)
	serverUp = regexp.MustCompile(`(?i): license server up\b|^rlm status on `)
	trouble  = regexp.MustCompile(`(?i)\bcannot (connect|read|find|get)|error (connecting|getting status)|\bis (down|not running)|communications error|^\S+ \d+ no \d+$`)
	fileOnly = regexp.MustCompile(`(?i)lmstat -i does not give information from the server`)
)

// Parse gives the counted features, in the order in which they first appear.
// One that several servers or vendors, or several of RLM's licence pools, provide is summed.
func Parse(r io.Reader) ([]models.Feature, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(MaxSize)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > int(MaxSize) {
		return nil, fmt.Errorf("the output is larger than %s: ask for one feature, with lmstat -f or rlmstat -p", MaxSize)
	}
	// PowerShell saves output as UTF-16.
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return nil, err
	}
	data = colourCode.ReplaceAll(data, nil)
	s := status{features: []models.Feature{}, places: map[string]int{}}
	at := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		at++
		line = strings.Join(strings.Fields(line), " ")
		if !s.read(line) {
			return nil, fmt.Errorf("line %d: %.120q has no counts that can be read: save the output whole, with its lines unbroken", at, line)
		}
	}
	s.addListings()
	if err := s.whyEmpty(); err != nil {
		return nil, err
	}
	return s.features, nil
}

// status is what the lines so far have said.
type status struct {
	features []models.Feature
	places   map[string]int
	listings []listing
	// listing is the one that the lines are about. It is nil below a feature that is not counted.
	listing *listing
	// server, daemon and product are those that the lines are about.
	server, daemon, product string

	daemonUp, serverUp, fileOnly bool
	// trouble is the first line that tells of a fault; refused, the first on which a feature's use was not given.
	trouble, refused string
}

// read reports whether the line made sense. Only one that should have counts can fail to.
func (s *status) read(line string) bool {
	if users := flexUsers.FindStringSubmatch(line); users != nil {
		return s.readUsers(line, users[1], users[2])
	}
	if strings.HasPrefix(strings.ToLower(line), "count:") && s.product != "" {
		counts := rlmCounts.FindStringSubmatch(line)
		if counts != nil {
			s.add(models.Feature{Name: s.product, Issued: number(counts[1]), InUse: number(counts[2])})
		}
		s.product = ""
		return counts != nil || rlmNoCount.MatchString(line)
	}
	// There may be very many checkouts.
	if who, since, found := strings.Cut(line, ", start "); found {
		if s.listing != nil {
			s.listing.readFlexCheckout(who, since)
		}
		return true
	}
	switch product, vendor := rlmProduct.FindStringSubmatch(line), flexVendor.FindStringSubmatch(line); {
	case vendor != nil:
		if s.listing != nil {
			s.listing.vendor = vendor[1]
		}
	case s.readRLMCheckout(line):
	case product != nil:
		s.product = product[1]
	case serverLine.MatchString(line):
		s.server = line
	case daemonUp.MatchString(line):
		s.daemonUp, s.daemon = true, strings.Fields(line)[0]
	case serverUp.MatchString(line):
		s.serverUp = true
	case fileOnly.MatchString(line):
		s.fileOnly = true
	case s.trouble == "" && trouble.MatchString(line):
		s.trouble = line
	}
	return true
}

func (s *status) readUsers(line, feature, rest string) bool {
	s.listing = nil
	switch totals := flexTotals.FindStringSubmatch(rest); {
	case totals != nil:
		counts := models.Feature{Name: feature, Issued: number(totals[1]), InUse: number(totals[2])}
		s.listings = append(s.listings, listing{Feature: counts, server: s.server, daemon: s.daemon})
		s.listing = &s.listings[len(s.listings)-1]
	case flexNoCount.MatchString(rest):
		s.daemonUp = true
	case trouble.MatchString(rest):
		s.refused = cmp.Or(s.refused, line)
	default:
		return false
	}
	return true
}

func (s *status) add(more models.Feature) {
	if _, known := s.places[more.Name]; !known {
		s.places[more.Name], s.features = len(s.features), append(s.features, models.Feature{Name: more.Name})
	}
	feature := &s.features[s.places[more.Name]]
	feature.Issued, feature.InUse = feature.Issued+more.Issued, feature.InUse+more.InUse
	feature.Checkouts = append(feature.Checkouts, more.Checkouts...)
}

// whyEmpty is nil if there are counts, or if a server that is up has none to give.
func (s *status) whyEmpty() error {
	switch {
	case len(s.features) > 0, s.daemonUp && s.refused == "":
		return nil
	case s.refused != "", s.trouble != "":
		return fmt.Errorf("the licence server is down, or cannot be reached: %.200q", cmp.Or(s.refused, s.trouble))
	case s.fileOnly:
		return errors.New("lmstat -i reads the licence file, and does not say what is in use: use lmstat -a")
	case s.serverUp:
		return errors.New("the licence server is up, but no vendor's daemon answered: check that it runs, and use lmstat -a or rlmstat -a")
	}
	return errors.New("this is not the output of lmstat -a or rlmstat -a")
}
