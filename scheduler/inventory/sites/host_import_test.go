package sites_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func importHosts(t *testing.T, w *schedulertest.World, site, text string, keep bool) (*display.Import, error) {
	return w.Sites().ImportHosts(t.Context(), models.System(), site, strings.NewReader(text), func(*display.Import) bool { return keep })
}

func exportHosts(t *testing.T, w *schedulertest.World, site string) string {
	var file strings.Builder
	must.OK(t, must.Get(w.Sites().ExportHosts(t.Context(), models.System(), site)).WritePlain(&file))
	return file.String()
}

func TestAnImportOfHostsDoesWhatItsPreviewSaid(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	must.Get(w.Sites().RemoveHosts(t.Context(), models.System(), "north", "n08"))
	const file = "name,cores,memory,rack\nn[01-02],32,128GiB,a\nG1,64,1TiB,b\nx1,8,16000MiB,c\nn08,8,16000MiB,c\n"
	before := exportHosts(t, w, "north")
	want := &display.Import{Unchanged: 2, Ignored: []string{"rack"}, Changes: []display.ImportChange{
		{Count: 1, Who: "g1", What: "memory from 512GiB to 1TiB"},
		{New: true, Count: 2, Who: "x1,n08", What: "8 cores, 16000MiB"},
	}}
	for _, want.Applied = range []bool{false, true} {
		if got := must.Get(importHosts(t, w, "north", file, want.Applied)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if changed := exportHosts(t, w, "north") != before; changed != want.Applied {
			t.Errorf("changed: %t, accepted: %t", changed, want.Applied)
		}
	}
	if after := exportHosts(t, w, "north"); !strings.Contains(after, "\ng1,64,1TiB,4,A100,") || !strings.Contains(after, "\nn08,8,16000MiB,0,") {
		t.Errorf("a column that the file lacks must stay, and a retired host come back:\n%s", after)
	}
}

func TestOurOwnExportOfHostsChangesNothing(t *testing.T) {
	w := schedulertest.New(t, `
sites:
  - name: a
    driver: manual
    hosts:
      - {names: 'b,a[9-10]', cores: 8, memory: 16001MiB, gpus: 1, gpu_model: "=cmd|x", cpu_model: "Xeon® \"Gold\", 2;3", speed: 1.125,
         network: 2500Mb/s, fabric: "@ib", subnet: "'-4", numa_nodes: 2, labels: [+ssd, big]}
  - {name: b, driver: manual}`)
	file := exportHosts(t, w, "a")
	const hardware = `,8,16001MiB,1,'=cmd|x,"Xeon® ""Gold"", 2;3",1.125,2500Mb/s,'@ib,''-4,2,'+ssd big` + "\n"
	if want := "name,cores,memory,gpus,gpu_model,cpu_model,speed,network,fabric,subnet,numa_nodes,labels\na10" + hardware + "a9" + hardware + "b" + hardware; file != want {
		t.Errorf("got\n%swant\n%s", file, want)
	}
	if again := must.Get(importHosts(t, w, "a", file, true)); again.Applied || again.Unchanged != 3 {
		t.Errorf("imported again: %+v", again)
	}
	must.Get(importHosts(t, w, "b", file, true))
	if exportHosts(t, w, "b") != file {
		t.Errorf("another site got\n%s", exportHosts(t, w, "b"))
	}
}

func TestEveryFaultOfAnImportIsListedAndNothingChanges(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	before := exportHosts(t, w, "south")
	_, err := importHosts(t, w, "south", "Our hosts\nname;cores;memory\ngood;1;1GiB\na;0;1,500GiB\nb;4;128\n\nGOOD;1;1GiB\nnode 1;x;16G\n;1;1GiB\nc\xE9;1;1GiB\nd[1-99999];1;1GiB\n", true)
	invalid, _ := errors.AsType[models.Invalid](err)
	want := [][2]string{
		{"row 4, memory", "1500 or 1.500"}, {"row 4, cores", "whole number"}, {"row 5, memory", "the unit is missing"},
		{"row 7, name", "good is in row 3 too"}, {"row 8, name", "without spaces"}, {"row 8, cores", "whole number"}, {"row 8, memory", "decimal or binary"},
		{"row 9, name", "name at least one host"}, {"row 10, name", "not UTF-8"}, {"row 11, name", "at most 100000 hosts"},
	}
	if len(invalid) != len(want) || exportHosts(t, w, "south") != before {
		t.Fatalf("got %v", err)
	}
	for i, fault := range invalid {
		if fault.Field != want[i][0] || !strings.Contains(fault.Message, want[i][1]) {
			t.Errorf("got %v, want %v", fault, want[i])
		}
	}
}

func TestAnImportChangesLibvirtHostsButAddsNone(t *testing.T) {
	w := schedulertest.New(t, "sites: [{name: cloud, driver: libvirt, hosts: [{names: v1, cores: 8, memory: 8GiB, uri: 'qemu:///system'}]}]")
	if _, err := importHosts(t, w, "cloud", "name,cores,memory\nv2,8,8GiB", true); err == nil || !strings.Contains(err.Error(), "needs an address") {
		t.Errorf("a new host: %v", err)
	}
	must.Get(importHosts(t, w, "cloud", "name,cores,memory\nv1,16,8GiB", true))
	if host := must.Get(w.Store.HostsAt(t.Context(), 1))[0]; host.Cores != 16 || host.Settings.URI != "qemu:///system" {
		t.Errorf("the host is %+v", host)
	}
}
