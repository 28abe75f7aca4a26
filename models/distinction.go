package models

import (
	"cmp"
	"slices"
	"strings"
)

// Distinctions words, for each of a site's classes that has the same size as another, what it has that not all of those have.
// The map is by the class's index.
func (inv *Inventory) Distinctions(site ID) map[int]string {
	type size struct {
		cores, gpus int
		memory      Bytes
		gpuModel    string
	}
	alike, classes := map[size][]*Class{}, inv.ClassesAt(site)
	for i := range classes {
		c := &classes[i]
		key := size{c.Cores, c.GPUs, c.Memory, c.GPUModel}
		alike[key] = append(alike[key], c)
	}
	distinctions := map[int]string{}
	for _, group := range alike {
		if len(group) == 1 {
			continue
		}
		having := map[string]int{}
		for _, c := range group {
			for _, trait := range c.traits() {
				having[trait]++
			}
		}
		for _, c := range group {
			own := slices.DeleteFunc(c.traits(), func(trait string) bool { return having[trait] == len(group) })
			distinctions[c.Index] = cmp.Or(strings.Join(own, ", "), "plain")
		}
	}
	return distinctions
}

func (c *Class) traits() []string {
	traits := slices.Concat(c.Labels, c.Performance())
	if c.CPUModel != "" {
		traits = append(traits, c.CPUModel)
	}
	if c.Headroom {
		traits = append(traits, "kept for sessions")
	}
	for _, partition := range c.Node.Partitions {
		traits = append(traits, "partition "+partition)
	}
	return traits
}
