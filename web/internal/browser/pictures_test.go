//go:build full

package browser_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/demo"
)

var pictures = flag.String("pictures", "", "the folder in which to save the manual's pictures")

// guide takes the steps of the manual's guides in the demo.
type guide struct {
	stage
	// day is a working day after the demo's own bookings.
	day string
}

func TestTheGuides(t *testing.T) {
	if *pictures == "" {
		t.Skip("only with -pictures, which make pictures gives")
	}
	t.Setenv("PATH", apptest.JupyterPath(t)+":"+os.Getenv("PATH"))
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Fill: demo.Seed})
	tuesday := time.Now().AddDate(0, 0, 70+int(time.Tuesday-time.Now().Weekday()))
	g := guide{stage{tab: startChromium(t, false, chromedp.Env("TZ=Europe/Berlin"), chromedp.Flag("hide-scrollbars", true)), portal: portal}, tuesday.Format(time.DateOnly)}
	g.groupAdmin()
	g.lecturer()
	g.facilityManager()
	g.operator()
	g.researcher() // JupyterLab would ask before it is left.
}

// take saves a part of the page: so many pixels from the top of an element.
func (g guide) take(name, from string, height int64) {
	g.do(chromedp.EmulateViewport(1280, height))
	g.until(fmt.Sprintf(`scrollBy(0, document.querySelector(%q).getBoundingClientRect().top - 10), document.activeElement.blur(), true`, from))
	run(g.tab, chromedp.Evaluate[bool](`new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve(true))))`, chromedp.EvalAwaitPromise))
	must.OK(g.t, os.WriteFile(filepath.Join(*pictures, name+".png"), run(g.tab, chromedp.CaptureScreenshot()), 0o600))
	g.do(chromedp.EmulateViewport(1280, 900))
}

func (g guide) researcher() {
	g.become("member")
	g.open("/calendar?date=" + time.Now().AddDate(0, 0, 1).Format(time.DateOnly))
	g.expect(ownEntry)
	g.take("calendar", "#grid", 640)

	g.open("/book?what=hosts/north&count=4&duration=2+h")
	g.expect("#answer", "Pick a slot")
	g.take("slots", "body", 800)

	r := researcher{tab: g.tab, portal: g.portal}
	g.open("/session?application=jupyter-dask&count=2&duration=1+h")
	r.start("2 workers now")
	g.expect("#progress", "Ready, with 2 workers")
	g.take("session", "body", 610)
	r.follow(`a[href$="/open/notebook"]`)
	g.until(`((it) => (it.click(), true))(document.querySelector('.jp-LauncherCard[data-category="Notebook"]'))`)
	g.expect("#jp-main-statusbar", "| Idle")
	g.do(click(".jp-Cell .cm-content"))
	for _, cell := range [][2]string{
		{`print(len(client.nthreads()), "workers")`, "2 workers"},
		{`sum(client.gather(client.map(lambda n: n * n, range(1000))))`, "332833500"},
	} {
		g.do(chromedp.KeyEvent(cell[0]), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierShift)))
		g.expect(".jp-Notebook", cell[1])
	}
	g.expect("#jp-main-statusbar", "| Idle")
	g.until(`document.querySelector(".Toastify").hidden = true`) // It asks about Jupyter's news.
	g.take("notebook", "body", 640)
}

func (g guide) groupAdmin() {
	g.become("lead")
	g.open("/communities/aerodynamics")
	g.press("Invite", "email", "student@example.org")
	g.expect("main", "student@example.org")
	g.take("members", "body", 800)
	g.press("Use and limits")
	g.take("spending", "#spending", 770)
	g.open("/approvals")
	g.expect("main", "Approve")
	g.take("approval", "body", 640)
}

func (g guide) lecturer() {
	g.open("/book?what=hosts/classroom&count=2&duration=2+h&when=at&start=" + g.day + "T10:00&repeat=FREQ%3DWEEKLY&times=4&name=Deep+learning&application=notepad&each_cores=1&each_memory=1GiB")
	g.expect("#answer", "4 times")
	g.take("class", "body", 800)
	g.load(click("#answer button.primary"))
	g.become("member")
	g.open("/")
	g.expect("main", "Start my notepad")
	g.take("student", "body", 305)
}

func (g guide) facilityManager() {
	g.become("site-operator")
	g.open("/pools/confocal/trained")
	g.press("Record as trained", "email", "member@example.org")
	g.take("trained", "body", 900)
	g.open("/operate/bills/" + time.Now().UTC().Format("2006-01") + "?site=north")
	g.expect("main", "Owed to north")
	g.take("bill", "body", 720)
}

func (g guide) operator() {
	g.become("operator")
	g.open("/sites/north")
	g.take("site", "body", 720)
	g.open("/maintenance/new?site=north")
	soon := time.Now().AddDate(0, 0, 1).Format(time.DateOnly)
	g.press("See whom it would hit", "hosts", "n[01-12]", "start", soon+"T08:00", "end", soon+"T18:00", "reason", "New switch")
	g.take("maintenance", "body", 800)
}
