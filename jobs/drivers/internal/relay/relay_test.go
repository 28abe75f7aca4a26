package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

// reach stands for ssh. Each host is a folder, in which a file named dd replaces that program, and one named down refuses logins.
const reach = `cd "$0" && [ ! -e down ] || { echo "no route to host" >&2; exit 255; }
case $1 in *" 'receive' "*) echo $$ >pid ;; esac
PATH=$PWD:/usr/bin:/bin exec sh -c "$1"`

const size, offset = 4 << 20, 512

// rack is some hosts, and a portal whose image stops halfway until it is released.
type rack struct {
	*testing.T
	folder  string
	site    models.Site
	image   []byte
	release func()
	gate    chan struct{}
	carried atomic.Int64
	have    [6]atomic.Int64
	errs    [6]error
	running sync.WaitGroup
}

func newRack(t *testing.T) *rack {
	r := &rack{T: t, folder: t.TempDir(), site: models.Site{Mark: rand.Text()}, image: make([]byte, size), gate: make(chan struct{})}
	r.release = sync.OnceFunc(func() { close(r.gate) })
	t.Cleanup(func() {
		r.release()
		r.running.Wait()
	})
	_, _ = rand.Read(r.image)
	r.site.Settings.Images.Relay = []string{"sh", "-c", reach, r.folder + "/{host}"}
	for i := range r.errs {
		must.OK(t, os.Mkdir(r.path(i, ""), 0o700))
	}
	return r
}

func (r *rack) path(host int, name string) string {
	return filepath.Join(r.folder, "h"+strconv.Itoa(host), name)
}

const file = "it's an image"

func host(i int) models.Host { return models.Host{Name: "h" + strconv.Itoa(i)} }

func (r *rack) ReadAt(p []byte, at int64) (int, error) {
	if at >= size/2 {
		<-r.gate
	}
	r.carried.Add(int64(len(p)))
	return bytes.NewReader(r.image).ReadAt(p, at)
}

// send starts the hosts in order, and returns once each has joined the chain.
func (r *rack) send(ctx context.Context, holders []models.Host, hosts ...int) {
	for _, i := range hosts {
		joined := make(chan struct{})
		note := sync.OnceFunc(func() { close(joined) })
		transfer := Transfer{
			Copy: site.Copy{Site: r.site, Host: host(i), Version: models.ImageVersion{Size: size, Digest: fmt.Sprintf("%x", sha256.Sum256(r.image))}},
			Path: file, Offset: offset, Supply: site.Supply{Content: r, Holders: holders, Progress: func(have models.Bytes) {
				r.have[i].Store(int64(have))
				note()
			}},
		}
		r.running.Go(func() {
			r.errs[i] = transfer.Send(ctx)
			note()
		})
		<-joined
	}
}

func (r *rack) until(what string, condition func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("it never came to be that " + what)
		}
	}
}

func (r *rack) untilHalfAt(host int) {
	r.Helper()
	r.until("half has arrived", func() bool { return r.have[host].Load() >= size/2-64<<10 })
}

func (r *rack) finish() {
	r.release()
	r.running.Wait()
}

func (r *rack) expectWhole(hosts ...int) {
	r.Helper()
	for _, i := range hosts {
		if got, _ := os.ReadFile(r.path(i, file)); r.errs[i] != nil || !bytes.Equal(got, append(make([]byte, offset), r.image...)) {
			r.Errorf("host %d has %d bytes: %v", i, len(got), r.errs[i])
		}
	}
}

func (r *rack) expectCarried(most int64) {
	r.Helper()
	if n := r.carried.Load(); n > most {
		r.Errorf("the portal sent %d bytes of an image of %d", n, size)
	}
}

func (r *rack) replaceDD(host int, lines string) {
	must.OK(r, os.WriteFile(r.path(host, "dd"), []byte("#!/bin/sh\n"+lines+"\n"), 0o700))
}

func TestMain(m *testing.M) {
	windowLength = 4 * time.Second
	os.Exit(m.Run())
}

