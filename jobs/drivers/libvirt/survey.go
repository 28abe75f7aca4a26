package libvirt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// contentionSample is the time over which guests' waiting is measured.
const contentionSample = 500 * time.Millisecond

// Survey fails only if it is called off: a libvirt site is nothing but its hosts.
func (d Driver) Survey(ctx context.Context, s models.Site, hosts []models.Host) (site.Survey, error) {
	each := make([]site.Survey, len(hosts))
	inParallel(hosts, func(i int, model models.Host) {
		if err := d.on(ctx, s, model, func(h *host) (err error) {
			each[i], err = h.survey()
			return err
		}); err != nil {
			each[i] = site.Survey{Hosts: []site.HostReport{{Name: model.Name, Down: err.Error()}}}
		}
	})
	var all site.Survey
	for _, one := range each {
		all.Hosts, all.Made, all.Foreign = append(all.Hosts, one.Hosts...), append(all.Made, one.Made...), append(all.Foreign, one.Foreign...)
	}
	return all, ctx.Err()
}

func (h *host) survey() (survey site.Survey, err error) {
	pool, err := h.pool()
	if err != nil {
		return survey, err
	}
	pool.refresh()
	names, err := pool.names(prefix(h.site.Mark))
	if err != nil {
		return survey, err
	}
	domains, _, err := h.ConnectListAllDomains(1, 0)
	if err != nil {
		return survey, err
	}
	for _, domain := range domains {
		if _, ours := madeOf(h.site.Mark, domain.Name); ours {
			names = append(names, domain.Name)
		} else if domain.ID >= 0 {
			survey.Foreign = append(survey.Foreign, site.Foreign{Host: h.name, Name: domain.Name})
		}
	}
	for _, name := range names {
		made, ours := madeOf(h.site.Mark, name)
		made.Host = h.name
		if ours && !slices.Contains(survey.Made, made) {
			survey.Made = append(survey.Made, made)
		}
	}
	report := site.HostReport{Name: h.name}
	if report.Digests, err = pool.digests(); err != nil {
		return survey, err
	}
	report.Contention, err = h.contention()
	survey.Hosts = []site.HostReport{report}
	return survey, err
}

// contention is the time that virtual CPUs spent ready to run and not running, as a share of all their time.
func (h *host) contention() (percent int, err error) {
	began := time.Now()
	before, err := h.delays()
	if err != nil || len(before) == 0 {
		return 0, err
	}
	if err := h.pause(contentionSample); err != nil {
		return 0, err
	}
	after, err := h.delays()
	return waitingShare(before, after, time.Since(began)), err
}

func waitingShare(before, after map[string]time.Duration, elapsed time.Duration) int {
	var waited, all time.Duration
	for vcpu, delay := range after {
		if earlier, known := before[vcpu]; known && delay >= earlier {
			waited, all = waited+delay-earlier, all+elapsed
		}
	}
	return int(min(100, 100*waited/max(1, all)))
}

// delays gives how long each virtual CPU has waited in all.
func (h *host) delays() (map[string]time.Duration, error) {
	records, err := h.ConnectGetAllDomainStats(nil, uint32(virt.DomainStatsVCPU), uint32(virt.ConnectGetAllDomainsStatsRunning|virt.ConnectGetAllDomainsStatsNowait))
	delays := map[string]time.Duration{}
	for _, record := range records {
		for _, parameter := range record.Params {
			// Older kernels tell it as wait, and newer as delay.
			vcpu := strings.TrimSuffix(strings.TrimSuffix(parameter.Field, ".delay"), ".wait")
			if nanoseconds, ok := parameter.Value.I.(uint64); ok && vcpu != parameter.Field {
				key := record.Dom.Name + " " + vcpu
				delays[key] = max(delays[key], time.Duration(nanoseconds))
			}
		}
	}
	return delays, err
}

// Remove acts only on the host where the machine was found: the same name on another may be the one that is wanted.
func (d Driver) Remove(ctx context.Context, s models.Site, hosts []models.Host, made site.Made) error {
	if err := s.Halt(); err != nil {
		return err
	}
	i := slices.IndexFunc(hosts, func(h models.Host) bool { return h.Name == made.Host })
	if i < 0 {
		return fmt.Errorf("%s has no host %q", s.Name, made.Host)
	}
	return d.on(ctx, s, hosts[i], func(h *host) error {
		return h.clear(machineName(s.Mark, made.UID, made.Part, made.Rank))
	})
}
