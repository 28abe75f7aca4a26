package survey_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/workers/survey/surveytest"
)

// mountingSite has some folders on v3. Its host v1 does not answer, and v2 has lost its storage.
type mountingSite struct {
	*surveytest.Site
	folders []string
}

func (s *mountingSite) Folders(_ context.Context, _ models.Site, host models.Host, paths []string) ([]string, error) {
	if host.Name == "v1" {
		return nil, errors.New("timed out")
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return host.Name == "v2" || !slices.Contains(s.folders, path) }), nil
}

func TestACloudIsNotOfferedForAReplicaThatIsNoFolder(t *testing.T) {
	w := newWorld(t, "")
	virt := &mountingSite{Site: new(surveytest.Site), folders: []string{"/data/maps"}}
	w.Survey.Drivers[models.DriverLibvirt] = virt
	w.Apply(`sites: [{name: virt, driver: libvirt, libvirt: {share_data: true}, hosts: [{names: "v[1-3]", cores: 4, memory: 8GiB, uri: "qemu+ssh://{host}/system"}]}]`)
	w.run(0)
	expectOffered := func(dataset string, want bool) {
		t.Helper()
		part := models.Part{Site: "virt", Instances: 1, Image: "os", Datasets: []string{dataset}}
		request := models.Request{Start: w.Calendar.Now().Add(models.Day), Duration: models.Hour, Parts: []models.Part{part}}
		_, err := booking.New(w.Store, w.Calendar).Book(w.Context(), w.Actor("member@example.org"), request, "")
		if (err == nil) != want || err != nil && !strings.Contains(err.Error(), "only a folder") {
			t.Fatalf("%s: %v", dataset, err)
		}
	}
	catalogue := func(description string) {
		w.Apply(`datasets:
  - {name: maps, size: 1GB, replicas: [{site: virt, path: /data/maps}]}
  - {name: genome, size: 1GB, description: ` + description + `, replicas: [{site: virt, path: /data/genome}]}`)
	}
	catalogue("One file")
	w.run(0)
	expectOffered("maps", true)
	expectOffered("genome", false)

	catalogue("Still one file")
	expectOffered("genome", false)

	virt.folders = append(virt.folders, "/data/genome")
	w.run(pass)
	expectOffered("genome", true)
}
