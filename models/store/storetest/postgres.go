package storetest

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

//go:embed postgres.sh
var postgresScript string

// sharedPostgres serves every test of a binary, since making a cluster takes seconds.
var sharedPostgres = sync.OnceValues(func() (*server, error) {
	return startServer("PostgreSQL (Debian's postgresql package)", postgresScript)
})

// PostgresURL makes an empty database on a real PostgreSQL in a temporary folder.
func PostgresURL(t testing.TB) string {
	t.Helper()
	database := newDatabase(t)
	server, _ := sharedPostgres() // It has just made the database.
	return server.url(database)
}

func newDatabase(t testing.TB) (name string) {
	t.Helper()
	server, err := sharedPostgres()
	if err != nil {
		t.Fatal(err)
	}
	admin, err := pgx.Connect(t.Context(), server.url("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = admin.Close(t.Context()) }()
	database := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec(t.Context(), "CREATE DATABASE "+database); err != nil {
		t.Fatal(err)
	}
	return database
}

// CrashPostgres ends the server of this binary's tests with no shutdown, and waits until it has recovered.
func CrashPostgres(t testing.TB) {
	t.Helper()
	server, err := sharedPostgres()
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
