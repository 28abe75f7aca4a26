//go:build full

package browser_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// researcher is the member, signed in to a portal that reaches a centre only through its login host.
type researcher struct {
	tab
	portal    *apptest.Running
	downloads string
}

func atTheCentre(t *testing.T) researcher {
	cluster := slurmtest.StartCentre(t)
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: fmt.Sprintf(`
sites:
  - name: centre
    driver: slurm
    slurm: {conf: %s, command_prefix: [ssh, -F, %s, -o, ControlMaster=auto, -o, ControlPersist=5, -o, "ControlPath=%[2]s.socket", login.example.org]}
    proxy_command: [ssh, -F, %[2]s, -o, "ControlPath=%[2]s.socket", -W, "{host}:{port}", login.example.org]
    setup: export PATH=%s:$PATH JUPYTERLAB_WORKSPACES_DIR=%s/workspaces
    logins: {member@example.org: %s}
    hosts: [{names: "n[1-2]", cores: 8, memory: 16000MiB}]
communities: [{name: physics, members: [member@example.org], contracts: [{name: physics, tier: silver}]}]
`, cluster.Conf, cluster.LoginHost(), apptest.JupyterPath(t), cluster.Scratch, slurmtest.Member)})
	r := researcher{startChromium(t, false), portal, t.TempDir()}
	r.saveDownloadsIn(r.downloads)
	// JupyterLab would ask before its unsaved notebook is left.
	r.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
			Source: `addEventListener("beforeunload", (event) => event.stopImmediatePropagation())`,
		})
		return err
	}))
	r.do(chromedp.Navigate(portal.Address))
	r.load(click(".landing a"))
	r.load(click(`[data-account="member@example.org"]`))
	r.expect("body > footer", "Asia/")
	return r
}

func (r researcher) press(text string) {
	r.t.Helper()
	r.until(fmt.Sprintf(`((it) => (it.click(), true))([...document.querySelectorAll("a, button")].find((e) => !e.closest("[inert]") && e.innerText.startsWith(%q)))`, text))
}

// pressAndLoad waits for the next page, whose loading would otherwise pass for that of the step after it.
func (r researcher) pressAndLoad(text, pathEnding string) {
	r.t.Helper()
	r.press(text)
	r.until(fmt.Sprintf(`location.pathname.endsWith(%q) && document.readyState === "complete"`, pathEnding))
}

func (r researcher) set(name, value string) {
	r.t.Helper()
	r.until(fmt.Sprintf(`((it) => (it.value = %q, it.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector("#ask [name=%s]"))`, value, name))
}

func (r researcher) start(offer string) (booking string) {
	r.t.Helper()
	r.expect("#answer:not([inert])", offer)
	r.load(click("#answer button.primary"))
	return run(r.tab, chromedp.Evaluate[string]("location.href"))
}

// follow goes where a link leads, in this tab.
func (r researcher) follow(selector string) {
	r.t.Helper()
	r.expect(selector)
	r.do(chromedp.Navigate(run(r.tab, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).href", selector)))))
}

func (r researcher) downloaded(name string) (content string) {
	r.t.Helper()
	apptest.Await(r.t, name+" is downloaded", func() bool {
		text, err := os.ReadFile(filepath.Join(r.downloads, name))
		content = string(text)
		return err == nil && content != ""
	})
	return content
}

func (r researcher) choose(selector, name, content string) {
	r.t.Helper()
	file := filepath.Join(r.t.TempDir(), name)
	must.OK(r.t, os.WriteFile(file, []byte(content), 0o600))
	r.do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{file}))
}

// plottedTasks is the sum of what the dashboard's plot of tasks on workers has been sent.
const plottedTasks = `Bokeh.documents[0].roots().flatMap((root) => [...root.references()]).filter((m) => m.data?.worker_thread).reduce((n, m) => n + m.data.worker_thread.length, 0)`

