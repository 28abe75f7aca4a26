//go:build full

// Package browser_test uses the whole portal in headless Chromium, as a person would.
package browser_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/berth-portal/berth/models/must"
)

// browserZone has no daylight saving to upset the test's dates, and an offset that no site shares.
const browserZone = "Asia/Kolkata"

type step = chromedp.Action[chromedp.Void]

// tab fails its test on any error in the console, which is where a breach of the content security policy is told.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openChromium(t *testing.T) tab { return startChromium(t, true) }

// startChromium minds the console only if strict, since others' pages have errors of their own.
func startChromium(t *testing.T, strict bool, more ...chromedp.ExecAllocatorOption) tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("this test needs Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(1400, 1200), chromedp.Env("TZ="+browserZone), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopChromium := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if strict && err == nil && (message.Type == chromedp.ConsoleError || message.IsException()) {
				t.Errorf("console: %s (%s)", message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopChromium()
		<-read
	})
	return tab{t, ctx}
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		ctx, cancel := context.WithTimeout(b.ctx, 5*time.Second)
		defer cancel()
		text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
		b.t.Fatalf("%v\n%s", err, text)
	}
	return result
}

func (b tab) do(steps ...step) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// until waits for an expression to hold. It asks again after an error, which is what a page gives while it is being replaced.
func (b tab) until(expression string) {
	b.t.Helper()
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for ctx.Err() == nil {
			if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](expression)); err == nil && holds {
				return nil
			}
			time.Sleep(20 * time.Millisecond)
		}
		return fmt.Errorf("never true: %s", expression)
	}))
}

// load takes steps that lead to another page, and waits for it.
func (b tab) load(steps ...step) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool]("window.left = true"))
	b.do(steps...)
	b.until("!window.left && document.readyState === 'complete'")
}

// expect waits for an element to show, and to say all those things.
func (b tab) expect(selector string, texts ...string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q).checkVisibility()", selector))
	for _, text := range texts {
		b.until(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
	}
}

func click(selector chromedp.CSS) step { return chromedp.Click(selector) }

func fill(name, value string) step {
	return chromedp.SetValue(chromedp.CSS(fmt.Sprintf("#ask [name=%q]", name)), value)
}

type box struct{ X, Y, Width, Height float64 }

func (b tab) boxOf(selector string) box {
	b.t.Helper()
	b.expect(selector)
	return run(b, chromedp.Evaluate[box](fmt.Sprintf(
		`(({x, y, width, height}) => ({X: x, Y: y, Width: width, Height: height}))(document.querySelector(%q).getBoundingClientRect())`, selector)))
}

// drag presses the mouse at a point, and moves it sideways before letting go.
func drag(x, y, by float64) step { return dragTo(x, y, x+by, y) }

func dragDown(x, y, by float64) step { return dragTo(x, y, x, y+by) }

func dragTo(x, y, toX, toY float64) step {
	return chromedp.Steps(
		chromedp.MouseEvent(chromedp.MouseMoved, x, y),
		chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseMoved, (x+toX)/2, (y+toY)/2, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseMoved, toX, toY, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)),
	)
}

func (b tab) saveDownloadsIn(folder string) {
	b.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
		return err
	}))
}

// photograph saves the page, wide and narrow, if BERTH_TEST_PICTURES names a folder.
func (b tab) photograph(name string) {
	folder := os.Getenv("BERTH_TEST_PICTURES")
	if folder == "" {
		return
	}
	for _, width := range []int64{390, 1400} {
		b.do(chromedp.EmulateViewport(width, 1000))
		must.OK(b.t, os.WriteFile(fmt.Sprintf("%s/%s-%d.png", folder, name, width), run(b, chromedp.FullScreenshot(100)), 0o600))
	}
}
