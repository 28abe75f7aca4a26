//go:build full

package disks

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func TestWhatQEMUReallyWrites(t *testing.T) {
	const size = 3<<20 + 512
	folder := t.TempDir()
	made := func(line string) []byte {
		_ = os.Remove(filepath.Join(folder, "out"))
		cmd := exec.CommandContext(t.Context(), "qemu-img", strings.Fields(line)...)
		cmd.Dir = folder
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("qemu-img %s: %v: %s", line, err, output)
		}
		file, _ := os.ReadFile(filepath.Join(folder, "out"))
		return file
	}
	for name, content := range map[string][]byte{"in": diskstest.Raw("in", size), "ours": diskstest.QCOW2("ours")} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	made("check ours")
	lines := []string{"create -f qcow2 out 3146240", "create -f qcow2 -o preallocation=metadata out 3146240"}
	for _, options := range []string{"", "-c", "-c -o compression_type=zstd", "-o compat=0.10", "-o extended_l2=on", "-o cluster_size=512", "-o cluster_size=2M"} {
		lines = append(lines, "convert -O qcow2 "+options+" in out")
	}
	for _, line := range lines {
		file := made(line)
		if format, diskSize, err := inspect(bytes.NewReader(file), int64(len(file))); err != nil || format != models.QCOW2 || diskSize != size {
			t.Errorf("%s: %s of %d, %v", line, format, diskSize, err)
		}
		_, _, err := inspect(bytes.NewReader(file), int64(len(file)*3/4))
		expectRefused(t, err, "cut short")
	}
	for line, want := range map[string]string{
		"create -f qcow2 -b in -F raw out": "backing file", "create -f qcow2 -o data_file=data out 1M": "external file",
		"create -f qcow2 --object secret,id=s,data=word -o encrypt.format=aes,encrypt.key-secret=s out 1M": "encrypted",
		"convert -O vmdk in out": "VMDK", "convert -O vpc in out": "VHD", "convert -O vpc -o subformat=fixed in out": "VHD",
		"convert -O vhdx in out": "VHDX", "convert -O vdi in out": "VDI", "convert -O qed in out": "QED", "convert -O qcow in out": "qcow version 1",
	} {
		file := made(line)
		_, _, err := inspect(bytes.NewReader(file), int64(len(file)))
		expectRefused(t, err, want)
	}
}
