package models

import (
	"cmp"
	"fmt"
	"slices"
)

// Node is what a cluster has said of one of Berth's hosts. It is the zero Node at any other site, and for a host that the cluster lacks.
type Node struct {
	// Partitions are those of its own that Berth may use, in the cluster's order.
	Partitions []string
	// Threads is how many of Slurm's CPUs one of the host's cores is.
	Threads int
	// UsualMemory is what an instance that names no memory has for each core. It is zero where memory is not counted.
	UsualMemory Bytes
	// Shards is into how many parts the cluster divides each of its GPUs, or zero if it does not.
	Shards int
}

// CPUs gives some cores as Slurm counts them.
func (n *Node) CPUs(cores int) int { return cores * max(1, n.Threads) }

// MemoryOf is what an instance of some size takes of the host's memory.
func (n *Node) MemoryOf(instance Size) Bytes {
	return cmp.Or(instance.Memory, n.UsualMemory*Bytes(instance.Cores))
}

// CanReplace reports whether a job that may run on another node may run on this one, in the same way.
func (n *Node) CanReplace(other *Node) bool {
	lacks := func(partition string) bool { return !slices.Contains(n.Partitions, partition) }
	return n.Threads == other.Threads && n.Shards >= other.Shards && !slices.ContainsFunc(other.Partitions, lacks)
}

// describeNodes fills in the Node of each of a cluster's hosts.
func describeNodes(site *Site, hosts []Host) {
	groups := map[string]*NodeGroup{}
	for i := range site.Rules.Nodes {
		for _, name := range site.Rules.Nodes[i].Names {
			groups[name] = &site.Rules.Nodes[i]
		}
	}
	for i := range hosts {
		if host := &hosts[i]; host.SiteID == site.ID && groups[host.Name] != nil {
			host.Node = nodeOf(site, groups[host.Name], &host.Hardware)
		}
	}
}

func nodeOf(site *Site, group *NodeGroup, hardware *Hardware) Node {
	// The inventory may count each thread as a core.
	cores := max(1, hardware.Cores)
	node := Node{Shards: group.Shards, Threads: max(1, min(group.Threads, group.Cores*group.Threads/cores))}
	share := hardware.Memory / Bytes(cores) / MiB * MiB
	for i := range site.Rules.Partitions {
		p := &site.Rules.Partitions[i]
		if !slices.Contains(group.Partitions, p.Name) || !site.Settings.Slurm.Uses(p.Name) {
			continue
		}
		node.Partitions = append(node.Partitions, p.Name)
		if memory := site.Rules.MemoryIn(p); site.Rules.CountsMemory {
			usual := min(share, cmp.Or(memory.UsualPerCPU*Bytes(node.Threads), share), cmp.Or(memory.Most(node.Threads), share))
			node.UsualMemory = min(cmp.Or(node.UsualMemory, usual), usual)
		}
	}
	return node
}

// Gres is what Slurm is asked for, for an instance's GPUs. It is empty if that has none.
func (n *Node) Gres(gpus, perGPU int) string {
	switch {
	case gpus == 0:
		return ""
	case perGPU > 0:
		return fmt.Sprintf("shard:%d", max(1, n.Shards/perGPU))
	}
	return fmt.Sprintf("gpu:%d", gpus)
}
