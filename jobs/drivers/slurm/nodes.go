package slurm

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

var allNodes = listing{kind: "nodes", firstKey: "NodeName"}

func nodesAt(ctx context.Context, at models.Site) ([]site.Node, error) {
	return show(ctx, at, allNodes, readNode)
}

func readNode(r *record) site.Node {
	total := r.number("CPUTot")
	cpus, isSet := r.limit("CPUEfctv")
	if !isSet {
		cpus = total
	}
	// A node may be set up to count cores as its CPUs, whatever threads they have.
	threads := max(1, total/max(1, r.number("Sockets")*r.number("CoresPerSocket")))
	kept, _ := r.limit("MemSpecLimit")
	node := site.Node{Name: r.text("NodeName"), Threads: threads, Partitions: r.list("Partitions"), Owned: r.text("Owner") != ""}
	node.Cores, node.Memory = cpus/threads, models.Bytes(max(0, r.number("RealMemory")-kept))*models.MiB
	node.GPUs, _ = readGPUs(r)
	node.Shards = readShards(r) / max(1, node.GPUs)
	node.Down, node.Drained, node.Silent = readState(r)
	return node
}

func readState(r *record) (down, drained string, silent bool) {
	text := r.text("State")
	if text == "" {
		r.fail("State", "a state")
	}
	why := strings.TrimSuffix("Slurm has it as "+text+": "+r.text("Reason"), ": ")
	// A node that is switched off to save power does not respond either, and is started for a job.
	asleep := strings.Contains(text, "POWER")
	for state := range strings.SplitSeq(text, "+") {
		switch strings.TrimRight(state, "*~#!%$@^-") {
		case "DOWN", "FUTURE":
			down = why
		case "DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "INVALID_REG":
			drained = why
		}
		silent = silent || !asleep && (state == "NOT_RESPONDING" || strings.HasSuffix(state, "*"))
	}
	// Its jobs may be running still, so it is not taken for down until Slurm says so.
	if silent && drained == "" {
		return down, why, true
	}
	return down, drained, false
}

// As in gpu:4 or gpu:a100:4(S:0-1). What is in brackets may have commas.
var (
	gpuResource   = regexp.MustCompile(`^gpu(?::([^:]+))??(?::no_consume)?:(\d{1,6})$`)
	shardResource = regexp.MustCompile(`^shard(?::[^:]+)?:(\d{1,6})$`)
	bracketed     = regexp.MustCompile(`\(.*?\)`)
)

// readGPUs gives no model for a node with several, since it has none that every booking would get.
func readGPUs(r *record) (count int, model string) {
	if !strings.Contains(r.text("Gres"), "gpu") {
		return 0, ""
	}
	var kinds []string
	for _, resource := range splitList(bracketed.ReplaceAllString(r.text("Gres"), "")) {
		found := gpuResource.FindStringSubmatch(resource)
		switch {
		case found != nil:
			n, _ := readNumber(found[2]) // The pattern leaves only digits.
			count, kinds = count+n, append(kinds, found[1])
		case strings.HasPrefix(resource, "gpu:"):
			r.fail("Gres", "a list of generic resources")
		}
	}
	if kinds = slices.Compact(kinds); len(kinds) == 1 {
		model = kinds[0]
	}
	return count, model
}

func readShards(r *record) (count int) {
	if !strings.Contains(r.text("Gres"), "shard") {
		return 0
	}
	for _, resource := range splitList(bracketed.ReplaceAllString(r.text("Gres"), "")) {
		if found := shardResource.FindStringSubmatch(resource); found != nil {
			n, _ := readNumber(found[1]) // The pattern leaves only digits.
			count += n
		}
	}
	return count
}

func readHost(r *record) models.Host {
	node := readNode(r)
	host := models.Host{Name: node.Name, Node: models.Node{Partitions: node.Partitions, Threads: node.Threads}}
	host.Size, host.Labels = node.Size, slices.Compact(slices.Sorted(slices.Values(r.list("AvailableFeatures"))))
	_, host.GPUModel = readGPUs(r)
	return host
}
