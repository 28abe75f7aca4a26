package routes_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// The client is made by oazapfts, which knows only the OpenAPI document, and its use is checked by TypeScript's compiler.
func TestAGeneratedClientSetsAQuotaApprovesABookingAndReadsAStatement(t *testing.T) {
	modules := must.Get(filepath.Abs("../../../static/node_modules"))
	if _, err := os.Stat(modules); err != nil {
		t.Skip("make test installs the generator")
	}
	p, folder := newPortal(t), t.TempDir()
	must.OK(t, os.WriteFile(folder+"/openapi.json", p.ask("stranger", http.MethodGet, "/api/v1/openapi.json", "").Body.Bytes(), 0o600))
	must.OK(t, os.WriteFile(folder+"/admin.mts", must.Get(os.ReadFile("testdata/admin.mts")), 0o600))
	must.OK(t, os.Symlink(modules, folder+"/node_modules"))
	run := exec.CommandContext(t.Context(), "sh", "-ec", `node_modules/.bin/oazapfts openapi.json berth.mts --optimistic
		node_modules/.bin/tsc --strict --skipLibCheck --target es2022 --module node16 admin.mts
		node -e 'import("./admin.mjs").then(m => m.administer(...process.argv.slice(1))).then(console.log)' "$@"`, "sh", p.running.Address+"/api/v1", p.tokens["lead"])
	run.Dir = folder
	output, err := run.CombinedOutput()
	statement := must.Get(p.running.Statements.Statement(t.Context(), models.System(), "aerodynamics-gold", must.Get(models.ParseMonth("2027-02")), 0))
	if want := fmt.Sprintf("500 credits a week; confirmed; %s\n", statement.Net()); err != nil || string(output) != want || statement.Net() == 0 {
		t.Errorf("%v: %s, want %s", err, output, want)
	}
}
