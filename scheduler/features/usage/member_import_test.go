package usage_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// physics is that community, as one of its admins imports to it.
type physics struct {
	*schedulertest.World
	t     *testing.T
	usage *usage.Service
	admin string
}

func newPhysics(t *testing.T) *physics {
	w := schedulertest.New(t, schedulertest.Federation)
	return &physics{w, t, usage.New(w.Store, w.Calendar), "lead@example.org"}
}

func (p *physics) try(text string, keep bool) (*display.Import, error) {
	return p.usage.ImportMembers(p.t.Context(), p.Actor(p.admin), "physics", strings.NewReader(text), models.Zone("Europe/Berlin"), func(*display.Import) bool { return keep })
}

func (p *physics) take(text string) *display.Import {
	p.t.Helper()
	result, err := p.try(text, true)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func (p *physics) export() string {
	p.t.Helper()
	table, err := p.usage.ExportMembers(p.t.Context(), models.System(), "physics", models.Zone("Europe/Berlin"))
	if err != nil {
		p.t.Fatal(err)
	}
	var file strings.Builder
	must.OK(p.t, table.WritePlain(&file))
	return file.String()
}

const everyColumn = `email,role,ends,cores,gpus,credits,core_hours,period,longest,ahead,open,approve_above_credits,approve_above_core_hours,approve_within,expires,pool.solver,pool.wind-tunnel
+new@example.org,Admin,2027-09-30,64,0,1500.125,200,Week,1.5 hours,30 days,3,10,20,2d,2027-03-02 09:00,2,0
`

func TestAnImportOfMembersDoesWhatItsPreviewSaid(t *testing.T) {
	p := newPhysics(t)
	const file = "E-Mail;Role;Cores;Credits\nlead@example.org;;;\nA Member <MEMBER@example.org>;admin;32;0,5\nnew@example.org;;8;\n"
	before := p.export()
	want := &display.Import{Unchanged: 1, Changes: []display.ImportChange{
		{Count: 1, Who: "member@example.org", What: "role from member to admin, cores 32, credits 0.5, period month"},
		{New: true, Count: 1, Who: "new@example.org", What: "role member, cores 8"},
	}}
	for _, want.Applied = range []bool{false, true} {
		if got, err := p.try(file, want.Applied); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
		if changed := p.export() != before; changed != want.Applied {
			t.Errorf("changed: %t, accepted: %t", changed, want.Applied)
		}
	}
	log, err := access.New(p.Store, p.Clock).Log(t.Context(), p.Actor(p.admin), models.LogFilter{}, models.Search{})
	if !slices.ContainsFunc(log, func(l models.LogLine) bool {
		return l.What == "Invited new@example.org to physics: role member, cores 8"
	}) {
		t.Errorf("the admin reads in the log %+v, %v", log, err)
	}
	p.take("email,cores\nmember@example.org,\n")
	if got := p.export(); !strings.Contains(got, "\nmember@example.org,,admin,,,,0.5,,month,") || !strings.Contains(got, "\nnew@example.org,,member,,8,") {
		t.Errorf("an empty cell must clear its limit, and the others stay:\n%s", got)
	}
}

func TestOurOwnExportOfMembersChangesNothing(t *testing.T) {
	p := newPhysics(t)
	p.take(everyColumn)
	file := p.export()
	if want := "\n'+new@example.org,,admin,2027-09-30T00:00:00+02:00,64,0,1500.125,200,week,1h30m,30 days,3,10,20,2 days,2027-03-02T09:00:00+01:00,2,0\n"; !strings.Contains(file, want) {
		t.Errorf("got\n%swant%s", file, want)
	}
	// By then the exception has expired, the membership has ended, and the community may have less.
	p.Clock.Advance(365 * 24 * time.Hour)
	if err := p.usage.SetQuota(t.Context(), models.System(), "physics", models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(8)}}); err != nil {
		t.Fatal(err)
	}
	if again := p.take(file); again.Applied || again.Unchanged != 3 || again.Ignored != nil {
		t.Errorf("imported again: %+v", again)
	}
}

func TestEveryFaultOfMembersIsListedAndNothingChanges(t *testing.T) {
	p := newPhysics(t)
	if err := p.usage.SetQuota(t.Context(), models.System(), "physics", models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(64)}}); err != nil {
		t.Fatal(err)
	}
	before := p.export()
	_, err := p.try(`email,role,ends,cores,longest
good@example.org,,,,
nobody,boss,03/04/2027,-1,12
GOOD@example.org,,2020-01-01,65,
lead@example.org,member,2027-09-30,,
`, true)
	invalid, _ := errors.AsType[models.Invalid](err)
	for field, want := range map[string]string{
		"row 3, email": "one email address", "row 3, role": "member or admin", "row 3, ends": "day and month", "row 3, cores": "from 0 up", "row 3, longest": "its unit",
		"row 4, email": "in row 2 too", "row 4, ends": "has passed", "row 4, cores": "the whole community has at most 64",
		"row 5, role": "federation file", "row 5, ends": "ask another admin",
	} {
		if !strings.Contains(invalid.For(field), want) {
			t.Errorf("%s: got %q, want %q", field, invalid.For(field), want)
		}
	}
	if len(invalid) != 10 || p.export() != before {
		t.Errorf("got %v, and\n%s", err, p.export())
	}
}

func TestAnImportLeavesACommunityAnAdmin(t *testing.T) {
	p := newPhysics(t)
	p.take("email,role\nnext@example.org,admin")
	p.Apply("communities: [{name: physics, admins: [], members: [member@example.org]}]")
	p.admin = "next@example.org"
	if _, err := p.try("email,role\nnext@example.org,member", true); err == nil || !strings.Contains(err.Error(), "row 2, role: physics would be left with no admin") {
		t.Errorf("stepping down alone: %v", err)
	}
	p.take("email,role,ends\ngone@example.org,admin,2027-03-02")
	p.Clock.Advance(72 * time.Hour)
	if _, err := p.try("email,role\nnext@example.org,member", true); err == nil || !strings.Contains(err.Error(), "no admin") {
		t.Errorf("stepping down beside an admin whose membership has ended: %v", err)
	}
	p.take("email,role\nnext@example.org,member\nmember@example.org,admin")
	if _, err := p.try("email\nx@example.org", true); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("after handing over: %v", err)
	}
}
