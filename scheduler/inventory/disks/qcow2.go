package disks

import (
	"encoding/binary"
	"io"
	"math/bits"
	"slices"

	"github.com/berth-portal/berth/models"
)

// The layout is that of QEMU's "Qcow2 Image File Format".
const (
	qcowMagic = "QFI\xfb"

	corruptBit, dataFileBit, extendedBit, knownBits = 1 << 1, 1 << 2, 1 << 4, 1<<5 - 1
	dataFileExtension                               = 0x44415441
	offsetMask, compressedBit, zeroBit              = 0x00fffffffffffe00, 1 << 62, 1

	// maxTable is QEMU's own limit for the L1 table.
	maxTable    = uint64(32 * models.MiB)
	maxDiskSize = uint64(64 * models.TiB)

	flatten = "make it stand alone with qemu-img convert -O qcow2 FILE whole.qcow2"
)

type qcowHeader struct {
	Magic, Version   uint32
	BackingOffset    uint64
	BackingSize      uint32
	ClusterBits      uint32
	DiskSize         uint64
	Encryption       uint32
	L1Entries        uint32
	L1Offset         uint64
	RefcountOffset   uint64
	RefcountClusters uint32
	Snapshots        uint32
	SnapshotsOffset  uint64
	// The rest is in version 3 only.
	Incompatible uint64
	_, _         uint64
	_, Length    uint32
}

type qcow struct {
	qcowHeader
	file io.ReaderAt
	size uint64
}

// inspectQCOW2 gives the size of the disk, if the file names no other and holds all that its tables point to.
func inspectQCOW2(file io.ReaderAt, size uint64) (uint64, error) {
	q := &qcow{file: file, size: size}
	if err := q.holds(0, uint64(binary.Size(q.qcowHeader))); err != nil {
		return 0, err
	}
	if err := binary.Read(io.NewSectionReader(file, 0, int64(size)), binary.BigEndian, &q.qcowHeader); err != nil {
		return 0, err
	}
	if q.Version == 2 {
		q.Incompatible, q.Length = 0, 72
	}
	for _, check := range []func() error{q.checkHeader, q.checkExtensions, q.checkRefcounts, q.checkClusters} {
		if err := check(); err != nil {
			return 0, err
		}
	}
	return q.DiskSize, nil
}

func (q *qcow) cluster() uint64 { return 1 << q.ClusterBits }

func damaged(what string) error {
	return refuse("the qcow2 is damaged (%s): mend it with qemu-img check -r all, or make it again", what)
}

func namesDataFile() error {
	return refuse("the qcow2 keeps its data in an external file: %s", flatten)
}

func (q *qcow) checkHeader() error {
	switch {
	case q.Version != 2 && q.Version != 3:
		return refuse("the file is qcow version %d, not qcow2: convert it with qemu-img convert -O qcow2", q.Version)
	case q.BackingOffset != 0:
		return refuse("the qcow2 names a backing file: %s", flatten)
	case q.Incompatible&dataFileBit != 0:
		return namesDataFile()
	case q.Encryption != 0:
		return refuse("the qcow2 is encrypted, and hosts have no key: decrypt it with qemu-img convert -O qcow2")
	case q.Incompatible&corruptBit != 0:
		return damaged("QEMU has marked it so")
	case q.Incompatible&^knownBits != 0:
		return refuse("the qcow2 uses a feature that Berth does not know: write it anew with qemu-img convert -O qcow2")
	case q.ClusterBits < 9 || q.ClusterBits > 21 || q.Length < 72 || uint64(q.Length) > q.cluster():
		return damaged("its header makes no sense")
	case q.DiskSize == 0 || q.DiskSize > maxDiskSize:
		return refuse("the qcow2 has a disk of %d bytes: use one of up to %s", q.DiskSize, models.Bytes(maxDiskSize))
	case q.Snapshots > 0:
		return q.holds(q.SnapshotsOffset, 40*uint64(q.Snapshots))
	}
	return nil
}

func (q *qcow) checkExtensions() error {
	first, err := q.read(0, q.cluster())
	if err != nil {
		return err
	}
	for at := uint64(q.Length); at+8 <= q.cluster(); {
		switch binary.BigEndian.Uint32(first[at:]) {
		case 0:
			return nil
		case dataFileExtension:
			return namesDataFile()
		}
		at += 8 + (uint64(binary.BigEndian.Uint32(first[at+4:]))+7)&^7
	}
	return nil
}

func (q *qcow) checkRefcounts() error {
	table, err := q.read(q.RefcountOffset, uint64(q.RefcountClusters)*q.cluster())
	if err != nil {
		return err
	}
	for entry := range slices.Chunk(table, 8) {
		if err := q.holds(binary.BigEndian.Uint64(entry)&^(sector-1), q.cluster()); err != nil {
			return err
		}
	}
	return nil
}

func (q *qcow) checkClusters() error {
	l1, err := q.read(q.L1Offset, 8*uint64(q.L1Entries))
	if err != nil {
		return err
	}
	entrySize := uint64(8)
	if q.Incompatible&extendedBit != 0 {
		entrySize = 16
	}
	perTable := q.cluster() / entrySize * q.cluster()
	if uint64(q.L1Entries)*perTable < q.DiskSize {
		return damaged("its first table is too small for its disk")
	}
	// No two tables share a cluster, which bounds the work by the size of the file.
	room := q.size / q.cluster()
	for i := range uint64(q.L1Entries) {
		offset := binary.BigEndian.Uint64(l1[8*i:]) & offsetMask
		if offset == 0 {
			continue
		}
		if err := q.checkTable(offset, entrySize, i*perTable); err != nil {
			return err
		}
		room--
		if room == 0 {
			return damaged("its tables overlap")
		}
	}
	return nil
}

// checkTable checks the L2 table that maps the guest's disk from an address on.
func (q *qcow) checkTable(offset, entrySize, address uint64) error {
	table, err := q.read(offset, q.cluster())
	for ; err == nil && len(table) > 0 && address < q.DiskSize; table, address = table[entrySize:], address+q.cluster() {
		offset, length := q.extent(table[:entrySize])
		err = q.holds(offset, min(length, q.DiskSize-address))
	}
	return err
}

// extent is the least of the file that an L2 entry needs.
func (q *qcow) extent(entry []byte) (offset, length uint64) {
	word := binary.BigEndian.Uint64(entry)
	switch {
	case word&compressedBit != 0:
		// Its length is told in sectors, of which the last need not be full.
		offsetBits := 62 - (q.ClusterBits - 8)
		offset = word & (1<<offsetBits - 1)
		return offset &^ (sector - 1), word&(compressedBit-1)>>offsetBits*sector + 1
	case len(entry) == 16:
		return word & offsetMask, uint64(bits.Len32(binary.BigEndian.Uint32(entry[12:]))) * q.cluster() / 32
	case word&zeroBit != 0 || word&offsetMask == 0:
		return 0, 0
	}
	return word & offsetMask, q.cluster()
}

func (q *qcow) holds(offset, length uint64) error {
	if length > 0 && (offset > q.size || length > q.size-offset) {
		return cutShort(q.size, offset+length)
	}
	return nil
}

func (q *qcow) read(offset, length uint64) ([]byte, error) {
	if length == 0 || length > maxTable {
		return nil, damaged("a table is missing, or too large")
	}
	if err := q.holds(offset, length); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err := q.file.ReadAt(data, int64(offset))
	return data, err
}
