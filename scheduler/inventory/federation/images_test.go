package federation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "disk.img")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func imageNamed(t *testing.T, w *schedulertest.World, name string) *models.Image {
	return must.Get(w.Calendar.Snapshot(t.Context())).Inventory.ImageNamed(name)
}

func TestOnlyOtherContentMakesANewVersion(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for i, step := range []struct{ label, want string }{{"a", "tiny@1"}, {"a", "tiny@1"}, {"b", "tiny@2"}, {"a", "tiny@3"}} {
		disk := diskstest.QCOW2(step.label)
		v := w.AddImage("tiny", disk, "licence: solver", "classes: 16c-64GiB", "login: debian", "community: physics")
		if v.String() != step.want || v.Digest != diskstest.Digest(disk) || v.Format != models.QCOW2 || v.DiskSize != models.MiB {
			t.Errorf("step %d gave %+v, want %s", i, v, step.want)
		}
	}
	if files := must.Get(os.ReadDir(w.Disks.Path)); len(files) != 2 {
		t.Errorf("two contents are stored as %v", files)
	}
}

func TestAFaultyImageAppliesNothingAndLeavesNoFile(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	good := fileWith(t, diskstest.QCOW2("good"))
	for entry, want := range map[string]string{
		"":                          "images[1].source: this is needed",
		"source: missing.qcow2":     "images[1].source: missing.qcow2 cannot be read",
		"source: " + t.TempDir():    "is a folder",
		"source: ftp://127.0.0.1/x": "write a whole address",
		"source: " + fileWith(t, diskstest.QCOW2("")[:20000]):      "cut short",
		"source: " + good + ", sha256: " + strings.Repeat("0", 64): "the file's SHA-256 is",
		"source: " + good + ", sha256: abc":                        "images[1].sha256",
		"source: " + good + ", licence: wind-tunnel":               "choose from solver",
		"source: " + good + ", classes: [big]":                     `there is no class "big"`,
		"source: " + good + ", community: optics":                  `there is no community "optics"`,
		"source: " + good + ", login: 'a b'":                       "images[1].login",
	} {
		_, err := w.TryApply(fmt.Sprintf("images:\n- {name: good, source: %s}\n- {name: bad, %s}", good, entry))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "f.yaml:3: ") {
			t.Errorf("%s: got %v, want %q on line 3", entry, err, want)
		}
		if files := must.Get(os.ReadDir(w.Disks.Path)); len(files) != 0 || imageNamed(t, w, "good") != nil {
			t.Fatalf("%s: left %v", entry, files)
		}
	}
}

func TestTheFileCannotPublishAPrivateImage(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	w.AddImage("ours", diskstest.QCOW2("a"), "community: physics")
	if _, err := w.TryApply("images: [{name: ours, source: " + fileWith(t, diskstest.QCOW2("b")) + "}]"); err == nil || imageNamed(t, w, "ours").CommunityID == 0 {
		t.Errorf("got %v, and the image is %+v", err, imageNamed(t, w, "ours"))
	}
}

func TestALicenceThatAnImageCarriesCannotBeRemoved(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	w.AddImage("tiny", diskstest.QCOW2("a"), "licence: solver")
	if _, err := w.Pools().Remove(t.Context(), models.System(), "solver"); err == nil || !strings.Contains(err.Error(), "an image carries") {
		t.Errorf("got %v", err)
	}
}

func TestTheFileFreezesAVersion(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	const file = "communities: [{name: optics, contracts: [{name: lenses, %s}]}]"
	w.AddImage("tiny", diskstest.QCOW2("a"))
	w.AddImage("theirs", diskstest.QCOW2("c"), "community: biology")
	w.Apply(fmt.Sprintf(file, "frozen_images: tiny"))
	w.AddImage("tiny", diskstest.QCOW2("b"))
	schedulertest.WantChanges(t, w.Apply(fmt.Sprintf(file, "frozen_images: tiny")))
	schedulertest.WantChanges(t, w.Apply(fmt.Sprintf(file, "")))
	if got := imageNamed(t, w, "tiny").VersionFor(must.Get(w.Store.ContractNamed(t.Context(), "lenses")).ID); got.Number != 1 {
		t.Errorf("the contract gets %s", got)
	}
	for _, wrong := range []string{"theirs", "tiny@3", "[tiny@1, tiny@2]"} {
		if _, err := w.TryApply(fmt.Sprintf(file, "frozen_images: "+wrong)); err == nil || !strings.Contains(err.Error(), "frozen_images[") {
			t.Errorf("%s: got %v", wrong, err)
		}
	}
	schedulertest.WantChanges(t, w.Apply(fmt.Sprintf(file, "frozen_images: [tiny@2]")), "Froze tiny@2 in contract lenses")
	schedulertest.WantChanges(t, w.Apply(fmt.Sprintf(file, "frozen_images: []")), "Unfroze tiny@2 in contract lenses")
}
