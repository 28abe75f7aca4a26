package federation

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const maxLinks = 8

var (
	// A link's name begins that of a host.
	linkName = regexp.MustCompile(`^[a-z][a-z0-9]{0,19}$`)
	linkPath = regexp.MustCompile(`^/([A-Za-z0-9_.~?=&%-][A-Za-z0-9_.~?=&%/-]{0,199})?$`)
)

type linkSpec struct {
	Name string `yaml:"name"`
	Port string `yaml:"port"`
	Path string `yaml:"path"`
}

func checkLinks(list check.Checker, specs []linkSpec, hasMaster bool) (links []models.Link) {
	if len(specs) > maxLinks || len(specs) > 0 && !hasMaster {
		list.Fail("give up to %d links, and a master whose ready check publishes their ports", maxLinks)
	}
	seen := map[string]bool{}
	for i, spec := range specs {
		c := list.Item(i)
		link := models.Link{Name: spec.Name, Port: c.In("port").Identifier(cmp.Or(spec.Port, "port")), Path: cmp.Or(spec.Path, "/")}
		if !linkName.MatchString(link.Name) {
			c.In("name").Reject(link.Name, "write up to 20 small letters and digits, beginning with a letter")
		}
		c.In("name").Unique(seen, link.Name)
		if !linkPath.MatchString(link.Path) {
			c.In("path").Reject(link.Path, "write a path of up to 200 characters, such as /lab")
		}
		links = append(links, link)
	}
	return links
}

func checkProxyCommand(c check.Checker, command check.Arguments) []string {
	if command == nil {
		return nil
	}
	if line := strings.Join(command, " "); !strings.Contains(line, "{host}") || !strings.Contains(line, "{port}") {
		c.Fail(`say where {host} and {port} go, as in [ssh, -W, "{host}:{port}", login.example.org]`)
	}
	return c.Command(command)
}
