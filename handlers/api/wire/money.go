package wire

import (
	"cmp"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Totals are sums in credits. What was given back is negative.
type Totals struct {
	Charges   string `json:"charges"`
	Fees      string `json:"fees"`
	Unusable  string `json:"unusable" doc:"For time that could not be used."`
	Penalties string `json:"penalties"`
	Total     string `json:"total"`
}

func totalsOf(t display.Totals) Totals {
	return Totals{t.Charges.String(), t.Fees.String(), t.Unusable.String(), t.Penalties.String(), t.Net().String()}
}

// SiteTotals are one provider's.
type SiteTotals struct {
	Site string `json:"site" doc:"Empty for the federation itself."`
	Totals
}

func siteName(inv *models.Inventory, id models.ID) string {
	return cmp.Or(inv.Site(id), new(models.Site)).Name
}

func bySite(inv *models.Inventory, sites []display.SiteTotals) []SiteTotals {
	return Each(sites, func(s *display.SiteTotals) SiteTotals { return SiteTotals{siteName(inv, s.SiteID), totalsOf(s.Totals)} })
}

// Usage is who has spent what in some months.
type Usage struct {
	From      string      `json:"from" example:"2027-03"`
	To        string      `json:"to" doc:"The last month."`
	Used      string      `json:"used" doc:"What the months' statements have."`
	Committed string      `json:"committed" doc:"Set aside for bookings that start in them. The present month also has those that are queued or under way."`
	Items     []MemberUse `json:"items" nullable:"false" doc:"Every member, and then those who have left and have any."`
	Sites     []SiteUse   `json:"sites" nullable:"false" doc:"By who is paid."`
}

// SiteUse is one provider's part of that. Its total is what was used.
type SiteUse struct {
	SiteTotals
	Committed string `json:"committed"`
}

// MemberUse is one person's part of that.
type MemberUse struct {
	Email     string  `json:"email"`
	Name      string  `json:"name"`
	Used      string  `json:"used"`
	Committed string  `json:"committed"`
	Cap       *string `json:"cap,omitempty" doc:"The credits that their quota now allows in each period."`
	Period    string  `json:"period,omitempty"`
	Former    bool    `json:"former,omitempty" doc:"They are no longer a member."`
}

// UsageOf gives a report.
func UsageOf(r *display.UseReport) Usage {
	total := r.Total()
	return Usage{
		From: r.First.String(), To: r.Last.String(), Used: total.Used.String(), Committed: total.Committed.String(),
		Sites: Each(r.Sites, func(s *display.SiteUse) SiteUse {
			return SiteUse{SiteTotals{siteName(r.Inventory, s.SiteID), totalsOf(s.Totals)}, s.Committed.String()}
		}),
		Items: Each(r.People, func(p *display.MemberUse) MemberUse {
			use := MemberUse{Email: addressOf(&p.Person), Name: p.Name, Used: p.Used.String(), Committed: p.Committed.String(), Former: p.Grants == nil}
			if p.Cap != nil {
				use.Cap, use.Period = new(models.Credits(p.Cap.Most).String()), string(p.Cap.Period())
			}
			return use
		}),
	}
}

// Statement is a contract's month, with one page of its lines.
type Statement struct {
	Contract  string `json:"contract"`
	Community string `json:"community"`
	Month     string `json:"month" example:"2027-03"`
	Opening   string `json:"opening" doc:"What had been used before the month."`
	Totals
	Unfinished int             `json:"unfinished" doc:"Bookings with time in the month that are not over, and so not yet on it."`
	Sites      []SiteTotals    `json:"sites" nullable:"false"`
	Members    []MemberTotal   `json:"members" nullable:"false"`
	Lines      []StatementLine `json:"lines" nullable:"false"`
	Next       string          `json:"next" doc:"The cursor for more lines; empty after the last."`
}

// MemberTotal is one person's part of a statement.
type MemberTotal struct {
	Email string `json:"email"`
	Name  string `json:"name"`
	Total string `json:"total"`
}

// StatementLine is an entry of the ledger.
type StatementLine struct {
	ID       string     `json:"id"`
	Recorded time.Time  `json:"recorded"`
	Booking  string     `json:"booking,omitempty" doc:"Left out for a job that was submitted to a cluster directly."`
	Name     string     `json:"name"`
	Owner    string     `json:"owner"`
	Kind     string     `json:"kind"`
	Site     string     `json:"site,omitempty"`
	Pool     string     `json:"pool,omitempty"`
	Start    *time.Time `json:"start"`
	End      *time.Time `json:"end"`
	Credits  string     `json:"credits"`
}

// StatementOf gives one.
func StatementOf(s *display.Statement) Statement {
	return Statement{
		Contract: s.Contract.Name, Community: s.Community.Name, Month: s.Month.String(), Opening: s.Opening.String(), Totals: totalsOf(s.Totals),
		Unfinished: s.Unfinished, Sites: bySite(s.Inventory, s.BySite), Next: TextOf(s.Next),
		Members: Each(s.ByMember, func(m *models.PersonTotal) MemberTotal {
			return MemberTotal{addressOf(&m.Person), m.Name, m.Used.String()}
		}),
		Lines: Each(s.Lines, func(l *models.StatementLine) StatementLine {
			return StatementLine{
				l.ID.String(), l.At.UTC(), TextOf(l.BookingID), l.Booking, l.Owner, string(l.Kind),
				siteName(s.Inventory, l.SiteID), l.Pool, Instant(l.Start), Instant(l.End), l.Used.String(),
			}
		}),
	}
}

// Bill is what the communities owe one provider for a month.
type Bill struct {
	Site  string `json:"site" doc:"Empty for the federation itself."`
	Month string `json:"month"`
	Totals
	Items []CommunityBill `json:"items" nullable:"false"`
}

// CommunityBill is one community's part of a bill.
type CommunityBill struct {
	Community string `json:"community"`
	Totals
	Lines []BillLine `json:"lines" nullable:"false"`
}

// BillLine is what one person has run up under one cost code.
type BillLine struct {
	Person   string `json:"person"`
	Email    string `json:"email"`
	CostCode string `json:"cost_code"`
	Totals
}

// BillOf gives one.
func BillOf(b *display.Bill) Bill {
	line := func(l *display.BillLine) BillLine { return BillLine{l.Person, l.Email, l.CostCode, totalsOf(l.Totals)} }
	return Bill{cmp.Or(b.Site, new(models.Site)).Name, b.Month.String(), totalsOf(b.Totals), Each(b.Communities, func(c *display.CommunityBill) CommunityBill {
		return CommunityBill{c.Name, totalsOf(c.Totals), Each(c.Lines, line)}
	})}
}
