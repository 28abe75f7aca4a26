package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

var siteNames = []string{"north", "south", "lab", "cloud", "cluster", "shared"}

func (w *world) resizePool(p *process) error {
	pool := w.somePool()
	spec := pools.SpecOf(w.inventory(), pool)
	spec.Size = fmt.Sprint(max(1, pool.Size*pick(w, 2, 3, 6, 8)/4))
	_, err := p.Pools.Edit(p.ctx, w.operator, spec)
	return err
}

func (w *world) resizeHosts(p *process) error {
	host := w.someHost("north", "south", "lab", "cloud")
	spec := sites.HostsSpecOf(host.Hardware)
	spec.Names, spec.Cores, spec.Memory = []string{host.Name}, pick(w, "4", "8"), pick(w, "16GiB", "32GiB")
	_, err := p.Sites.EditHosts(p.ctx, w.operator, w.inventory().Site(host.SiteID).Name, spec)
	return err
}

func (w *world) retireHost(p *process) (err error) {
	inv := w.inventory()
	name := pick(w, "north", "south")
	hosts := inv.Hosts(inv.HostsAt(inv.SiteNamed(name).ID))
	if slices.ContainsFunc(hosts, func(h models.Host) bool { return h.Name == "extra" }) {
		_, err = p.Sites.RemoveHosts(p.ctx, w.operator, name, "extra")
		return err
	}
	spec := sites.HostsSpecOf(hosts[0].Hardware)
	spec.Names = []string{"extra"}
	_, err = p.Sites.AddHosts(p.ctx, w.operator, name, spec)
	return err
}

// applyFile undoes what operators have changed since, and may lower what the cloud overcommits.
func (w *world) applyFile(p *process) error {
	file := strings.Replace(federationFile, "overcommit: 2", pick(w, "overcommit: 1", "overcommit: 2"), 1)
	_, err := p.Federation.ApplyWith(p.ctx, w.operator, "federation.yaml", strings.NewReader(file), federation.ApplyOptions{Overwrite: true})
	return err
}

func (w *world) changeImage(p *process) error {
	image := w.inventory().ImageNamed(pick(w, imageNames...))
	if len(image.Versions) == 1 {
		return w.addVersion(p, image.Name)
	}
	_, err := p.Images.DeleteVersion(p.ctx, w.operator, image.Versions[0].String())
	return err
}

func (w *world) orderCopy(p *process) error {
	host, version := w.someHost("cloud"), w.inventory().ImageNamed(pick(w, imageNames...)).VersionFor(0)
	order := pick(w, models.OrderSend, models.OrderPin, models.OrderUnpin, models.OrderRemove)
	_, err := p.Images.Order(p.ctx, w.operator, host.SiteID, order, version.String(), models.HostsOf(host.ID))
	return err
}

func (w *world) evictDataset(p *process) error {
	copies := must.Get(w.store.DatasetCopies(p.ctx, 0))
	if len(copies) == 0 {
		return errNoOccasion
	}
	c := pick(w, copies...)
	return p.datasets.Evict(p.ctx, w.operator, c.Dataset, w.inventory().Site(c.SiteID).Name)
}

func (w *world) planMaintenance(p *process) error {
	m := models.Maintenance{Span: models.SpanOf(pick(w, w.now, w.soon(40)), w.minutes(2, 30)), Reason: "Repairs"}
	if w.chance(25) {
		pool := w.somePool()
		m.PoolID, m.Amount = pool.ID, w.between(1, pool.Size)
	} else {
		site := pick(w, siteNames...)
		host := w.someHost(site)
		m.SiteID, m.Hosts = host.SiteID, models.HostsOf(host.ID, w.someHost(site).ID)
		m.Whole = w.chance(15)
	}
	return w.schedule(p, m)
}

func (w *world) changeMaintenance(p *process) error {
	planned := must.Get(w.store.MaintenanceDuring(p.ctx, models.Span{Start: w.now.Add(models.Minute), End: models.Forever}))
	if len(planned) == 0 {
		return errNoOccasion
	}
	m := pick(w, planned...)
	m.End = max(w.now, m.Start).Add(w.minutes(2, 30))
	return w.schedule(p, m)
}

