package views

import (
	"path"
	"strings"
)

// helpSections gives the part of the manual that explains each page. A pattern also covers the pages below it, and the first that matches counts.
var helpSections = [][2]string{
	{"/book", "researchers/booking.md#making-a-booking"},
	{"/bookings/*/sharing", "researchers/booking.md#shared-bookings"},
	{"/bookings/*/files", "researchers/sessions.md#a-runs-folder"},
	{"/bookings/*/open", "researchers/sessions.md#notebooks"},
	{"/bookings/*/program", "admins/classes.md#for-members"},
	{"/bookings/*", "researchers/booking.md#changing-a-booking"},
	{"/bookings", "researchers/notices-and-lists.md#finding-things"},
	{"/calendar", "researchers/booking.md#the-calendar"},
	{"/waiting-list", "researchers/booking.md#the-waiting-list"},
	{"/session", "researchers/sessions.md#starting-a-session"},
	{"/set-ups", "researchers/sessions.md#starting-a-session"},
	{"/files", "researchers/sessions.md#files-and-logs"},
	{"/queue", "researchers/queue.md#seeing-where-you-stand"},
	{"/workflows", "researchers/queue.md#workflows-and-sweeps"},
	{"/images", "researchers/machines-and-data.md#images"},
	{"/add-image", "researchers/machines-and-data.md#adding-a-version"},
	{"/datasets", "researchers/machines-and-data.md#datasets"},
	{"/notices", "researchers/notices-and-lists.md#notices"},
	{"/feeds", "researchers/notices-and-lists.md#calendar-feeds"},
	{"/audit", "researchers/notices-and-lists.md#the-audit"},
	{"/profile", "researchers/api.md#tokens"},

	{"/approvals", "admins/contracts.md#approvals"},
	{"/contracts/*/statements", "admins/contracts.md#statements"},
	{"/contracts/*/breaches", "admins/contracts.md#what-is-judged"},
	{"/contracts/*/renew", "admins/contracts.md#renewing"},
	{"/contracts/*/amend", "admins/contracts.md#changing"},
	{"/contracts", "admins/contracts.md"},
	{"/communities/*/contracts", "admins/contracts.md#agreeing"},
	{"/communities/*/usage", "admins/contracts.md#quotas-and-approvals"},
	{"/communities/*/quotas", "admins/contracts.md#what-a-quota-can-limit"},
	{"/communities/*/joining", "admins/classes.md#joining"},
	{"/communities/*/members/import", "operators/sites.md#members"},
	{"/communities/*/members/*/hand-over", "researchers/booking.md#handing-over"},
	{"/communities", "guides/group-admin.md"},
	{"/join", "admins/classes.md#joining"},
	{"/pools/*/trained", "admins/instruments.md#training"},
	{"/pools/*/check-in", "admins/instruments.md#check-in"},
	{"/pools", "admins/instruments.md"},
	{"/operate/pools", "admins/instruments.md#licences-instruments-and-links"},
	{"/operate/bills", "admins/instruments.md#bills"},
	{"/outages", "admins/contracts.md#outages"},
	{"/operate/revenue", "admins/contracts.md#revenue"},
	{"/operate/tiers", "admins/contracts.md#tiers"},
	{"/operate/templates", "admins/contracts.md#agreeing"},

	{"/sites/*/hosts/import", "operators/sites.md#imports"},
	{"/sites/*/images", "researchers/machines-and-data.md#pre-deployment"},
	{"/sites/*/logins", "operators/slurm.md#members-with-no-login-or-no-association"},
	{"/sites", "operators/sites.md"},
	{"/maintenance", "operators/operating.md#maintenance"},
	{"/operate/sites", "operators/sites.md#setting-one-up"},
	{"/operate/datasets", "researchers/machines-and-data.md#the-catalogue"},
	{"/operate/mail", "researchers/notices-and-lists.md#when-mail-does-not-go"},
	{"/operate/operators", "operators/sign-in.md#roles"},
	{"/operate/suspensions", "operators/sign-in.md#suspending-someone"},
	{"/operate/replays", "operators/replay.md#the-page"},
	{"/operate", "operators/operating.md#pages"},
}

// HelpAddress leads from a page to its part of the manual, or else to the manual's first page.
func HelpAddress(page string) string {
	segments := strings.Split(page, "/")
	for _, section := range helpSections {
		start := segments[:min(len(segments), strings.Count(section[0], "/")+1)]
		if matches, _ := path.Match(section[0], strings.Join(start, "/")); matches {
			return ManualPath + section[1]
		}
	}
	return ManualPath
}
