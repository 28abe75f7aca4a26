//go:build full

package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestAnOfferCannotBeTakenOnceItsFormIsEdited(t *testing.T) {
	v := signIn(t)
	v.load(chromedp.Navigate(v.portal.Address + "/book?what=hosts/north&duration=2h&start=" + v.at(9).Format("2006-01-02T15:04")))
	v.load(click(".slot button"))
	v.load(click(`a[href*="/change?duration=3"]`))
	v.expect(".slot button", "Extend")
	v.do(chromedp.SendKeys(chromedp.CSS("#duration"), kb.Home+"1"+kb.Tab))
	v.until(`!document.querySelector(".slot button").checkVisibility({visibilityProperty: true})`)
	v.load(click(".asks button"))
	v.load(click(".slot button"))
	v.expect("main > .notice", "09:00–22:00")
}
