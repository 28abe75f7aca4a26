package booking_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

const lendingSites = `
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

func atSite(site string, hosts int, from, to float64) models.Request {
	req := south(hosts, from, to)
	req.Parts[0].Site = site
	return req
}

func TestOnlyWhatCouldSpanSitesIsAdvisedTo(t *testing.T) {
	w := newWorld(t, lendingSites)
	req := atSite("burst", 5, 10, 11)
	w.expectInvalid(w.try(req), "parts[0].hosts", "make it splittable")
	req.Application = "nap"
	equal(w, "for an application", errorOf[models.Invalid](w, w.try(req)).For("parts[0].hosts"), "burst can give at most 4 hosts like this; ask for fewer")
}

func TestASiteLendsNoMoreThanItSays(t *testing.T) {
	w := newWorld(t, lendingSites)
	w.expectInvalid(w.try(atSite("lent", 4, 10, 11)), "parts[0].hosts", "at most 3 hosts")
	w.expectInvalid(w.try(atSite("lent", 1, 10, 15)), "parts[0].site", "for at most 4h")
	_, err := w.Book(w.Context(), w.Actor("other@example.org"), atSite("lent", 1, 10, 11), "")
	w.expectInvalid(err, "parts[0].site", "lends nothing to biology")
	equal(w, "the start after the notice", w.book(atSite("lent", 1, 8, 9)).Start, at(8.5))

	first := w.book(atSite("lent", 2, 10, 12))
	shared := models.Request{Start: at(11), Duration: models.Hour, Parts: []models.Part{{Site: "lent", Instances: 2}}}
	w.book(shared)
	w.book(shared) // It is on the same host, and so no more is lent.
	refusal := errorOf[*models.Refusal](w, w.try(atSite("lent", 1, 11, 13)))
	equal(w, "the limit", refusal.Shortages[0].Limit, "it lends Berth 3 hosts at once")
	equal(w, "the alternative", refusal.Alternatives[0].Start, at(12))

	w.book(atSite("lent", 2, 12, 13))
	equal(w, "shortages of an extension", len(errorOf[*models.Refusal](w, w.amend(first, models.Amendment{Duration: new(3 * models.Hour)})).Shortages), 1)
	w.expectInvalid(w.amend(first, models.Amendment{Duration: new(5 * models.Hour)}), "duration", "for at most 4h")
}

func TestHeadroomIsForShortSessionsOnlyAndIsUsedLast(t *testing.T) {
	w := newWorld(t, lendingSites)
	session := func(hosts int, from, to float64) models.Request {
		req := atSite("burst", hosts, from, to)
		req.Application = "nap"
		return req
	}
	w.expectInvalid(w.try(atSite("burst", 3, 10, 11)), "parts[0].hosts", "2 hosts with headroom")
	w.expectInvalid(w.try(session(3, 10, 12)), "parts[0].hosts", "2 hosts with headroom")
	equal(w, "while others are free", strings.Join(w.book(session(2, 10, 11)).Seating[0].Hosts, " "), "b1 b2")
	burst := w.book(session(2, 10, 11))
	equal(w, "once they are not", strings.Join(burst.Seating[0].Hosts, " "), "b3 b4")
	w.expectInvalid(w.amend(burst, models.Amendment{Duration: new(2 * models.Hour)}), "duration", "sessions of at most 1h")
}
