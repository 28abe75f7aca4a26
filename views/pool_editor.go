package views

import "github.com/berth-portal/berth/models"

func poolRows(inv *models.Inventory, actor models.Actor) [][]Input {
	sites := operatedSites(inv, actor)
	if actor.IsOperator() {
		sites = append([]Option{{Label: "The whole federation"}}, sites...)
	}
	return [][]Input{descriptionRow("Shown to everyone: what it is, and what one unit of it is."), {
		{Name: "kind", Label: "Kind", Options: []Option{
			{Value: string(models.PoolLicence)}, {Value: string(models.PoolInstrument)}, {Value: string(models.PoolLink)},
		}},
		{Name: "size", Label: "Size", Type: "number", Required: true, Hint: "How many can be held at once. For a link, Mb/s."},
	}, {
		{Name: "site", Label: "Site", Options: sites, Hint: "A site's operators manage its pools."},
		{Name: "between", Label: "Ends of a link", Hint: "Two sites, such as north, south.", Attrs: verbatim()},
	}, {
		{Name: "expires", Label: "Last day", Placeholder: "Never expires", Hint: "Such as 2027-12-31. Bookings end by midnight UTC.", Attrs: verbatim()},
		{Name: "valid_sites", Label: "Valid at", Placeholder: "Every site", Hint: "The only sites whose hosts may be booked with it.", Attrs: verbatim()},
	}, {{
		Name: "entitled", Label: "Entitled communities", Placeholder: "Every community", Attrs: verbatim(),
		Hint: "Such as physics: 4, biology. A number caps what that community may hold at once.",
	}}, {
		{Name: "hours", Label: "Opening hours", Placeholder: "Always open", Hint: "Such as Mon-Fri 08:00-18:00, Sat 09:00-12:00."},
		{Name: "time_zone", Label: "Their time zone", Placeholder: "The site's, or UTC", Hint: "Such as Europe/Berlin.", Attrs: verbatim()},
	}, {
		{Name: "set_up", Label: "An instrument's set-up", Placeholder: "0s", Hint: "Held before each booking, such as 30m.", Attrs: verbatim()},
		{Name: "clear_down", Label: "Its clear-down", Placeholder: "0s", Hint: "Held after each. Neither is charged.", Attrs: verbatim()},
	}, {
		{Name: "shortest", Label: "Its shortest booking", Placeholder: "Any length", Hint: "Such as 30m.", Attrs: verbatim()},
		{Name: "grid", Label: "Its bookings start every", Placeholder: "Any time", Hint: "Such as 15m, counted from midnight.", Attrs: verbatim()},
	}, {
		{Name: "check_in_within", Label: "Check-in within", Placeholder: "None needed", Hint: "Such as 15m. A booking with none by then is released.", Attrs: verbatim()},
		{Name: "closed_days", Label: "Closed days", Hint: "Such as 2027-05-01, 2027-12-24..2027-12-31.", Attrs: verbatim()},
	}, {
		{Name: "questions", Label: "Questions for each booking", Type: "textarea", Hint: "One to a line. End one with (optional) if it is. Bills are divided by the one that reads Cost code."},
		{Name: "contact", Label: "Whom to ask", Placeholder: "The site's operators", Hint: "Shown to those who need training."},
	}, {
		{Name: "training", Type: "checkbox", Label: "Only people who are recorded as trained may book it"},
	}, {{Name: "needs_approval", Type: "checkbox", Label: "Each booking waits for an operator of the site to approve it"}}}
}

// AddPool is the form for a new pool.
func AddPool(inv *models.Inventory, actor models.Actor) Editor {
	return Editor{
		Title: "Add a pool", Submit: "Add the pool", Back: "/pools", Rows: named("solver", poolRows(inv, actor)),
		Sentence: "Something counted: licence seats, an instrument, a link's bandwidth. It is free until a contract gives it a price.",
	}
}

// EditPool is the form for a pool.
func EditPool(pool models.Pool, inv *models.Inventory, actor models.Actor) Editor {
	return Editor{
		Title: "Edit " + pool.Name, Submit: "Save", Back: PoolPath(pool.Name), Rows: poolRows(inv, actor),
		Sentence: "A smaller size or a narrower rule cancels nothing: the bookings that no longer fit are listed for you. A licence server is set in the federation file.",
	}
}
