//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

var shapes = []shape{
	{"sharing", 72, 725, sharingChanges},
	{"series", 72, 725, manySeries},
	{"sweep", 100, 1000, sweepByDeadline},
	{"refusal", 30, 300, wideRefusal},
	{"offers", 30, 300, abandonedOffers},
	{"alike", 30, 300, alikeSeries},
	{"waiting", 100, 1000, cancelBeforeWaiting},
	{"flexible", 500, 5000, cancelElsewhere},
	{"feed", 210, 2100, feedReads},
	{"pool", 10_000, 100_000, poolEdit},
}

func tomorrow() time.Time { return time.Now().Truncate(time.Hour).Add(24 * time.Hour) }

// hostsFrom asks for whole hosts of a site from tomorrow on.
func hostsFrom(site string, hosts int, length models.Seconds) models.Request {
	return models.Request{Start: models.TimeOf(tomorrow()), Duration: length, Parts: []models.Part{{Site: site, Hosts: hosts}}}
}

// listOf repeats a JSON value in a list.
func listOf(count int, value string) string {
	return "[" + strings.TrimSuffix(strings.Repeat(value+",", count), ",") + "]"
}

// sharingChanges gives a series 50 different lists of 100 attendees at once.
func sharingChanges(s *scene, occurrences int) func() string {
	s.apply(federation(100, 1))
	req := hostsFrom("big", 1, models.Hour)
	req.Repeat = &models.Repeat{Rule: fmt.Sprint("FREQ=DAILY;COUNT=", occurrences)}
	first := s.book(s.actor(0), req)
	return func() string {
		return together(50, func(change int) string {
			attendees := make([]string, models.MaxAttendees)
			for i := range attendees {
				attendees[i] = fmt.Sprintf("guest%d-%d@example.com", change, i)
			}
			body := must.Get(json.Marshal(map[string]any{"attendees": attendees}))
			return s.call(http.MethodPatch, fmt.Sprintf("/bookings/%s/sharing", first.ID), string(body))
		})
	}
}

// manySeries books 50 daily series at once.
func manySeries(s *scene, occurrences int) func() string {
	s.apply(federation(1000, 1))
	body := fmt.Sprintf(`{"start": %q, "duration": "1h", "parts": [{"site": "big", "hosts": 4}], "repeat": {"rrule": "FREQ=DAILY;COUNT=%d"}}`, stamp(tomorrow()), occurrences)
	return func() string {
		return together(50, func(int) string { return s.call(http.MethodPost, "/bookings", body) })
	}
}

// sweepByDeadline books runs of eight one-instance parts, of which 128 fit at a time.
func sweepByDeadline(s *scene, runs int) func() string {
	s.apply(federation(32, 1))
	body := fmt.Sprintf(`{"window": {"earliest": %q, "latest_end": %q}, "bookings": [{"name": "run", "runs": %d, "duration": "1h", "parts": %s}]}`,
		stamp(tomorrow()), stamp(tomorrow().AddDate(0, 0, 30)), runs, listOf(8, `{"site": "big", "instances": 1, "cores": 1, "memory": "1GiB"}`))
	return func() string { return s.call(http.MethodPost, "/workflows", body) }
}

// mixedSite adds a site whose classes have four hosts each.
func mixedSite(s *scene, classes int) (hosts int) {
	s.apply(federation(1, 1))
	file := "sites:\n  - name: mixed\n    driver: manual\n    hosts:\n"
	for class := range classes {
		file += fmt.Sprintf("      - {names: 'm%d-[1-4]', cores: 32, memory: %dGiB}\n", class, 128+class)
	}
	s.apply(file)
	return 4 * classes
}

// oneHostShort leaves 31 hosts of a mixed site free for a year, and gives the fields of a request for 32 parts of one host.
func oneHostShort(s *scene, classes int) string {
	hosts := mixedSite(s, classes)
	s.book(s.actor(1), hostsFrom("mixed", hosts-31, 366*models.Day))
	return fmt.Sprintf(`"start": %q, "duration": "1h", "parts": %s`, stamp(tomorrow()), listOf(32, `{"site": "mixed", "hosts": 1}`))
}

func wideRefusal(s *scene, classes int) func() string {
	body := "{" + oneHostShort(s, classes) + "}"
	return func() string { return s.call(http.MethodPost, "/bookings", body) }
}

const dailyForAYear = `"rrule": "FREQ=DAILY;COUNT=365"`

// abandonedOffers asks for a year of the refused request, and hangs up after a second.
func abandonedOffers(s *scene, classes int) func() string {
	body := "{" + oneHostShort(s, classes) + `, "repeat": {` + dailyForAYear + "}}"
	return func() string {
		ctx, cancel := context.WithTimeout(s.t.Context(), time.Second)
		defer cancel()
		req := must.Get(http.NewRequestWithContext(ctx, http.MethodPost, s.member.Address+"/api/v1/offers", strings.NewReader(body)))
		req.Header.Set("Authorization", "Bearer "+s.member.Token)
		status, _ := send(req)
		return status
	}
}

