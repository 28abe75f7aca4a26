package disks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

// A patch on a sound file gets much further into its tables than a file that is all the fuzzer's.
func FuzzADiskIsRefusedOrStandsAlone(f *testing.F) {
	f.Add(uint16(0), []byte(qcowMagic), uint16(6*diskstest.Cluster))
	f.Add(uint16(8), []byte{0, 0, 0, 0, 0, 0, 1, 0}, uint16(6*diskstest.Cluster))
	f.Add(uint16(4*diskstest.Cluster), []byte{0x7f, 0xff, 0xff}, uint16(6*diskstest.Cluster))
	f.Add(uint16(0), append(make([]byte, 510), "\x55\xaaEFI PART"...), uint16(1024))
	f.Fuzz(func(t *testing.T, at uint16, patch []byte, length uint16) {
		file := diskstest.QCOW2("fuzz")
		copy(file[int(at)%len(file):], patch)
		file = file[:min(len(file), int(length))]
		switch format, size, err := inspect(bytes.NewReader(file), int64(len(file))); {
		case err != nil && !errors.As(err, new(Refused)):
			t.Errorf("it was not refused, but: %v", err)
		case err != nil:
		case size <= 0 || uint64(size) > maxDiskSize || bytes.HasPrefix(file, []byte(qcowMagic)) != (format == models.QCOW2):
			t.Errorf("it passed as %s of %d bytes", format, size)
		case format == models.QCOW2 && (binary.BigEndian.Uint64(file[8:]) != 0 || file[7] == 3 && file[79]&dataFileBit != 0):
			t.Error("it passed, and names another file")
		}
	})
}

func FuzzAnAddressThatPassesIsUnderTheList(f *testing.F) {
	for _, rest := range []string{"/public/a.qcow2", ":443/public/%2e%2e/b", "/publication", "@other.example.org/public/", "/public/?x=/../"} {
		f.Add("https://images.example.org" + rest)
	}
	sources, err := ParseSources("https://images.example.org/public/")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if sources.Check(text) != nil {
			return
		}
		address, err := url.Parse(text)
		if err != nil || address.Scheme != "https" || strings.ToLower(address.Hostname()) != "images.example.org" || !strings.HasPrefix(path.Clean(address.Path)+"/", "/public/") {
			t.Errorf("%q passed", text)
		}
	})
}
