package api_test

import (
	"net/http"
	"testing"
)

func TestAnAddressInAPathMayBeEscapedOrNot(t *testing.T) {
	operator := newPortal(t).as("operator")
	for _, written := range []string{"first+lab@example.org", "first%2Blab%40example.org"} {
		operator.do("PUT /pools/wind-tunnel/trained/"+written, `{"until": "2027-12-31T00:00:00Z"}`).is(http.StatusOK).has("email", `"first+lab@example.org"`)
		operator.do("GET /pools/wind-tunnel/trained", "").has("items.0.until", `"2027-12-31T00:00:00Z"`)
		operator.do("DELETE /pools/wind-tunnel/trained/"+written, "").is(http.StatusNoContent)
		operator.do("GET /pools/wind-tunnel/trained", "").has("items", "[]")
	}
}
