package backup_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"gorm.io/gorm/schema"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/backup"
)

const (
	releaseEntry = "release.json"
	// advice goes with each failure.
	advice = "if that release is out, add a migration or keep the old name; if not, store it again as docs/operators/installing.md says"
)

// release is what was true of a stored database when it was written.
type release struct {
	At    time.Time
	Token string
	// Answers are by path.
	Answers map[string]string

	file string
	// key seals its secrets. The first release had none.
	key []byte
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	files := must.Get(filepath.Glob("testdata/*.zip"))
	if len(files) == 0 {
		t.Fatal("no release is stored")
	}
	for _, file := range files {
		archive, stored := must.Get(zip.OpenReader(file)), release{file: file}
		stored.key, _ = fs.ReadFile(archive, app.KeyFile)
		must.Do(errors.Join(json.Unmarshal(must.Get(fs.ReadFile(archive, releaseEntry)), &stored), archive.Close()))
		t.Run(filepath.Base(file), func(t *testing.T) { test(t, stored) })
	}
}

func (r release) restore(t *testing.T) (*apptest.Running, *clockwork.FakeClock) {
	clock := clockwork.NewFakeClockAt(r.At)
	berth := apptest.Start(t, apptest.Options{Settings: fresh(t), Clock: clock, NoWorkers: true})
	report, err := backup.Restore(t.Context(), berth.App, r.file)
	if err != nil {
		t.Fatalf("%v; %s", err, advice)
	}
	resume(t, berth, report)
	return berth, clock
}

func resume(t *testing.T, berth *apptest.Running, report backup.Report) {
	for _, site := range report.Paused {
		must.Do(berth.Reservations.Pause(t.Context(), models.System(), site, false))
	}
}

func operator(t *testing.T, berth *apptest.Running, token string) apptest.Client {
	login := must.Get(berth.Access.SignIn(t.Context(), models.Identity{Issuer: "https://login.example.org", Subject: "operator", VerifiedEmail: "operator@example.org"}))
	return apptest.Client{Address: berth.Address, Token: token, Login: login.Secret}
}

func get(t *testing.T, c apptest.Client, path string) string {
	t.Helper()
	status, body := c.Call(t, http.MethodGet, path, "")
	// A page here is the one for signing in.
	if status != http.StatusOK || strings.HasPrefix(string(body), "<!doctype") {
		t.Fatalf("%s: %d %.300s", path, status, body)
	}
	return string(body)
}

// statements gives each that has a line, by path.
func statements(t *testing.T, berth *apptest.Running, c apptest.Client) map[string]string {
	rows, found := must.Get(berth.Store.AllRows(t.Context())), map[string]string{}
	for _, total := range rows.Totals {
		contract := rows.Contracts[slices.IndexFunc(rows.Contracts, func(c models.Contract) bool { return c.ID == total.ContractID })]
		path := fmt.Sprintf("/contracts/%s/statements/%s.csv", contract.Name, total.Month)
		if found[path] == "" {
			found[path] = get(t, c, path)
		}
	}
	return found
}

// keeps reports whether an answer has all that it had. It may have gained fields.
func keeps(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key := range then {
			if !keeps(now[key], then[key]) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		return slices.EqualFunc(now, then, keeps)
	}
	return now == then
}

func TestEveryReleaseGivesTheAnswersThatItGave(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored release) {
		berth, _ := stored.restore(t)
		expectSound(t, berth)
		client := operator(t, berth, stored.Token)
		for path, then := range stored.Answers {
			now := get(t, client, path)
			var nowRead, thenRead any
			if json.Unmarshal([]byte(then), &thenRead) != nil || json.Unmarshal([]byte(now), &nowRead) != nil {
				nowRead, thenRead = now, then
			}
			if !keeps(nowRead, thenRead) {
				t.Fatalf("%s was\n%.2000s\nand is\n%.2000s\n%s", path, then, now, advice)
			}
		}
		if note := must.Get(os.ReadFile(filepath.Join(berth.Settings.Data, "note.txt"))); string(note) != "from the data folder" {
			t.Errorf("the file has %q", note)
		}
	})
}

// migrated gives the path of a release's database, as this Berth leaves it.
func (r release) migrated(t *testing.T) string {
	path := databaseIn(t, r.file)
	must.Do(must.Get(store.OpenSQLite(t.Context(), path)).Close())
	return path
}

func TestEveryReleaseMigratesToTheSchemaOfANewInstallation(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored release) {
		empty := filepath.Join(t.TempDir(), "berth.db")
		must.Do(must.Get(store.OpenSQLite(t.Context(), empty)).Close())
		const shape = `SELECT concat_ws(' ', t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk) FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'
			UNION SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL`
		if odd := difference(column(t, openRaw(t, stored.migrated(t)), shape), column(t, openRaw(t, empty), shape)); odd != nil {
			t.Errorf("only one of them has %q; %s", odd, advice)
		}
	})
}

