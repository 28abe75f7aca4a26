//go:build full

package libvirt_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

func TestStagerContract(t *testing.T) {
	h := libvirttest.Start(t, "h1")
	for _, format := range []models.ImageFormat{models.QCOW2, models.Raw} {
		b := emptyBed(t, libvirttest.Sector(t, format), h)
		sitetest.RunStager(t, sitetest.StagerSubject{
			Open: func() site.Stager { return b.driver }, Copy: b.copy(0), Content: b.image.Content,
			Whole:  func() int { return count(h.Files(), ".verified") },
			Traces: func() int { return len(h.Files()) },
		})
	}
}

func TestACopyIsSentOnceAndKeptWhileAGuestUsesIt(t *testing.T) {
	b := sectorBed(t, "h1")
	_, err := b.driver.Stage(t.Context(), b.copy(0), iotest.ErrReader(errors.New("it was read again")))
	must.OK(b, err)
	b.boot()
	if err := b.driver.Unstage(t.Context(), b.copy(0), true); err == nil {
		t.Fatal("it was taken from under the guest")
	}
	b.stop()
	must.OK(b, b.driver.Unstage(t.Context(), b.copy(0), true))
}

func TestAFullDisk(t *testing.T) {
	b := emptyBed(t, libvirttest.Sector(t, models.Raw), libvirttest.StartSmall(t, "h1", 512*models.KiB))
	if err := b.stage(0); !errors.Is(err, site.ErrNoSpace) || len(b.hosts[0].Files()) > 0 {
		t.Fatalf("%v, leaving %q", err, b.hosts[0].Files())
	}
}

// halfway does something when it is read, and is empty.
type halfway func()

func (h halfway) Read([]byte) (int, error) {
	h()
	return 0, io.EOF
}

func (b *bed) stageWith(ctx context.Context, event halfway) error {
	half := len(b.image.Content) / 2
	_, err := b.driver.Stage(ctx, b.copy(0), io.MultiReader(bytes.NewReader(b.image.Content[:half]), event, bytes.NewReader(b.image.Content[half:])))
	return err
}

func TestAnInterruptedTransferEndsAndDoesNotCount(t *testing.T) {
	b := emptyBed(t, libvirttest.Sector(t, models.Raw), libvirttest.Start(t, "h1"))
	expectNone := func() {
		t.Helper()
		if digests := b.survey().Hosts[0].Digests; digests == nil || len(digests) > 0 {
			t.Fatalf("the host is said to hold %#v", digests)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := b.stageWith(ctx, func() { cancel(); <-t.Context().Done() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("called off while its content stalls: %v", err)
	}
	expectNone()

	thaw := make(chan func(), 1)
	b.driver.Patience = time.Second
	b.expectIn(fmt.Sprint(b.stageWith(t.Context(), func() { thaw <- b.hosts[0].Freeze() })), "does not answer")
	(<-thaw)()
	b.driver.Patience = 0
	expectNone()

	must.OK(b, b.stage(0))
	b.boot()
}

func TestARawImageIsNeverTakenForWhatItLooksLike(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disk")
	if output, err := exec.CommandContext(t.Context(), "qemu-img", "create", "-u", "-f", "qcow2", "-b", path+".other", "-F", "raw", path, "1M").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	size := models.Bytes(len(content))
	version := models.ImageVersion{Format: models.Raw, Size: size, DiskSize: size, Digest: fmt.Sprintf("%x", sha256.Sum256(content))}
	b := newBed(t, libvirttest.Image{Content: content, Version: version}, "h1")
	h := b.hosts[0]
	h.Virsh("pool-refresh", "default")
	volume := h.Virsh("vol-dumpxml", "--pool", "default", h.Files()[0])
	b.expectIn(volume, ".base", "<format type='raw'/>")
	b.settings().ReadyText = ""
	if domain := h.Virsh("dumpxml", b.boot().Machines[0].Name); strings.Contains(volume+domain, ".other") {
		t.Fatalf("the backing file was followed:\n%s\n%s", volume, domain)
	}
}
