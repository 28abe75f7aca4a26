package api_test

import (
	"fmt"
	"net/http"
	"testing"
)

func mondays(rule string) string {
	return fmt.Sprintf(`{"start": "2027-03-22T08:00:00Z", "duration": "1h", "parts": [{"site": "south", "hosts": 4}], "repeat": {"rrule": %q, "time_zone": "Europe/Berlin"}}`, rule)
}

func TestASeriesKeepsItsLocalTime(t *testing.T) {
	member := newPortal(t).as("member")
	member.do("POST /offers", mondays("FREQ=WEEKLY;COUNT=3")).is(http.StatusOK).has("offers.0.cost", `"192"`).has("offers.0.request.repeat.time_zone", `"Europe/Berlin"`)
	made := member.do("POST /bookings", mondays("FREQ=WEEKLY;COUNT=3")).is(http.StatusCreated).has("occurrences.1.start", `"2027-03-29T07:00:00Z"`)
	made.has("occurrences.0.id", made.raw("id"))
	const second = `{"start": "2027-03-29T0%d:00:00Z", "duration": "1h", "parts": [{"site": "south", "hosts": 1}]}`
	member.do("POST /bookings", fmt.Sprintf(second, 7)).is(http.StatusConflict)
	member.do("POST /bookings", fmt.Sprintf(second, 8)).is(http.StatusCreated)
	member.do("POST /bookings", mondays("FREQ=DAILY;COUNT=2")).is(http.StatusConflict).
		has("alternatives.0.start", `"2027-03-22T09:00:00Z"`).has("adjustments.0.request.repeat.skip_clashes", "true")

	first := "/bookings/" + made.text("id")
	member.do("PATCH "+first, `{"start": "2027-03-22T09:00:00Z", "scope": "all"}`).is(http.StatusConflict)
	member.do("PATCH "+first, `{"start": "2027-03-22T09:00:00Z", "scope": "all", "skip_clashes": true}`).is(http.StatusOK).has("occurrences.2.start", `"2027-04-05T08:00:00Z"`)
	member.do("DELETE "+first+"?scope=following", "").is(http.StatusOK).has("state", `"cancelled"`).has("occurrences.2.cost", `"0"`)
}

func TestABadRuleIsInvalid(t *testing.T) {
	member := newPortal(t).as("member")
	for _, rule := range []string{"FREQ=HOURLY;INTERVAL=2;BYHOUR=9;COUNT=2", "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2", "FREQ=DAILY", "weekly", ""} {
		member.do("POST /bookings", mondays(rule)).is(http.StatusUnprocessableEntity).has("errors.0.field", `"repeat.rrule"`)
	}
}
