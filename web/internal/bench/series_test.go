//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestSeries(t *testing.T) {
	onBoth(t, func(t *testing.T, database string, shared bool) {
		c := serve(apptest.Install(t, shared))
		var took []time.Duration
		for hour := range 5 {
			start := time.Now().Add(time.Duration(24+hour) * time.Hour).UTC().Format(time.RFC3339)
			body := fmt.Sprintf(`{"start": %q, "duration": "1h", "parts": [{"hosts": 4}], "repeat": {"rrule": "FREQ=DAILY;COUNT=365"}}`, start)
			began := time.Now()
			if status, answer := c.Call(t, http.MethodPost, "/api/v1/bookings", body); status != http.StatusCreated {
				t.Fatalf("%d %s", status, answer)
			}
			took = append(took, time.Since(began))
		}
		slices.Sort(took)
		report(t, database+": a series of 365", fmt.Sprintf("median %v", rounded(took[len(took)/2])), "1 s")
	})
}
