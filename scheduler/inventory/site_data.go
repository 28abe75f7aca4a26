package inventory

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/berth-portal/berth/models"
)

const maxPathLength = 1000

var (
	placeholder  = regexp.MustCompile(`(^|[^$])(\{[a-z_]+\})`)
	placeholders = []string{"{source}", "{target}", "{kib_per_second}", "{mbit_per_second}"}
)

type dataEntry struct {
	CommandPrefix arguments `yaml:"command_prefix"`
	Address       string    `yaml:"address"`
	Roots         []string  `yaml:"roots"`
	Transfer      arguments `yaml:"transfer"`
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

func (entry dataEntry) check(c checker) models.DataSettings {
	s := models.DataSettings{Address: c.in("address").text(entry.Address, maxLineLength)}
	if strings.HasPrefix(s.Address, "-") {
		c.in("address").reject(s.Address, `write what goes before a path, such as "data.example.org:"`)
	}
	if entry.CommandPrefix != nil {
		s.CommandPrefix = c.in("command_prefix").command(entry.CommandPrefix)
	}
	for i, root := range entry.Roots {
		s.Roots = append(s.Roots, c.in("roots").item(i).absolute(root))
	}
	if entry.Transfer == nil {
		if !reflect.ValueOf(entry.cacheEntry).IsZero() {
			c.in("transfer").reject("", `write the command that fetches a dataset, such as [rsync, --archive, "{source}", "{target}"]`)
		}
		return s
	}
	s.Transfer = c.in("transfer").transferCommand(entry.Transfer)
	s.Folder, s.Space = c.in("folder").absolute(entry.Folder), c.in("space").someBytes(entry.Space)
	s.ReadRate = c.in("read_rate").someBytes(orElse(strings.TrimSuffix(entry.ReadRate, "/s"), "200MiB"))
	s.Ahead = c.in("ahead").length(orElse(entry.Ahead, "1h"), 0, 30*models.Day)
	s.Keep = c.in("keep").length(orElse(entry.Keep, "168h"), 0, models.DefaultAhead)
	return s
}

func (c checker) transferCommand(command arguments) []string {
	whole := strings.Join(c.command(command), " ")
	for _, match := range placeholder.FindAllStringSubmatch(whole, -1) {
		if !slices.Contains(placeholders, match[2]) {
			c.fail("Berth does not fill in %s: use %s", match[2], strings.Join(placeholders, ", "))
		}
	}
	if !strings.Contains(whole, "{source}") || !strings.Contains(whole, "{target}") {
		c.fail(`put "{source}" where the replica goes, and "{target}" for the folder to copy it into, each in quotes`)
	}
	return command
}

// absolute reads the path of a file or a folder at a site.
func (c checker) absolute(text string) string {
	clean := path.Clean(c.text(text, maxPathLength))
	if !path.IsAbs(clean) || clean == "/" || strings.ContainsFunc(clean, unicode.IsControl) {
		c.reject(text, "write its whole path on one line, such as /data/run-3")
	}
	return clean
}

func (c checker) someBytes(text string) models.Bytes {
	size := parsed(c, text, models.ParseBytes)
	if size == 0 {
		c.reject(text, "write a size above zero, such as 500GiB")
	}
	return size
}

func within(folder, file string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }

// checkDataChange keeps the staged copies where the bookings that read them will look.
func (e *edit) checkDataChange(c checker, site models.Site) {
	stored := e.before.SiteNamed(site.Name)
	if stored == nil || !stored.Stages() || stored.Settings.Data.Folder == site.Settings.Data.Folder {
		return
	}
	for r := range e.tx.Snapshot().Readers(stored.ID, models.SpanOf(e.tx.Now, 1)) {
		if dataset := e.before.DatasetNamed(r.Dataset); dataset != nil && dataset.ReplicaAt(site.Name) == nil {
			c.fail("booking %s counts on the copy of %s in %s: keep that folder until it has ended", r.BookingID, r.Dataset, stored.Settings.Data.Folder)
			return
		}
	}
}
