package federation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/site"
)

// ImportOptions are what a cluster cannot say of itself, as typed. Their faults are named by the command's flags.
type ImportOptions struct {
	// Site is empty for the cluster's own name.
	Site      string
	Operators []string
	// Slurm has how the cluster is reached, the template of addresses, the helper, the accounts to skip and the two switches.
	Slurm models.SlurmSettings
}

// Check finds the faults that need no look at the cluster.
func (o ImportOptions) Check() error {
	c := check.New()
	if o.Site != "" {
		c.In("--site").Name(o.Site)
	}
	check.Parse(c.In("--email"), o.Slurm.Email, accounts.ParseTemplate)
	for _, address := range o.Operators {
		check.Parse(c.In("--operator"), address, models.ParseEmail)
	}
	for _, word := range o.Slurm.CommandPrefix {
		c.In("--command-prefix").Storable(word, check.MaxDescriptionLength)
	}
	for _, account := range o.Slurm.SkipAccounts {
		slurmWord(c.In("--skip-account"), account)
	}
	checkPath(c.In("--conf"), o.Slurm.Conf, "/etc/slurm/slurm.conf")
	checkPath(c.In("--helper"), o.Slurm.Jobs.Helper, usualHelper)
	return c.Err()
}

// The part of the file's keys that an import writes.
type (
	importedFile struct {
		Operators   []string            `yaml:"operators,omitempty,flow"`
		Sites       []importedSite      `yaml:"sites"`
		Communities []importedCommunity `yaml:"communities,omitempty"`
	}
	importedSite struct {
		Name     string            `yaml:"name"`
		Driver   models.Driver     `yaml:"driver"`
		TimeZone string            `yaml:"time_zone"`
		Slurm    importedSlurm     `yaml:"slurm"`
		Hosts    []importedHosts   `yaml:"hosts"`
		Logins   map[string]string `yaml:"logins,omitempty"`
	}
	importedSlurm struct {
		Conf              string            `yaml:"conf,omitempty"`
		CommandPrefix     []string          `yaml:"command_prefix,omitempty,flow"`
		Helper            string            `yaml:"helper,omitempty"`
		CannotReserve     bool              `yaml:"cannot_reserve,omitempty"`
		Partitions        []string          `yaml:"partitions,flow"`
		Email             string            `yaml:"email"`
		FollowAccounts    bool              `yaml:"follow_accounts,omitempty"`
		ChargeOutsideJobs bool              `yaml:"charge_outside_jobs,omitempty"`
		SkipAccounts      []string          `yaml:"skip_accounts,omitempty,flow"`
		Accounts          map[string]string `yaml:"accounts,omitempty"`
	}
	importedHosts struct {
		Names    string   `yaml:"names"`
		Cores    int      `yaml:"cores"`
		Memory   string   `yaml:"memory"`
		GPUs     int      `yaml:"gpus,omitempty"`
		GPUModel string   `yaml:"gpu_model,omitempty"`
		Labels   []string `yaml:"labels,omitempty,flow"`
	}
	importedCommunity struct {
		Name      string             `yaml:"name"`
		Contracts []importedContract `yaml:"contracts"`
		Admins    []string           `yaml:"admins,omitempty"`
		Members   []string           `yaml:"members,omitempty"`
	}
	importedContract struct {
		Name    string   `yaml:"name"`
		Default bool     `yaml:"default"`
		Sites   []string `yaml:"sites,flow"`
		Prices  struct {
			CoreHour int `yaml:"core_hour"`
		} `yaml:"prices,flow"`
	}
)

// importer fills in one site, and gathers what its operator should hear of.
type importer struct {
	ImportOptions
	found site.Description
	site  importedSite
	notes []string
	// leftOut has names by the start and the end of their sentence.
	leftOut map[[2]string][]string
}