func difference(a, b []string) (odd []string) {
	for _, line := range slices.Concat(a, b) {
		_, inA := slices.BinarySearch(a, line)
		if _, inB := slices.BinarySearch(b, line); inA != inB {
			odd = append(odd, line)
		}
	}
	return odd
}

// A key that is renamed in Go would be dropped without a word.
func TestEveryKeyThatAReleaseStoredAsJSONIsStillRead(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored release) {
		db, types := openRaw(t, stored.migrated(t)), map[string]reflect.Type{"texts.body": reflect.TypeFor[models.BookingText]()}
		for _, model := range []any{
			models.Application{}, models.Booking{}, models.Change{}, models.Contract{}, models.ContractTemplate{}, models.ContractVersion{}, models.Dataset{},
			models.Forecasts{}, models.Hold{}, models.Host{}, models.Notice{}, models.Pool{}, models.Quota{}, models.Site{}, models.Verdict{}, models.Wait{}, models.Workflow{},
			models.Cluster{}, models.DatasetCopy{}, models.Inquiry{}, models.Lowering{}, models.Mail{}, models.Process{}, models.Replay{}, models.Reservation{}, models.Survey{},
			models.AppliedEntry{}, models.Estimate{},
		} {
			table := must.Get(schema.Parse(model, new(sync.Map), schema.NamingStrategy{}))
			for _, field := range table.Fields {
				types[table.Table+"."+field.DBName] = field.FieldType
			}
		}
		for _, name := range column(t, db, "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'") {
			table, field, _ := strings.Cut(name, ".")
			for _, value := range column(t, db, fmt.Sprintf(`SELECT DISTINCT %[1]q FROM %[2]q WHERE %[1]q LIKE '{"%%' OR %[1]q LIKE '[{%%'`, field, table)) {
				if types[name] == nil {
					t.Fatalf("%s has JSON: add its model to this test", name)
				}
				decoder := json.NewDecoder(strings.NewReader(value))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(reflect.New(types[name]).Interface()); err != nil {
					t.Fatalf("%s: %v; %s", name, err, advice)
				}
			}
		}
	})
}

func TestPruningChangesNoStatement(t *testing.T) {
	eachRelease(t, func(t *testing.T, stored release) {
		berth, clock := stored.restore(t)
		bookings := must.Get(berth.Store.Bookings(t.Context(), models.BookingFilter{}))
		var output []models.Process
		for _, state := range []models.State{models.Done, models.Confirmed} {
			b := bookings[slices.IndexFunc(bookings, func(b models.Booking) bool { return b.State == state })]
			output = append(output, models.Process{BookingID: b.ID, Output: "converged"})
		}
		must.Do(berth.Store.SaveProcesses(t.Context(), output))
		for _, wait := range must.Get(berth.Store.OpenWaits(t.Context())) {
			must.Get(berth.Waitlist.WithdrawWait(t.Context(), must.Get(berth.Store.Actor(t.Context(), wait.PersonID)), wait.ID))
		}
		owed := statements(t, berth, operator(t, berth, ""))
		before := dump(t, databaseIn(t, backUp(t, berth.App)))
		tidyAfter := func(days models.Seconds) map[string][]string {
			clock.Advance((days * models.Day).Duration())
			must.Do(berth.Runner().Duties[models.DutyTidy].Run(t.Context()))
			return dump(t, databaseIn(t, backUp(t, berth.App)))
		}
		if soon := tidyAfter(29); len(soon["processes"]) != len(before["processes"]) || len(soon["waits"]) != len(before["waits"]) {
			t.Errorf("a month later there are only %v and %v", soon["processes"], soon["waits"])
		}
		after := tidyAfter(700)
		for _, table := range []string{"changes", "credentials", "notices", "waits", "processes"} {
			if len(after[table]) >= len(before[table]) {
				t.Errorf("%s went from %d rows to %d", table, len(before[table]), len(after[table]))
			}
		}
		if len(must.Get(berth.Store.ProcessesOf(t.Context(), output[1].BookingID))) != 1 {
			t.Error("a booking that is not over lost its output")
		}
		for _, table := range []string{"bookings", "holds", "events", "ledger_entries", "ledger_totals", "verdicts", "attainments", "occupancies", "outages"} {
			if !slices.Equal(after[table], before[table]) {
				t.Errorf("%s changed", table)
			}
		}
		if len(owed) < 4 || !reflect.DeepEqual(statements(t, berth, operator(t, berth, "")), owed) {
			t.Errorf("of %d statements, some changed", len(owed))
		}
		expectSound(t, berth)
	})
}
