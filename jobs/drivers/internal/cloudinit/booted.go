package cloudinit

import (
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
)

// By its last stage cloud-init has put the keys in place. The member's own scripts, which may take any time, are not waited for.
var sign = regexp.MustCompile(`login: |Cloud-init v\. \S+ (running 'modules:final'|finished)`)

// Booted judges by its console a guest that has run for some time. One that shows nothing of its boot is assumed to be up after the site's boot time.
func Booted(console string, running, bootTime models.Seconds) (booted, assumed bool) {
	if sign.MatchString(console) {
		return true, false
	}
	assumed = running >= bootTime && !strings.Contains(console, "Cloud-init v. ")
	return assumed, assumed
}
