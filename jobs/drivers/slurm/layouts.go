package slurm

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// askedOneByOne is the most jobs that are each asked for by their ID. Beyond that, one answer with all jobs is lighter on the controller.
const askedOneByOne = 100

// Layouts takes one command.
func (Driver) Layouts(ctx context.Context, at models.Site, jobs []string) (map[string][]site.Share, error) {
	c, input := command{"scontrol", "--all", "--details", "--oneliner"}, "show job "+strings.Join(jobs, "\nshow job ")+"\n"
	if len(jobs) > askedOneByOne {
		c, input = append(c, "show", "jobs"), ""
	}
	output, err := c.run(ctx, at, input)
	if failed := new(commandError); errors.As(err, &failed) && strings.Contains(failed.said, "Invalid job id") {
		err = nil // One has ended and been forgotten.
	}
	if err != nil {
		return nil, err
	}
	return readLayouts(c, output, jobs)
}

var (
	shareOfNodes = regexp.MustCompile(`^(\S+) CPU_IDs=([\d,-]+) Mem=(\d{1,12}) GRES(?:_IDX)?=(\S*)`)
	// As in gpu:a100:2(IDX:0-1), shard:2(IDX:1) or shard:2(0/4,2/4).
	genericResource = regexp.MustCompile(`(?:^|,)(gpu|shard|mps):(?:[^:,(]+:)?(\d{1,6})(?:\(([^)]*)\))?`)
)

// readLayouts passes over a line that has none, since a job's name and comment are anyone's text, and can pass for the start of a line.
// Its caller must check a layout against the job's totals.
func readLayouts(c command, output string, jobs []string) (map[string][]site.Share, error) {
	layouts, wanted := map[string][]site.Share{}, slices.Sorted(slices.Values(jobs))
	shown := false
	for line := range strings.Lines(output) {
		rest, isJob := strings.CutPrefix(line, "JobId=")
		id, _, _ := strings.Cut(rest, " ")
		shown = shown || isJob || strings.HasPrefix(line, "scontrol:") || strings.HasPrefix(line, "No jobs")
		if _, isWanted := slices.BinarySearch(wanted, id); isJob && isWanted && layouts[id] == nil {
			_, rest, _ = strings.Cut(rest, " JOB_GRES=")
			if shares := readShares(rest); shares != nil {
				layouts[id] = shares
			}
		}
	}
	if !shown && strings.TrimSpace(output) != "" {
		return nil, unreadable(c, lastLine(output), errors.New("it lists no jobs"))
	}
	return layouts, nil
}

func readShares(text string) (shares []site.Share) {
	for _, piece := range strings.Split(text, " Nodes=")[1:] {
		found := shareOfNodes.FindStringSubmatch(piece)
		if found == nil {
			break
		}
		nodes, err := readNodeList(found[1])
		cpus, ok := countIDs(found[2])
		if err != nil || !ok {
			return nil
		}
		memory, _ := readNumber(found[3]) // The pattern leaves only digits.
		share := site.Share{CPUs: cpus, Memory: models.Bytes(memory) * models.MiB}
		share.GPUs, share.SharedGPUs = readGeneric(found[4])
		for _, share.Node = range nodes {
			shares = append(shares, share)
		}
	}
	return shares
}

func readGeneric(text string) (gpus int, shared []int) {
	for _, found := range genericResource.FindAllStringSubmatch(text, -1) {
		count, _ := readNumber(found[2]) // The pattern leaves only digits.
		if found[1] == "gpu" {
			gpus += count
			continue
		}
		if list, numbered := strings.CutPrefix(found[3], "IDX:"); numbered {
			ids, _ := readIDs(list)
			shared = append(shared, ids...)
			continue
		}
		for id, use := range strings.Split(found[3], ",") {
			if !strings.HasPrefix(use, "0/") {
				shared = append(shared, id)
			}
		}
	}
	return gpus, shared
}
