package inventory

import (
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

const (
	defaultPollEvery   = "1m"
	defaultPollTimeout = "20s"
	minPollEvery       = models.Seconds(10)
	maxPollEvery       = 15 * models.Minute
	maxPollTimeout     = 5 * models.Minute
	maxAddressLength   = 1000
)

type serverSpec struct {
	Address string    `yaml:"address"`
	Manager string    `yaml:"manager"`
	Seats   string    `yaml:"seats"`
	Command arguments `yaml:"command"`
	Feature string    `yaml:"feature"`
	Every   string    `yaml:"every"`
	Timeout string    `yaml:"timeout"`
}

func (spec serverSpec) check(c checker, pool *models.Pool) models.LicenceServer {
	if reflect.ValueOf(spec).IsZero() {
		return models.LicenceServer{}
	}
	c.onlyFor(models.PoolLicence, pool.Kind)
	server := models.LicenceServer{
		Address:  c.in("address").word(spec.Address, maxAddressLength, "27000@licences.example.org"),
		Manager:  choice(c.in("manager"), orElse(spec.Manager, spec.likelyManager()), models.FlexLM, models.RLM),
		Enforced: choice(c.in("seats"), orElse(spec.Seats, "counted"), "counted", "enforced") == "enforced",
	}
	if spec.Command == nil && blank(spec.Feature+spec.Every+spec.Timeout) {
		return server
	}
	server.Command = c.in("command").command(spec.Command)
	server.Feature = c.in("feature").word(orElse(spec.Feature, pool.Name), maxLineLength, "MATLAB")
	server.Every = c.in("every").length(orElse(spec.Every, defaultPollEvery), minPollEvery, maxPollEvery)
	server.Timeout = c.in("timeout").length(orElse(spec.Timeout, defaultPollTimeout), 1, maxPollTimeout)
	return server
}

func (spec serverSpec) likelyManager() string {
	if slices.ContainsFunc(spec.Command, func(argument string) bool { return strings.Contains(argument, "rlmstat") }) {
		return string(models.RLM)
	}
	return string(models.FlexLM)
}

// word reads text without spaces, which may be empty.
func (c checker) word(text string, limit int, example string) string {
	if text = c.text(text, limit); len(strings.Fields(text)) > 1 {
		c.reject(text, "write it without spaces, such as "+example)
	}
	return text
}

func (d *differences) compareServers(from, to models.LicenceServer) {
	if from.IsZero() && to.IsZero() {
		return
	}
	d.compare("licence server", from.Address, to.Address)
	d.compare("licence manager", string(from.Manager), string(to.Manager))
	d.compare("seats", from.Seats(), to.Seats())
	d.compare("feature", from.Feature, to.Feature)
	d.compare("interval", from.Every, to.Every)
	d.compare("timeout", from.Timeout, to.Timeout)
	// The command stays out of the log, since it may hold a password.
	if !slices.Equal(from.Command, to.Command) {
		*d = append(*d, "the command that polls it")
	}
}
