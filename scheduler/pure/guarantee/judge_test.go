package guarantee_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/guarantee"
)

const north, south, tunnel = 1, 2, 7

// at counts seconds from an hour before the end of March.
func at(second int) models.Time {
	return models.TimeOf(time.Date(2027, time.March, 31, 23, 0, second, 0, time.UTC))
}

// joint ran for 1000 seconds, at 1 credit a second for north, 2 for south and 7 for south's tunnel.
func joint(g models.Guarantees) *models.Booking {
	g.Penalty = 10
	return &models.Booking{
		Span: models.SpanOf(at(0), 1000), StartedAt: at(0), Guarantees: g, Parts: make([]models.Part, 2),
		Delivery: &models.Delivery{Due: at(1000)},
		Holds:    []models.Hold{{SiteID: north, Hosts: models.HostsOf(1, 2)}, {SiteID: south, Part: 1, Hosts: models.HostsOf(3)}, {SiteID: south, PoolID: tunnel, Amount: 1}},
		Items: []models.CostItem{
			{What: "core", SiteID: north, Units: 1, Price: decimal.NewFromInt(3600)},
			{What: "core", SiteID: south, Units: 2, Price: decimal.NewFromInt(3600)},
			{What: "tunnel", SiteID: south, PoolID: tunnel, Units: 1, Price: decimal.NewFromInt(7 * 3600)},
		},
	}
}

func inventory() *models.Inventory {
	return models.NewInventory(nil, nil, []models.Pool{{ID: tunnel, Name: "tunnel", SiteID: south, Size: 3}})
}

func span(from, to int) models.Span { return models.Span{Start: at(from), End: at(to)} }

func tunnelDown(from, to int) models.Outage {
	return models.Outage{SiteID: south, PoolID: tunnel, Span: span(from, to)}
}

func judge(b *models.Booking, outages ...models.Outage) models.Verdict {
	return guarantee.Judge(b, guarantee.Outages(b, inventory(), outages))
}

func ready(northAt, southAt int) func(*models.Booking) {
	return func(b *models.Booking) {
		b.Delivery.Ready, b.StartedAt = []models.Time{at(northAt), at(southAt)}, at(max(0, northAt, southAt))
	}
}

func TestVerdicts(t *testing.T) {
	type g = models.Guarantees
	ninety := decimal.NewFromInt(90)
	all := g{StartWithin: 30, SpreadWithin: 10, Availability: ninety, Deadline: true}
	released := func(b *models.Booking) { b.End = at(100) }
	failed := func(b *models.Booking) { b.End, b.Delivery.Fault = at(400), &models.Fault{SiteID: north} }
	for name, c := range map[string]struct {
		promised g
		happened func(*models.Booking)
		outages  []models.Outage
		// want is what broke, what is uncharged, the penalty and who pays it.
		want string
	}{
		"all kept":                       {all, nil, nil, "[] 0 0 0"},
		"no tolerance, a minute late":    {g{}, ready(60, 0), nil, "[] 0 0 0"},
		"no tolerance, over a minute":    {g{}, ready(61, 0), nil, "[] 610 0 0"},
		"just within the tolerance":      {g{StartWithin: 300, Deadline: true}, ready(300, 0), nil, "[] 0 0 0"},
		"just beyond it":                 {g{StartWithin: 300}, ready(0, 301), nil, "[start] 3010 1000 2"},
		"a tolerance under a minute":     {g{StartWithin: 10}, ready(11, 0), nil, "[start] 110 1000 1"},
		"ready early counts as on time":  {g{SpreadWithin: 10}, ready(-500, 10), nil, "[] 0 0 0"},
		"spread too wide":                {g{SpreadWithin: 10}, ready(-500, 11), nil, "[spread] 0 1000 2"},
		"Berth was behind":               {all, func(b *models.Booking) { ready(50, 50)(b); b.Delivery.Behind = 50 }, nil, "[start deadline] 500 1000 0"},
		"Berth missed parts being ready": {g{StartWithin: 30}, func(b *models.Booking) { ready(-9, -9)(b); b.StartedAt = at(50) }, nil, "[start] 500 1000 0"},
		"availability just kept":         {g{Availability: ninety}, nil, []models.Outage{tunnelDown(500, 600)}, "[] 1000 0 0"},
		"availability just broken":       {g{Availability: ninety}, nil, []models.Outage{tunnelDown(500, 601)}, "[availability] 1010 1000 2"},
		"overlaps count once":            {g{}, nil, []models.Outage{tunnelDown(100, 300), tunnelDown(200, 400), tunnelDown(990, 5000)}, "[] 3100 0 0"},
		"outage of other hosts":          {all, nil, []models.Outage{{SiteID: north, Hosts: models.HostsOf(9), Span: span(0, 1000)}}, "[] 0 0 0"},
		"outage that ends at the start":  {all, nil, []models.Outage{tunnelDown(-100, 0)}, "[] 0 0 0"},
		"workers of one part too far apart": {g{SpreadWithin: 10}, func(b *models.Booking) {
			b.Parts, b.Holds, b.StartedAt = b.Parts[:1], b.Holds[:1], at(11)
			b.Delivery.Ready, b.Delivery.FirstWorker = []models.Time{at(11)}, []models.Time{at(-5)}
		}, nil, "[spread] 0 1000 1"},
		"four broken, one penalty":      {all, nil, []models.Outage{{SiteID: north, Span: span(-50, 200)}}, "[start spread availability deadline] 2000 1000 1"},
		"released after a short outage": {all, released, []models.Outage{tunnelDown(50, 100)}, "[] 500 0 0"},
		"released after a late start":   {g{StartWithin: 30}, func(b *models.Booking) { ready(40, 0)(b); released(b) }, nil, "[start] 400 100 1"},
		"cut short by a site":           {g{}, failed, nil, "[delivery] 0 1000 1"},
		"never started":                 {all, func(b *models.Booking) { b.StartedAt, b.Delivery.Fault = 0, &models.Fault{} }, nil, "[delivery] 0 1000 0"},
	} {
		b := joint(c.promised)
		if c.happened != nil {
			c.happened(b)
		}
		v, broken := judge(b, c.outages...), []models.Guarantee{}
		for _, f := range v.Findings {
			if f.Broken() {
				broken = append(broken, f.Guarantee)
			}
		}
		if got := fmt.Sprint(broken, v.Uncharged, v.Penalty, v.FaultOf); got != c.want || v.Breached != (len(broken) > 0) {
			t.Errorf("%s: %s, not %s", name, got, c.want)
		}
	}
}

