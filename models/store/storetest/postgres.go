package storetest

import (
	"bufio"
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

//go:embed postgres.sh
var postgresScript string

type postgresServer struct {
	socketFolder string
	// lifeline closes when the test binary ends, however it ends, and the server with it.
	lifeline io.Writer
	answers  *bufio.Reader
}

// sharedPostgres serves every test of a binary, since making a cluster takes seconds.
var sharedPostgres = sync.OnceValues(func() (*postgresServer, error) {
	var problems bytes.Buffer
	cmd := exec.Command("bash", "-c", postgresScript)
	cmd.Stderr = &problems
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(output)
	folder, err := answers.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL (Debian's postgresql package): %w: %s", cmd.Wait(), &problems)
	}
	return &postgresServer{strings.TrimSpace(folder), lifeline, answers}, nil
})

func (p *postgresServer) url(database string) string {
	return "postgres://berth@/" + database + "?host=" + p.socketFolder
}

// PostgresURL makes an empty database on a real PostgreSQL in a temporary folder.
func PostgresURL(t testing.TB) string {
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
	return server.url(database)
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
