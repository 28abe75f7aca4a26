//go:build bench

package bench

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// visit is one request by a user, who has booked every fiftieth booking.
type visit func(user int, day time.Time, r *rand.Rand) (path, body string)

func page(format string) visit {
	return func(_ int, day time.Time, _ *rand.Rand) (string, string) {
		return strings.ReplaceAll(format, "DAY", day.Format(time.DateOnly)), ""
	}
}

var visits = map[string]visit{
	"home":     page("/"),
	"timeline": page("/calendar?date=DAY"),
	"week":     page("/calendar?view=week&date=DAY"),
	"month":    page("/calendar?view=month&date=DAY"),
	"bookings": page("/bookings"),
	"slots":    page("/book?what=hosts/big&count=256&duration=6h"),
	"site":     page("/sites/big"),
	"booking": func(user int, _ time.Time, r *rand.Rand) (string, string) {
		return fmt.Sprint("/bookings/", 1+user+bookMembers*r.IntN(2000)), ""
	},
	"API offers": func(_ int, day time.Time, r *rand.Rand) (string, string) {
		return "/api/v1/offers", fmt.Sprintf(`{"start": %q, "duration": "%dh", "parts": [{"hosts": %d}]}`, day.UTC().Format(time.RFC3339), 1+r.IntN(24), 1<<r.IntN(12))
	},
	"API list": page("/api/v1/bookings"),
}

// lists are those that grow with the book or the hosts, and some that are always short.
var lists = map[string]visit{
	"all bookings":          page("/bookings?whose=all"),
	"all bookings, found":   page("/bookings?whose=all&q=256+hosts"),
	"all bookings, missing": page("/bookings?whose=all&q=wing"),
	"all bookings, by cost": page("/bookings?whose=all&sort=-cost"),
	"all bookings, of days": page("/bookings?whose=all&site=big&from=DAY&to=DAY"),
	"own bookings, by name": page("/bookings?sort=name&page=20"),
	"audit":                 page("/audit"),
	"audit, missing":        page("/audit?q=wing"),
	"approvals":             page("/approvals"),
	"members":               page("/communities/c0"),
	"usage":                 page("/communities/c0/usage"),
	"contracts":             page("/contracts"),
	"sites":                 page("/sites"),
	"hosts, found":          page("/sites/big?q=n99"),
	"notices":               page("/notices"),
	"queue":                 page("/queue"),
	"steps":                 page("/operate/steps"),
	"waiting list":          page("/waiting-list"),
	"workflows":             page("/workflows"),
}

func TestPages(t *testing.T) { pages(t, yearOfBookings(), "p95 15 ms") }

func TestTenfoldPages(t *testing.T) { pages(t, decadeOfBookings(), "p95 50 ms") }

func pages(t *testing.T, w *workload, target string) {
	onBoth(t, func(t *testing.T, database string, shared bool) {
		in := apptest.Install(t, shared)
		a, members, logins := open(t, in.Settings)
		database += ", " + w.name
		w.allow(t, a)
		keep(t, a, members, w.fill())
		limitEverything(t, a)
		// A year's rows come slowly enough for the hourly duty to have done this.
		must.Do(a.Bookings.Tidy(t.Context()))
		addMillionEntries(t, in.Settings, "")

		began := time.Now()
		portal := in.Serve()
		report(t, database+": start to ready", rounded(time.Since(began)).String(), "10 s")

		clients := make([]apptest.Client, bookMembers)
		for user := range clients {
			clients[user] = apptest.Client{Address: portal.Address, Login: logins[user], Token: must.Get(a.Access.TokenFor(t.Context(), models.System(), member(user)))}
		}
		crowd(t, w, database+": 50 members, all requests", target, clients, visits)
		// Everyone becomes an operator, whose lists are of the whole book.
		var everyone []string
		for user := range clients {
			everyone = append(everyone, member(user))
		}
		in.Admin("operators: ["+strings.Join(everyone, ", ")+"]", "apply", "-")
		crowd(t, w, database+": 50 operators, all lists", "p95 50 ms", clients, lists)
		report(t, database+": the portal's peak memory", peakMemory(portal.ID), "1 GB")
	})
}

// crowd has all the clients browse at once, and reports how long each kind of visit took.
func crowd(t *testing.T, w *workload, title, target string, clients []apptest.Client, visits map[string]visit) {
	var mutex sync.Mutex
	var group sync.WaitGroup
	byVisit := map[string]timings{}
	for user, c := range clients {
		group.Go(func() {
			browse(t, c, user, w.quarters/96*360/365, visits, func(name string, took time.Duration) {
				mutex.Lock()
				defer mutex.Unlock()
				byVisit[name] = append(byVisit[name], took)
			})
		})
	}
	group.Wait()
	all := slices.Concat(slices.Collect(maps.Values(byVisit))...)
	report(t, title, fmt.Sprintf("median %v, p95 %v", all.percentile(50), all.percentile(95)), target)
	for _, name := range slices.Sorted(maps.Keys(byVisit)) {
		report(t, "  "+name, fmt.Sprintf("median %v, p95 %v", byVisit[name].percentile(50), byVisit[name].percentile(95)), "")
	}
}

// browse asks once a second for 30 seconds. Each request is timed from when it
// should have been sent, so that a slow answer cannot hide the next one's wait.
func browse(t *testing.T, c apptest.Client, user, days int, visits map[string]visit, record func(string, time.Duration)) {
	r, names := rand.New(rand.NewPCG(uint64(user), 0)), slices.Sorted(maps.Keys(visits))
	next := time.Now().Add(time.Duration(r.Int64N(int64(time.Second))))
	for range 30 {
		time.Sleep(time.Until(next))
		name, method := names[r.IntN(len(names))], http.MethodGet
		path, body := visits[name](user, time.Now().AddDate(0, 0, 1+r.IntN(days)), r)
		if body != "" {
			method = http.MethodPost
		}
		if status, answer := c.Call(t, method, path, body); status != http.StatusOK {
			t.Errorf("%s: %d %.300s", path, status, answer)
			return
		}
		record(name, time.Since(next))
		next = next.Add(time.Second)
	}
}
