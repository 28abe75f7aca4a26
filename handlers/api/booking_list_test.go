package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestAPageWithLongTextsIsWholeAndTagged(t *testing.T) {
	member := newPortal(t).as("member")
	path := member.book(strings.Replace(hostsAt(8, 1), "{", `{"repeat": {"rrule": "FREQ=DAILY;COUNT=130"},`, 1))
	description := strings.Repeat("é", models.MaxDescription)
	member.do("PATCH "+path+"/sharing", fmt.Sprintf(`{"description": %q}`, description)).is(http.StatusOK)

	read := func(query string) (list wire.BookingList, tag string) {
		answer := member.do("GET /bookings?"+query, "").is(http.StatusOK)
		must.OK(t, json.Unmarshal(answer.Body.Bytes(), &list))
		return list, answer.Header().Get("ETag")
	}
	first, tag := read("limit=120")
	rest, _ := read("limit=120&cursor=" + first.Next)
	if len(first.Items) != 120 || len(rest.Items) != 10 || rest.Next != "" {
		t.Fatalf("pages of %d and %d, and then %q", len(first.Items), len(rest.Items), rest.Next)
	}
	for i, b := range append(first.Items, rest.Items...) {
		if b.ID != strconv.Itoa(i+1) || b.Description != description {
			t.Errorf("item %d is booking %s, with %d bytes of description", i, b.ID, len(b.Description))
		}
	}
	_, same := read("limit=120")
	member.do("PATCH /bookings/119", `{"name": "Other"}`).is(http.StatusOK)
	if _, changed := read("limit=120"); tag == "" || same != tag || changed == tag {
		t.Errorf("the tags are %s, %s unchanged and %s changed", tag, same, changed)
	}
}
