package inventory

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// A login host goes into a command that people paste.
var loginHost = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$`)

// policyEntry is what a site lends, and how sessions run there, whichever driver it has.
type policyEntry struct {
	Lending struct {
		Communities []string `yaml:"communities"`
		MaxHosts    string   `yaml:"max_hosts"`
		MaxLength   string   `yaml:"max_length"`
		Notice      string   `yaml:"notice"`
	} `yaml:"lending"`
	Grace          string            `yaml:"grace"`
	Applications   []string          `yaml:"applications"`
	SetUp          string            `yaml:"setup"`
	PrivateNetwork string            `yaml:"private_network"`
	LoginHost      string            `yaml:"login_host"`
	LoginClaim     string            `yaml:"login_claim"`
	Logins         map[string]string `yaml:"logins"`
	Reaches        []string          `yaml:"reaches"`
	Headroom       struct {
		Hosts     []string `yaml:"hosts"`
		MaxLength string   `yaml:"max_length"`
	} `yaml:"headroom"`
	Idle struct {
		After   string `yaml:"after"`
		Warning string `yaml:"warning"`
	} `yaml:"idle"`
}

func (entry policyEntry) check(c checker, site *models.Site) {
	s, lending, idle := &site.Settings, c.in("lending"), c.in("idle")
	s.Grace = c.in("grace").length(orElse(entry.Grace, "1m"), 0, models.Stint/2)
	s.Lending = models.Lending{
		Communities: entry.Lending.Communities,
		MaxLength:   lending.in("max_length").length(cmp.Or(entry.Lending.MaxLength, "0s"), 0, models.MaxDuration),
		Notice:      lending.in("notice").length(cmp.Or(entry.Lending.Notice, "0s"), 0, models.MaxDuration),
	}
	if !blank(entry.Lending.MaxHosts) {
		s.Lending.MaxHosts = lending.in("max_hosts").number(entry.Lending.MaxHosts, 1, maxHosts)
	}
	s.Sessions = models.SessionSettings{
		Applications: entry.Applications, Reaches: entry.Reaches, SetUp: c.in("setup").shell(entry.SetUp),
		PrivateNetwork: c.in("private_network").flag(entry.PrivateNetwork), LoginHost: strings.TrimSpace(entry.LoginHost),
		LoginClaim: c.in("login_claim").text(entry.LoginClaim, maxLineLength),
	}
	if !site.Driver.Reserves() {
		c.in("login_claim").unused(entry.LoginClaim, "the slurm driver")
	}
	if s.Sessions.LoginHost != "" && !loginHost.MatchString(s.Sessions.LoginHost) {
		c.in("login_host").reject(entry.LoginHost, "write a host's name, such as login.example.org")
	}
	if entry.Headroom.Hosts != nil || entry.Headroom.MaxLength != "" {
		s.Headroom.Hosts = sortedSet(c.in("headroom").in("hosts").hostNames(strings.Join(entry.Headroom.Hosts, ","), map[string]bool{}))
		s.Headroom.MaxLength = c.in("headroom").in("max_length").length(cmp.Or(entry.Headroom.MaxLength, "2h"), 1, models.MaxDuration)
	}
	if entry.Idle.After != "" || entry.Idle.Warning != "" {
		s.Idle.After = idle.in("after").length(entry.Idle.After, 2, models.MaxDuration)
		s.Idle.Warning = idle.in("warning").length(cmp.Or(entry.Idle.Warning, max(1, s.Idle.After/3).String()), 1, max(1, s.Idle.After))
	}
}

// checkPolicyNames looks up what the sites' policies name, once all of the file is known.
func (a *applier) checkPolicyNames(ctx context.Context) error {
	communities, err := a.tx.Communities(ctx)
	known := map[string]map[string]bool{"community": {}, "application": {}, "site": a.siteNames}
	for _, community := range communities {
		known["community"][community.Name] = true
	}
	for _, community := range a.file.Communities {
		known["community"][community.Name] = true
	}
	for _, application := range session.Applications(a.before) {
		known["application"][application.Name] = true
	}
	for _, application := range a.file.Applications {
		known["application"][application.Name] = true
	}
	for i, entry := range a.file.Sites {
		c := a.file.check.in("sites").item(i)
		all := func(c checker, noun string, names []string) {
			for _, name := range names {
				c.known(known[noun], noun, name)
			}
		}
		all(c.in("lending").in("communities"), "community", entry.Lending.Communities)
		all(c.in("applications"), "application", entry.Applications)
		all(c.in("reaches"), "site", entry.Reaches)
	}
	return err
}

// checkHeadroom refuses hosts that the site neither has nor is given.
func (a *applier) checkHeadroom(c checker, site models.Site, groups []hostGroup) {
	missing := slices.Clone(site.Settings.Headroom.Hosts)
	if stored := a.before.SiteNamed(site.Name); stored != nil {
		groups = append(slices.Clip(groups), hostGroup{names: a.before.HostNames(a.before.HostsAt(stored.ID))})
	}
	for _, group := range groups {
		missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(group.names, name) })
	}
	if len(missing) > 0 {
		c.fail("%s has no %s: name some of its hosts", site.Name, listed(missing))
	}
}
