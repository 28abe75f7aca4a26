package client

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

func partText(p wire.Part) string {
	what := "hosts"
	if p.Instances > 0 {
		what = models.Count(p.Instances, "instance")
	} else if len(p.Hosts) > 0 {
		what = models.Count(len(p.Hosts), "host")
	}
	return what + " at " + cmp.Or(p.Site, "any site")
}

func poolTexts(b *wire.BookingAnswer) (amounts []string) {
	for _, name := range slices.Sorted(maps.Keys(b.Pools)) {
		amounts = append(amounts, fmt.Sprintf("%d of %s", b.Pools[name], name))
	}
	return amounts
}

func summary(b *wire.BookingAnswer) string {
	var things []string
	for _, p := range b.Parts {
		things = append(things, partText(p))
	}
	return strings.Join(append(things, poolTexts(b)...), ", ")
}

// facts are terms with their values, without those that have none.
type facts [][]string

func (f *facts) add(term string, values ...string) {
	values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	if len(values) > 0 {
		*f = append(*f, []string{term, strings.Join(values, ", ")})
	}
}

func (s *session) describe(b *wire.BookingAnswer) {
	var f facts
	f.add("Booking", b.ID, b.Name)
	f.add("State", string(b.State), s.localise(b.Reason))
	f.add("Waits for", b.Approvals...)
	f.add("When", s.span(wire.OrZero(b.Start), wire.OrZero(b.End)))
	if b.Window != nil {
		f.add("Window", s.span(b.Window.Earliest, b.Window.LatestEnd))
	}
	if b.Queue != nil && b.Queue.Place > 0 {
		f.add("Queue", fmt.Sprint("place ", b.Queue.Place), s.localise(b.Queue.Why))
	}
	if b.Queue != nil && b.Queue.Forecast != nil {
		f.add("Forecast", s.show(*b.Queue.Forecast))
	}
	for _, p := range b.Parts {
		f.add("Part", partText(p), hostlist.Compress(p.Hosts), p.Image)
		for _, m := range p.Machines {
			f.add("Machine", m.Name, m.State, m.Trouble, m.SSH)
		}
	}
	f.add("Pools", poolTexts(b)...)
	for _, d := range b.Data {
		f.add("Dataset", d.Dataset+" at "+d.Site, d.State, d.Path)
	}
	for _, securing := range b.Securing {
		f.add("Site", s.localise(securing.Text))
	}
	f.add("Inside", b.Inside)
	if b.Each != nil {
		var share []string
		for _, limit := range flagsOf(*b.Each) {
			share = append(share, limit.name+" "+limit.value)
		}
		f.add("Each member", share...)
	}
	if c := b.CheckIn; c != nil && c.At != nil {
		f.add("Checked in", s.show(*c.At))
	} else if c != nil && c.By != nil && !b.State.Final() {
		f.add("Check in", s.span(wire.OrZero(c.From), *c.By))
	}
	f.add("Runs", b.Application)
	if b.Workers != nil && b.Workers.Total > 0 && !b.State.Final() {
		f.add("Workers", fmt.Sprintf("%d of %d ready", b.Workers.Ready, b.Workers.Total))
	}
	f.add("Opens", b.Links...)
	f.add("Cost", s.amount(b.Cost), "on "+b.Contract)
	f.add("Owner", b.Owner, b.Community)
	f.add("Page", b.URL)
	s.out.table(f)
	for _, way := range slices.Sorted(maps.Keys(b.Connect)) {
		s.out.line("")
		s.out.line("To connect (%s):", way)
		s.out.text(b.Connect[way])
	}
	if b.Block != nil && !b.State.Final() && b.State != models.Ending {
		s.describeBlock(b.ID, b.Block)
	}
	if len(b.Occurrences) > 0 {
		s.out.line("")
		s.out.table(s.occurrenceRows(b.Occurrences))
	}
}

// describeBlock shows whatever would run as a member, before the command with which they accept it.
func (s *session) describeBlock(id string, block *wire.Block) {
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(block.Parameters)) {
		parameters = append(parameters, name+"="+block.Parameters[name])
	}
	for _, lines := range [][2]string{{"Directory", block.Directory}, {"Parameters", strings.Join(parameters, "\n")}, {"Set-up", block.SetUp}, {"Script", block.Script}} {
		if lines[1] != "" {
			s.out.line("")
			s.out.line("%s, for each member:", lines[0])
			s.out.text(lines[1])
		}
	}
	flags := []flag{{"inside", id}}
	if block.Accept != "" {
		flags = append(flags, flag{"accept", block.Accept})
	}
	s.notes.suggest(suggestion{"To start your own session in it", s.commandLine("book", flags)})
}
