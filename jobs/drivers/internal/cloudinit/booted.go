package cloudinit

import (
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// By its last stage cloud-init has put the keys in place. The member's own scripts, which may take any time, are not waited for.
var sign = regexp.MustCompile(`login: |Cloud-init v\. \S+ (running 'modules:final'|finished)`)

// Booted judges by its console a guest that has run since some time. One that shows nothing of its boot is assumed to be up after a wait.
func Booted(console string, work site.Work, started, now models.Time) (booted, assumed bool) {
	if sign.MatchString(console) {
		return true, false
	}
	assumed = now >= started.Add(wait(work, started)) && !strings.Contains(console, "Cloud-init v. ")
	return assumed, assumed
}

// wait ends at the booking's start, since the time that the offer held for booting includes the launch.
// A guest that would then have under half of that time was launched late, and gets all of it.
// No wait is longer than the configured time: the site learns from waits too, with a margin, so they would grow without end.
func wait(work site.Work, started models.Time) models.Seconds {
	allowed := min(work.Site.Boot(), work.Site.BootTime)
	if left := models.Seconds(work.Start - started); left >= allowed/2 {
		return min(left, work.Site.BootTime)
	}
	return allowed
}
