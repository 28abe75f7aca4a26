package libvirt

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Discover reads the hardware of the known hosts, and of those that the site's settings list.
// It leaves out one that does not answer, which Test explains, and fails only if none does.
func (d Driver) Discover(ctx context.Context, s models.Site, hosts []models.Host) ([]models.Host, error) {
	found := slices.Concat(hosts, candidates(s, hosts))
	errs := make([]error, len(found))
	inParallel(found, func(i int, model models.Host) {
		errs[i] = d.on(ctx, s, model, func(h *host) error { return h.describe(&found[i], i >= len(hosts)) })
	})
	var answered []models.Host
	for i, model := range found {
		if errs[i] == nil && !slices.ContainsFunc(answered, func(h models.Host) bool { return h.Name == model.Name }) {
			answered = append(answered, model)
		}
	}
	if answered == nil {
		return nil, errors.Join(errs...)
	}
	return answered, nil
}

// candidates are the listed URIs that no host has. Until they answer, they are named by their address.
func candidates(s models.Site, known []models.Host) (hosts []models.Host) {
	for _, text := range s.Settings.Libvirt.Discover {
		uri, err := url.Parse(text)
		if err == nil && !slices.ContainsFunc(known, func(h models.Host) bool { return h.Settings.URI == text }) {
			hosts = append(hosts, models.Host{Name: cmp.Or(uri.Hostname(), socketOf(uri)), Settings: models.HostSettings{URI: text}})
		}
	}
	return hosts
}

// describe fills in what libvirt knows, and keeps the rest, such as labels.
func (h *host) describe(model *models.Host, unnamed bool) error {
	actual, err := h.hardware()
	if err != nil {
		return err
	}
	if model.Settings.GPUAddresses, model.GPUModel, err = h.gpus(); err != nil {
		return err
	}
	model.ID, model.Cores, model.NUMANodes, model.CPUModel, model.GPUs = 0, len(actual.cpus), actual.nodes, actual.cpuModel, len(model.Settings.GPUAddresses)
	// Like machines differ by a few pages, and must still fall in one class.
	model.Memory = cmp.Or(actual.guestMemory()/models.GiB*models.GiB, actual.guestMemory()/models.MiB*models.MiB)
	if unnamed {
		var name string
		name, err = h.ConnectGetHostname()
		model.Name, _, _ = strings.Cut(name, ".")
	}
	return err
}
