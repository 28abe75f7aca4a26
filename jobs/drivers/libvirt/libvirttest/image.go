package libvirttest

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

//go:embed image.sh
var imageScript string

// Image is a disk that prints BOOT-OK on its serial port.
type Image struct {
	Path    string
	Content []byte
	Version models.ImageVersion
}

// Sector builds a disk that boots in under a second, and then ignores the power button.
func Sector(t testing.TB, format models.ImageFormat) Image {
	t.Helper()
	disk := make([]byte, models.MiB)
	copy(disk, "\xfa\xfc\x31\xc0\x8e\xd8"+ // cli; cld; xor ax,ax; mov ds,ax
		"\xbe\x17\x7c\xba\xf8\x03"+ // mov si,message; mov dx,0x3f8
		"\xac\x84\xc0\x74\x03"+ // next: lodsb; test al,al; jz halt
		"\xee\xeb\xf8"+ // out dx,al; jmp next
		"\xf4\xeb\xfd"+ // halt: hlt; jmp halt
		"BOOT-OK\r\n")
	copy(disk[510:], "\x55\xaa")
	raw := filepath.Join(t.TempDir(), "disk")
	must.OK(t, os.WriteFile(raw, disk, 0o600))
	return convert(t, raw, format)
}

// Linux builds a disk with Linux and BusyBox, which needs 192 MiB and boots in some seconds. It prints its
// cloud-init seed's meta-data, and sends that to whoever connects to port 22. It runs user data that is a
// script, prints a numbered tick every second, and prints POWER-OFF and obeys when the power button is pressed.
func Linux(t testing.TB, format models.ImageFormat) Image {
	t.Helper()
	raw := filepath.Join(t.TempDir(), "disk")
	run(t, "bash", "-c", imageScript, "image.sh", raw, cacheFolder(t))
	return convert(t, raw, format)
}

func convert(t testing.TB, raw string, format models.ImageFormat) Image {
	t.Helper()
	path := raw + "." + string(format)
	run(t, "qemu-img", "convert", "-f", "raw", "-O", string(format), raw, path)
	disk, err := os.Stat(raw)
	must.OK(t, err)
	content, err := os.ReadFile(path)
	must.OK(t, err)
	digest := sha256.Sum256(content)
	return Image{path, content, models.ImageVersion{
		Image: "tiny", Number: 1, Format: format, Digest: hex.EncodeToString(digest[:]),
		Size: models.Bytes(len(content)), DiskSize: models.Bytes(disk.Size()),
	}}
}
