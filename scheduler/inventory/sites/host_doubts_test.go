package sites_test

import (
	"os"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func sample(name string) string { return string(must.Get(os.ReadFile("testdata/" + name))) }

func TestWhatASheetCouldMeanInTwoWaysIsQuestionedByRow(t *testing.T) {
	w := schedulertest.New(t, "sites: [{name: east}]")
	for file, wanted := range map[string][]string{
		sample("hosts-thousands.csv"):                                            {"row 2, memory", "1536 or 1.536", "row 3, memory", "131072 or 131.072"},
		sample("hosts-total.csv"):                                                {"row 4, name: Total could be a host, or a row that sums up"},
		sample("hosts-dash-range.csv"):                                           {"row 2, name: c01-c08 could be 8 hosts or one: write c[01-08] for the range, or c[01]-c08"},
		"name,cores,memory\nc[1-4],32,1GiB\nCluster,128,4GiB":                    {"row 3, name: Cluster could be a host"},
		"name;cores;memory\nc1;32;1GiB\nSous-total;32;1GiB\nGesamtsumme;32;1GiB": {"row 3, name: Sous-total could be", "row 4, name: Gesamtsumme could be"},
		"NODELIST|CPUS|SOCKETS|CORES|MEMORY (MB)\nn1|64|2|32|256000":             {"those of a host or of each socket"},
		"name,cores,memory\nc01-c08.example.org,32,1GiB":                         {"write c[01-08].example.org for the range, or c[01]-c08.example.org for one"},
		"name;cores;memory;network\nc1;32;1GiB;1.000 Mb/s":                       {"row 2, network", "1000 or 1.000"},
		"name,cores,memory\nc1,32,\"131,072 MB\"\nc01-08,1,1GB":                  {"131072 or 131.072", "row 3, name: c01-08 could be 8 hosts"},
	} {
		_, err := importHosts(t, w, "east", file, true)
		for _, want := range wanted {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", file, err, want)
			}
		}
	}
}

func TestSheetsFromOtherProgramsAreRead(t *testing.T) {
	for file, want := range map[string]string{
		sample("hosts-netbox.csv"):                        "vm1,32,125000MiB,",
		"Host;CPUs;RAM GiB\nc1;32;1 536":                  "c1,32,1536GiB,",
		"HOSTNAMES|CPUS|SOCKETS|MEMORY (GB)\nc1|64|2|256": "c1,64,256GB,",
		"node,cpu_cores,mem_gb\nc1,32,256":                "c1,32,256GB,",
		"name;cores;memory\nc1;32;1,5 TiB":                "c1,32,1536GiB,",
		"name;cores;memory\nc1;32;1.048.576 MiB":          "c1,32,1TiB,",
		"name,cores,memory\nc[01]-c08,010,1.125 TiB":      "c01-c08,10,1152GiB,",
		"name,cores,memory\na1,1,1GB\na2,1,1GB\nb,2,2GB":  "b,2,2GB,",
	} {
		w := schedulertest.New(t, "sites: [{name: east}]")
		_, err := importHosts(t, w, "east", file, true)
		exported := exportHosts(t, w, "east")
		if err != nil || !strings.Contains(exported, "\n"+want) {
			t.Errorf("%q: got %v and\n%s", file, err, exported)
		}
		if _, err := importHosts(t, w, "east", exported, true); err != nil {
			t.Errorf("its export is refused: %v", err)
		}
	}
}

func TestARangeWithoutBracketsIsQuestionedInFilesAndOnPages(t *testing.T) {
	w := schedulertest.New(t, "sites: [{name: east}]")
	spec := sites.HostsSpec{Names: []string{"c01-c08"}, Cores: "1", Memory: "1GiB"}
	for _, err := range []error{
		must.ErrorOf(w.TryApply("sites: [{name: east, hosts: [{names: c01-c08, cores: 1, memory: 1GiB}]}]")),
		must.ErrorOf(w.Sites().AddHosts(t.Context(), models.System(), "east", spec)),
	} {
		if err == nil || !strings.Contains(err.Error(), "could be 8 hosts or one") {
			t.Errorf("got %v", err)
		}
	}
}
