package manual_test

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

func (w *world) apply(file string) error {
	return must.ErrorOf(w.Federation.Apply(w.t.Context(), models.System(), "file", strings.NewReader(file)))
}

// applying puts what fill makes of n into a federation file.
func applying(format string, fill func(n int) string) probe {
	return probe{try: func(w *world, n int) error { return w.apply(fmt.Sprintf(format, fill(n))) }}
}

func costly(p probe) probe { return probe{p.try, true} }

func listOf(format string) func(int) string {
	return func(n int) string { return strings.Join(numbered(format, n), ",") }
}

func hosts(keys string) string { return "sites: [{name: new, hosts: [{" + keys + "}]}]" }

var federationProbes = map[string]probe{
	"A federation file":                       costly(applying("#%s", func(n int) string { return text(n - 1) })),
	"Values in it, once aliases are followed": costly(applying("operators: [%s]", func(n int) string { return strings.Repeat("a,", n-3) + "a" })),
	"Hosts in it":                             costly(applying(hosts("names: 'n[1-%s]', cores: 1, memory: 1GiB"), strconv.Itoa)),
	"Characters in the name of a site, pool, community or contract": applying("communities: [{name: %s}]", text),
	"Characters in a description or a contact":                      applying("communities: [{name: new, contact: %s}]", text),
	"Characters in a group":                                         applying("operator_groups: [%s]", text),
	"Characters in a path":                                          applying("sites: [{name: new, data: {roots: [/%s]}}]", func(n int) string { return text(n - 1) }),
	"Characters in opening hours":                                   applying("templates: [{name: new, hours: %s}]", text),
	"Characters in a host's name":                                   applying(hosts("names: %s, cores: 1, memory: 1GiB"), text),
	"Pairs of brackets in a host's name":                            applying(hosts("names: '%s', cores: 1, memory: 1GiB"), func(n int) string { return strings.Repeat("n[1]", n) }),
	"Cores of a host":                                               applying(hosts("names: n, cores: %s, memory: 1GiB"), strconv.Itoa),
	"GPUs of a host":                                                applying(hosts("names: n, cores: 1, memory: 1GiB, gpus: %s"), strconv.Itoa),
	"Memory of a host":                                              applying(hosts("names: n, cores: 1, memory: %sB"), strconv.Itoa),
	"Labels of a host":                                              applying(hosts("names: n, cores: 1, memory: 1GiB, labels: [%s]"), listOf("l%d")),
	"Size of a pool":                                                applying("pools: [{name: new, kind: licence, size: %s}]", strconv.Itoa),
	"Credits in a budget or a price":                                applying("templates: [{name: new, budget: %s}]", strconv.Itoa),
	"Months of a contract template":                                 applying("templates: [{name: new, months: %s}]", strconv.Itoa),
	"Arguments of a command":                                        applying("applications: [{name: new, command: [%s]}]", listOf("a%d")),
	"Characters in an argument or a template's script":              applying("applications: [{name: new, worker: {run: %s}}]", text),
	"Parameters of an application":                                  applying("applications: [{name: new, worker: {run: a}, parameters: [%s]}]", listOf("{name: p%d}")),
	"Instructions to connect":                                       applying("applications: [{name: new, master: {run: a}, worker: {run: a}, connect: {%s}}]", listOf("way%d: a")),
	"URIs to discover":                                              applying("sites: [{name: new, driver: libvirt, libvirt: {discover: [%s]}}]", listOf("'qemu+ssh://h%d.example.org/system'")),
	"Open proposals of a community": keeping(func(w *world, i int) error {
		return w.Contracts.Request(w.t.Context(), w.actor("lead@example.org"), "physics", contracts.Proposal{Spec: contracts.Spec{Name: fmt.Sprint("new", i)}})
	}),
}
