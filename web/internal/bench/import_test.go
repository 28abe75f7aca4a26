//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// Each figure is a whole run of berth admin import-hosts.
func TestImport(t *testing.T) {
	const hosts = 10_000
	// Neighbours differ, so that no two can be stored by one statement.
	rows := func(memory int) (all [][]any) {
		all = append(all, []any{"name", "cores", "memory", "cpu_model", "labels"})
		for i := range hosts {
			all = append(all, []any{fmt.Sprintf("h%05d", i), 16 + 16*(i%4), fmt.Sprint(memory+i%5, "GiB"), "EPYC 9354", "ssd"})
		}
		return all
	}
	onBoth(t, func(t *testing.T, database string, shared bool) {
		in := apptest.Install(t, shared)
		in.Admin("sites: [{name: a, driver: manual}, {name: b, driver: manual}]", "apply", "-")
		for _, c := range []struct{ what, site, file, want string }{
			{"new, from CSV", "a", asCSV(rows(128)), "Added 10000 hosts"},
			{"all changed, from CSV", "a", asCSV(rows(256)), "changed 10000"},
			{"new, from xlsx", "b", asWorkbook(rows(128)), "Added 10000 hosts"},
		} {
			var took timings
			var said string
			took.time(func() { said = in.Admin(c.file, "import-hosts", "--site", c.site, "-") })
			if !strings.Contains(said, c.want) {
				t.Fatalf("%s: %s", c.what, said)
			}
			report(t, fmt.Sprintf("Import of 10,000 hosts, %s, %s", c.what, database), took.mean().String(), "5 s")
		}
	})
}

func asCSV(rows [][]any) string {
	var file strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&file, "%v,%v,%v,%v,%v\n", row...)
	}
	return file.String()
}

func asWorkbook(rows [][]any) string {
	book := excelize.NewFile()
	for i := range rows {
		must.Get(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]))
	}
	return must.Get(book.WriteToBuffer()).String()
}
