package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// What is a choice in the booking form's first field: a pool, or hosts, whose site and class may be open.
type What struct{ Site, Class, Pool string }

// ParseWhat reads "hosts", "hosts/SITE", "hosts/SITE/CLASS" or "pool/NAME".
func ParseWhat(text string) (What, error) {
	kind, name, _ := strings.Cut(text, "/")
	switch {
	case kind == "hosts":
		site, class, _ := strings.Cut(name, "/")
		return What{Site: site, Class: class}, nil
	case kind == "pool" && name != "":
		return What{Pool: name}, nil
	}
	return What{}, fmt.Errorf("%q cannot be booked; choose something from the list", text)
}

// String writes what ParseWhat reads.
func (w What) String() string {
	if w.Pool != "" {
		return "pool/" + w.Pool
	}
	return strings.TrimRight("hosts/"+w.Site+"/"+w.Class, "/")
}

func whatOf(row display.AgendaRow) What {
	if row.Pool != nil {
		return What{Pool: row.Pool.Name}
	}
	return What{Site: row.Site.Name, Class: row.Class.Name}
}

// hostOptions lists sites, and their classes where there is a choice or one was made.
func hostOptions(inv *models.Inventory, chosen string) []Option {
	var options []Option
	if len(inv.Classes) > 0 {
		options = append(options, Option{Value: What{}.String(), Label: "Hosts at any site", Group: "Hosts"})
	}
	for _, site := range inv.Sites {
		classes, distinctions := inv.ClassesAt(site.ID), inv.Distinctions(site.ID)
		if len(classes) > 0 {
			options = append(options, Option{What{Site: site.Name}.String(), "Hosts at " + site.Name, "Hosts"})
		}
		for _, class := range classes {
			if value := (What{Site: site.Name, Class: class.Name}).String(); len(classes) > 1 || value == chosen {
				options = append(options, Option{value, "Hosts at " + site.Name + " with " + classText(&class, distinctions[class.Index]), "Hosts"})
			}
		}
	}
	return options
}

func poolOptions(inv *models.Inventory) []Option {
	var options []Option
	for _, kind := range []models.PoolKind{models.PoolInstrument, models.PoolLicence, models.PoolLink} {
		for _, pool := range inv.Pools {
			if pool.Kind == kind {
				options = append(options, Option{What{Pool: pool.Name}.String(), poolLabel(pool), kindHeadings[kind]})
			}
		}
	}
	return options
}

var kindHeadings = map[models.PoolKind]string{models.PoolInstrument: "Instruments", models.PoolLicence: "Licences", models.PoolLink: "Network links"}

// poolsHeading names what some pools are, such as "Instruments and licences".
func poolsHeading(pools []models.Pool) string {
	var kinds []string
	for _, kind := range []models.PoolKind{models.PoolInstrument, models.PoolLicence, models.PoolLink} {
		if slices.ContainsFunc(pools, func(p models.Pool) bool { return p.Kind == kind }) {
			kinds = append(kinds, strings.ToLower(kindHeadings[kind]))
		}
	}
	return strings.TrimSuffix(Sentence(cmp.Or(english.WordSeries(kinds, "and"), "instruments and licences")), ".")
}

// hardwareOptions lists the values that one thing has among the classes.
func hardwareOptions(inv *models.Inventory, of func(*models.Hardware) string) []Option {
	options := []Option{{Label: "Any"}}
	for i := range inv.Classes {
		if option := (Option{Value: of(&inv.Classes[i].Hardware)}); option.Value != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

// wishText writes what a part asks of its hosts beyond their size.
func wishText(part models.Part, at *models.Site) string {
	var words []string
	say := func(asked bool, text string) {
		if asked {
			words = append(words, text)
		}
	}
	say(part.Tenancy == models.Dedicated, "dedicated cores")
	say(part.Tenancy == models.Alone, "each alone on its host")
	say(part.CPUModel != "", part.CPUModel)
	say(part.Speed > 0, fmt.Sprintf("speed %g or more", part.Speed))
	say(part.Fabric != "", part.Fabric)
	say(part.Bandwidth > 0, bandwidthText(part, at))
	say(part.OneSubnet, "one subnet")
	return strings.Join(words, ", ")
}

// sizeText writes "64 cores, 512GiB, 4 × A100", without what is not set.
func sizeText(size models.Size, gpuModel string) string {
	var words []string
	if size.Cores > 0 {
		words = append(words, models.Count(size.Cores, "core"))
	}
	if size.Memory > 0 {
		words = append(words, size.Memory.Text())
	}
	if gpuModel != "" {
		words = append(words, fmt.Sprintf("%d × %s", max(size.GPUs, 1), gpuModel))
	} else if size.GPUs > 0 {
		words = append(words, models.Count(size.GPUs, "GPU"))
	}
	return strings.Join(words, ", ")
}

func classText(class *models.Class, distinction string) string {
	return strings.TrimSuffix(sizeText(class.Size, class.GPUModel)+", "+distinction, ", ")
}

func rowName(row display.AgendaRow) string {
	if row.Pool != nil {
		return row.Pool.Name
	}
	return row.Site.Name
}

func rowDetail(row display.AgendaRow) string {
	if row.Pool == nil {
		return classText(row.Class, row.Distinction)
	}
	if row.Site != nil {
		return string(row.Pool.Kind) + " at " + row.Site.Name
	}
	return string(row.Pool.Kind)
}

// rowAmount writes "4 hosts" or "2 seats".
func rowAmount(row display.AgendaRow, amount int) string {
	if row.Pool == nil {
		return models.Count(amount, "host")
	}
	return strings.Replace(row.Pool.Amount(amount), strconv.Itoa(amount), grouped(amount), 1)
}

// rowSize is empty for a single instrument, or anything else of which there is just one.
func rowSize(row display.AgendaRow) string { return briefShare(row, row.Size()) }

// rowShare writes "4 hosts at north" or "2 × solver".
func rowShare(row display.AgendaRow, amount int) string {
	if row.Pool != nil {
		return row.Pool.Share(amount)
	}
	return rowAmount(row, amount) + " at " + row.Site.Name
}

// poolShare writes "wind-tunnel", "2 × solver" or "400 Mb/s of north-south".
func poolShare(inv *models.Inventory, name string, amount int) string {
	return cmp.Or(inv.PoolNamed(name), &models.Pool{Name: name}).Share(amount)
}

// poolLabel names a pool in a field for its amount or its price.
func poolLabel(pool models.Pool) string {
	if pool.Kind == models.PoolLink {
		return pool.Name + ", " + pool.Unit()
	}
	return pool.Name
}

// bandwidthText says no more than the site keeps to. Work that is queued may have no site yet.
func bandwidthText(part models.Part, at *models.Site) string {
	rate := part.Bandwidth.String()
	switch {
	case part.WholeHosts() > 0:
		return "a network of " + rate + " or more"
	case at == nil || !at.Driver.Boots() || at.Driver == models.DriverLibvirt && at.Settings.Libvirt.UserMode():
		return rate + " of the host's network, which is not enforced"
	case at.Settings.Libvirt.Floor:
		return rate + " guaranteed inbound, and as a limit outbound"
	}
	return "a limit of " + rate
}

func poolsOf(inv *models.Inventory, amounts map[string]int) []models.Pool {
	return slices.DeleteFunc(slices.Clone(inv.Pools), func(p models.Pool) bool { return amounts[p.Name] == 0 })
}
