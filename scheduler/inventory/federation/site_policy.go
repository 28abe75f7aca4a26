package federation

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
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
	Applications   []string          `empty:"kept" yaml:"applications"`
	SetUp          string            `yaml:"setup"`
	PrivateNetwork string            `yaml:"private_network"`
	LoginHost      string            `yaml:"login_host"`
	ProxyCommand   check.Arguments   `yaml:"proxy_command"`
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

func (entry policyEntry) check(c check.Checker, site *models.Site) {
	s, lending, idle := &site.Settings, c.In("lending"), c.In("idle")
	s.Grace = c.In("grace").Length(check.OrElse(entry.Grace, "1m"), 0, models.EndlessStep/2)
	s.Lending = models.Lending{
		Communities: entry.Lending.Communities,
		MaxLength:   lending.In("max_length").Length(cmp.Or(entry.Lending.MaxLength, "0s"), 0, models.MaxDuration),
		Notice:      lending.In("notice").Length(cmp.Or(entry.Lending.Notice, "0s"), 0, models.MaxDuration),
	}
	if !check.Blank(entry.Lending.MaxHosts) {
		s.Lending.MaxHosts = lending.In("max_hosts").Number(entry.Lending.MaxHosts, 1, check.MaxHosts)
	}
	s.Sessions = models.SessionSettings{
		Applications: entry.Applications, Reaches: entry.Reaches, SetUp: c.In("setup").Shell(entry.SetUp),
		PrivateNetwork: c.In("private_network").Flag(entry.PrivateNetwork), LoginHost: strings.TrimSpace(entry.LoginHost),
		LoginClaim: c.In("login_claim").Text(entry.LoginClaim, check.MaxLineLength), ProxyCommand: checkProxyCommand(c.In("proxy_command"), entry.ProxyCommand),
	}
	if !site.Driver.NeedsLogin() {
		c.In("login_claim").Unused(entry.LoginClaim, "the slurm driver")
	}
	if s.Sessions.LoginHost != "" && !loginHost.MatchString(s.Sessions.LoginHost) {
		c.In("login_host").Reject(entry.LoginHost, "write a host's name, such as login.example.org")
	}
	if entry.Headroom.Hosts != nil || entry.Headroom.MaxLength != "" {
		s.Headroom.Hosts = check.SortedSet(c.In("headroom").In("hosts").HostNames(strings.Join(entry.Headroom.Hosts, ","), map[string]bool{}))
		s.Headroom.MaxLength = c.In("headroom").In("max_length").Length(cmp.Or(entry.Headroom.MaxLength, "2h"), 1, models.MaxDuration)
	}
	if entry.Idle.After != "" || entry.Idle.Warning != "" {
		s.Idle.After = idle.In("after").Length(entry.Idle.After, 2, models.MaxDuration)
		s.Idle.Warning = idle.In("warning").Length(cmp.Or(entry.Idle.Warning, max(1, s.Idle.After/3).String()), 1, max(1, s.Idle.After))
	}
}

// checkPolicyNames looks up what the sites' policies name, once all of the file is known.
func (a *applier) checkPolicyNames(ctx context.Context) error {
	communities, err := a.Tx.Communities(ctx)
	known := map[string]map[string]bool{"community": {}, "application": {}, "site": a.siteNames}
	for _, community := range communities {
		known["community"][community.Name] = true
	}
	for _, community := range a.file.Communities {
		known["community"][community.Name] = true
	}
	for _, application := range session.Applications(a.Before) {
		known["application"][application.Name] = true
	}
	for _, application := range a.file.Applications {
		known["application"][application.Name] = true
	}
	for i, entry := range a.file.Sites {
		c := a.file.check.In("sites").Item(i)
		all := func(c check.Checker, noun string, names []string) {
			for _, name := range names {
				c.Known(known[noun], noun, name)
			}
		}
		all(c.In("lending").In("communities"), "community", entry.Lending.Communities)
		all(c.In("applications"), "application", entry.Applications)
		all(c.In("reaches"), "site", entry.Reaches)
	}
	return err
}

// checkHeadroom refuses hosts that the site neither has nor is given.
func (a *applier) checkHeadroom(c check.Checker, site models.Site, groups []sites.HostGroup) {
	missing := slices.Clone(site.Settings.Headroom.Hosts)
	if stored := a.Before.SiteNamed(site.Name); stored != nil {
		groups = append(slices.Clip(groups), sites.HostGroup{Names: a.Before.AllHostNames(stored.ID)})
	}
	for _, group := range groups {
		missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(group.Names, name) })
	}
	if len(missing) > 0 {
		c.Fail("%s has no %s: name some of its hosts", site.Name, check.HostListText(missing))
	}
}