// Import writes the federation file for a cluster. Its notes say what was left out, and why.
func Import(found site.Description, options ImportOptions) (text []byte, notes []string, _ error) {
	im := &importer{ImportOptions: options, found: found, leftOut: map[[2]string][]string{}}
	im.describeSite()
	im.lendPartitions()
	if im.addHosts(); im.site.Hosts == nil {
		return nil, im.allNotes(), errors.New("the cluster has no node that Berth could book")
	}
	imported := importedFile{Operators: options.Operators, Communities: im.communities()}
	imported.Sites = []importedSite{im.site}

	var out bytes.Buffer
	fmt.Fprintf(&out, "# The Slurm cluster %+q, for `berth admin apply`.\n# Each contract has no budget, and counts a core-hour as one credit.\n", found.Rules.Name)
	notes = im.allNotes()
	for _, note := range notes {
		fmt.Fprintf(&out, "# %s\n", note)
	}
	body, err := yaml.Dump(imported, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	out.Write(body)
	return out.Bytes(), notes, err
}

func (im *importer) note(format string, args ...any) {
	im.notes = append(im.notes, printable(fmt.Sprintf(format, args...)))
}

// printable keeps what a cluster says from ending a comment.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

func (im *importer) leaveOut(noun, name, why string) {
	key := [2]string{noun, why}
	im.leftOut[key] = append(im.leftOut[key], name)
}

func (im *importer) allNotes() []string {
	for _, key := range slices.SortedFunc(maps.Keys(im.leftOut), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		names := check.SortedSet(im.leftOut[key])
		im.note("Left out %s, since %s: %s.", models.Count(len(names), key[0]), key[1], someOf(names))
	}
	return im.notes
}

func someOf(names []string) string {
	const most = 50
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func (im *importer) describeSite() {
	given := im.Slurm
	im.site = importedSite{
		Name: cmp.Or(strings.TrimSpace(im.Site), accounts.Names{}.Take(im.found.Rules.Name)), Driver: models.DriverSlurm, TimeZone: im.found.TimeZone,
		Slurm: importedSlurm{
			// The service will not have the variables of whoever imports.
			Conf: cmp.Or(given.Conf, im.found.Conf), CommandPrefix: given.CommandPrefix, Helper: given.Jobs.Helper, CannotReserve: im.found.CannotReserve,
			Email: given.Email, FollowAccounts: given.FollowAccounts, ChargeOutsideJobs: given.ChargeOutsideJobs, SkipAccounts: given.SkipAccounts,
		},
	}
	if _, err := time.LoadLocation(im.site.TimeZone); err != nil || im.site.TimeZone == "" || im.site.TimeZone == "Local" {
		im.site.TimeZone = "UTC"
		im.note("The cluster's time zone could not be told, so the file has UTC. Correct time_zone, since repeating reservations go by it.")
	}
	if im.found.CannotReserve {
		im.note("%s may not make reservations, so the site claims nodes with jobs and guarantees nothing. To reserve, make it one of Slurm's operators and import again.", im.found.Self)
	}
}

func (im *importer) lendPartitions() {
	for _, p := range im.found.Rules.Partitions {
		switch {
		case p.RootOnly:
			im.leaveOut("partition", p.Name, "only root may submit there")
		case !check.SlurmName.MatchString(p.Name):
			im.leaveOut("partition", p.Name, whyNoSlurmName)
		default:
			im.site.Slurm.Partitions = append(im.site.Slurm.Partitions, p.Name)
		}
	}
}

const whyNoSlurmName = "Berth takes only names of up to 100 letters, digits and . _ - + @"

// addHosts makes one entry of all that have the same hardware.
func (im *importer) addHosts() {
	var groups []sites.HostGroup
	indexOf, taken := map[string]int{}, accounts.Names{}
	for _, host := range im.found.Hosts {
		if why := im.whyNoHost(host, taken); why != "" {
			im.leaveOut("node", host.Name, why)
			continue
		}
		taken[strings.ToLower(host.Name)] = true
		key := fmt.Sprintf("%#v", host.Hardware)
		if _, seen := indexOf[key]; !seen {
			indexOf[key], groups = len(groups), append(groups, sites.HostGroup{Hardware: host.Hardware})
		}
		groups[indexOf[key]].Names = append(groups[indexOf[key]].Names, host.Name)
	}
	for _, g := range groups {
		im.site.Hosts = append(im.site.Hosts, importedHosts{hostlist.Compress(g.Names), g.Cores, g.Memory.String(), g.GPUs, g.GPUModel, g.Labels})
		if g.Memory == models.MiB {
			im.note("Slurm has no RealMemory for %s, so nothing that asks for memory fits there until the file has the true amount.", check.HostListText(g.Names))
		}
	}
}

func (im *importer) whyNoHost(host models.Host, taken accounts.Names) string {
	c := check.New()
	sites.HostsSpecOf(host.Hardware).CheckHardware(c)
	switch {
	case !slices.ContainsFunc(host.Node.Partitions, func(name string) bool { return slices.Contains(im.site.Slurm.Partitions, name) }):
		return "only the nodes of lent partitions can be booked"
	case !sites.IsHostName(host.Name) || taken[strings.ToLower(host.Name)]:
		return "a host's name must fit a host list, and differ from the others in more than letter case"
	case c.Failed():
		return fmt.Sprintf("Berth does not take such hardware (%s)", c.Err())
	}
	return ""
}
