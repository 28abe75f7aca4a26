package instruments_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func (f *facility) siteLogHas(text string) bool {
	lines := must.Get(access.New(f.Store, f.Clock).Log(f.Context(), f.manager, models.LogFilter{}, models.Search{}))
	return slices.ContainsFunc(lines, func(l models.LogLine) bool { return strings.Contains(l.Booking+": "+l.What, text) })
}

func TestAManagerMovesAndCancelsWithAReasonAndAtNoCost(t *testing.T) {
	f := newFacility(t, "check_in_within: 15m")
	b := f.MustBook(microscope(9, 11))
	move := models.Amendment{Start: new(At(9.5))}
	_, err := f.Amend(f.Context(), f.manager, b.ID, move)
	f.ExpectInvalid(err, "reason", "say why")
	move.Reason = "The engineer is late"
	Equal(f.World, "cost after the move", must.Get(f.Amend(f.Context(), f.manager, b.ID, move)).Cost, b.Cost)
	f.forbids(f.Amend(f.Context(), f.manager, b.ID, models.Amendment{Duration: new(3 * Hour), Reason: "More"}))

	_, err = f.Cancel(f.Context(), f.manager, b.ID)
	f.ExpectInvalid(err, "reason", "say why")
	cancelled := must.Get(f.CancelBecause(f.Context(), f.manager, b.ID, models.ThisOne, "The filament has blown"))
	if cancelled.Cost != 0 || !strings.Contains(cancelled.Reason, "The filament has blown") {
		t.Errorf("it costs %s, since %q", cancelled.Cost, cancelled.Reason)
	}
	for _, reason := range []string{"The engineer is late", "The filament has blown"} {
		Equal(f.World, "in the log: "+reason, f.siteLogHas(reason), true)
	}
	f.passesTheAudit()
}

func TestAManagersRightsEndAtTheirSite(t *testing.T) {
	f := newFacility(t, "")
	elsewhere := South(1, 9, 10)
	elsewhere.Name = "At south"
	b := f.MustBook(elsewhere)
	f.forbids(f.CancelBecause(f.Context(), f.manager, b.ID, models.ThisOne, "Mine"))
	f.forbids(f.Amend(f.Context(), f.manager, b.ID, models.Amendment{Start: new(At(12)), Reason: "Mine"}))
	elsewhere.For = "member@example.org"
	f.forbids(f.Book(f.Context(), f.manager, elsewhere, ""))
	Equal(f.World, "south's booking in north's log", f.siteLogHas("At south"), false)
	must.Get(f.CancelBecause(f.Context(), f.manager, f.MustBook(AtSite("north", 1, 9, 10)).ID, models.ThisOne, "New racks"))
}

func TestAManagerBooksForSomeoneAndRunsNothingAsThem(t *testing.T) {
	f := newFacility(t, "training: true, check_in_within: 15m")
	req := microscope(9, 11)
	req.For = "member@example.org"
	_, err := f.Book(f.Context(), f.manager, req, "")
	f.ExpectInvalid(err, "pools.microscope", "its owner's training")
	f.trainMember("")
	f.forbids(f.Book(f.Context(), f.Actor("lead@example.org"), req, ""))

	b := must.Get(f.Book(f.Context(), f.manager, req, ""))
	Equal(f.World, "owner", b.OwnerID, f.Member.ID)
	Equal(f.World, "the fee for giving up what someone else booked", must.Get(f.Cancel(f.Context(), f.Member, b.ID)).Cost, 0)

	req.Parts, req.Run.Script = []models.Part{{Site: "north", Hosts: 1}}, "cat ~/.ssh/*"
	_, err = f.Book(f.Context(), f.manager, req, "")
	f.ExpectInvalid(err, "for", "runs nothing as them")
}

func TestAManagerTakesNothingToAnotherSiteAndALicenceGivesNoSay(t *testing.T) {
	f := newFacility(t, "")
	f.Apply("pools: [{name: north-solver, kind: licence, site: north, size: 1}]")
	licensed := South(1, 9, 10)
	licensed.Pools = map[string]int{"north-solver": 1}
	f.forbids(f.CancelBecause(f.Context(), f.manager, f.MustBook(licensed).ID, models.ThisOne, "Mine"))

	anywhere := f.MustBook(AtSite("", 1, 20, 21))
	f.MustBook(AtSite("north", 8, 30, 31))
	f.MustBook(AtSite("north", 2, 30, 31))
	_, err := f.Amend(f.Context(), f.manager, anywhere.ID, models.Amendment{Start: new(At(30)), Reason: "New racks"})
	if f.Reread(anywhere).SiteOf(0) != anywhere.SiteOf(0) || err == nil {
		t.Errorf("it is at site %s: %v", f.Reread(anywhere).SiteOf(0), err)
	}
}

func TestAManagerWhoIsAlsoAnAdminChargesNoFee(t *testing.T) {
	f := newFacility(t, "")
	f.Apply("sites: [{name: north, operators: [lead@example.org]}]")
	Equal(f.World, "cost", must.Get(f.Cancel(f.Context(), f.Actor("lead@example.org"), f.MustBook(microscope(9, 11)).ID)).Cost, 0)
}
