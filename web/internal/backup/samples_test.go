package backup_test

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/libtnb/sqlite"
	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// addSamples gives a row to each table that the demo, having no real site, leaves empty. The values mean nothing.
func addSamples(t *testing.T, db *sql.DB) {
	orm := must.Get(gorm.Open(sqlite.New(sqlite.Config{Conn: db})))
	for _, row := range []any{
		&models.CappedJob{}, &models.Claim{}, &models.Cluster{}, &models.DatasetCopy{}, &models.Fetch{}, &models.GroupRule{}, &models.Guest{}, &models.HostState{},
		&models.Estimate{}, &models.Inquiry{}, &models.JoinRequest{}, &models.Lowering{}, &models.Machine{}, &models.NoticeChoice{}, &models.Process{}, &models.Replay{},
		&models.Receipt{}, &models.Reservation{}, &models.SessionKeys{}, &models.SetUp{}, &models.SlotMigration{}, &models.SSHKey{}, &models.Survey{},
	} {
		fill(reflect.ValueOf(row).Elem())
		must.Do(orm.Create(row).Error)
	}
	var text models.BookingText
	fill(reflect.ValueOf(&text).Elem())
	must.Get(db.ExecContext(t.Context(), "INSERT INTO texts VALUES ('sample', ?)", string(must.Get(json.Marshal(text)))))
	must.Get(db.ExecContext(t.Context(), `
		INSERT INTO abandoned_starts VALUES ('sample');
		INSERT INTO charged_runs VALUES (1, '1', 1800000000, 1800000060);
		INSERT INTO cluster_rules VALUES (1, '{}', 1, 'a problem', 'a digest');
		INSERT INTO companions VALUES (1, 1);
		INSERT INTO contract_users VALUES (1, 1);
		INSERT INTO ended_roles VALUES (1, 'member', 'former-member@example.org');
		INSERT INTO frozen_versions VALUES (1, 1);
		INSERT INTO job_readings VALUES (1, 1800000000, 1800000060);
		INSERT INTO membership_ends VALUES (1, 1, 1900000000);
		INSERT INTO outside_uses VALUES (1799971200, 1, 1, 0, 60);
		INSERT INTO own_jobs VALUES (1, '2', 1800000000);
		INSERT INTO pace_samples VALUES (1, 1, 'boot', 30);
		INSERT INTO removals VALUES (1, 'sample', 'sample');
		INSERT INTO reminders VALUES ('sample', 1900000000);
		INSERT INTO renamings VALUES ('site', 'former', 'present');
		INSERT INTO shortfall_warnings VALUES (1, 1);
		INSERT INTO word_ranges VALUES ('sample', 1, 1, 1800000000, 1800000000, NULL);
		-- As if each table's last rows had been deleted, whose ids must not come again.
		UPDATE sqlite_sequence SET seq = seq + 3`))
}

// fill leaves nothing zero, so that every key of stored JSON is written. Each id is that of a first row.
func fill(v reflect.Value, within ...reflect.Type) {
	switch kind := v.Kind(); {
	case !v.CanSet() || slices.Contains(within, v.Type()):
	case v.Type() == reflect.TypeFor[models.HostSet]():
		v.Set(reflect.ValueOf(models.HostsOf(1)))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, append(within, v.Type())...)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), within...)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), within...)
	case kind == reflect.String:
		v.SetString("sample")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}