func TestFromTheClickToTheResultOfANotebook(t *testing.T) {
	r := atTheCentre(t)
	r.do(chromedp.Navigate(r.portal.Address + "/session?application=jupyter-dask&count=2&duration=20min"))
	r.choose("#input-picker", "scale.txt", "7")
	r.until(`document.querySelector("#inputs").value.endsWith("/scale.txt")`)
	booking := r.start("2 workers now")
	r.photograph("starting")

	r.follow(`a[href$="/open/notebook"]`)
	r.until(`((it) => (it.click(), true))(document.querySelector('.jp-LauncherCard[data-category="Notebook"]'))`)
	r.expect("#jp-main-statusbar", "| Idle")
	r.do(click(".jp-Cell .cm-content"), chromedp.KeyEvent(
		`import time; n = len(client.run(time.time)) * int(open("scale.txt").read()); open("result.txt", "w").write(str(n)); `+
			`tasks = client.map(time.sleep, [0.2] * 1000, pure=False); print("answer", n)`),
		chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierShift)))
	r.expect(".jp-OutputArea-output", "answer 14")
	r.photograph("notebook")

	r.do(chromedp.Navigate(booking))
	r.expect("#progress", "min left", "Ready, with 2 workers")
	r.photograph("card")
	r.follow(`a[href$="/open/dashboard"]`)
	r.until("(window.before ??= " + plottedTasks + ") >= 0")
	r.until(plottedTasks + " > window.before + 4")

	r.do(chromedp.Navigate(booking))
	r.pressAndLoad("Extend by 30 min", "/change")
	r.load(click(".slot button"))
	id := must.Get(models.ParseID(path.Base(booking)))
	if length := must.Get(r.portal.Store.BookingWithHolds(t.Context(), id)).Length(); length != 50*models.Minute {
		t.Errorf("it lasts %s", length)
	}
	r.pressAndLoad("End session", "/cancel")
	r.load(click("main form button.danger"))
	r.do(chromedp.Navigate(booking))
	r.expect(".heading .badge", "done")
	r.press("result.txt")
	if got := r.downloaded("result.txt"); got != "14" {
		t.Errorf("the result is %q", got)
	}
	r.do(chromedp.Navigate(booking + "/open/notebook"))
	r.expect("h1", "This session is over")

	r.runAScript()
}

// runAScript shares the centre of the notebook's test, which takes seconds to start.
func (r researcher) runAScript() {
	const script = "#!/bin/bash\n#SBATCH -J Counting -t 25 -n 2 -c 3\n#SBATCH --mail-type=END\nseq 3000\nuntil [ -e go ]; do echo tick $((n++)); sleep 0.2; done\necho the end\n"
	r.do(chromedp.Navigate(r.portal.Address + "/session?application=-script"))
	r.set("script", script)
	r.expect("#script-notes", "--mail-type=END")
	r.until(`["count", "cores", "duration", "name"].map((name) => document.getElementById(name).value).join() === "2,3,25 min,Counting"`)
	r.set("count", "1")
	r.choose("#input-picker", "data.txt", "first")
	r.until(`document.querySelector("#inputs").value.endsWith("/data.txt")`)
	r.expect("#answer:not([inert])", "1 worker now")
	r.photograph("script-form")
	booking := r.start("1 worker now")

	const log = `document.querySelector("pre.log")`
	r.until(log + `.innerText.startsWith("1\n2\n") && ` + log + `.innerText.includes("tick 5")`)
	r.until(log + ".scrollTop > 10000")
	r.until("(" + log + ".scrollTop = 500, window.length0 = " + log + ".innerText.length) > 0")
	r.until(log + ".innerText.length > window.length0 + 150")
	if top := run(r.tab, chromedp.Evaluate[float64](log+".scrollTop")); top != 500 {
		r.t.Errorf("a reader at 500 was taken to %v", top)
	}
	r.expect("#run-files", "data.txt")
	r.photograph("script-running")

	r.do(chromedp.Navigate(booking + "/files"))
	r.until(`window.confirm = (question) => (window.asked = question, false), true`)
	r.choose("#file", "data.txt", "second")
	r.until(`(addEventListener("pagehide", () => sessionStorage.asked = window.asked), true)`)
	r.load(click("#upload button"))
	r.until(`sessionStorage.asked.includes("Replace it?")`)
	r.choose("#file", "go", "")
	r.load(click("#upload button"))
	r.photograph("folder")
	r.press("data.txt")
	if got := r.downloaded("data.txt"); got != "first" {
		r.t.Errorf("a file that was not to be replaced has %q", got)
	}

	r.do(chromedp.Navigate(booking))
	r.expect(".heading .badge", "done")
	r.press("Download the whole log")
	if got := r.downloaded("berth-" + path.Base(booking) + ".log"); !strings.HasPrefix(got, "1\n2\n") || !strings.HasSuffix(got, "the end\n") {
		r.t.Errorf("the log has %d bytes", len(got))
	}
	r.press("Run again")
	r.until(fmt.Sprintf(`["script", "count", "cores", "duration"].map((name) => document.getElementById(name).value).join() === %q`, script+",1,3,25 min"))
	r.until(`document.querySelector("#inputs").value.endsWith("/data.txt") && document.querySelector(".slot")` + " !== null")
}
