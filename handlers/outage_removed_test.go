package handlers_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
)

func TestTheOutageOfWhatIsRemovedStaysAndCanBeClosed(t *testing.T) {
	c := afterAJointBooking(t)
	operator := c.browserOf("operator")
	c.post("/outages/new", "what=pool/solver&start=2027-03-01T09:00&reason=Server").want(http.StatusSeeOther)
	c.post("/outages/new", "what=site/north&hosts=g2&start=2027-03-01T09:00&reason=Fan").want(http.StatusSeeOther)
	if _, err := c.Pools().Remove(t.Context(), models.System(), "solver"); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Sites().RemoveHosts(t.Context(), models.System(), "north", "g2"); err != nil {
		t.Fatal(err)
	}
	c.Clock.Advance(time.Hour)
	for path, what := range map[string]string{"/outages/1": "solver", "/outages/2": "g2"} {
		operator.Get(path).Expect(http.StatusOK, "still down").Follow("It is over").Press("Save").Expect(http.StatusOK, "The outage is saved", what).Lacks("still down")
	}
}
