package api_test

import (
	"net/http"
	"testing"
)

func TestOffersAndBookingsWithDatasets(t *testing.T) {
	p := newPortal(t)
	p.Apply(`
sites: [{name: north, data: {folder: /scratch, space: 1TiB, read_rate: 1TB/s, transfer: [cp, "{source}", "{target}"]}}]
pools: [{name: line, kind: link, between: [north, south], size: 800}]
datasets: [{name: run-3, size: 90GB, replicas: [{site: south, path: /data/run-3}]}]`)
	member := p.as("member")
	at := func(start, part string) string {
		return `{"start": "2027-03-01T` + start + `:00Z", "duration": "2h", "parts": [` + part + `]}`
	}
	const reading = `{"hosts": 4, "datasets": ["run-3"]}`
	member.do("GET /datasets/run-3", "").has("replicas", `[{"site":"south","path":"/data/run-3"}]`).has("public", "true")
	member.do("POST /offers", at("08:05", reading)).is(http.StatusOK).
		has("offers.0.parts.0.site", `"south"`).has("offers.0.data_to_move", "0").has("offers.0.request.parts.0.datasets", `["run-3"]`).
		has("sites.1.site", `"north"`).has("sites.1.offer.start", `"2027-03-01T08:17:44Z"`).has("sites.1.offer.data_to_move", "90000000000").has("sites.1.offer.cost", `"256"`)
	member.do("POST /bookings", at("08:05", reading)).is(http.StatusCreated).has("parts.0.site", `"south"`).has("parts.0.datasets", `["run-3"]`)

	late := member.do("POST /bookings", at("08:05", reading)).is(http.StatusConflict).has("shortages.0.what", `"time to move run-3 to north"`)
	member.do("GET "+member.book(late.raw("alternatives.0.request")), "").
		has("parts.0.site", `"north"`).has("data.0.state", `"planned"`).has("data.0.transfer.bandwidth", `"800Mb/s"`)
	member.do("POST /bookings", at("09:00", `{"hosts": 1, "datasets": ["run-4"]}`)).is(http.StatusUnprocessableEntity).has("errors.0.field", `"parts[0].datasets"`)

	member.do("POST /bookings", at("20:00", `{"hosts": 12, "splittable": true}`)).is(http.StatusCreated).
		has("parts.0.site", `"north"`).has("parts.1.site", `"south"`).has("parts.1.hosts", `["s01","s02"]`)
	member.do("POST /offers?compare=true", at("20:00", `{"hosts": 5}`)).has("sites.0.site", `"north"`).has("sites.0.offer.start", `"2027-03-01T22:00:00Z"`).has("sites.1.site", `"south"`)
	member.do("POST /offers", `{"duration": "1h", "policy": "best-fit", "parts": [{"hosts": 1}]}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"policy"`)
}
