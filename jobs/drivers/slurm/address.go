package slurm

import (
	"context"
	"regexp"

	"github.com/berth-portal/berth/models"
)

var nodeAddress = regexp.MustCompile(`\sNodeAddr=(\S+)`)

// AddressOf gives the one by which the controller reaches a node. A job's links listen there.
func (Driver) AddressOf(ctx context.Context, at models.Site, node string) (string, error) {
	output, err := command{"scontrol", "--oneliner", "show", "node", node}.run(ctx, at, "")
	if found := nodeAddress.FindStringSubmatch(output); found != nil {
		return found[1], nil
	}
	return node, err
}
