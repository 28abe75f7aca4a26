package display

import "github.com/berth-portal/berth/models"

// Choices is what someone can choose from in a form or a filter.
type Choices struct {
	*models.Inventory
	// Communities are those whose bookings they may read.
	Communities []models.Community
}

// AgendaFilter selects a part of the calendar. Names that are left out select everything.
type AgendaFilter struct {
	During                       models.Span
	Site, Class, Pool, Community string
	// Page counts pages of rows, from zero.
	Page int
	// Booking is one that must be on the first page, if the reader may see it.
	Booking models.ID
	// Step, if set, has an Agenda come with its Capacity.
	Step models.Seconds
}

// AgendaRow is one line of the calendar: a class of hosts, or a pool.
type AgendaRow struct {
	// Site is nil for a pool of the whole federation.
	Site  *models.Site
	Class *models.Class
	Pool  *models.Pool
	// Distinction tells a class from others of the same size at its site.
	Distinction string
}

// Size is how much of it there is.
func (r AgendaRow) Size() int {
	if r.Pool != nil {
		return r.Pool.Size
	}
	return r.Class.Hosts.Len()
}

// Share is how much of the row a hold takes.
func (r AgendaRow) Share(h *models.Hold) int {
	switch {
	case r.Pool == nil && h.SiteID == r.Class.SiteID:
		return h.Hosts.Shared(r.Class.Hosts)
	case r.Pool != nil && h.PoolID == r.Pool.ID:
		return h.Amount
	}
	return 0
}

// Busy is a stretch in which some of a row is taken, with nothing of whose it is.
type Busy struct {
	models.Span
	// Row is an index into Agenda.Rows.
	Row int
	// Bookings counts those that are drawn as this one stretch. If it is one, Amount is its share.
	Bookings, Amount int
}

// Closure is maintenance on one row.
type Closure struct {
	models.Span
	Row, Amount int
	Reason      string
}

// Agenda is a part of the calendar as one person may see it.
type Agenda struct {
	// Rows are one page of those that the filter selects. They stand site by site, the reader's own sites first.
	Rows  []AgendaRow
	Pages int
	// Bookings are in order of start. They have their holds, but no parts or prices.
	Bookings []*models.Booking
	// Crowded says that more could be read than are listed. From now on, those count as Busy.
	Crowded  bool
	Busy     []Busy
	Closures []Closure
	Capacity *Capacity
}

// Capacity is how much of some rows is free, step by step.
type Capacity struct {
	models.Span
	Step models.Seconds
	Rows []AgendaRow
	// Free has, for each row, the least that is free during each step.
	Free  [][]int
	Pages int
}
