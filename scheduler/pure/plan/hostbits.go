package plan

import (
	"iter"
	"math/bits"

	"github.com/berth-portal/berth/models"
)

// hostBits is scratch space for combining the hundreds of host sets that
// overlap one span. It takes a set a run at a time, and so a word at a time,
// which the bitset libraries cannot.
type hostBits []uint64

// bitsOf also fixes the size: hosts beyond the set's last are never members.
func bitsOf(set models.HostSet) hostBits {
	if len(set) == 0 {
		return nil
	}
	b := make(hostBits, (set[len(set)-1].To+63)/64)
	for word, mask := range b.masks(set) {
		b[word] |= mask
	}
	return b
}

// masks yields the words that a set touches, with its bits in each.
func (b hostBits) masks(set models.HostSet) iter.Seq2[uint32, uint64] {
	return func(yield func(uint32, uint64) bool) {
		for _, run := range set {
			for from, to := run.From, min(run.To, uint32(len(b))*64); from < to; {
				n := min(to-from, 64-from%64)
				if !yield(from/64, ^uint64(0)>>(64-n)<<(from%64)) {
					return
				}
				from += n
			}
		}
	}
}

// remove takes a set out, and counts the hosts that were there.
func (b hostBits) remove(set models.HostSet) (removed int) {
	for word, mask := range b.masks(set) {
		removed += bits.OnesCount64(b[word] & mask)
		b[word] &^= mask
	}
	return removed
}

// shared counts the hosts that are also in a set.
func (b hostBits) shared(set models.HostSet) (n int) {
	for word, mask := range b.masks(set) {
		n += bits.OnesCount64(b[word] & mask)
	}
	return n
}

func (b hostBits) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

func (b hostBits) set() (set models.HostSet) {
	for i, word := range b {
		for word != 0 {
			skip := bits.TrailingZeros64(word)
			length := bits.TrailingZeros64(^(word >> skip))
			from := uint32(64*i + skip)
			if last := len(set) - 1; last >= 0 && set[last].To == from {
				set[last].To += uint32(length)
			} else {
				set = append(set, models.HostRun{From: from, To: from + uint32(length)})
			}
			word &= ^uint64(0) << (skip + length)
		}
	}
	return set
}
