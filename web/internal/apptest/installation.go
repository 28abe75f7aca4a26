package apptest

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/web/internal/app"
)

// Installation is the real program with its data, to be run as real processes.
type Installation struct {
	app.Settings
	// Redis is nil unless the installation is shared.
	Redis *redis.Client

	t       testing.TB
	program string
}

// Install builds the program. A shared installation gets a PostgreSQL database
// and a Redis of its own; any other uses SQLite and the in-process Redis.
func Install(t testing.TB, shared bool) *Installation {
	t.Helper()
	return Build(t).Install(t, shared)
}

// Program is the path of the built program.
type Program string

// Build builds the program, for a test that installs it several times.
func Build(t testing.TB) Program {
	t.Helper()
	program := filepath.Join(t.TempDir(), "berth")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "github.com/berth-portal/berth/web/cmd/berth")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return Program(program)
}

// Install gives the program new data of its own, as the function Install does.
func (p Program) Install(t testing.TB, shared bool) *Installation {
	t.Helper()
	in := &Installation{t: t, program: string(p), Settings: app.Settings{Data: t.TempDir()}}
	if shared {
		in.DatabaseURL = storetest.PostgresURL(t)
		in.RedisURL, in.Redis = StartRedis(t)
	}
	return in
}

// StartRedis runs a real one until the test ends.
func StartRedis(t testing.TB) (url string, client *redis.Client) {
	// A socket's path must be short, which the test's own folder may not be.
	folder, err := os.MkdirTemp("/tmp", "berth-redis") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	socket := filepath.Join(folder, "socket")
	(&Installation{t: t}).start(exec.CommandContext(t.Context(), "redis-server", "--port", "0", "--unixsocket", socket, "--dir", folder, "--save", ""))
	client = redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	t.Cleanup(func() { _ = client.Close() })
	Await(t, "Redis answers", func() bool { return client.Ping(t.Context()).Err() == nil })
	return "unix://" + socket, client
}

// Command prepares the program, with the installation's settings.
func (in *Installation) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(in.t.Context(), in.program, args...)
	cmd.Env = append(os.Environ(), "BERTH_DATA="+in.Data, "BERTH_DATABASE_URL="+in.DatabaseURL, "BERTH_REDIS_URL="+in.RedisURL,
		"BERTH_LISTEN=127.0.0.1:0", "BERTH_RATE_LIMIT=0")
	return cmd
}

// Admin runs an admin command, which must succeed, and gives what it printed.
func (in *Installation) Admin(input string, args ...string) string {
	in.t.Helper()
	var problems strings.Builder
	cmd := in.Command(append([]string{"admin"}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &problems
	output, err := cmd.Output()
	if err != nil {
		in.t.Fatalf("berth admin %s: %v\n%s%s", args, err, output, &problems)
	}
	return strings.TrimSpace(string(output))
}

// Process is a running program.
type Process struct {
	ID int
	// Address is where a portal listens.
	Address string
	// Kill ends it as kill -9 does, and waits. The test's end does so too.
	Kill func()
}

func (in *Installation) start(cmd *exec.Cmd) Process {
	in.t.Helper()
	log, err := os.Create(filepath.Join(in.t.TempDir(), "log"))
	if err != nil {
		in.t.Fatal(err)
	}
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		in.t.Fatal(err)
	}
	p := Process{ID: cmd.Process.Pid, Kill: sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = log.Close()
	})}
	in.t.Cleanup(func() {
		p.Kill()
		if in.t.Failed() {
			text, _ := os.ReadFile(log.Name())
			in.t.Logf("the end of the log of %s:\n%s", cmd.Args, text[max(0, len(text)-3000):])
		}
	})
	return p
}

// Worker starts berth worker.
func (in *Installation) Worker(flags ...string) Process {
	return in.start(in.Command(append([]string{"worker"}, flags...)...))
}

// Serve starts berth serve, and waits until it is ready.
func (in *Installation) Serve(flags ...string) Process {
	in.t.Helper()
	cmd := in.Command(append([]string{"serve"}, flags...)...)
	output, err := cmd.StdoutPipe()
	if err != nil {
		in.t.Fatal(err)
	}
	p := in.start(cmd)
	if _, err := fmt.Fscanf(bufio.NewReader(output), "Berth is listening on %s\n", &p.Address); err != nil {
		in.t.Fatalf("the portal did not say where it listens: %v", err)
	}
	Await(in.t, "the portal is ready", func() bool {
		status, _ := Client{Address: p.Address}.Call(in.t, http.MethodGet, "/readyz", "")
		return status == http.StatusOK
	})
	return p
}

// patience only tells a hang from a wait. Beside ten clusters on two cores, a session takes over a minute to start.
const patience = 4 * time.Minute

// Await polls, for what real processes do in real time.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to be that %s", what)
		}
	}
}

// JupyterPath gives the folder with JupyterLab and Dask that .ci/run installs.
func JupyterPath(t testing.TB) string {
	programs := filepath.Join(cmp.Or(os.Getenv("BERTH_TEST_CACHE"), "/var/cache/berth-test"), "jupyterlab-4.6.4", "bin")
	if _, err := os.Stat(filepath.Join(programs, "jupyter-lab")); err != nil {
		t.Fatalf("JupyterLab is missing, which .ci/run installs: %v", err)
	}
	return programs
}
