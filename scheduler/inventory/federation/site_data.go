package federation

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

var (
	placeholder  = regexp.MustCompile(`(^|[^$])(\{[a-z_]+\})`)
	placeholders = []string{"{source}", "{target}", "{kib_per_second}", "{mbit_per_second}"}
)

type dataEntry struct {
	CommandPrefix check.Arguments `yaml:"command_prefix"`
	Address       string          `yaml:"address"`
	Roots         []string        `yaml:"roots"`
	Transfer      check.Arguments `yaml:"transfer"`
	cacheEntry
}

// cacheEntry has the keys that mean nothing without a transfer command.
type cacheEntry struct {
	Folder   string `yaml:"folder"`
	Space    string `yaml:"space"`
	ReadRate string `yaml:"read_rate"`
	Ahead    string `yaml:"ahead"`
	Keep     string `yaml:"keep"`
}

func (entry dataEntry) check(c check.Checker) models.DataSettings {
	s := models.DataSettings{Address: c.In("address").Text(entry.Address, check.MaxLineLength)}
	if strings.HasPrefix(s.Address, "-") {
		c.In("address").Reject(s.Address, `write what goes before a path, such as "data.example.org:"`)
	}
	if entry.CommandPrefix != nil {
		s.CommandPrefix = c.In("command_prefix").Command(entry.CommandPrefix)
	}
	for i, root := range entry.Roots {
		s.Roots = append(s.Roots, c.In("roots").Item(i).AbsolutePath(root))
	}
	if entry.Transfer == nil {
		if !reflect.ValueOf(entry.cacheEntry).IsZero() {
			c.In("transfer").Reject("", `write the command that fetches a dataset, such as [rsync, --archive, "{source}", "{target}"]`)
		}
		return s
	}
	s.Transfer = transferCommand(c.In("transfer"), entry.Transfer)
	s.Folder, s.Space = c.In("folder").AbsolutePath(entry.Folder), c.In("space").NonzeroBytes(entry.Space)
	s.ReadRate = c.In("read_rate").NonzeroBytes(check.OrElse(strings.TrimSuffix(entry.ReadRate, "/s"), "200MiB"))
	s.Ahead = c.In("ahead").Length(check.OrElse(entry.Ahead, "1h"), 0, 30*models.Day)
	s.Keep = c.In("keep").Length(check.OrElse(entry.Keep, "168h"), 0, models.DefaultAhead)
	return s
}

func transferCommand(c check.Checker, command check.Arguments) []string {
	whole := strings.Join(c.Command(command), " ")
	for _, match := range placeholder.FindAllStringSubmatch(whole, -1) {
		if !slices.Contains(placeholders, match[2]) {
			c.Fail("Berth does not fill in %s: use %s", match[2], strings.Join(placeholders, ", "))
		}
	}
	if !strings.Contains(whole, "{source}") || !strings.Contains(whole, "{target}") {
		c.Fail(`put "{source}" where the replica goes, and "{target}" for the folder to copy it into, each in quotes`)
	}
	return command
}

// checkDataChange keeps the staged copies where the bookings that read them will look.
func checkDataChange(e *edit.Edit, c check.Checker, site models.Site) {
	stored := e.Before.SiteNamed(site.Name)
	if stored == nil || !stored.Stages() || stored.Settings.Data.Folder == site.Settings.Data.Folder && stored.Settings.Libvirt.ShareData == site.Settings.Libvirt.ShareData {
		return
	}
	for r := range e.Tx.Snapshot().Readers(stored.ID, models.SpanOf(e.Tx.Now, 1)) {
		if dataset := e.Before.DatasetNamed(r.Dataset); dataset != nil && dataset.ReplicaAt(site.Name) == nil {
			c.Fail("booking %s counts on the copy of %s in %s: keep that folder, and any libvirt.share_data, as they are until it has ended", r.BookingID, r.Dataset, stored.Settings.Data.Folder)
			return
		}
	}
}
