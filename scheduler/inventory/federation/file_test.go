package federation_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestEveryFaultIsListedWithItsLineAndNothingIsApplied(t *testing.T) {
	w := schedulertest.New(t, "")
	_, err := w.TryApply(`sites:
  - name: good
  - name: east
    timezone: UTC
    hosts:
      - names: e[1-4]
        cores: many
      - names: e[4-5]
        cores: 8
        memory: 16G
pools:
  - {name: solver, kind: licence, size: 1, site: west}
communities:
  - name: physics
    members:
      - member@example.org
      - nobody
`)
	want := []string{
		"f.yaml:4: sites[1].timezone: unknown key: check its spelling and indentation; the keys here are name, description, time_zone,",
		"f.yaml:6: sites[1].hosts[0].memory: this is needed: write a number and its unit",
		`f.yaml:7: sites[1].hosts[0].cores: "many" cannot be used: write a whole number from 1 to 100000`,
		"f.yaml:8: sites[1].hosts[1].names: name each host of a site once; named again: e4",
		`f.yaml:10: sites[1].hosts[1].memory: "16G" cannot be used: the unit could be decimal or binary; write a number and its unit`,
		`f.yaml:12: pools[0].site: there is no site "west": add it, or choose from east, good`,
		`f.yaml:17: communities[0].members[1]: "nobody" cannot be used: write an email address`,
	}
	got := strings.Split(fmt.Sprint(err), "\n")
	if len(got) != len(want) {
		t.Fatalf("got:\n%v", err)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], want[i]) {
			t.Errorf("got  %s\nwant %s", got[i], want[i])
		}
	}
	if sites := must.Get(w.Store.Inventory(t.Context())).Sites; len(sites) != 0 {
		t.Errorf("applied in part: %+v", sites)
	}
}

