package views

import (
	"github.com/a-h/templ"

	"github.com/berth-portal/berth/models"
)

// Editor describes a form that changes the inventory. It is sent to its own address.
type Editor struct {
	Title, Sentence, Submit string
	// Back is the page that the form was reached from.
	Back   string
	Danger bool
	// Rows hold fields that stand side by side.
	Rows [][]Input
}

// SitePath is the address of a site's page.
func SitePath(name string) string { return "/sites/" + name }

// PoolPath is the address of a pool's page.
func PoolPath(name string) string { return "/pools/" + name }

// MaintenancePath is the address of the page about some maintenance.
func MaintenancePath(id models.ID) string { return "/maintenance/" + id.String() }

const operateCommunitiesPath = "/operate/communities"

func verbatim() templ.Attributes {
	return templ.Attributes{"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}
}

// named puts first the field that only a new thing has.
func named(example string, rows [][]Input) [][]Input {
	return append([][]Input{{{
		Name: "name", Label: "Name", Required: true, Placeholder: example, Attrs: verbatim(),
		Hint: "Letters, digits, dots, hyphens and underscores.",
	}}}, rows...)
}

func descriptionRow(hint string) []Input {
	return []Input{{Name: "description", Label: "Description", Type: "textarea", Hint: hint}}
}

func siteRows(driver models.Driver) [][]Input {
	var policies []Option
	for _, policy := range models.PoliciesAt(driver) {
		policies = append(policies, Option{Value: string(policy), Label: string(policy) + ": " + policyWords[policy]})
	}
	hint := "The sites that choose joint share one queue."
	if driver.HasOwnQueue() {
		hint = "Slurm orders its own jobs. This applies only to work that waits to claim nodes, at a site that cannot reserve."
	}
	return [][]Input{descriptionRow("Shown to everyone: what it is good for, and how to reach it."), {
		{Name: "time_zone", Label: "Time zone", Hint: "Such as Europe/Berlin.", Attrs: verbatim()},
		{Name: "boot_time", Label: "Boot time", Placeholder: "0s", Hint: "Held before each start, such as 5m.", Attrs: verbatim()},
	}, {
		{Name: "queue", Label: "Queue", Options: policies, Hint: hint},
		{Name: "uplink", Label: "Uplink", Placeholder: "No limit", Hint: "What joint allocation may use between here and other sites, such as 10Gb/s.", Attrs: verbatim()},
	}}
}

// AddSite is the form for a new site.
func AddSite() Editor {
	return Editor{
		Title: "Add a site", Submit: "Add the site", Back: "/sites", Rows: named("north", siteRows(models.DriverManual)),
		Sentence: "A site added here is manual: Berth keeps its calendar and runs nothing on it. Other drivers are set in the federation file.",
	}
}

// EditSite is the form for a site's description and rules.
func EditSite(site models.Site) Editor {
	return Editor{
		Title: "Edit " + site.Name, Submit: "Save", Back: SitePath(site.Name), Rows: siteRows(site.Driver),
		Sentence: "The driver and its settings are changed in the federation file.",
	}
}

func hostListRow() []Input {
	return []Input{{
		Name: "names", Label: "Hosts", Required: true, Placeholder: "n[01-08]", Attrs: verbatim(),
		Hint: "Names, or a Slurm host list such as n[01-08,12] or r[1-2]n[01-16].",
	}}
}

func hardwareRows() [][]Input {
	return [][]Input{hostListRow(), {
		{Name: "cores", Label: "Cores of each", Type: "number", Required: true},
		{Name: "memory", Label: "Memory of each", Required: true, Placeholder: "128GiB", Attrs: verbatim()},
	}, {
		{Name: "gpus", Label: "GPUs of each", Type: "number", Placeholder: "0"},
		{Name: "gpu_model", Label: "GPU model"},
	}, {
		{Name: "cpu_model", Label: "CPU model"},
		{Name: "labels", Label: "Labels", Hint: "Such as ssd, scratch.", Attrs: verbatim()},
	}, {
		{Name: "speed", Label: "Speed of a core", Placeholder: "1", Hint: "Where the federation's ordinary core has 1.", Attrs: verbatim()},
		{Name: "numa_nodes", Label: "NUMA nodes", Type: "number", Placeholder: "1", Hint: "They share the cores equally."},
	}, {
		{Name: "network", Label: "Network of each", Hint: "Such as 25Gb/s. The bandwidth of instances comes out of it.", Attrs: verbatim()},
		{Name: "fabric", Label: "Fabric", Hint: "A fast interconnect, such as infiniband.", Attrs: verbatim()},
	}, {
		{Name: "subnet", Label: "Subnet", Hint: "Any name. A part can ask for all its hosts to have the same.", Attrs: verbatim()},
	}}
}

// AddHosts is the form for new hosts.
func AddHosts(site models.Site) Editor {
	return Editor{
		Title: "Add hosts to " + site.Name, Submit: "Add the hosts", Back: SitePath(site.Name), Rows: hardwareRows(),
		Sentence: "Hosts with the same hardware form a class, within which Berth seats bookings as it likes.",
	}
}

// EditHosts is the form for hosts' hardware.
func EditHosts(site models.Site) Editor {
	return Editor{
		Title: "Edit hosts at " + site.Name, Submit: "Save", Back: SitePath(site.Name), Rows: hardwareRows(),
		Sentence: "Every host that you name gets this hardware. Making one smaller cancels nothing: its bookings are listed for you.",
	}
}

// RemoveHosts is the form that retires hosts.
func RemoveHosts(site models.Site) Editor {
	return Editor{
		Title: "Remove hosts from " + site.Name, Submit: "Remove the hosts", Danger: true, Back: SitePath(site.Name), Rows: [][]Input{hostListRow()},
		Sentence: "They are retired: past bookings still name them, and adding them again brings them back. Hosts with bookings to come cannot be removed.",
	}
}

// operatedSites lists the sites that an actor may choose.
func operatedSites(inv *models.Inventory, actor models.Actor) []Option {
	options := []Option{}
	for _, site := range inv.OpenSites() {
		if actor.Operates(site.ID) {
			options = append(options, Option{Value: site.Name})
		}
	}
	return options
}

// RemovePool asks before a pool goes.
func RemovePool(pool models.Pool) Editor {
	return Editor{
		Title: "Remove " + pool.Name, Submit: "Remove the pool", Danger: true, Back: PoolPath(pool.Name),
		Sentence: "If it has been used, it is retired with a size of 0, so that past bookings still name it. A pool with bookings to come cannot be removed.",
	}
}

func communityRows() [][]Input {
	return [][]Input{descriptionRow("Shown to everyone who is signed in."), {
		{Name: "contact", Label: "How to join", Hint: "An address or a sentence, for those who are not members yet."},
	}}
}

// AddCommunity is the form for a new community.
func AddCommunity() Editor {
	return Editor{
		Title: "Add a community", Submit: "Add the community", Back: operateCommunitiesPath, Rows: named("physics", communityRows()),
		Sentence: "Next you give it a contract, and invite its first admin.",
	}
}

// EditCommunity is the form for a community.
func EditCommunity(name string) Editor {
	return Editor{Title: "Edit " + name, Submit: "Save", Back: operateCommunitiesPath, Rows: communityRows()}
}
