package sites

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// errDeclined rolls back an import that was only to be previewed.
var errDeclined = errors.New("the import was not accepted")

// ImportHosts adds or updates a site's hosts by name, from CSV or a workbook: all of them, or
// none, and then it lists every fault by row. Nothing is kept unless accept agrees to what would change.
func (s *Service) ImportHosts(ctx context.Context, actor models.Actor, siteName string, r io.Reader, accept func(*display.Import) bool) (*display.Import, error) {
	if _, err := s.Operated(ctx, actor, siteName); err != nil {
		return nil, err
	}
	file, err := sheet.Read(r, hostColumns())
	if err != nil {
		return nil, err
	}
	if err := questionCores(file.Ignored); err != nil {
		return nil, err
	}
	result := &display.Import{Ignored: file.Ignored}
	_, err = s.writeAt(ctx, actor, siteName, func(e *edit.Edit, _ check.Checker, site *models.Site) error {
		stored, err := HostsByName(ctx, e, site)
		if err != nil {
			return err
		}
		im := newHostImport(site, stored)
		typed := make([]string, len(file.Rows))
		for i, row := range file.Rows {
			typed[i] = row.Cells["name"]
		}
		im.doubts = SuspectRanges(e.Before.AllHostNames(site.ID), typed)
		for i, row := range file.Rows {
			im.read(row, i == len(file.Rows)-1)
		}
		if err := file.Err(); err != nil {
			return err
		}
		// Only by making the change does one learn which bookings it leaves over.
		if err := PutHosts(ctx, e, site, im.groups); err != nil {
			return err
		}
		if err := e.ReadExcesses(ctx, e.Tx.Store); err != nil {
			return err
		}
		result.Changes, result.Unchanged, result.Excesses = im.changes(), im.unchanged, e.Report.Excesses
		result.Applied = len(result.Changes) > 0 && accept(result)
		if !result.Applied {
			return errDeclined
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDeclined) {
		return nil, err
	}
	return result, nil
}

// hostImport gathers a file's rows into groups of hosts that change alike.
type hostImport struct {
	site   *models.Site
	stored map[string]*models.Host
	// spellings has each known name by its lower case, and rows the row that has named each host.
	spellings map[string]string
	rows      map[string]int
	// present is how many hosts the site will have, and named how many the file has named so far.
	present, named, unchanged int
	// doubts are by the text of a name's cell, and sum is that of the hosts so far.
	doubts map[string]error
	sum    models.Size

	groups  []HostGroup
	effects []hostEffect // one for each group
	indexOf map[hostEffect]int
}

type hostEffect struct {
	isNew          bool
	what, hardware string
}

func newHostImport(site *models.Site, stored map[string]*models.Host) *hostImport {
	im := &hostImport{site: site, stored: stored, spellings: map[string]string{}, rows: map[string]int{}, indexOf: map[hostEffect]int{}}
	for name, host := range stored {
		lower := strings.ToLower(name)
		im.spellings[lower] = max(im.spellings[lower], name)
		if !host.Retired {
			im.present++
		}
	}
	return im
}

func (im *hostImport) read(row *sheet.Row, last bool) {
	if row.Cells == nil {
		return
	}
	names := im.names(row)
	if len(names) == 0 {
		hardwareIn(row, nil) // It may have faults of its own.
	}
	for _, name := range names {
		host := im.stored[name]
		isNew := host == nil || host.Retired
		var before sheet.Cells
		if isNew {
			im.present++
		} else {
			before = hardwareCells(host.Hardware)
		}
		if isNew && im.present > check.MaxHosts {
			row.Fail("name", "a site has at most %d hosts", check.MaxHosts)
		}
		if host == nil && im.site.Driver == models.DriverLibvirt {
			row.Fail("name", "%s is new, and a libvirt host needs an address: add it in the federation file, or discover it", name)
		}
		hardware := hardwareIn(row, before)
		if host == nil {
			im.questionSummary(row, name, hardware, last)
		}
		im.sum.Cores, im.sum.Memory = im.sum.Cores+hardware.Cores, im.sum.Memory+hardware.Memory
		switch {
		case row.Wrong():
			return
		case isNew:
			im.put(name, hardware, true, DescribeHardware(hardware))
		case SameHardware(host.Hardware, hardware):
			im.unchanged++
		default:
			im.put(name, hardware, false, sheet.Differences(hostColumns(), before, hardwareCells(hardware)))
		}
	}
}

// oneHostList has no space or comma outside its brackets, so that "node 1" is not taken for two hosts.
var oneHostList = regexp.MustCompile(`^(\[[^\]]*\]|[^\s\p{Z},])*$`)

// names gives a row's hosts. A name that differs from a known one only in letter case is that host.
func (im *hostImport) names(row *sheet.Row) []string {
	text := row.Cells["name"]
	if !oneHostList.MatchString(text) {
		row.Fail("name", "%.60q cannot be used: write one name without spaces or commas, or a range such as n[01-08]", text)
		return nil
	}
	if doubt := im.doubts[text]; doubt != nil {
		row.Fail("name", "%s", doubt)
	}
	if im.named > check.MaxHosts {
		return nil
	}
	names, err := hostlist.Expand(text, check.MaxHosts)
	im.named += len(names)
	if im.named > check.MaxHosts {
		err = fmt.Errorf("name at most %d hosts in one file", check.MaxHosts)
	}
	if err != nil {
		row.Fail("name", "%s", err)
		return nil
	}
	for i, name := range names {
		if known := im.spellings[strings.ToLower(name)]; known == "" {
			im.spellings[strings.ToLower(name)] = name
		} else if im.stored[name] == nil {
			names[i] = known
		}
		if first := im.rows[names[i]]; first != 0 {
			row.Fail("name", "%s is in row %d too: keep one of them", names[i], first)
		} else {
			im.rows[names[i]] = row.Number
		}
	}
	return names
}

func hardwareIn(row *sheet.Row, stored sheet.Cells) models.Hardware {
	c := check.New()
	hardware := hostsSpecIn(row.Cells.Over(stored)).CheckHardware(c)
	for _, problem := range *c.Problems {
		row.Fail(problem.Field, "%s", problem.Message)
	}
	return hardware
}

func (im *hostImport) put(name string, hardware models.Hardware, isNew bool, what string) {
	effect := hostEffect{isNew, what, fmt.Sprintf("%#v", hardware)}
	i, known := im.indexOf[effect]
	if !known {
		i, im.indexOf[effect] = len(im.groups), len(im.groups)
		im.groups, im.effects = append(im.groups, HostGroup{Hardware: hardware}), append(im.effects, effect)
	}
	im.groups[i].Names = append(im.groups[i].Names, name)
}

func (im *hostImport) changes() []display.ImportChange {
	changes := make([]display.ImportChange, len(im.groups))
	for i, group := range im.groups {
		changes[i] = display.ImportChange{New: im.effects[i].isNew, Count: len(group.Names), Who: check.HostListText(group.Names), What: im.effects[i].what}
	}
	return changes
}
