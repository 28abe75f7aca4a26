package federation

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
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

// importer fills in one site, and gathers what its operator should hear of.
type importer struct {
	ImportOptions
	found site.Description
	site  siteEntry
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
	imported := federation{Operators: options.Operators, Communities: im.communities()}
	imported.Sites, notes = []siteEntry{im.site}, im.allNotes()
	text, err := imported.write(append([]string{
		fmt.Sprintf("The Slurm cluster %+q, for `berth admin apply`.", found.Rules.Name), "Each contract has no budget, and counts a core-hour as one credit.",
	}, notes...))
	return text, notes, err
}

func (im *importer) note(format string, args ...any) {
	im.notes = append(im.notes, printable(fmt.Sprintf(format, args...)))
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
	settings := im.Slurm
	// The service will not have the variables of whoever imports.
	settings.Conf, settings.CannotReserve = cmp.Or(settings.Conf, im.found.Conf), im.found.CannotReserve
	im.site = siteEntry{Driver: string(models.DriverSlurm), Slurm: slurmEntryOf(settings)}
	im.site.Name, im.site.TimeZone = cmp.Or(strings.TrimSpace(im.Site), accounts.Names{}.Take(im.found.Rules.Name)), im.found.TimeZone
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

func (im *importer) addHosts() {
	var hosts []models.Host
	var memoryless []string
	taken := accounts.Names{}
	for _, host := range im.found.Hosts {
		if why := im.whyNoHost(host, taken); why != "" {
			im.leaveOut("node", host.Name, why)
			continue
		}
		hosts, taken[strings.ToLower(host.Name)] = append(hosts, host), true
		if host.Memory == models.MiB {
			memoryless = append(memoryless, host.Name)
		}
	}
	im.site.Hosts = hostEntriesOf(hosts)
	if memoryless != nil {
		im.note("Slurm has no RealMemory for %s, so nothing that asks for memory fits there until the file has the true amount.", check.HostListText(memoryless))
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
