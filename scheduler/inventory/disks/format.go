package disks

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/berth-portal/berth/models"
)

const sector = 512

// signature is how a file that is no qcow2 or raw disk gives itself away.
type signature struct {
	// at counts from the end if it is negative.
	at         int64
	magic      string
	what, mend string
}

func convertFrom(format string) string {
	return "convert it with qemu-img convert -f " + format + " -O qcow2 FILE disk.qcow2"
}

func unpackWith(command string) string { return "unpack it with " + command + ", and send the disk" }

func signatures() []signature {
	return []signature{
		{0, "KDMV", "a VMDK disk", convertFrom("vmdk")},
		{0, "COWD", "a VMDK disk", convertFrom("vmdk")},
		{0, "# Disk DescriptorFile", "a VMDK descriptor", convertFrom("vmdk")},
		{0, "conectix", "a VHD disk", convertFrom("vpc")},
		{-sector, "conectix", "a VHD disk", convertFrom("vpc")},
		{0, "vhdxfile", "a VHDX disk", convertFrom("vhdx")},
		{64, "\x7f\x10\xda\xbe", "a VDI disk", convertFrom("vdi")},
		{0, "QED\x00", "a QED disk", convertFrom("qed")},
		{0, "WithoutFreeSpace", "a Parallels disk", convertFrom("parallels")},
		{0, "WithouFreSpacExt", "a Parallels disk", convertFrom("parallels")},
		{-sector, "koly", "a DMG disk", convertFrom("dmg")},
		{0, "LUKS\xba\xbe", "an encrypted LUKS volume", "decrypt it with qemu-img convert, since hosts have no key"},
		{0, "\x1f\x8b\x08", "compressed with gzip", unpackWith("gunzip")},
		{0, "\xfd7zXZ\x00", "compressed with xz", unpackWith("unxz")},
		{0, "\x28\xb5\x2f\xfd", "compressed with zstd", unpackWith("unzstd")},
		{0, "BZh", "compressed with bzip2", unpackWith("bunzip2")},
		{0, "PK\x03\x04", "a zip archive", unpackWith("unzip")},
		{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", unpackWith("7z x")},
		{257, "ustar", "a tar archive or an OVA", unpackWith("tar -xf")},
		{0, "\x7fELF", "a program or a kernel", sendADisk},
		{0, "%PDF-", "a PDF document", sendADisk},
		{0, "\x89PNG", "a picture", sendADisk},
	}
}

const sendADisk = "send a virtual machine's disk, as qcow2 or raw"

// inspect gives a file's format and the size of its disk. It never runs qemu-img, which would follow what the file names.
func inspect(file io.ReaderAt, size int64) (models.ImageFormat, models.Bytes, error) {
	if size == 0 {
		return "", 0, refuse("the file is empty: %s", sendADisk)
	}
	head, tail := make([]byte, min(size, 8*sector)), make([]byte, min(size, sector))
	if _, err := file.ReadAt(head, 0); err != nil {
		return "", 0, err
	}
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return "", 0, err
	}
	if bytes.HasPrefix(head, []byte(qcowMagic)) {
		diskSize, err := inspectQCOW2(file, uint64(size))
		return models.QCOW2, models.Bytes(diskSize), err
	}
	for _, s := range signatures() {
		where := tail
		if s.at >= 0 {
			where = head[min(s.at, int64(len(head))):]
		}
		if bytes.HasPrefix(where, []byte(s.magic)) {
			return "", 0, refuse("the file is %s, not qcow2 or raw: %s", s.what, s.mend)
		}
	}
	return models.Raw, models.Bytes(size), inspectRaw(head, size)
}

// inspectRaw can only rule things out, since any whole number of sectors is a disk.
func inspectRaw(head []byte, size int64) error {
	switch kind := http.DetectContentType(head); {
	case strings.HasPrefix(kind, "text/html"):
		return refuse("the file is an HTML page, not a disk: use the address of the download itself, which needs no sign-in")
	case strings.HasPrefix(kind, "text/") && !slices.ContainsFunc(head, notText):
		return refuse("the file is text, not a disk: %s", sendADisk)
	case size%sector != 0:
		return refuse("the file is not qcow2, and its %d bytes are not the whole sectors of a raw disk: if it was cut short, send it again; otherwise convert it with qemu-img convert -O qcow2", size)
	}
	if end := partitionsEnd(head); end > uint64(size/sector) {
		return cutShort(uint64(size), end*sector)
	}
	return nil
}

func notText(b byte) bool { return b == 0xff || b < ' ' && !unicode.IsSpace(rune(b)) }

// partitionsEnd is the sectors that a GPT or MBR says the disk has at least, or zero if there is neither.
func partitionsEnd(head []byte) (end uint64) {
	le := binary.LittleEndian
	if len(head) >= 2*sector && bytes.HasPrefix(head[sector:], []byte("EFI PART")) {
		return le.Uint64(head[sector+32:]) + 1 // where the second copy of the table is
	}
	if !bytes.HasPrefix(head[510:], []byte("\x55\xaa")) {
		return 0
	}
	for entry := range slices.Chunk(head[446:510], 16) {
		const protective = 0xee
		status, kind := entry[0], entry[4]
		if status&0x7f != 0 {
			return 0 // These bytes are boot code, and no table.
		} else if kind != 0 && kind != protective {
			end = max(end, uint64(le.Uint32(entry[8:]))+uint64(le.Uint32(entry[12:])))
		}
	}
	return end
}

func cutShort(size, needed uint64) error {
	return refuse("the file was cut short: it has %d bytes, and its own tables need at least %d. Copy or download it again", size, needed)
}
