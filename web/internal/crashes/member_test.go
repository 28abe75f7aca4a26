//go:build full

package crashes

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/berth-portal/berth/web/internal/apptest"
)

// acknowledged is what a portal last said of a booking, in answer to a request to make or change it.
type acknowledged struct {
	ID, Name, State, Cost string
	Start, End            time.Time
	// ahead is set for one that is too far off to start during the test.
	ahead bool
}

// member books, changes and cancels as a careful script would: it repeats each request until there is an answer.
type member struct {
	*federation
	t    *testing.T
	name string

	bookings         []*acknowledged
	refused, repeats int
}

func (m *member) work(ctx context.Context) {
	for n := 0; ctx.Err() == nil && !m.t.Failed(); n++ {
		soon := func() string {
			return fmt.Sprintf(`"start": %q, "duration": "%ds"`, time.Now().Add(time.Duration(1+rand.N(4))*time.Second).Format(time.RFC3339), 5+rand.N(6))
		}
		name := fmt.Sprintf("%s-%d", m.name, n)
		switch rand.N(6) {
		case 0:
			m.book(name, false, soon()+fmt.Sprintf(`, "parts": [{"site": "south", "hosts": 1}, {"site": "north", "hosts": %d}], "pools": {"solver": 3}`, 1+rand.N(2)))
		case 1:
			m.book(name, false, soon()+fmt.Sprintf(`, "application": "occupy", "parts": [{"site": "lab", "hosts": %d}]`, 1+rand.N(2)))
		case 2:
			m.book(name, false, soon()+`, "parts": [{"site": "north", "instances": 2, "cores": 2}]`)
		case 3, 4:
			start := time.Now().Add(time.Duration(48+rand.N(2000)) * time.Hour).Format(time.RFC3339)
			m.book(name, true, fmt.Sprintf(`"start": %q, "duration": "3h", "parts": [{"site": "south", "hosts": %d}], "pools": {"wind-tunnel": 1}`, start, 1+rand.N(4)))
		default:
			m.change()
		}
		time.Sleep(rand.N(200 * time.Millisecond))
	}
}

func (m *member) book(name string, ahead bool, terms string) {
	b := &acknowledged{ahead: ahead}
	if m.ask(http.MethodPost, "/bookings", name, fmt.Sprintf(`{"name": %q, %s}`, name, terms), b) {
		m.bookings = append(m.bookings, b)
	}
}

// change resizes or cancels one of the latest bookings, which may be in any state by now.
func (m *member) change() {
	if len(m.bookings) == 0 {
		return
	}
	b := m.bookings[max(0, len(m.bookings)-1-rand.N(8))]
	before := m.repeats
	var answered bool
	if rand.N(2) == 0 {
		answered = m.ask(http.MethodDelete, "/bookings/"+b.ID, "", "", b)
	} else {
		answered = m.ask(http.MethodPatch, "/bookings/"+b.ID, "", fmt.Sprintf(`{"duration": "%ds"}`, 8+rand.N(6)), b)
	}
	// What was refused may have been so because a try whose answer was lost had done it.
	if !answered && m.repeats > before {
		m.ask(http.MethodGet, "/bookings/"+b.ID, "", "", b)
	}
}

// ask reports whether the request was accepted, and reads the answer if so.
func (m *member) ask(method, path, key, body string, into any) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		c := apptest.Client{Address: m.portals[rand.N(len(m.portals))].Load().Address, Token: m.token, Key: key}
		switch status, answer := c.Call(m.t, method, "/api/v1"+path, body); {
		case status == 0 || status >= http.StatusInternalServerError:
			m.repeats++
		case status == http.StatusConflict || status == http.StatusUnprocessableEntity && method == http.MethodPatch:
			m.refused++
			return false
		default:
			if err := json.Unmarshal(answer, into); err != nil || status/100 != 2 {
				m.t.Errorf("%s %s %s: %d %s", method, path, body, status, answer)
				return false
			}
			return true
		}
	}
	m.t.Errorf("%s %s had no answer for a minute", method, path)
	return false
}
