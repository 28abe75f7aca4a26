package storetest

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/berth-portal/berth/models/store"
)

//go:embed postgres.sh
var postgresScript string

// Each server serves every test of a binary, since making a cluster takes seconds. Whole portals get one that
// is set up as a site's is. The tests of services make hundreds of databases, so theirs does not wait for the disk.
var durablePostgres, quickPostgres = postgres("fsync=on"), postgres("fsync=off")

func postgres(setting string) func() (*server, error) {
	return sync.OnceValues(func() (*server, error) {
		return startServer("PostgreSQL (Debian's postgresql package)", postgresScript, setting)
	})
}

// PostgresURL makes an empty database on a real PostgreSQL in a temporary folder.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server, err := durablePostgres()
	if err != nil {
		t.Fatal(err)
	}
	database, err := server.newDatabase(t.Context(), blank)
	if err != nil {
		t.Fatal(err)
	}
	return server.url(database)
}

// blank is PostgreSQL's own template, which has no tables.
const blank = "template1"

// migrated names a template that has the schema, since copying that is quicker than migrating.
var migrated = sync.OnceValues(func() (string, error) {
	server, err := quickPostgres()
	if err != nil {
		return "", err
	}
	database, err := server.newDatabase(context.Background(), blank)
	if err != nil {
		return "", err
	}
	s, err := store.OpenPostgres(context.Background(), server.url(database))
	if err != nil {
		return "", err
	}
	return database, s.Close()
})

func (s *server) newDatabase(ctx context.Context, template string) (name string, _ error) {
	admin, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return "", err
	}
	defer func() { _ = admin.Close(ctx) }()
	name = "test_" + strings.ToLower(rand.Text())
	_, err = admin.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template)
	return name, err
}

// CrashPostgres ends the server of this binary's tests with no shutdown, and waits until it has recovered.
func CrashPostgres(t testing.TB) {
	t.Helper()
	server, err := durablePostgres()
	if err == nil {
		_, err = fmt.Fprintln(server.lifeline)
	}
	if err == nil {
		_, err = server.answers.ReadString('\n')
	}
	if err != nil {
		t.Fatalf("restart PostgreSQL: %v", err)
	}
}
