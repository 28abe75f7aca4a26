package models

// Outage is a time for which a site, some of its hosts or a pool could not be
// used, as its operator recorded it. Unlike maintenance, it holds nothing.
type Outage struct {
	ID ID
	// With neither Hosts nor PoolID it is of the whole site, with its pools.
	SiteID ID
	Hosts  HostSet `gorm:"type:text"`
	PoolID ID
	// Span ends at Forever while the outage lasts.
	Span
	Reason     string
	RecordedBy string
	RecordedAt Time
	// Withdrawn marks a mistake, which counts for nothing.
	Withdrawn bool
}

// Lasts reports whether the outage has yet to be closed.
func (o Outage) Lasts() bool { return o.End == Forever && !o.Withdrawn }

// Takes reports whether the outage is of anything that a hold has, whenever that is.
func (o Outage) Takes(h Hold) bool {
	switch {
	case o.Withdrawn:
		return false
	case o.PoolID != 0:
		return h.PoolID == o.PoolID
	case len(o.Hosts) > 0:
		return h.Hosts.Shared(o.Hosts) > 0
	}
	return h.SiteID == o.SiteID
}
