package pools

import (
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const (
	defaultPollEvery   = "1m"
	defaultPollTimeout = "20s"
	minPollEvery       = models.Seconds(10)
	maxPollEvery       = 15 * models.Minute
	maxPollTimeout     = 5 * models.Minute
	maxAddressLength   = 1000
)

// ServerSpec is a pool's licence server, which only the federation file may describe.
type ServerSpec struct {
	Address string          `yaml:"address"`
	Manager string          `yaml:"manager"`
	Seats   string          `yaml:"seats"`
	Command check.Arguments `yaml:"command"`
	Feature string          `yaml:"feature"`
	Every   string          `yaml:"every"`
	Timeout string          `yaml:"timeout"`
}

// Check reads the spec. Without a command, the server is not polled.
func (spec ServerSpec) Check(c check.Checker, pool *models.Pool) models.LicenceServer {
	if reflect.ValueOf(spec).IsZero() {
		return models.LicenceServer{}
	}
	onlyFor(c, models.PoolLicence, pool.Kind)
	server := models.LicenceServer{
		Address:  c.In("address").Word(spec.Address, maxAddressLength, "27000@licences.example.org"),
		Manager:  check.Choice(c.In("manager"), check.OrElse(spec.Manager, spec.likelyManager()), models.FlexLM, models.RLM),
		Enforced: check.Choice(c.In("seats"), check.OrElse(spec.Seats, "counted"), "counted", "enforced") == "enforced",
	}
	if spec.Command == nil && check.Blank(spec.Feature+spec.Every+spec.Timeout) {
		return server
	}
	server.Command = c.In("command").Command(spec.Command)
	server.Feature = c.In("feature").Word(check.OrElse(spec.Feature, pool.Name), check.MaxLineLength, "MATLAB")
	server.Every = c.In("every").Length(check.OrElse(spec.Every, defaultPollEvery), minPollEvery, maxPollEvery)
	server.Timeout = c.In("timeout").Length(check.OrElse(spec.Timeout, defaultPollTimeout), 1, maxPollTimeout)
	return server
}

func (spec ServerSpec) likelyManager() string {
	if slices.ContainsFunc(spec.Command, func(argument string) bool { return strings.Contains(argument, "rlmstat") }) {
		return string(models.RLM)
	}
	return string(models.FlexLM)
}

// ServerSpecOf writes a server so that checking the spec gives it back.
func ServerSpecOf(s models.LicenceServer) ServerSpec {
	if s.Manager == "" {
		return ServerSpec{}
	}
	return ServerSpec{s.Address, string(s.Manager), s.Enforcement(), s.Command, s.Feature, check.TextOf(s.Every), check.TextOf(s.Timeout)}
}
