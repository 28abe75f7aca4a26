package routes_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/views"
)

func (p *portal) expect(role, method, path, form string, status int, texts ...string) *httptest.ResponseRecorder {
	p.t.Helper()
	answer := p.ask(role, method, path, form)
	if answer.Code != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(answer.Body.String(), text) }) {
		p.t.Fatalf("%s %s answers %d, want %d with %q:\n%s", method, path, answer.Code, status, texts, answer.Body)
	}
	return answer
}

func (p *portal) export() string {
	return string(must.Get(p.running.Federation.Export(p.t.Context(), models.System())))
}

func (p *portal) apply(file string, options federation.ApplyOptions) (models.InventoryReport, error) {
	return p.running.Federation.ApplyWith(p.t.Context(), models.System(), "federation.yaml", strings.NewReader(file), options)
}

func (p *portal) expectNoChange(file string) {
	p.t.Helper()
	for _, options := range []federation.ApplyOptions{{DryRun: true, Overwrite: true}, {}} {
		if report, err := p.apply(file, options); err != nil || !reflect.ValueOf(report).IsZero() {
			p.t.Fatalf("with %+v, the file gives %+v, %v:\n%s", options, report, err, file)
		}
	}
}

// columnsWith lists those in which a name stands as a whole value, or as a whole string of JSON.
func (p *portal) columnsWith(name string) (found []string) {
	rows := must.Get(p.db.QueryContext(p.t.Context(), `SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'`))
	defer func() { must.Do(rows.Close()) }()
	var columns [][2]string
	for rows.Next() {
		var column [2]string
		must.Do(rows.Scan(&column[0], &column[1]))
		columns = append(columns, column)
	}
	must.Do(rows.Err())
	for _, c := range columns {
		var has bool
		must.Do(p.db.QueryRowContext(p.t.Context(), fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM %s WHERE %q = ? OR instr(%[2]q, ?))`, c[0], c[1]), name, `"`+name+`"`).Scan(&has))
		if has {
			found = append(found, c[0]+"."+c[1])
		}
	}
	return found
}

func TestRenamingEverythingInTheDemoLeavesNoFormerNameAndNoOtherChange(t *testing.T) {
	p := newPortal(t)
	ctx, st := t.Context(), p.running.Store
	const statement = "/api/v1/contracts/%s/statements/2027-02"
	before, old := p.expect("lead", http.MethodGet, fmt.Sprintf(statement, "aerodynamics-gold"), "", http.StatusOK).Body.String(), p.export()
	p.expectNoChange(old)

	history := []string{"renamings.former_name", "ledger_entries.pool", "changes.edits", "applied_entries.given", "sites.folder"}
	for _, noun := range models.Nouns() {
		for _, name := range must.Get(st.Names(ctx, string(noun))) {
			if p.running.Federation.Find(ctx, models.System(), noun, name) != nil {
				continue // It is only proposed.
			}
			p.expect("operator", http.MethodPost, views.NounPath(noun, name)+"/rename", "name=NEW"+name, http.StatusSeeOther)
			if left := slices.DeleteFunc(p.columnsWith(name), func(column string) bool { return slices.Contains(history, column) }); len(left) > 0 {
				t.Errorf("the %s %s is still in %v", noun, name, left)
			}
		}
	}

	asBefore := strings.NewReplacer("NEW", "")
	if after := p.expect("lead", http.MethodGet, fmt.Sprintf(statement, "NEWaerodynamics-gold"), "", http.StatusOK).Body.String(); asBefore.Replace(after) != before {
		t.Errorf("the statement was\n%s\nand is\n%s", before, after)
	}
	if breaches := audit.Check(must.Get(st.AllRows(ctx)), p.running.Calendar.Now()).Breaches; len(breaches) > 0 {
		t.Error(breaches)
	}
	if _, err := p.apply(old, federation.ApplyOptions{Overwrite: true}); !strings.Contains(fmt.Sprint(err), "site north has been renamed to NEWnorth") {
		t.Errorf("the old file gives %v", err)
	}
	p.expectNoChange(p.export())

	sign := p.expect("member", http.MethodGet, "/pools/microscope/check-in", "from=sign", http.StatusFound)
	if to := sign.Header().Get("Location"); to != "/pools/NEWmicroscope/check-in?from=sign" {
		t.Errorf("the sign leads to %s", to)
	}
	p.expect("other", http.MethodGet, "/contracts/aerodynamics-gold", "", http.StatusNotFound)
	p.expect("member", http.MethodGet, "/bookings", "q=NEWnorth", http.StatusOK, "Walk")
}

func TestTheExampleChangedOnItsPagesExportsTheSameFromAnEmptyInstallation(t *testing.T) {
	example := string(must.Get(os.ReadFile("../../../deploy/federation.yaml")))
	p := newEmptyPortal(t, example)
	member := must.Get(p.running.Store.PersonByEmail(t.Context(), "member@example.org")).ID.String()
	for _, change := range [][2]string{
		{"/operate/sites/new", "name=annex&time_zone=Asia/Tokyo&description=Two%0Alines:+%23+null"},
		{"/sites/annex/hosts/add", "names=a[1-3]&cores=8&memory=16GiB&labels=ssd"},
		{"/sites/north/hosts/remove", "names=n[010-012]"},
		{"/sites/north/hosts/edit", "names=g2&cores=64&memory=2TiB&gpus=4&gpu_model=H100"},
		{"/sites/north/edit", "time_zone=Europe/Paris&boot_time=2m&queue=easy"},
		{"/operate/pools/new", "name=laser&kind=instrument&site=annex&size=1&hours=Mon-Fri+08:00-18:00&entitled=physics&training=on&questions=Cost+code"},
		{"/pools/solver/remove", ""},
		{"/operate/communities/new", "name=biology"},
		{"/communities/biology/members", "email=head@example.org&role=admin"},
		{"/communities/physics/members", "email=guest@example.org&role=member"},
		{"/communities/physics/quotas/community", "cores=512&pool.laser=1"},
		{"/communities/physics/quotas/default", "credits=1000.5&period=quarter&longest=2+days&approve_within=36h"},
		{"/communities/physics/quotas/" + member, "gpus=0&expires=2027-06-30T12:00"},
		{"/operate/operators", "email=second@example.org&role=operator"},
		{"/contracts/physics-silver/suspend", ""},
		{"/contracts/physics-silver/rename", "name=physics-2027"},
		{"/pools/wind-tunnel/rename", "name=tunnel"},
		{"/sites/workshop/retire", ""},
		{"/communities/biology/retire", ""},
	} {
		p.expect("operator", http.MethodPost, change[0], change[1], http.StatusSeeOther)
	}
	exported := p.export()
	for _, text := range []string{"n[001-009,013-064]", "H100", "guest@example.org", "credits: 1000.5", "standing: suspended", "tunnel: 300", "retired: true"} {
		if !strings.Contains(exported, text) {
			t.Errorf("the export lacks %q:\n%s", text, exported)
		}
	}

	mended := strings.NewReplacer("physics-silver", "physics-2027", "wind-tunnel", "tunnel").Replace(example)
	if report := must.Get(p.apply(mended, federation.ApplyOptions{})); report.Changes != nil {
		t.Errorf("the example undoes %q", report.Changes)
	}
	drift := must.Get(p.apply(mended, federation.ApplyOptions{DryRun: true, Overwrite: true}))
	for _, text := range []string{"Added pool solver", "Brought back site workshop", "Added 3 hosts at north", "Europe/Paris", "site annex", "quota for default of physics"} {
		if !strings.Contains(fmt.Sprint(drift), text) {
			t.Errorf("the drift lacks %q: %+v", text, drift)
		}
	}

	p.expectNoChange(exported)
	if again := newEmptyPortal(t, exported).export(); again != exported {
		t.Errorf("the first exports\n%s\nand the second\n%s", exported, again)
	}
}
