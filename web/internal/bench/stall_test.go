//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// shape is something costly that one member may do, inside every limit.
type shape struct {
	name         string
	small, large int
	// prepare stores what the shape needs before the portal starts. What it returns does the shape, and words the answers.
	prepare func(s *scene, size int) (do func() string)
}

// TestStall does each shape beside a bystander. The CPU time is the portal's alone, without PostgreSQL's. It includes
// the work that follows in the background, and leaves out what the bystander cost in the seconds before.
func TestStall(t *testing.T) {
	program := apptest.Build(t)
	onBoth(t, func(t *testing.T, database string, shared bool) {
		for _, sh := range shapes {
			t.Run(sh.name, func(t *testing.T) {
				var small, large time.Duration
				title := database + ", " + sh.name
				t.Run("small", func(t *testing.T) { small = stall(t, program.Install(t, shared), title, sh, sh.small) })
				t.Run("large", func(t *testing.T) { large = stall(t, program.Install(t, shared), title, sh, sh.large) })
				if small > 0 && large > 0 {
					report(t, title+": CPU, large over small", fmt.Sprintf("%.1f times", float64(large)/float64(small)), "15 times")
				}
			})
		}
	})
}

func stall(t *testing.T, in *apptest.Installation, title string, sh shape, size int) (cpu time.Duration) {
	s := &scene{t: t, App: services(t, in.Settings)}
	s.apply(bystandersFederation)
	do := sh.prepare(s, size)
	s.member.Token = must.Get(s.Access.TokenFor(t.Context(), models.System(), member(0)))
	token := must.Get(s.Access.TokenFor(t.Context(), models.System(), bystanderAddress))

	portal := in.Serve("--rate-limit", defaultRateLimit)
	s.member.Address = portal.Address
	awaitQuiet(portal.ID, 0)
	b := &bystander{t: t, app: s.App, client: apptest.Client{Address: portal.Address, Token: token}}
	stop := b.start()
	usual := cpuShare(portal.ID, 3*time.Second)

	// A start falls due just after the shape begins.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1950 * time.Millisecond)))
	resetPeakMemory(portal.ID)
	began, cpuBefore, memoryBefore := time.Now(), cpuTime(portal.ID), megabytes(portal.ID, "VmRSS")
	answers := do()
	answered := time.Since(began)
	time.Sleep(2 * time.Second) // The duties that follow have begun by then.
	quiet := awaitQuiet(portal.ID, usual)
	cpu = max(0, cpuTime(portal.ID)-cpuBefore-time.Duration(usual*float64(time.Since(began))))
	added := megabytes(portal.ID, "VmHWM") - memoryBefore
	stop()

	title = fmt.Sprintf("%s of %d", title, size)
	report(t, title+": the bystander", fmt.Sprintf("slowest booking %v, %d failed; latest start %v", b.bookings.percentile(100), b.failed, b.lateness.percentile(100)), "500 ms; 1 s")
	cost := fmt.Sprintf("CPU %v, %d MB more", rounded(cpu), added)
	if !quiet {
		cost += ", and still at work"
	}
	report(t, title+": the portal", cost, "200 MB")
	report(t, title+": the answers", fmt.Sprintf("%s, in %v", answers, rounded(answered)), "")
	return cpu
}

// defaultRateLimit is the portal's own default, which an installation for tests turns off.
const defaultRateLimit = "50"

// cpuShare watches a process for a while, and gives the cores that it kept busy.
func cpuShare(process int, while time.Duration) float64 {
	before, began := cpuTime(process), time.Now()
	time.Sleep(while)
	return float64(cpuTime(process)-before) / float64(time.Since(began))
}

// awaitQuiet waits, for 90 seconds at most, until a process uses little more than its usual share of a core.
func awaitQuiet(process int, usual float64) bool {
	for range 90 {
		if cpuShare(process, time.Second) < 1.25*usual+0.04 {
			return true
		}
	}
	return false
}

const (
	bystanderAddress     = "bystander@example.org"
	bystandersHosts      = 200
	bystandersFederation = `
sites: [{name: aside, driver: manual, hosts: [{names: "a[1-200]", cores: 4, memory: 8GiB}]}]
communities: [{name: others, members: [` + bystanderAddress + `], contracts: [{name: others-silver, tier: silver, default: true}]}]`
)

