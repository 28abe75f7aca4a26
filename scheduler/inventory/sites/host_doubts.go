package sites

import (
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// SuspectRanges are the new names among some that may be ranges without their brackets.
func SuspectRanges(stored, names []string) map[string]error {
	doubts := hostlist.Doubts(slices.Concat(stored, names))
	for _, name := range stored {
		delete(doubts, name)
	}
	return doubts
}

// RefuseSuspectRanges lets a name pass that was typed with brackets, since those say what is meant.
func RefuseSuspectRanges(c check.Checker, doubts map[string]error, typed string, names []string) {
	for _, name := range names {
		if doubts[name] != nil && strings.Contains(typed, name) {
			c.Fail("%s", doubts[name])
			return
		}
	}
}

// questionCores is given the headings that were left out. In sinfo's output, CORES beside CPUS and SOCKETS are those of one socket.
func questionCores(ignored []string) error {
	has := func(heading string) bool {
		return slices.ContainsFunc(ignored, func(other string) bool { return strings.EqualFold(other, heading) })
	}
	if !has("cpus") || !has("sockets") {
		return nil
	}
	return models.InvalidField("", "beside CPUs and sockets, cores could be those of a host or of each socket: remove the column of CPUs if they are a host's, or else that of cores")
}

// summaryWords are what spreadsheets, in the commonest languages, call a row that sums up others.
var summaryWords = strings.Fields(`total totals subtotal grandtotal sum average all summe gesamt gesamtsumme insgesamt zwischensumme
	ergebnis gesamtergebnis teilergebnis somme soustotal totaux totale totales totaal eindtotaal totalt suma soma summa razem celkem`)

var joiners = strings.NewReplacer("-", "", "_", "", ".", "")

// questionSummary refuses a new host that looks like the sum of the rows above it.
func (im *hostImport) questionSummary(row *sheet.Row, name string, hardware models.Hardware, last bool) {
	// Two rows add up to a larger host too often for that to say anything.
	const enoughRows = 3
	addsUp := last && im.named > enoughRows && hardware.Cores == im.sum.Cores && hardware.Memory == im.sum.Memory && !strings.ContainsAny(name, "0123456789")
	if addsUp || slices.Contains(summaryWords, joiners.Replace(strings.ToLower(name))) {
		row.Fail("name", "%s could be a host, or a row that sums up the others: remove the row and, if it is a host, add it on the site's page", name)
	}
}
