//go:build full

package browser_test

import (
	"testing"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestAnOperatorIsLedFromAnEmptyPortalToItsFirstBooking(t *testing.T) {
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: "operators: operator@example.org", NoWorkers: true})
	s := stage{tab: openChromium(t), portal: portal}
	next := func(title string) {
		t.Helper()
		s.press("See the next step")
		s.press(title)
	}
	s.become("operator")
	s.press("Add a site")
	s.press("Add", "name", "north")
	next("Give it hosts")
	s.press("Add hosts")
	s.press("Add", "names", "n[1-4]", "cores", "16", "memory", "64GiB")
	next("Add a community")
	s.press("Add", "name", "physics")
	next("Give it a contract")
	s.press("Add it without asking")
	next("Invite its members")
	s.press("Invite", "email", "operator@example.org")
	next("Make the first booking")
	s.press("Find")
	s.press("Book")
	s.expect("main", "Booked for")
	s.until(`!document.body.innerText.includes("next step")`)
}
