//go:build full

package doctor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestPostgresAndRedis(t *testing.T) {
	url, redis := apptest.StartRedis(t)
	settings := app.Settings{Data: t.TempDir(), DatabaseURL: storetest.PostgresURL(t), RedisURL: url}
	expect(t, settings, 0, "ok Database: the PostgreSQL", "ok Redis: it takes", "note Workers")
	if err := redis.ConfigSet(t.Context(), "requirepass", "another").Err(); err != nil {
		t.Fatal(err)
	}
	settings.DatabaseURL = strings.Replace(settings.DatabaseURL, "/test_", "/absent_", 1)
	expect(t, settings, 0, "FAIL Database: .*createdb", "FAIL Redis: .*password")
}

func TestSites(t *testing.T) {
	cluster := slurmtest.StartBare(t, 2)
	berth := apptest.Start(t, apptest.Options{NoWorkers: true, Federation: fmt.Sprintf(`
sites:
  - {name: lab, driver: local, local: {user: nobody}}
  - {name: good, driver: slurm, slurm: {conf: %[1]s}, logins: {member@example.org: %[2]s, lead@example.org: no-such-account}}
  - {name: wrong, driver: slurm, slurm: {conf: %[1]s, partitions: [express]}}`, cluster.Conf, slurmtest.Member)})
	expect(t, berth.Settings, 0,
		"ok Site lab: Running applications",
		"ok Site good: The right to make reservations",
		"ok Site good: Acting as the login "+slurmtest.Member,
		"FAIL Site good: Acting as the login no-such-account: there is no account",
		"note Site good: it has no hosts",
		"FAIL Site wrong: .*no express; correct slurm.partitions")
}
