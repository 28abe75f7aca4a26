//go:build full

package browser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestALecturerBooksABlockAndStudentsOpenNotebooksInIt(t *testing.T) {
	cluster := slurmtest.StartClass(t)
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: fmt.Sprintf(`
sites:
  - name: centre
    driver: slurm
    slurm: {conf: %s, command_prefix: [%s]}
    setup: export PATH=%s:$PATH
    logins: {lead@example.org: berth-student30, newcomer@example.org: berth-student1, other@example.org: berth-student2}
    hosts: [{names: "g[1-2]", cores: 8, memory: 16000MiB, gpus: 4, gpu_model: a100}]
communities: [{name: course, admins: [lead@example.org], members: [member@example.org], contracts: [{name: course, tier: silver, prices: {core_hour: 1}}]}]
`, cluster.Conf, cluster.Prefix, apptest.JupyterPath(t))})
	s := stage{tab: startChromium(t, false), portal: portal}

	s.become("lead")
	s.open("/book?what=hosts/centre&count=1&duration=1h&when=soon&application=jupyter")
	s.until(`[...document.querySelectorAll("#ask details")].every((it) => it.open = true)`)
	for _, typed := range [][2]string{{"name", "Deep learning"}, {"each_cores", "2"}, {"each_memory", "2GiB"}, {"each_gpus", "1/4"}, {"setup", "export COURSE=dl"}} {
		researcher{tab: s.tab}.set(typed[0], typed[1])
	}
	s.press("Find slots")
	s.expect("#answer:not([inert])", "4 members")
	s.photograph("block-form")
	s.load(click("#answer button.primary"))
	block := run(s.tab, chromedp.Evaluate[string]("location.pathname"))
	s.expect("main", "Each may use 2 cores, 2GiB of memory and 1/4 of a GPU", "member@example.org")
	s.open("/communities/course/joining")
	s.press("Make the link", "most", "2")
	s.photograph("joining")
	link := strings.TrimPrefix(run(s.tab, chromedp.Evaluate[string](`document.querySelector("main pre").innerText`)), portal.Address)

	for _, student := range []string{"newcomer", "other"} {
		s.become(student)
		s.open(link)
		s.press("Join")
		s.photograph("student-home")
		s.press("Read its set-up, and start")
		s.expect("main", "export COURSE=dl")
		s.do(click("main details.more summary"))
		s.press("Start it", "gpus", "1")
		s.expect("main", "Your share of “Deep learning” is 2 cores, 2GiB of memory and 1/4 of a GPU")
		s.photograph("block-refused")
		s.press("Accept this set-up")
		s.expect(`.jp-LauncherCard[data-category="Notebook"]`)
	}
	jobs := strings.Fields(cluster.Run("squeue", "--noheader", "--sort=u", "--format=%u,%N,%b"))
	if len(jobs) != 2 || !strings.HasSuffix(jobs[0], "shard:1") || strings.Replace(jobs[0], "student1", "student2", 1) != jobs[1] {
		t.Errorf("the notebooks' jobs are %q", jobs)
	}

	s.become("site-operator")
	s.open(link)
	s.expect("main", "let in as many as it may", "Ask to join")

	s.become("lead")
	s.open(block)
	s.expect("#seats", "Who is inside: 2", "Newcomer")
	s.photograph("block")
	s.press("End…")
	s.load(click("main form button.danger"))
	s.open(block)
	s.expect("#seats", "Who is inside: 1")
	apptest.Await(t, "one job is left", func() bool { return len(strings.Fields(cluster.Run("squeue", "--noheader", "--format=%i"))) == 1 })
}

const facility = `
unit: EUR
sites: [{name: imaging, time_zone: Asia/Kolkata, operators: site-operator@example.org}]
pools:
  - {name: microscope, kind: instrument, site: imaging, size: 1, hours: Mon-Fri 08:00-20:00, training: true, check_in_within: 15m, grid: 30m, questions: [Cost code]}
communities:
  - name: physics
    members: [member@example.org, other@example.org]
    contracts: [{name: physics, tier: silver, prices: {pool_hour: {microscope: 60}}, steering: {cancel_fee: 50}}]`

func TestANoShowLosesTheMicroscopeToTheWaitingListAndIsOnTheBill(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, time.March, 1, 2, 30, 0, 0, time.UTC)) // It is 08:00 in the browser.
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: facility, Clock: clock, NoWorkers: true})
	s := stage{startChromium(t, false), portal, clock}
	const tenToTwelve = "/book?what=pool/microscope&start=2027-03-01T10:00&duration=2h&answers.cost_code="

	s.become("member")
	s.open(tenToTwelve + "A12")
	s.expect("main", "training is not on record; ask site-operator@example.org")

	s.become("site-operator")
	s.open("/pools/microscope/trained")
	s.press("Record as trained", "email", "member@example.org", "until", "2027-12-31")
	s.press("Record as trained", "email", "other@example.org")
	s.photograph("trained")
	s.open("/pools/microscope/sign")
	s.photograph("sign")

	s.become("member")
	s.open("/pools/microscope")
	s.expect("main", "free now", "You are trained on it")
	s.photograph("instrument")
	s.until(`(document.querySelector(".ec-bg-event.shut").scrollIntoView({block: "center"}), true)`)
	night := s.boxOf(".ec-bg-event.shut") // From midnight to 08:00 on Monday.
	hour := night.Height / 8
	s.load(dragDown(night.X+night.Width/2, night.Y+10*hour+2, 1.8*hour))
	s.press("Find slots", "answers.cost_code", "A12")
	s.expect("#answer:not([inert])", "10:00–12:00", "120.00 EUR")
	s.load(click("#answer button.primary"))
	booking := run(s.tab, chromedp.Evaluate[string]("location.pathname"))
	s.expect("main", "needs a check-in")

	s.become("other")
	s.open(tenToTwelve + "B7")
	s.press("Book it when it frees")

	s.workAfter(2 * time.Hour)
	s.workAfter(15 * time.Minute)
	s.workAfter(0)
	if err := portal.Waitlist.ServeWaitingList(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.open("/pools/microscope/check-in")
	s.photograph("check-in")
	s.press("Check in")
	s.expect("main", "Checked in")

	s.become("member")
	s.open(booking)
	s.expect("main", "nobody checked in")
	s.photograph("no-show")

	s.become("site-operator")
	s.open("/operate/bills/2027-03?site=imaging")
	s.expect("main tbody tr", "Member", "A12", "60.00")
	s.photograph("bill")
}
