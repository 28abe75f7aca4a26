package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

func siteSheet(stock *display.InventoryStatus) sheet[models.Site] {
	return sheet[models.Site]{"sites", []string{"Site", "Description", "Driver", "Hosts free now", "All hosts", "Cores", "GPUs", "State"}, func(s models.Site) []any {
		totals := totalsAt(stock, s.ID)
		return []any{s.Name, s.Description, s.Driver, totals.free, totals.hosts, totals.cores, totals.gpus, downText(stock.OutagesAt(s.ID))}
	}}
}

func classSheet(stock *display.InventoryStatus) sheet[models.Class] {
	return sheet[models.Class]{"classes", []string{"Class", "Hardware", "Hosts", "Free now"}, func(c models.Class) []any {
		return []any{c.Name, hardwareText(c.Hardware), c.Hosts.Len(), stock.FreeHosts[c.Index]}
	}}
}

// classedHost is a host with the name of its class.
type classedHost struct {
	*models.Host
	class string
}

func (s SiteDetails) hosts() (all []classedHost) {
	for _, class := range s.Status.ClassesAt(s.ID) {
		all = slices.Grow(all, class.Hosts.Len())
		for id := range class.Hosts.All() {
			all = append(all, classedHost{s.Status.Host(id), class.Name})
		}
	}
	return all
}

func hostSheet(condition *display.SiteCondition) sheet[classedHost] {
	return sheet[classedHost]{"hosts", []string{"Host", "Class", "State"}, func(h classedHost) []any {
		var state string
		if condition != nil {
			_, state, _ = hostVerdict(condition, h.ID)
		}
		return []any{h.Name, h.class, state}
	}}
}

func poolSheet(stock *display.InventoryStatus, now models.Time) sheet[models.Pool] {
	return sheet[models.Pool]{"pools", []string{"Pool", "Description", "Kind", "Site", "Free now", "Size", "State"}, func(p models.Pool) []any {
		_, state := expiryWarning(p, now)
		free := stock.FreeInPool[p.ID]
		if p.Size == 0 {
			state = "retired"
		} else if down := downText(stock.OutagesOf(p)); down != "" {
			free, state = 0, strings.TrimSuffix(down+", "+state, ", ")
		}
		return []any{p.Name, p.Description, p.Kind, siteName(stock.Site(p.SiteID)), free, p.Size, state}
	}}
}

func siteName(site *models.Site) string {
	if site == nil {
		return ""
	}
	return site.Name
}

func imageSheet(shelf *display.ImageList) sheet[models.Image] {
	return sheet[models.Image]{"images", []string{"Image", "Description", "Open to", "Latest", "Format", "Bytes"}, func(image models.Image) []any {
		latest := cmp.Or(image.VersionFor(0), &models.ImageVersion{})
		return []any{image.Name, image.Description, openTo(shelf, &image), latest.Number, latest.Format, int64(latest.Size)}
	}}
}

func versionSheet() sheet[models.ImageVersion] {
	return sheet[models.ImageVersion]{"versions", []string{"Version", "Format", "Bytes", "Source", "Added by", "Added", "SHA-256"}, func(v models.ImageVersion) []any {
		return []any{v.String(), v.Format, int64(v.Size), v.Source, v.AddedBy, v.AddedAt, v.Digest}
	}}
}

func fetchSheet() sheet[models.Fetch] {
	return sheet[models.Fetch]{"fetches", []string{"Image", "Address", "Bytes", "Received", "Error"}, func(f models.Fetch) []any {
		return []any{f.Image, f.Address, int64(f.Size), int64(f.Received), f.Error}
	}}
}

func copySheet() sheet[display.CopyGroup] {
	return sheet[display.CopyGroup]{"copies", []string{"Version", "Site", "Hosts", "State", "Pinned", "Bytes", "Error"}, func(p display.CopyGroup) []any {
		return []any{p.Version, p.Site, p.Hosts, p.State, p.Pinned, int64(p.Size), p.Error}
	}}
}

func cacheSheet() sheet[display.CacheUse] {
	return sheet[display.CacheUse]{"caches", []string{"Hosts", "Images", "Bytes on each"}, func(u display.CacheUse) []any {
		return []any{u.Hosts, u.Images, int64(u.Used)}
	}}
}

func datasetSheet() sheet[models.Dataset] {
	return sheet[models.Dataset]{"datasets", []string{"Dataset", "Description", "Open to", "Where", "Size"}, func(d models.Dataset) []any {
		return []any{d.Name, d.Description, readersText(&d), replicaSites(&d), d.Size}
	}}
}

func stagingSheet(l *display.DatasetList) sheet[models.Site] {
	return sheet[models.Site]{"staging", []string{"Site", "Links", "Bytes taken", "Space in bytes"}, func(s models.Site) []any {
		return []any{s.Name, len(linksOf(l.Inventory, s.Name)), int64(l.Taken[s.ID]), int64(s.Settings.Data.Space)}
	}}
}

// datasetLocationRows has a dataset's replicas, and then its staged copies.
func datasetLocationRows(l *display.DatasetList, d *models.Dataset) (rows [][]string) {
	for _, replica := range d.Replicas {
		rows = append(rows, []string{replica.Site, "replica", replica.Path})
	}
	for _, c := range l.CopiesOf(d.Name) {
		rows = append(rows, []string{l.Site(c.SiteID).Name, dataStates[c.State], c.Path})
	}
	return rows
}

// textSheet is for rows that are text already.
func textSheet(name string, columns ...string) sheet[[]string] {
	return sheet[[]string]{name, columns, func(row []string) (values []any) {
		for _, cell := range row {
			values = append(values, cell)
		}
		return values
	}}
}
