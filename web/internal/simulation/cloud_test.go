package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// cloud boots machines. Like the libvirt driver, it looks for each only on the hosts that its slot names.
type cloud struct {
	w *world
	imageStore
}

func (d cloud) machineIn(work site.Work, slot site.Slot) *thing {
	for _, host := range []*models.Host{&slot.Host, slot.From} {
		for _, t := range d.w.things {
			if host != nil && t.of(work) && t.rank == slot.Rank && t.on(host.Name) {
				return t
			}
		}
	}
	return nil
}

func (d cloud) unreachable(host string) error {
	if d.w.now < d.w.down[host] {
		return fmt.Errorf("%s is down: %w", host, errFault)
	}
	return nil
}

func (d cloud) Start(_ context.Context, work site.Work) error {
	return d.w.reach(work.Site, "start", func() (err error) {
		for _, slot := range work.Slots {
			switch t, down := d.machineIn(work, slot), d.unreachable(slot.Host.Name); {
			case t != nil && slot.From != nil && t.on(slot.From.Name):
				d.migrate(work, t, slot, down)
			case down != nil:
				err = errors.Join(err, down)
			case t == nil && slot.From == nil:
				d.w.launch(work, slot.Rank, 0, slot)
			}
		}
		return err
	})
}

func (d cloud) migrate(work site.Work, t *thing, to site.Slot, down error) {
	if down != nil || t.trouble != "" || d.w.rough() && d.w.chance(20) {
		t.stuck = "the migration failed"
		return
	}
	t.hosts, t.stuck = []site.Slot{to}, ""
	d.w.judgeLaunch(work, t)
}

func (d cloud) Observe(_ context.Context, work site.Work) (seen models.Observation, err error) {
	err = d.w.reach(work.Site, "observe", func() error { seen = d.observe(work); return nil })
	return seen, err
}

func (d cloud) observe(work site.Work) models.Observation {
	seen := models.Observation{Ready: true, Calm: calm}
	for _, slot := range work.Slots {
		m := d.describe(d.machineIn(work, slot), slot)
		if m.State != "" {
			seen.Machines, seen.Present = append(seen.Machines, m), true
		}
		if m.State != models.Running {
			seen.Ready, seen.Calm = false, 0
		}
	}
	return seen
}

func (d cloud) describe(t *thing, slot site.Slot) models.Machine {
	m := models.Machine{Rank: slot.Rank, Host: slot.Host.Name}
	if t != nil {
		m.Name, m.Host = t.name(), t.hosts[0].Host.Name
	}
	switch {
	case d.unreachable(m.Host) != nil:
		m.State = models.Unreachable
	case t == nil:
	case t.trouble != "":
		m.State, m.Trouble = models.Broken, t.trouble
	case t.offAt != 0:
		m.State = models.Stopping
	case d.w.now < t.readyAt:
		m.State = models.Booting
	default:
		m.State, m.Console = models.Running, t.report
		if slot.From != nil {
			m.Trouble = t.stuck
		}
		if t.exitCode != nil {
			m.Console += fmt.Sprintf("berth: exit %d\n", *t.exitCode)
		}
	}
	return m
}

func (t *thing) name() string { return fmt.Sprintf("berth-%s-%d-%d", t.uid, t.part, t.rank) }

func (d cloud) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	return d.w.stopping(work, func() (_ models.Observation, err error) {
		for _, slot := range work.Slots {
			t := d.machineIn(work, slot)
			if down := d.unreachable(d.describe(t, slot).Host); down != nil || t == nil {
				err = errors.Join(err, down)
				continue
			}
			if t.offAt == 0 && d.w.rough() && d.w.chance(30) {
				t.offAt = d.w.now.Add(models.Seconds(d.w.between(1, 20)))
			}
			if d.w.now >= t.offAt || work.WantedBy != 0 && d.w.now >= work.WantedBy {
				d.w.remove(func(other *thing) bool { return other == t })
			}
		}
		return d.observe(work), err
	})
}

func (d cloud) Survey(_ context.Context, at models.Site, hosts []models.Host) (survey site.Survey, err error) {
	err = d.w.reach(at, "survey", func() error {
		survey.Hosts = d.w.reports(hosts)
		for i, host := range hosts {
			survey.Hosts[i].Digests = append([]string{}, d.w.images[host.Name]...)
		}
		for _, t := range d.w.things {
			if host := t.hosts[0].Host.Name; t.site == at.Name && d.unreachable(host) == nil {
				survey.Made = append(survey.Made, site.Made{UID: t.uid, Part: t.part, Rank: t.rank, Host: host, Name: t.name()})
			}
		}
		return nil
	})
	return survey, err
}

func (w *world) reports(hosts []models.Host) (reports []site.HostReport) {
	for _, host := range hosts {
		report := site.HostReport{Name: host.Name}
		if w.now < w.down[host.Name] {
			report.Down = "it does not answer"
		}
		if w.now < w.contended[host.Name] {
			report.Contention = 60
		}
		reports = append(reports, report)
	}
	return reports
}

func (d cloud) Remove(_ context.Context, at models.Site, _ []models.Host, made site.Made) error {
	return d.w.reach(at, "remove", func() error {
		if err := d.unreachable(made.Host); err != nil {
			return err
		}
		d.w.things = slices.DeleteFunc(d.w.things, func(t *thing) bool { return t.name() == made.Name && t.on(made.Host) })
		return nil
	})
}

func (cloud) Test(context.Context, models.Site, []models.Host) []models.Check { return nil }

func (cloud) Discover(_ context.Context, _ models.Site, hosts []models.Host) ([]models.Host, error) {
	return hosts, nil
}
