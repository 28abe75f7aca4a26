package disks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func patched(file []byte, at int, with string) []byte {
	copy(file[at:], with)
	return file
}

func expectRefused(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.As(err, new(Refused)) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func filesIn(f Folder) int {
	files, _ := os.ReadDir(f.Path)
	return len(files)
}

func TestWhatIsRefusedIsNamedAndLeavesNothing(t *testing.T) {
	f := Folder{Path: t.TempDir(), Limit: 32 * models.KiB}
	qcow, blank := func() []byte { return diskstest.QCOW2("a") }, func() []byte { return make([]byte, 4096) }
	mbr := patched(patched(blank(), 510, "\x55\xaa"), 446, "\x80\x00\x00\x00\x83\x00\x00\x00\x01\x00\x00\x00\x10")
	for want, file := range map[string][]byte{
		"is empty":                  nil,
		"larger than 32KiB":         make([]byte, 32<<10+512),
		"whole sectors":             blank()[:4000],
		"need at least 8704":        mbr,
		"need at least 51200":       patched(patched(blank(), 512, "EFI PART"), 544, "\x63"),
		"convert -f vmdk":           patched(blank(), 0, "KDMV"),
		"convert -f vpc":            patched(blank(), 4096-512, "conectix"),
		"gunzip":                    []byte("\x1f\x8b\x08\x00"),
		"unxz":                      []byte("\xfd7zXZ\x00"),
		"HTML page":                 []byte("\n<html>Sign in"),
		"is text":                   bytes.Repeat([]byte("words..\n"), 64),
		"qcow version 1":            patched(qcow(), 7, "\x01"),
		"backing file":              patched(qcow(), 14, "\x02"),
		"encrypted":                 patched(qcow(), 35, "\x02"),
		"external file":             patched(qcow(), 79, "\x04"),
		"data in an external":       patched(qcow(), 104, "\x01\x02\x03\x04\x00\x00\x00\x01x\x00\x00\x00\x00\x00\x00\x00DATA"),
		"QEMU has marked it":        patched(qcow(), 79, "\x02"),
		"Berth does not know":       patched(qcow(), 78, "\x01"),
		"header makes no sense":     patched(qcow(), 23, "\x40"),
		"first table is too small":  patched(qcow(), 28, "\x10"),
		"is missing, or too large":  patched(qcow(), 36, "\xff"),
		"has 20480 bytes, and its ": qcow()[:5*diskstest.Cluster],
	} {
		_, err := f.Receive(t.Context(), bytes.NewReader(file), "")
		expectRefused(t, err, want)
	}
	_, err := f.Receive(t.Context(), io.MultiReader(bytes.NewReader(blank()), iotest.ErrReader(io.ErrUnexpectedEOF)), "")
	expectRefused(t, err, "cut short")
	if n := filesIn(f); n != 0 {
		t.Errorf("%d files are left", n)
	}
}

func TestAnyCutOfAQCOW2IsRefusedAndNoDamagePanics(t *testing.T) {
	whole := diskstest.QCOW2("a")
	for size := 1; size < len(whole); size += 37 {
		_, _, err := inspect(bytes.NewReader(whole[:size]), int64(size))
		expectRefused(t, err, "")
	}
	r := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		file := bytes.Clone(whole)
		binary.BigEndian.PutUint32(file[r.IntN(2)*r.IntN(5)*diskstest.Cluster+4*r.IntN(28):], r.Uint32()>>r.IntN(32))
		if _, _, err := inspect(bytes.NewReader(file), int64(len(file))); err != nil {
			expectRefused(t, err, "")
		}
	}
}

func TestSweepingSparesOnlyWhatIsArrivingOrInUse(t *testing.T) {
	f := Folder{Path: t.TempDir(), Limit: models.MiB}
	arrivals := map[string]*Arrival{}
	for _, label := range []string{"used", "unused", "arriving", "killed"} {
		var err error
		if arrivals[label], err = f.Receive(t.Context(), bytes.NewReader(diskstest.QCOW2(label)), ""); err != nil {
			t.Fatal(err)
		}
	}
	must.OK(t, arrivals["used"].Keep())
	must.OK(t, arrivals["unused"].Keep())
	must.OK(t, arrivals["unused"].lock.Close())
	must.OK(t, arrivals["killed"].lock.Close())
	must.OK(t, os.WriteFile(filepath.Join(f.Path, "README"), nil, 0o600))
	must.OK(t, f.Retire(func(digest string) bool { return digest == arrivals["used"].Digest }))
	must.OK(t, f.Sweep())
	must.OK(t, arrivals["arriving"].Keep())
	if filesIn(f) != 3 || f.Stored(arrivals["used"].Disk) == nil || f.Stored(arrivals["arriving"].Disk) == nil {
		t.Errorf("%d files are left", filesIn(f))
	}
}