func expect(t *testing.T, entries []models.LedgerEntry, want ...string) {
	t.Helper()
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprintf("%s %s %s for %d%s fault %d on %d", e.Month, e.Kind, e.Used, e.SiteID, e.Pool, e.FaultOf, e.BorneBy))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTheContractSaysWhoBearsIdleParts(t *testing.T) {
	for bearer, site := range map[models.Bearer]string{"": "2", models.ProviderAtFault: "2", models.EachProvider: "1"} {
		b := joint(models.Guarantees{JointCostOn: bearer})
		expect(t, guarantee.Credits(b, judge(b, tunnelDown(100, 200))),
			"2027-03 unusable -100 for 1 fault 2 on "+site, "2027-03 unusable -200 for 2 fault 2 on 2", "2027-03 unusable -700 for 2tunnel fault 2 on 2")
	}
}

func TestASiteThatWasDownItselfIsNotPaidByAnother(t *testing.T) {
	b := joint(models.Guarantees{})
	expect(t, guarantee.Credits(b, judge(b, tunnelDown(100, 200), models.Outage{SiteID: north, Span: span(170, 200)}))[:2],
		"2027-03 unusable -70 for 1 fault 2 on 2", "2027-03 unusable -30 for 1 fault 1 on 1")
}

func TestChargesAddUpToTheCostThatWasRoundedOnce(t *testing.T) {
	b := joint(models.Guarantees{})
	b.Span = span(3599, 3602)
	for i := range b.Items {
		b.Items[i].Units, b.Items[i].Price = 1, decimal.RequireFromString("0.004")
	}
	// Each of the three comes to 3⅓ millionths.
	expect(t, guarantee.Charges(b),
		"2027-03 charge 0.000001 for 1 fault 0 on 1", "2027-04 charge 0.000002 for 1 fault 0 on 1",
		"2027-03 charge 0.000001 for 2 fault 0 on 2", "2027-04 charge 0.000003 for 2 fault 0 on 2",
		"2027-03 charge 0.000001 for 2tunnel fault 0 on 2", "2027-04 charge 0.000002 for 2tunnel fault 0 on 2")
}

func TestJudgingAgainGivesOnlyTheDifference(t *testing.T) {
	b := joint(models.Guarantees{Deadline: true})
	b.Items = b.Items[:1]
	posted, may := append(guarantee.Charges(b), guarantee.Credits(b, judge(b, tunnelDown(100, 200)))...), models.MonthOf(at(0)).Add(2)
	again := func(outages ...models.Outage) []models.LedgerEntry {
		return guarantee.Difference(posted, guarantee.Credits(b, judge(b, outages...)), may)
	}
	expect(t, again(tunnelDown(100, 200)))
	expect(t, again(tunnelDown(100, 250)), "2027-05 unusable -50 for 1 fault 2 on 2")
	expect(t, again(), "2027-05 unusable 100 for 1 fault 2 on 2", "2027-05 penalty 100 for 2 fault 2 on 2")
}

func TestMaintenanceOfAPoolCountsOnlyWhileThePoolIsShort(t *testing.T) {
	m := models.Maintenance{SiteID: south, PoolID: tunnel, Amount: 2, Span: span(100, 900)}
	holds := []models.Hold{{Span: span(0, 1000), Amount: 1}, {Span: m.Span, Amount: 2}, {Span: span(300, 400), Amount: 1}, {Span: span(400, 450), Amount: 1}}
	if losses := guarantee.Maintenance(joint(models.Guarantees{}), inventory(), m, holds); len(losses) != 1 || losses[0].Span != span(300, 450) {
		t.Errorf("%+v", losses)
	}
}
