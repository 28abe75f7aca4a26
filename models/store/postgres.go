package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
)

const connectTimeout = 10 * time.Second

// OpenPostgres connects to the database, directly or through a pooler such as PgBouncer, and migrates it as needed.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, unreadable // A certificate, which the address names.
	}
	if err != nil { // The parser's own message may repeat the password.
		return nil, errors.New("write it as postgres://user:password@host:5432/database?sslmode=verify-full, with any % in the password as %25")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	pooled, err := isPooled(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	s := &Store{}
	if pooled {
		// Each transaction may get another of the server's sessions, so neither a setting nor a named statement lasts.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		s.preamble = setLocally(serverSettings())
	} else {
		maps.Copy(config.RuntimeParams, serverSettings())
	}
	return s.open(ctx, postgres.New(postgres.Config{Conn: stdlib.OpenDB(*config)}), (*Store).migrate)
}

func serverSettings() map[string]string {
	timeout := fmt.Sprint(lockTimeout.Milliseconds())
	return map[string]string{
		"lock_timeout":                        timeout,
		"idle_in_transaction_session_timeout": timeout,
		// Starting helper processes costs more than most of Berth's queries do, and takes cores from other requests.
		"max_parallel_workers_per_gather": "0",
	}
}

func setLocally(settings map[string]string) string {
	var statements []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		statements = append(statements, fmt.Sprintf("SET LOCAL %s = %s", name, settings[name]))
	}
	return strings.Join(statements, "; ")
}

// isPooled knows a pooler by its greeting, which has a made-up process ID in place of the server's.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var server uint32
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&server)
	return server != conn.PgConn().PID(), err
}
