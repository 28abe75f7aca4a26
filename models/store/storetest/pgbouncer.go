package storetest

import (
	_ "embed"
	"sync"
	"testing"
)

//go:embed pgbouncer.sh
var pgbouncerScript string

// PoolMode is how long PgBouncer lends a client one of the server's sessions.
type PoolMode string

// The modes that Berth works in.
const (
	SessionMode     PoolMode = "session"
	TransactionMode PoolMode = "transaction"
)

// sharedPoolers each stand in front of quickPostgres.
var sharedPoolers = map[PoolMode]func() (*server, error){SessionMode: pooler(SessionMode), TransactionMode: pooler(TransactionMode)}

func pooler(mode PoolMode) func() (*server, error) {
	return sync.OnceValues(func() (*server, error) {
		postgres, err := quickPostgres()
		if err != nil {
			return nil, err
		}
		return startServer("PgBouncer (Debian's pgbouncer package)", pgbouncerScript, postgres.socketFolder, string(mode))
	})
}

// PooledURL makes an empty database, and gives its address at a real PgBouncer.
func PooledURL(t testing.TB, mode PoolMode) string {
	t.Helper()
	return pooledCopy(t, mode, blank)
}

func pooledCopy(t testing.TB, mode PoolMode, template string) string {
	t.Helper()
	pooler, err := sharedPoolers[mode]()
	if err != nil {
		t.Fatal(err)
	}
	server, _ := quickPostgres() // The pooler has started it.
	database, err := server.newDatabase(t.Context(), template)
	if err != nil {
		t.Fatal(err)
	}
	return pooler.url(database)
}
