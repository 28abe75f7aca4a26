package slurm

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Discover lists the nodes of the partitions that are lent.
func (Driver) Discover(ctx context.Context, at models.Site, _ []models.Host) ([]models.Host, error) {
	hosts, err := show(ctx, at, allNodes, readHost)
	return slices.DeleteFunc(hosts, func(host models.Host) bool { return !at.Settings.Slurm.Lends(host.Node.Partitions) }), err
}

// Survey lists nothing as foreign, since others' jobs belong there.
func (d Driver) Survey(ctx context.Context, at models.Site, hosts []models.Host) (survey site.Survey, err error) {
	nodes, err := nodesAt(ctx, at)
	if err != nil {
		return survey, err
	}
	byName := map[string]site.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	for _, host := range hosts {
		node, found := byName[host.Name]
		switch {
		case !found:
			node.Down = "Slurm has no such node"
		case !at.Settings.Slurm.Lends(node.Partitions):
			node.Drained = "It is in no partition that is lent"
		}
		survey.Hosts = append(survey.Hosts, site.HostReport{Name: host.Name, Down: node.Down, Drained: node.Drained})
	}
	survey.Made, err = d.made(ctx, at)
	return survey, err
}
