package routes_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// Each action of a page must name its operation in the API, or say why it has none.
func TestEveryActionOfAPageHasAnOperationOrAReason(t *testing.T) {
	text, err := os.ReadFile("testdata/parity.txt")
	if err != nil {
		t.Fatal(err)
	}
	served := map[string]bool{}
	for _, route := range newPortal(t).running.Routes.Routes() {
		served[route.Method+" "+route.Path] = true
	}
	listed, reason := map[string]bool{}, ""
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0:
			reason = ""
			continue
		case fields[0] == "#":
			continue
		case !strings.HasPrefix(fields[0], "/"):
			reason = strings.TrimSpace(line)
			continue
		case len(fields) == 3 && !served[fields[1]+" /api/v1"+fields[2]]:
			t.Errorf("%s: the API has no %s %s", fields[0], fields[1], fields[2])
		case len(fields) != 3 && reason == "":
			t.Errorf("%s has neither an operation nor a reason", fields[0])
		case len(fields) != 3:
			t.Logf("%s: %s", fields[0], reason)
		}
		listed[http.MethodPost+" "+fields[0]] = true
		if !served[http.MethodPost+" "+fields[0]] {
			t.Errorf("%s is no action of a page", fields[0])
		}
	}
	for route := range served {
		if strings.HasPrefix(route, http.MethodPost) && !strings.Contains(route, " /api/") && !listed[route] {
			t.Errorf("%s needs a line in testdata/parity.txt", route)
		}
	}
}
