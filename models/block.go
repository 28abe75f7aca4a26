package models

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Limits of a block.
const (
	// MaxPerGPU is the most members who can share one GPU.
	MaxPerGPU = 64
	// MaxSeatsEach bounds one member's open bookings inside a block, all of which move with it.
	MaxSeatsEach = 20
	// DoorsOpen is how long before its start a block takes a seat that is asked for now.
	DoorsOpen = 15 * Minute
)

// Share is what each member may use of a block at once. What it leaves out is not capped.
type Share struct {
	Cores  int       `json:"cores,omitempty"`
	Memory Bytes     `json:"memory,omitempty"`
	GPUs   *GPUCount `json:"gpus,omitempty"`
}

// GPUCount is a whole number of GPUs, or one of so many equal parts of one.
type GPUCount float64

// ParseGPUCount reads "2", "0.25" or "1/4".
func ParseGPUCount(text string) (GPUCount, error) {
	below, isFraction := strings.CutPrefix(text, "1/")
	n, err := strconv.ParseFloat(below, 64)
	if err != nil || isFraction && n == 0 {
		return 0, errors.New("write a number of GPUs, such as 1, or a part of one, such as 1/4")
	}
	if isFraction {
		n = 1 / n
	}
	return GPUCount(n), nil
}

// Split gives the count as a Part has it. It reports false for one that is neither whole nor a near enough 1/n.
func (c GPUCount) Split() (gpus, perGPU int, ok bool) {
	n := float64(c)
	if n >= 0 && n <= MaxAmount && n == math.Trunc(n) {
		return int(n), 0, true
	}
	parts := math.Round(1 / n)
	if parts >= 2 && parts <= MaxPerGPU && math.Abs(n*parts-1) < 0.02 {
		return 1, int(parts), true
	}
	return 0, 0, false
}

func (c GPUCount) String() string {
	if _, perGPU, _ := c.Split(); perGPU > 0 {
		return "1/" + strconv.Itoa(perGPU)
	}
	return strconv.FormatFloat(float64(c), 'f', -1, 64)
}

// Words is such as "2 GPUs" or "1/4 of a GPU".
func (c GPUCount) Words() string {
	if gpus, perGPU, _ := c.Split(); perGPU == 0 {
		return Count(gpus, "GPU")
	}
	return c.String() + " of a GPU"
}

// GPUCount is what each of the part's instances has.
func (p Part) GPUCount() GPUCount { return GPUCount(p.GPUs) / GPUCount(max(1, p.PerGPU)) }

// PerGPU is how many members share a GPU, or zero if they get whole ones.
func (s Share) PerGPU() (n int) {
	if s.GPUs != nil {
		_, n, _ = s.GPUs.Split()
	}
	return n
}

// Instance is all of the share as one. It has a core where those are not capped, and no GPU where those are not.
func (s Share) Instance() Part {
	part := Part{Instances: 1, Size: Size{Cores: max(1, s.Cores), Memory: s.Memory}}
	if s.GPUs != nil {
		part.GPUs, part.PerGPU, _ = s.GPUs.Split()
	}
	return part
}

// TimesInto is how many shares some room has, whose GPUs are whole ones. It is MaxAmount for a share that caps nothing.
func (s Share) TimesInto(room Size) int {
	times, one := MaxAmount, s.Instance()
	if s.Cores > 0 {
		times = min(times, room.Cores/s.Cores)
	}
	if s.Memory > 0 {
		times = min(times, int(room.Memory/s.Memory))
	}
	if one.GPUs > 0 {
		times = min(times, room.GPUs*max(1, one.PerGPU)/one.GPUs)
	}
	return times
}

// Seats is how many members can have their whole share at once, given what a block has of each host.
// A share that no host has room for can still be had as several workers.
func (s Share) Seats(hosts []Size) (seats int) {
	var all Size
	for _, host := range hosts {
		seats, all = seats+s.TimesInto(host), all.Plus(host)
	}
	if seats == 0 {
		return s.TimesInto(all)
	}
	return min(seats, MaxAmount)
}