// alikeSeries books a year in which every class clashes on the last day, so that no class is plainly the best.
func alikeSeries(s *scene, classes int) func() string {
	lastDay := hostsFrom("mixed", mixedSite(s, classes), models.Day)
	lastDay.Start = lastDay.Start.Add(364 * models.Day)
	s.book(s.actor(1), lastDay)
	body := fmt.Sprintf(`{"start": %q, "duration": "1h", "parts": [{"site": "mixed", "hosts": 2}], "repeat": {%s, "alike": true, "skip_clashes": true}}`, stamp(tomorrow()), dailyForAYear)
	return func() string { return s.call(http.MethodPost, "/bookings", body) }
}

// cancelBeforeWaiting frees a whole site, for which as many people wait as the limit on each one's entries takes.
func cancelBeforeWaiting(s *scene, entries int) func() string {
	s.apply(federation(100, 6))
	blocker := s.book(s.actor(0), hostsFrom("big", 100, 30*models.Day))
	for i := range entries {
		req := hostsFrom("big", 1, models.Hour)
		req.Start = req.Start.Add(models.Seconds(i) * 30 * models.Minute)
		must.Get(s.Waitlist.Wait(s.t.Context(), s.actor(1+i/models.MaxWaits), models.Wait{Request: req}))
	}
	return func() string { return s.call(http.MethodDelete, "/bookings/"+blocker.ID.String(), "") }
}

// cancelElsewhere frees a host that is of no use to the flexible bookings, which would all like to start earlier.
func cancelElsewhere(s *scene, flexible int) func() string {
	s.apply(federation(100, 1))
	s.apply("sites: [{name: elsewhere, driver: manual, hosts: [{names: 'e[1-4]', cores: 4, memory: 8GiB}]}]")
	other := s.actor(1)
	s.book(other, hostsFrom("big", 100, models.Day))
	req := hostsFrom("big", 4, models.Hour)
	req.Start, req.Window = 0, models.SpanOf(req.Start, 60*models.Day)
	for range flexible {
		s.book(other, req)
	}
	unrelated := s.book(s.actor(0), hostsFrom("elsewhere", 1, models.Hour))
	return func() string { return s.call(http.MethodDelete, "/bookings/"+unrelated.ID.String(), "") }
}

// feedReads reads a feed 20 times at once, and then 20 times with its ETag. No two descriptions are the same.
func feedReads(s *scene, events int) func() string {
	s.apply(federation(100, 1))
	owner := s.actor(0)
	for i := range events {
		req := hostsFrom("big", 1, models.Hour)
		req.Start = req.Start.Add(models.Seconds(i) * models.Hour)
		description := strings.Repeat(fmt.Sprintf("Run %04d; ", i), models.MaxDescription/10)
		must.Get(s.Sharing.ChangeSharing(s.t.Context(), owner, s.book(owner, req).ID, models.SharingChange{Description: &description}))
	}
	feed := must.Get(feeds.New(s.Store, s.Calendar).Follow(s.t.Context(), owner, models.PersonFeed, ""))
	read := func(tag string) (string, http.Header) {
		req := must.Get(http.NewRequestWithContext(s.t.Context(), http.MethodGet, feed.URL(s.member.Address), nil))
		req.Header.Set("If-None-Match", tag)
		return send(req)
	}
	return func() string {
		tags := make([]string, 20)
		whole := together(len(tags), func(i int) string {
			status, header := read("")
			tags[i] = header.Get("ETag")
			return status
		})
		began := time.Now()
		unchanged := together(len(tags), func(i int) string {
			status, _ := read(tags[i])
			return status
		})
		return fmt.Sprintf("%s, then %s (%v)", whole, unchanged, rounded(time.Since(began)))
	}
}

// poolEdit has an operator change a pool's description on its page, under a full book.
func poolEdit(s *scene, bookings int) func() string {
	s.apply(federation(bookHosts, 1))
	s.apply("operators: [" + member(0) + "]\npools: [{name: solver, kind: licence, size: 10}]")
	login := must.Get(s.Access.SignIn(s.t.Context(), models.Identity{Issuer: "bench", Subject: "operator", VerifiedEmail: member(0)}))
	book := &workload{bookings: bookings, quarters: 35_040 * bookings / 100_000}
	holds, site := book.fill(), must.Get(s.Store.Inventory(s.t.Context())).SiteNamed("big")
	// The workload numbers hosts from 1, which here are the bystander's.
	for i := range holds {
		holds[i].SiteID = site.ID
		for j := range holds[i].Hosts {
			holds[i].Hosts[j].From += bystandersHosts
			holds[i].Hosts[j].To += bystandersHosts
		}
	}
	keep(s.t, s.App, []models.Actor{s.actor(1)}, holds)
	return func() string {
		form := url.Values{"description": {"The flow solver"}, "kind": {"licence"}, "size": {"10"}}
		req := must.Get(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.member.Address+"/pools/solver/edit", strings.NewReader(form.Encode())))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.AddCookie(&http.Cookie{Name: "berth-login", Value: login.Secret})
		status, _ := send(req)
		return status
	}
}