// bystander is a member of another community, who books every 50 ms and has a start due every second.
type bystander struct {
	t      *testing.T
	app    *app.App
	client apptest.Client

	bookings, lateness timings
	failed             int
}

func (b *bystander) start() (stop func()) {
	ctx, cancel := context.WithCancel(b.t.Context())
	starts := make(chan time.Time, 1000)
	var group sync.WaitGroup
	group.Go(func() { b.keepBooking(ctx, starts) })
	group.Go(func() { b.watchStarts(starts) })
	return func() { cancel(); group.Wait() }
}

func (b *bystander) keepBooking(ctx context.Context, starts chan<- time.Time) {
	defer close(starts)
	var last time.Time
	for i := 0; ctx.Err() == nil; i++ {
		soon := time.Now().Truncate(time.Second).Add(2 * time.Second)
		if soon.After(last) && b.book(soon) {
			last = soon
			starts <- soon
		} else {
			b.book(soon.Add(time.Duration(24+i) * time.Hour))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (b *bystander) book(start time.Time) bool {
	body := fmt.Sprintf(`{"start": %q, "duration": "150s", "parts": [{"site": "aside", "hosts": 1}]}`, stamp(start))
	var status int
	b.bookings.time(func() { status, _ = b.client.Call(b.t, http.MethodPost, "/api/v1/bookings", body) })
	if status != http.StatusCreated {
		b.failed++
	}
	return status == http.StatusCreated
}

// watchStarts reads the database itself, so that watching costs the portal nothing.
func (b *bystander) watchStarts(starts <-chan time.Time) {
	owner := must.Get(b.app.Store.PersonByEmail(b.t.Context(), bystanderAddress))
	for due := range starts {
		time.Sleep(time.Until(due))
		waiting := models.BookingFilter{
			OwnerID: owner.ID, States: []models.State{models.Confirmed, models.Starting}, During: models.Span{End: models.TimeOf(due) + 1}, Limit: 1,
		}
		for time.Since(due) < 3*time.Minute && len(must.Get(b.app.Store.Bookings(b.t.Context(), waiting))) > 0 {
			time.Sleep(25 * time.Millisecond)
		}
		b.lateness = append(b.lateness, time.Since(due))
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// scene has the services in this process, for setting a shape up, and the member who does it over HTTP.
type scene struct {
	*app.App
	t      *testing.T
	member apptest.Client
	files  int
}

func (s *scene) apply(file string) {
	s.files++
	must.Get(s.Federation.Apply(s.t.Context(), models.System(), fmt.Sprint("file", s.files), strings.NewReader(file)))
}

func (s *scene) actor(i int) models.Actor {
	person := must.Get(s.Store.PersonByEmail(s.t.Context(), member(i)))
	return must.Get(s.Store.Actor(s.t.Context(), person.ID))
}

func (s *scene) book(owner models.Actor, req models.Request) *models.Booking {
	return must.Get(s.Bookings.Book(s.t.Context(), owner, req, ""))
}

// call sends one request as the member, and gives its status.
func (s *scene) call(method, path, body string) string {
	status, answer := s.member.Call(s.t, method, "/api/v1"+path, body)
	if status >= http.StatusBadRequest {
		s.t.Logf("%d %.200s", status, answer)
	}
	return fmt.Sprint(status)
}

// send sends a request that a plain call cannot, and gives its status and headers. It keeps nothing of the body.
func send(req *http.Request) (string, http.Header) {
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return "no answer", nil
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return "cut short", nil
	}
	return fmt.Sprint(response.StatusCode), response.Header
}

// together makes many calls at the same time, and counts the answers of each kind.
func together(calls int, call func(i int) string) string {
	answers := make([]string, calls)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = call(i) })
	}
	group.Wait()
	counts := map[string]int{}
	for _, answer := range answers {
		counts[answer]++
	}
	var kinds []string
	for _, answer := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, fmt.Sprintf("%d × %s", counts[answer], answer))
	}
	return strings.Join(kinds, ", ")
}