// schedule has the other process preview the maintenance, which must change nothing, and then be what happens.
func (w *world) schedule(p *process, m models.Maintenance) error {
	w.say("  of", m)
	before := w.dataVersion()
	preview, previewErr := w.other(p).Maintenance.Preview(p.ctx, w.operator, m)
	if w.dataVersion() != before {
		w.broken("a preview changed the database")
	}
	impact, err := p.Maintenance.Schedule(p.ctx, w.operator, &m)
	if (err == nil) != (previewErr == nil) || err == nil && outcomesOf(preview) != outcomesOf(impact) {
		w.broken("maintenance was previewed as %s (%v), and did %s (%v)", outcomesOf(preview), previewErr, outcomesOf(impact), err)
	}
	return err
}

func outcomesOf(impact display.MaintenanceImpact) (text string) {
	for _, b := range impact.Reseated {
		text += fmt.Sprintln(b.ID, "has other hosts")
	}
	for _, b := range impact.Moved {
		text += fmt.Sprintln(b.ID, "moves to", b.Span, b.Cost)
	}
	for _, b := range impact.Stranded {
		text += fmt.Sprintln(b.ID, "stays", b.Fails, b.StartsAt, b.Uncharged, b.Penalty)
	}
	return text
}

func (w *world) removeMaintenance(p *process) error {
	planned := must.Get(w.store.MaintenanceDuring(p.ctx, models.Span{Start: w.now, End: models.Forever}))
	if len(planned) == 0 {
		return errNoOccasion
	}
	return p.Maintenance.Remove(p.ctx, w.operator, pick(w, planned...).ID)
}

func (w *world) recordOutage(p *process) error {
	host := w.someHost(siteNames...)
	o := pick(w, models.Outage{SiteID: host.SiteID}, models.Outage{SiteID: host.SiteID, Hosts: models.HostsOf(host.ID)}, models.Outage{PoolID: w.somePool().ID})
	o.Start, o.Reason = w.now.Add(-w.minutes(1, 40)), "No power"
	if w.chance(70) {
		o.End = min(w.now, o.Start.Add(w.minutes(1, 20)))
	}
	w.say("  of", o)
	_, err := p.Outages.Save(p.ctx, w.operator, &o)
	return err
}

func (w *world) changeOutage(p *process) error {
	recorded := must.Get(w.store.OutagesDuring(p.ctx, models.Span{Start: w.now.Add(-2 * models.Hour), End: models.Forever}))
	if len(recorded) == 0 {
		return errNoOccasion
	}
	o := pick(w, recorded...)
	o.Start, o.End, o.Withdrawn = o.Start.Add(w.minutes(0, 4)-2*models.Minute), min(o.End, w.now), w.chance(30)
	w.say("  to", o)
	_, err := p.Outages.Save(p.ctx, w.operator, &o)
	return err
}

// drain keeps at most one host drained.
func (w *world) drain(p *process) error {
	name, begins := w.drained, w.drained == ""
	w.drained = ""
	if begins {
		name = w.someHost("cloud").Name
		w.drained = name
	}
	return p.survey.Drain(p.ctx, w.operator, "cloud", name, begins)
}

func (w *world) migrate(p *process) error {
	running := slices.DeleteFunc(slices.Clone(w.things), func(t *thing) bool { return t.site != "cloud" || w.states[t.booking] != models.Active })
	if len(running) == 0 {
		return errNoOccasion
	}
	t := pick(w, running...)
	_, err := p.survey.Migrate(p.ctx, w.operator, "cloud", t.booking, models.Slot{Part: t.part, Rank: t.rank, HostID: t.hosts[0].Host.ID})
	return err
}

// pause keeps at most one site paused.
func (w *world) pause(p *process) error {
	for _, site := range w.inventory().Sites {
		if site.Paused {
			return p.reservations.Pause(p.ctx, w.operator, site.Name, false)
		}
	}
	return p.reservations.Pause(p.ctx, w.operator, pick(w, "cluster", "shared"), true)
}
