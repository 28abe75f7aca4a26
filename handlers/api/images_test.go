package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func TestAnImageIsUploadedAsTheBody(t *testing.T) {
	p := newPortal(t)
	member, disk := p.as("member"), diskstest.Raw("larger than any other request", 2<<20)
	const route = "PUT /images/ours?community=physics&classes=16c-64GiB&"
	for _, wrong := range []string{"sha256=" + strings.Repeat("0", 64), "sha265=mistyped", "licence=wind-tunnel"} {
		member.do(route+wrong, string(disk)).is(http.StatusUnprocessableEntity)
	}
	member.do(route, string(disk), "Content-Type", "multipart/form-data; boundary=x").is(http.StatusUnprocessableEntity)
	member.do(route+"sha256="+diskstest.Digest(disk), string(disk)).is(http.StatusCreated).has("name", `"ours@1"`)
	member.do("PUT /images/ours", string(disk)).is(http.StatusOK)
	member.do("PUT /images/ours?login=other", string(disk)).is(http.StatusUnprocessableEntity)
	member.do("GET /images", "").is(http.StatusOK).has("items.0.community", `"physics"`).has("items.0.versions.0.size", "2097152")
	p.as("other").do("GET /images", "").is(http.StatusOK).has("items", "[]")
}