func TestEachFaultGetsOneMessage(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	hosts := func(keys string) string { return "sites: [{name: a, hosts: [{" + keys + "}]}]" }
	contract := func(keys string) string { return "communities: [{name: a, contracts: [{name: c, " + keys + "}]}]" }
	for text, want := range map[string]string{
		"":                            "f.yaml is empty",
		"# only a comment\n---\n":     "f.yaml is empty",
		strings.Repeat("#", 16<<20+1): "larger than 16MiB",
		"sites:\n\t- name: a":         "f.yaml:2: found character that cannot start any token: indent with spaces, not tabs",
		"sites:\n- name:\u00a0a\n  driver: manual": "f.yaml:2: mapping values are not allowed in this context: this line has a non-breaking space",
		"```yaml\nsites: []\n```":                  "Markdown",
		"sites: []\n---\npools: []":                "f.yaml:2: a second document",
		"sites: [{name: caf\xe9}]":                 "UTF-8",
		"just words":                               "f.yaml:1: write keys with their values",
		"sites: {name: a}":                         "sites: write a list",
		"sites: [north]":                           "sites[0]: write keys with their values",
		"sites: [{name: [a]}]":                     "sites[0].name: write one value",
		"sites: [{name: a b}]":                     `sites[0].name: "a b" cannot be used`,
		"sites: [{name: a}, {name: a}]":            `sites[1].name: "a" is described twice`,
		"sites:\n- name: a\n  name: b":             "f.yaml:2: sites[0].name: this key is given again on line 3",
		"sites: [&a {name: a, <<: *a}]":            "merge only another entry's keys",

		`sites: [{name: a, description: "\0"}]`:                  "description: remove the control characters",
		"sites: [{name: a, driver: pbs}]":                        "choose from manual, local",
		"sites: [{name: a, time_zone: Local}]":                   "time_zone",
		"sites: [{name: a, time_zone: Mars/Olympus}]":            "time_zone",
		"sites: [{name: a, boot_time: 5}]":                       "boot_time",
		"sites: [{name: a, boot_time: -5s}]":                     "from 0s to 24h",
		"sites: [{name: a, driver: local}]":                      "local.user: this is needed",
		"sites: [{name: a, driver: local, local: {user: root}}]": "neither root",
		"sites: [{name: a, local: {user: apps}}]":                "add driver: local",

		"sites: [{name: a, driver: slurm, queue: joint}]":              "queue",
		"sites: [{name: a, uplink: 1GB}]":                              "write a number of bits",
		"applications: [{name: a, command: [x], computing_share: 80}]": "write a number from 0 to 1",
		"applications: [{name: a, command: [x], task_bandwidth: 5}]":   "task_bandwidth",

		"sites: [{name: a, driver: libvirt, libvirt: {network: n, bridge: b}}]":  "a network or a bridge, not both",
		"sites: [{name: a, driver: libvirt, images: {relay: [ssh, h1]}}]":        "put {host} where",
		"sites: [{name: a, driver: libvirt, libvirt: {bridge: b, floor: true}}]": "add network",
		"sites: [{name: a, driver: libvirt, libvirt: {shutdown_grace: 1h}}]":     "libvirt.shutdown_grace",
		"sites: [{name: a, driver: libvirt, libvirt: {discover: [h3]}}]":         "libvirt.discover[0]",

		hosts(`names: "n[1-100001]", cores: 1, memory: 1GiB`):           "at most 100000 hosts",
		hosts(`names: n[1-4], cores: 1, memory: 1GiB`):                  "put quotes round",
		hosts(`cores: 1, memory: 1GiB`):                                 "names: name at least one host",
		hosts(`names: n, cores: 0, memory: 1GiB`):                       "cores",
		hosts(`names: n, cores: 4611686018427387904, memory: 1GiB`):     "cores",
		hosts(`names: n, cores: 1, memory: "1,5GiB"`):                   "memory",
		hosts(`names: n, cores: 1, memory: 65TiB`):                      "from 1MiB to 64TiB",
		hosts(`names: n, cores: 1, memory: 1GiB, gpu_model: A100`):      "gpus: say how many",
		"pools: [{name: p, kind: licence, size: -1}]":                   "size",
		"pools: [{name: p, size: 1}]":                                   "kind: this is needed: choose from licence, instrument, link",
		"applications: [{name: a, command: sleep 60}]":                  "command: write the program and each argument as a list",
		"applications: [{name: a}]":                                     "command: this is needed",
		"communities: [{name: a, contracts: [{name: physics-silver}]}]": "physics has a contract of this name",
		contract("default: true}, {name: d, default: true"):             "contracts[1].default: c is the default already",
		contract("default: maybe"):                                      "true or false",
		contract("start: 2027-02-01, end: 2027-01-31"):                  "end: put the end after the start",
		contract("end: 01/02/2027"):                                     "such as 2027-12-31",
		contract(`budget: "1,000"`):                                     "no separators",
		contract("prices: {core_hour: -1}"):                             "prices.core_hour",
		contract("prices: {pool_hour: {solvr: 1}}"):                     `there is no pool "solvr": add it, or choose from solver, wind-tunnel`,
		"sites: [&s {name: a, hosts: [&h {labels: [" + many("x") + "]}, " + many("*h") + "]}, " + many("*s") + "]": "once its aliases are followed",
	} {
		_, err := w.TryApply(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80q\ngot  %.400v\nwant %s", text, err, want)
		}
	}
}

func many(item string) string { return strings.Repeat(item+", ", 200) }

func TestAFileAsPeopleWriteItReadsLikeTheCleanOne(t *testing.T) {
	clean := schedulertest.Federation
	w := schedulertest.New(t, clean)
	replaced := func(pairs ...string) string {
		text := clean
		for i := 0; i < len(pairs); i += 2 {
			if !strings.Contains(text, pairs[i]) {
				t.Fatalf("the clean file has no %q", pairs[i])
			}
			text = strings.Replace(text, pairs[i], pairs[i+1], 1)
		}
		return text
	}
	for name, text := range map[string]string{
		"Notepad":          "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell":       must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"document markers": "---\n" + clean + "---\n",
		"other spellings":  replaced("kind: licence", "kind: License", "default: true", "default: yes", "128GiB", "128 gib", "cores: 32", `cores: "32"`, "budget: 100000", "budget: 100000.00"),
		"addresses":        replaced("[lead@example.org]", "The Lead <Lead@Example.org>", "[member@example.org]", "[member@example.org, member@example.org]"),
		"a list of names":  replaced("n[01-08]", `[n01, "n[02-07]", n08]`),
		"merged keys":      replaced("- name: physics-silver", "- &terms\n        name: physics-silver", "- name: biology-silver\n        tier: silver", "- <<: *terms\n        name: biology-silver\n        budget:\n        prices:"),
	} {
		if report, err := w.TryApply(text); err != nil || len(report.Changes) > 0 {
			t.Errorf("%s: %v, %v", name, report.Changes, err)
		}
	}
}
