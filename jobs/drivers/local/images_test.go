package local

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

func TestStagerContract(t *testing.T) {
	d, content := Driver{Folder: t.TempDir()}, diskstest.QCOW2("tiny")
	c := site.Copy{Site: models.Site{Name: "lab"}, Host: models.Host{Name: "l1"}, Version: models.ImageVersion{Digest: diskstest.Digest(content)}}
	count := func(pattern string) func() int {
		return func() int {
			files, _ := filepath.Glob(filepath.Join(d.Folder, "images/lab/l1", pattern))
			return len(files)
		}
	}
	sitetest.RunStager(t, sitetest.StagerSubject{Open: func() site.Stager { return d }, Copy: c, Content: content, Whole: count(c.Version.Digest), Traces: count("*")})
}

// testImageIsReadable gives the path that the first process was told.
func testImageIsReadable(t *testing.T, d Driver, account string) string {
	content, work := diskstest.QCOW2("tiny"), workOf(`sha256sum "$BERTH_IMAGE"`)
	work.Image, work.Site.Settings.Local.User = &models.ImageVersion{Digest: diskstest.Digest(content)}, account
	for _, slot := range work.Slots {
		if _, err := d.Stage(t.Context(), site.Copy{Site: work.Site, Host: slot.Host, Version: *work.Image}, bytes.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	digest, path, _ := strings.Cut(runUntil(t, d, work, finished).Processes[0].Output, " ")
	if _, err := d.Stop(t.Context(), work); err != nil || digest != work.Image.Digest {
		t.Fatalf("the application printed %q %q; stopping gave %v", digest, path, err)
	}
	return strings.TrimSpace(path)
}

func TestAnApplicationReadsItsHostsCopy(t *testing.T) {
	if _, err := os.Stat(testImageIsReadable(t, Driver{Folder: t.TempDir(), AllowOwnAccount: true}, "")); err != nil {
		t.Errorf("the copy did not stay cached: %v", err)
	}
}
