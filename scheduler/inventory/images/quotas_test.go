package images_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type storing struct {
	*schedulertest.World
	t *testing.T
}

func newStoring(t *testing.T, quotas disks.Quotas) storing {
	w := schedulertest.New(t, schedulertest.Federation)
	w.Disks.Quotas = quotas
	return storing{w, t}
}

func (s storing) send(who, image string, content io.Reader) error {
	spec := images.VersionSpec{Spec: images.Spec{Name: image, Community: "physics"}}
	_, _, err := s.Images().AddVersion(s.t.Context(), s.Actor(who+"@example.org"), spec, content)
	return err
}

func (s storing) upload(who, image string, mebibytes int) error {
	return s.send(who, image, bytes.NewReader(diskstest.Raw(image, mebibytes<<20)))
}

func (s storing) wantRefusal(err error, why string) {
	s.t.Helper()
	if !errors.As(err, new(models.Conflict)) || !strings.Contains(err.Error(), why) {
		s.t.Errorf("got %v, want %q", err, why)
	}
}

func TestUploadsStayWithinTheQuotasOfAPersonAndACommunity(t *testing.T) {
	s := newStoring(t, disks.Quotas{Community: 5 * models.MiB, Person: 3 * models.MiB})
	must.Get(0, s.upload("member", "a", 3))
	s.wantRefusal(s.upload("member", "b", 1), "you have used 3 MiB of a storage quota of 3 MiB")
	must.Get(0, s.upload("member", "a", 3)) // It is the latest version already.
	s.wantRefusal(s.upload("member", "a", 2), "you have used")
	must.Get(0, s.upload("lead", "c", 2))
	s.wantRefusal(s.upload("operator", "d", 1), "physics has used 5 MiB")
	if files := must.Get(os.ReadDir(s.Disks.Path)); len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
	must.Get(s.Images().DeleteVersion(t.Context(), s.Actor("member@example.org"), "a@1"))
	must.Get(0, s.upload("member", "b", 3))
}

// meanwhile does something when it is read, and has no content.
type meanwhile func()

func (m meanwhile) Read([]byte) (int, error) {
	m()
	return 0, io.EOF
}

func TestUploadsThatArriveTogetherShareTheQuota(t *testing.T) {
	s := newStoring(t, disks.Quotas{Person: 3 * models.MiB})
	other := meanwhile(func() { must.Get(0, s.upload("member", "b", 2)) })
	s.wantRefusal(s.send("member", "a", io.MultiReader(other, bytes.NewReader(diskstest.Raw("a", 2<<20)))), "you have used 2 MiB")
}

func TestAnUploadOverTheQuotaIsCutOff(t *testing.T) {
	s := newStoring(t, disks.Quotas{Person: models.MiB})
	rest := meanwhile(func() { t.Error("the whole file was read") })
	s.wantRefusal(s.send("member", "a", io.MultiReader(bytes.NewReader(diskstest.Raw("a", 2<<20)), rest)), "does not fit")
}

func TestNoUploadTakesTheFloorOfFreeDisk(t *testing.T) {
	s := newStoring(t, disks.Quotas{Floor: 1 << 60})
	s.wantRefusal(s.upload("operator", "a", 1), "disk is nearly full")
	s.AddImage("from-file", diskstest.QCOW2("a"))
}

func TestACommunityHasAtMostAThousandImages(t *testing.T) {
	s := newStoring(t, disks.Quotas{})
	physics := s.Actor("member@example.org").Communities()[0]
	must.Get(0, s.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		for i := range 999 {
			must.Get(0, tx.SaveImage(t.Context(), &models.Image{Name: fmt.Sprint("emptied", i), CommunityID: physics}))
		}
		return nil
	}))
	must.Get(0, s.upload("member", "a", 1))
	s.wantRefusal(s.upload("member", "b", 1), "at most 1000 images")
}