func TestHostsPassAnImageOnAsItArrivesAndThePortalSendsItOnce(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	r.send(t.Context(), nil, 0, 1, 2, 3)
	r.untilHalfAt(3)
	r.finish()
	r.send(t.Context(), []models.Host{host(3), host(5)}, 4) // The last holder has lost its copy.
	r.finish()
	r.expectWhole(0, 1, 2, 3, 4)
	r.expectCarried(size)
}

func TestTheRestGoOnWithoutAHostThatIsKilledOrCannotBeReached(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	must.OK(t, os.WriteFile(r.path(1, "down"), nil, 0o600))
	r.send(t.Context(), nil, 0, 1, 2, 3, 4)
	r.untilHalfAt(4)
	must.OK(t, os.WriteFile(r.path(2, "down"), nil, 0o600))
	pid := must.Get(strconv.Atoi(strings.TrimSpace(string(must.Get(os.ReadFile(r.path(2, "pid")))))))
	must.OK(t, syscall.Kill(-pid, syscall.SIGKILL))
	r.finish()
	r.expectWhole(0, 3, 4)
	r.expectCarried(size)
	if r.errs[1] == nil || r.errs[1].Error() != "no route to host" || r.errs[2] == nil {
		t.Error(r.errs)
	}
}

func TestADamagedCopyCountsNowhereAndOnlyItsHostFails(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	r.replaceDD(1, `tr a b | /bin/dd "$@"`)
	r.send(t.Context(), nil, 0, 1, 2, 3, 4)
	r.untilHalfAt(4)
	r.finish()
	r.expectWhole(0, 2, 3, 4)
	r.expectCarried(size)
	if _, err := os.Stat(r.path(1, file)); !errors.Is(r.errs[1], errDamaged) || !errors.Is(err, os.ErrNotExist) {
		t.Error(r.errs[1], err)
	}
}

func TestASlowHostHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	r.replaceDD(2, `until [ -e go ]; do sleep 0.1; done; exec /bin/dd "$@"`)
	r.send(t.Context(), nil, 0, 1, 2, 3, 4)
	r.release()
	r.until("the last has all", func() bool { return r.have[4].Load() == size })
	if have := r.have[2].Load(); have != 0 {
		t.Fatalf("the slow host has %d", have)
	}
	must.OK(t, os.WriteFile(r.path(2, "go"), nil, 0o600))
	r.finish()
	r.expectWhole(0, 1, 2, 3, 4)
}

func TestAHolderThatHangsIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	r.site.LearnedRate = models.KiB
	must.OK(t, os.WriteFile(r.path(5, file), make([]byte, offset+size), 0o600))
	must.OK(t, os.WriteFile(r.path(5, "head"), []byte("#!/bin/sh\nexec sleep 100\n"), 0o700))
	r.send(t.Context(), []models.Host{host(5)}, 0, 1, 2)
	r.finish()
	r.expectWhole(0, 1, 2)
	r.expectCarried(size)
}

func TestATransferThatWasCutOffGoesOn(t *testing.T) {
	t.Parallel()
	r := newRack(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.send(ctx, nil, 0, 1)
	r.untilHalfAt(1)
	cancel()
	r.until("the first has stopped", func() bool {
		return syscall.Kill(must.Get(strconv.Atoi(strings.TrimSpace(string(must.Get(os.ReadFile(r.path(0, "pid"))))))), 0) != nil
	})
	r.finish()
	r.carried.Store(0)
	r.send(t.Context(), nil, 0, 1)
	r.finish()
	r.expectWhole(0, 1)
	r.expectCarried(size / 2)
}

func TestTryingNamesWhatIsWrong(t *testing.T) {
	r := newRack(t)
	must.OK(t, os.WriteFile(r.path(2, "down"), nil, 0o600))
	relay := r.site.Settings.Images.Relay
	must.OK(t, Try(t.Context(), relay, "h0", "h1", r.folder))
	for want, err := range map[string]error{"no route": Try(t.Context(), relay, "h0", "h2", r.folder), "may not write in /none": Try(t.Context(), relay, "h0", "h1", "/none")} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}
