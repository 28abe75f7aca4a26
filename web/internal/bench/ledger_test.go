//go:build bench

package bench

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
)

// limitEverything turns on every kind of limit, for each community and for its members, too high to refuse anything.
func limitEverything(t *testing.T, a *app.App) {
	const plenty = 1_000_000_000
	limits := models.Limits{
		Cores: new(plenty), GPUs: new(plenty), Credits: new(plenty * models.Credit), CoreHours: new(plenty),
		Longest: new(models.MaxDuration), Ahead: new(models.MaxAhead), Open: new(plenty), ApproveAboveCredits: new(plenty * models.Credit),
	}
	for _, community := range must.Get(a.Store.Communities(t.Context())) {
		for _, level := range []models.QuotaLevel{models.CommunityQuota, models.DefaultQuota} {
			if err := a.Usage.SetQuota(t.Context(), models.System(), community.Name, models.Quota{Level: level, Limits: limits}); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// addMillionEntries spreads commits, each with its release, over the stored
// bookings, as changes to them would. The balances stay as they are. The
// tables that the workload has filled in bulk are named, or empty for all.
func addMillionEntries(t *testing.T, settings app.Settings, filled string) {
	driver, address := "sqlite", filepath.Join(settings.Data, "berth.db")
	if settings.DatabaseURL != "" {
		driver, address = "pgx", settings.DatabaseURL
	}
	db := must.Get(sql.Open(driver, address))
	defer func() { _ = db.Close() }()
	must.Get(db.ExecContext(t.Context(), `INSERT INTO ledger_entries (contract_id, booking_id, at, kind, committed, used, starts_at, ends_at, month, pool)
		WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999999)
		SELECT contract_id, id, booked_at, CASE i % 2 WHEN 0 THEN 'commit' ELSE 'release' END, 1 - 2 * (i % 2), 0, starts_at, ends_at, 0, ''
		FROM n JOIN bookings ON id = 1 + i / 2 % (SELECT MAX(id) FROM bookings)`))
	if settings.DatabaseURL != "" {
		// A year's rows come slowly enough for PostgreSQL to have done this by itself.
		// Tables that are still to be filled are left to it, as in a new installation.
		must.Get(db.ExecContext(t.Context(), "VACUUM ANALYZE "+filled))
		must.Get(db.ExecContext(t.Context(), "CHECKPOINT"))
	}
}
