// Package diskstest makes small disks, for tests and the demo. None of them boots.
package diskstest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Raw gives a raw disk of whole sectors, whose bytes depend on the label.
func Raw(label string, size int) []byte {
	sum := sha256.Sum256([]byte(label))
	sum[0], sum[len(sum)-1] = 0, 0 // so that it is no text, and has no signature or partition table
	return bytes.Repeat(sum[:], size/len(sum))
}

// Cluster is the cluster size of what QCOW2 gives.
const Cluster = 4096

// QCOW2 gives a sound qcow2 of a 1 MiB disk. Its clusters are the header, the refcount table, a
// refcount block, the L1 table, an L2 table and one of data, which begins with the label.
func QCOW2(label string) []byte {
	file, be := make([]byte, 6*Cluster), binary.BigEndian
	copy(file, "QFI\xfb")
	for at, value := range map[int]uint32{4: 3, 20: 12, 36: 1, 56: 1, 96: 4, 100: 104} {
		be.PutUint32(file[at:], value)
	}
	const unshared = 1 << 63
	for at, value := range map[int]uint64{
		24: 1 << 20, 40: 3 * Cluster, 48: Cluster,
		Cluster: 2 * Cluster, 3 * Cluster: unshared | 4*Cluster, 4 * Cluster: unshared | 5*Cluster,
	} {
		be.PutUint64(file[at:], value)
	}
	for cluster := range 6 {
		be.PutUint16(file[2*Cluster+2*cluster:], 1)
	}
	copy(file[5*Cluster:], label)
	return file
}

// Digest gives a file's SHA-256 as Berth writes it.
func Digest(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:])
}
