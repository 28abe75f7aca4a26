package bookingtest

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Hour is models.Hour.
const Hour = models.Hour

// At is an hour of the day on which the clock starts, at 08:00.
func At(hours float64) models.Time {
	return models.TimeOf(time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)) + models.Time(hours*3600)
}

// Between is the span from one such hour to another.
func Between(from, to float64) models.Span { return models.Span{Start: At(from), End: At(to)} }

// South asks for some of that site's four hosts, which cost 16 credits an hour each.
func South(hosts int, from, to float64) models.Request {
	return models.Request{Start: At(from), Duration: Between(from, to).Length(), Parts: []models.Part{{Site: "south", Hosts: hosts}}}
}

// InWindow makes a request flexible, between two hours.
func InWindow(req models.Request, from, to float64) models.Request {
	req.Start, req.Window = 0, Between(from, to)
	return req
}

// FromTomorrow is South, with hours counted from the first midnight to come.
func FromTomorrow(hosts int, from, to float64) models.Request { return South(hosts, 24+from, 24+to) }

// Repeating makes a request one for a series, in UTC.
func Repeating(req models.Request, rule string) models.Request {
	req.Repeat = &models.Repeat{Rule: rule, TimeZone: "UTC"}
	return req
}

// AtSite is South at another site.
func AtSite(site string, hosts int, from, to float64) models.Request {
	req := South(hosts, from, to)
	req.Parts[0].Site = site
	return req
}

// SmallBudget is a file that leaves the member little to spend.
const SmallBudget = `
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - {name: physics-silver, tier: silver, default: true, budget: 160, prices: {core_hour: 1}}
`

// LendingSites is a file with sites that limit what they lend.
const LendingSites = `
sites:
  - name: lent
    driver: manual
    lending: {communities: [physics], max_hosts: 3, max_length: 4h, notice: 30m}
    hosts: [{names: "l[1-6]", cores: 4, memory: 8GiB}]
  - name: burst
    driver: local
    local: {user: apps}
    applications: [nap, mpi]
    headroom: {hosts: "b[3-4]", max_length: 1h}
    hosts: [{names: "b[1-4]", cores: 4, memory: 8GiB}]
applications: [{name: nap, command: [sleep, "60"]}]
`
