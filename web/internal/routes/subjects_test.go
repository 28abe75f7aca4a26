package routes_test

import (
	"net/http"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// A route's parameters stand for the member's own things, for those of their community, aerodynamics,
// and for those of the site operator's site, north. Each is a value, or the query that finds it.
var subjects = []struct{ before, parameter, value string }{
	{"/bookings/", ":id/approve", "SELECT id || '/approve' FROM bookings WHERE state = 'pending' AND owner_id = (" + member + ")"},
	{"/bookings/", ":id/approval", "SELECT id || '/approval' FROM bookings WHERE state = 'pending' AND owner_id = (" + member + ")"},
	{"/bookings/", ":id/decline", "SELECT id || '/decline' FROM bookings WHERE state = 'pending' AND owner_id = (" + member + ")"},
	{"/bookings/", ":id/seat", "SELECT id || '/seat' FROM bookings WHERE name = 'Introduction to flow solvers'"},
	{"/bookings/", ":id/program", "SELECT id || '/program' FROM bookings WHERE name = 'Introduction to flow solvers'"},
	{"/links/", ":id", "SELECT id FROM join_links"},
	{"/requests/", ":id", "SELECT person_id FROM join_requests"},
	{"/trained/", ":email", "member@example.org"},
	{"/bills/", ":month", "2027-02"},
	{"/bookings/", ":id", "SELECT id FROM bookings WHERE name = 'Walk'"},
	{"/workflows/", ":id", "SELECT id FROM workflows"},
	{"/workflows/", ":workflow", "SELECT id FROM workflows"},
	{"/waiting-list/", ":id", "SELECT id FROM waits"},
	{"/waiting-list/", ":wait", "SELECT id FROM waits"},
	{"/set-ups/", ":setup", "SELECT id FROM set_ups"},
	{"/keys/", ":id", "SELECT id FROM ssh_keys"},
	{"/tokens/", ":id", "SELECT id FROM credentials WHERE kind = 'token' AND person_id = (" + member + ")"},
	{"/feeds/", ":id", "SELECT id FROM feeds WHERE person_id = (" + member + ")"},
	{"/fetches/", ":id", "SELECT id FROM fetches"},
	{"/members/", ":id", "SELECT id FROM people WHERE email = 'guest@example.org'"},
	{"/members/", ":person", member},
	{"/quotas/", ":whom", member},
	{"/quotas/", ":who", "default"},
	{"/members/", ":email", "guest@example.org"},
	{"/communities/", ":name", "aerodynamics"},
	{"/contracts/", ":name", "aerodynamics-gold"},
	{"/contracts/", ":contract", "aerodynamics-gold"},
	{"/statements/", ":month", "2027-02"},
	{"/images/", ":name", "wing-tools"},
	{"/versions/", ":number", "1"},
	{"/datasets/", ":name", "wing-scans"},
	{"/frozen/", ":image", "wing-tools"},
	{"/replicas/", ":site", "south"},
	{"/copies/", ":site", "north"},
	{"/sites/", ":name/images", "lab/images"}, // North keeps none.
	{"/sites/", ":name", "north"},
	{"/sites/", ":site", "north"},
	{"/files/", ":site", "north"},
	{"/pools/", ":name", "microscope"},
	{"/maintenance/", ":id", "SELECT id FROM maintenances WHERE reason = 'Firmware upgrade'"},
	{"/outages/", ":id", "SELECT id FROM outages WHERE reason = 'Walk'"},
	{"/replays/", ":id", "SELECT id FROM replays"},
	{"/operators/", ":id", "SELECT id FROM grants WHERE role = 'site-operator' ORDER BY id DESC"},
	{"/suspensions/", ":person", member},
	{"/steps/", ":id", "SELECT id FROM steps"},
	{"/mail/", ":id", "SELECT id FROM mails"},
	{"/templates/", ":name", "silver-year"},
	{"/tiers/", ":name", "silver"},
	{"/static/", "*", "build/berth.css"},
	{"/manual/", "*", "researchers/booking.md"},
}

const member = "SELECT id FROM people WHERE email = 'member@example.org'"

// addSubjects makes what the demo lacks.
func (p *portal) addSubjects() {
	for _, request := range [][3]string{
		{"member", "/bookings", "name=Walk&what=hosts/north&count=1&duration=1h&start=2027-06-01T10:00"},
		{"member", "/set-ups", "name=Conda&directory=/data"},
		{"member", "/profile/keys", "keys=ssh-ed25519+AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"},
		{"member", "/add-image", multipartForm + "name=fetched&community=aerodynamics&address=https://images.example.org/a.raw"},
		{"other", "/communities/aerodynamics/requests", ""},
		{"lead", "/communities/aerodynamics/members", "email=guest@example.org&role=member"},
		{"site-operator", "/operate/replays", multipartForm + "site=north&easy=on"},
		{"site-operator", "/outages/new", "what=site/north&hosts=g4&start=2027-02-02T01:00&end=2027-02-02T01:01&reason=Walk&confirm=on"},
		{"operator", "/operate/operators", "email=guest@example.org&role=site-operator&site=south"},
	} {
		if answer := p.ask(request[0], http.MethodPost, request[1], request[2]); answer.Code != http.StatusSeeOther {
			p.t.Fatalf("%v: %d\n%s", request, answer.Code, answer.Body)
		}
	}
	must.Get(0, p.running.Notices().Pass(p.t.Context()))
	p.clock.Advance(time.Minute) // Mail waits for a burst of notices to end.
	must.Get(0, p.running.Notices().Pass(p.t.Context()))
}

func (p *portal) findSubjects() *strings.Replacer {
	// The database has these only sealed.
	var feedOwner models.ID
	var attendee string
	must.Get(0, p.db.QueryRowContext(p.t.Context(), "SELECT person_id, address FROM feeds, guests").Scan(&feedOwner, &attendee))
	pairs := []string{
		"/feed/:file", "/feed/" + must.Get(p.running.Store.FeedsOf(p.t.Context(), feedOwner))[0].Secret + ".ics",
		"/join/:secret", must.Get(p.running.Store.JoinLinks(p.t.Context(), must.Get(p.running.Store.CommunityNamed(p.t.Context(), "aerodynamics")).ID))[0].Path(),
		"/decline/:secret", "/decline/" + must.Get(p.running.Store.Guest(p.t.Context(), attendee)).Secret,
	}
	for _, s := range subjects {
		if strings.HasPrefix(s.value, "SELECT") {
			if err := p.db.QueryRowContext(p.t.Context(), s.value).Scan(&s.value); err != nil {
				p.t.Fatalf("%s: %v", s.value, err)
			}
		}
		pairs = append(pairs, s.before+s.parameter, s.before+s.value)
	}
	return strings.NewReplacer(pairs...)
}