func (s Share) String() string {
	var caps []string
	if s.Cores > 0 {
		caps = append(caps, Count(s.Cores, "core"))
	}
	if s.Memory > 0 {
		caps = append(caps, s.Memory.String()+" of memory")
	}
	if s.GPUs != nil {
		caps = append(caps, s.GPUs.Words())
	}
	if caps == nil {
		return "whatever is free"
	}
	return english.WordSeries(caps, "and")
}

// Plus adds two sizes.
func (s Size) Plus(more Size) Size {
	return Size{s.Cores + more.Cores, s.Memory + more.Memory, s.GPUs + more.GPUs, s.Bandwidth + more.Bandwidth}
}

// Times multiplies a size.
func (s Size) Times(n int) Size {
	return Size{s.Cores * n, s.Memory * Bytes(n), s.GPUs * n, s.Bandwidth * Bandwidth(n)}
}

// SizesHeld gives what some holds have of each of their hosts.
func (inv *Inventory) SizesHeld(holds []Hold) map[ID]Size {
	sizes := map[ID]Size{}
	for _, h := range holds {
		for id := range h.Hosts.All() {
			host := inv.Host(id)
			size := host.Size
			if h.Instances > 0 {
				size = h.Size
				size.Memory = host.Node.MemoryOf(h.Size)
			}
			sizes[id] = sizes[id].Plus(size.Times(max(1, h.Instances)))
		}
	}
	return sizes
}

// IsBlock reports whether the community's members book inside it. Its application is then theirs, and it runs nothing itself.
func (d *Details) IsBlock() bool { return d.Each != nil }

// HasProgram reports whether an application or a script is named.
func (d *Details) HasProgram() bool { return d.Application != "" || d.Run.Script != "" }

// NeedsAccepting reports whether its owner has written any of what would run, which nobody else should run unseen.
func (d *Details) NeedsAccepting() bool { return d.Run.HasMembersCode() || len(d.Run.Parameters) > 0 }

// ProgramDigest changes with anything that would run.
func (d *Details) ProgramDigest() string {
	encoded, _ := json.Marshal([]any{d.Application, d.Run}) // They are plain values.
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

// OwnPart is what a booking takes of its owner's own quotas. Of a block, that is what one member can use.
func (u *Use) OwnPart() *Use {
	if u.Each == nil {
		return u
	}
	own, one := *u, u.Each.Instance()
	if u.Each.Cores > 0 {
		own.Cores = min(u.Cores, one.Cores)
	}
	gpus := float64(u.GPUs)
	if u.Each.GPUs != nil {
		own.GPUs, gpus = min(u.GPUs, one.GPUs), min(gpus, float64(one.GPUCount()))
	}
	if u.Cores > 0 {
		own.Cost = Credits(float64(u.Cost) * max(float64(own.Cores)/float64(u.Cores), gpus/float64(max(1, u.GPUs))))
	}
	return &own
}

// Inside gives the little federation that a block's members book: its hosts, each as large as what it holds there, and its pools.
// Where members share GPUs, each part of one counts as a GPU. The rules that the block has already met are left out.
func (inv *Inventory) Inside(block *Booking) *Inventory {
	holds := block.Current()
	sizes := inv.SizesHeld(holds)
	hosts := inv.Hosts(HostsHeld(holds))
	for i := range hosts {
		host := &hosts[i]
		host.Size, host.NUMANodes = sizes[host.ID], 0
		host.GPUs *= max(1, block.Each.PerGPU())
	}
	var pools []Pool
	for _, pool := range inv.Pools {
		if pool.Size = block.Pools[pool.Name]; pool.Size > 0 {
			pool.Rules = PoolRules{Training: pool.Rules.Training, Contact: pool.Rules.Contact}
			pools = append(pools, pool)
		}
	}
	sites := slices.Clone(inv.Sites)
	for i := range sites {
		at := &sites[i]
		at.Settings.Lending, at.Settings.Headroom, at.Settings.Overcommit, at.Rules = Lending{}, HeadroomSettings{}, 0, nil
	}
	// The hosts keep what their clusters said of them, which would be worked out wrongly from their new sizes.
	inside := NewInventory(sites, hosts, pools)
	for i := range sites {
		sites[i].Rules = inv.Sites[i].Rules
	}
	inside.Tiers, inside.Datasets, inside.Images, inside.Applications, inside.Ahead = inv.Tiers, inv.Datasets, inv.Images, inv.Applications, MaxAhead
	return inside
}
