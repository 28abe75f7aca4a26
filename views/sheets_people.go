package views

import (
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

func directorySheet() sheet[models.Community] {
	return sheet[models.Community]{"communities", []string{"Community", "Description", "Contact"}, func(c models.Community) []any {
		return []any{c.Name, c.Description, c.Contact}
	}}
}

func communitySheet() sheet[display.CommunityContracts] {
	return sheet[display.CommunityContracts]{"communities", []string{"Community", "Description", "Contracts"}, func(c display.CommunityContracts) []any {
		var names []string
		for _, contract := range c.Contracts {
			names = append(names, contract.Name)
		}
		return []any{c.Name, c.Description, strings.Join(names, ", ")}
	}}
}

// communityContract is a contract with its community.
type communityContract struct {
	models.Contract
	community *display.CommunityContracts
}

func contractsOf(p display.ContractList) (all []communityContract) {
	for i, community := range p.Communities {
		for _, contract := range community.Contracts {
			all = append(all, communityContract{contract, &p.Communities[i]})
		}
	}
	return all
}

// contractMarks say when a contract is used, and by whom.
func contractMarks(c models.Contract) (marks []string) {
	if c.Default {
		marks = append(marks, "default")
	}
	if c.Restricted {
		marks = append(marks, "chosen members")
	}
	return marks
}

func contractSheet(now models.Time) sheet[communityContract] {
	return sheet[communityContract]{"contracts", []string{"Contract", "Community", "Tier", "Start", "End", "Budget", "Used", "Committed", "Free", "Standing", "Use"}, func(c communityContract) []any {
		return []any{c.Name, c.community.Name, c.Tier, c.Period.Start, c.Period.End, orNothing(c.Budget), c.Used, c.Committed, orNothing(c.Free()), standingText(c.Contract, now), strings.Join(contractMarks(c.Contract), ", ")}
	}}
}

func proposalSheet(name string, p display.ContractList) sheet[models.ContractVersion] {
	return sheet[models.ContractVersion]{name, []string{"Proposal", "Kind", "Version", "By", "When", "Outcome"}, func(v models.ContractVersion) []any {
		return []any{v.Name, proposalKind(p, v), v.Number, v.Who, v.At, v.Outcome}
	}}
}

func personState(p models.Person) string {
	switch {
	case p.Suspended:
		return "suspended"
	case p.Placeholder():
		return "has not signed in yet"
	}
	return ""
}

func memberSheet() sheet[models.Member] {
	return sheet[models.Member]{"members", []string{"Name", "Email", "Role", "From", "State"}, func(m models.Member) []any {
		return []any{m.Label(), m.Email, m.Role(), origins(m.Grants), personState(m.Person)}
	}}
}

func useSheet() sheet[display.MemberUse] {
	columns := []string{"Member", "Email", "Credits", "Core-hours", "Open bookings", "Limits", "Spent", "Booked", "Booked later", "Cap", "Own jobs"}
	return sheet[display.MemberUse]{"use", columns, func(m display.MemberUse) []any {
		limits := "the default"
		if m.Grants == nil {
			limits = "no longer a member"
		} else if m.Exception != nil {
			limits = "an exception: " + limitsText(m.Exception.Each())
		}
		var most any
		if m.Cap != nil {
			most = models.Credits(m.Cap.Most)
		}
		coreHours := float64(m.CoreTime) / float64(models.Hour)
		return []any{m.Label(), m.Email, m.Used + m.Committed + m.Later, coreHours, m.Open, limits, m.Used, m.Committed, m.Later, most, m.Outside}
	}}
}

func siteUseSheet(inv *models.Inventory) sheet[display.SiteUse] {
	return sheet[display.SiteUse]{"use-by-site", []string{"Site", "Spent", "Booked"}, func(s display.SiteUse) []any {
		return []any{ProviderName(inv, s.SiteID), s.Net(), s.Committed}
	}}
}

func memberTotalSheet() sheet[models.PersonTotal] {
	return sheet[models.PersonTotal]{"by-member", []string{"Member", "Email", "Net"}, func(p models.PersonTotal) []any { return []any{p.Label(), p.Email, p.Used} }}
}

func operatorSheet() sheet[models.OperatorGrant] {
	return sheet[models.OperatorGrant]{"operators", []string{"Name", "Email", "Role", "From", "State"}, func(a models.OperatorGrant) []any {
		return []any{a.Person.Label(), a.Person.Email, roleText(a.NamedGrant), a.Source.Origin(), personState(a.Person)}
	}}
}

func loginSheet() sheet[models.SiteLogin] {
	return sheet[models.SiteLogin]{"logins", []string{"Name", "Email", "Login", "From"}, func(l models.SiteLogin) []any {
		return []any{l.Person.Label(), l.Person.Email, l.Name, loginOrigin(l.Source)}
	}}
}

func logSheet() sheet[models.LogLine] {
	return sheet[models.LogLine]{"changes", []string{"When", "Who", "What", "Booking", "Name"}, func(l models.LogLine) []any {
		var booking any
		if l.BookingID != 0 {
			booking = l.BookingID
		}
		return []any{l.At, l.Who, l.What, booking, l.Booking}
	}}
}

func trainedSheet(now models.Time) sheet[models.Training] {
	return sheet[models.Training]{"trained", []string{"Person", "Email", "Until", "Recorded by", "State"}, func(t models.Training) []any {
		var until any = t.Until
		state := "trained"
		if t.Until == models.Forever {
			until = nil
		} else if t.Until <= now {
			state = "ran out"
		}
		return []any{t.Person.Label(), t.Person.Email, until, t.RecordedBy, state}
	}}
}
