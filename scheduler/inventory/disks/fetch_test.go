package disks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func fetch(t *testing.T, sources, address string) error {
	f := Folder{Path: t.TempDir(), Limit: models.MiB}
	var err error
	if f.Sources, err = ParseSources(sources); err != nil {
		t.Fatal(err)
	}
	body, _, err := f.Download(t.Context(), address)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	arrival, err := f.Receive(t.Context(), body, "")
	arrival.Discard()
	return err
}

func TestTheListHoldsAtEveryRedirectAndConnection(t *testing.T) {
	var reached atomic.Int64
	disk := func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		_, _ = w.Write(diskstest.QCOW2("a"))
	}
	mirror := httptest.NewServer(http.HandlerFunc(disk))
	defer mirror.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("/secret", disk)
	routes.Handle("/public/mirrored", http.RedirectHandler(mirror.URL+"/disk", http.StatusFound))
	routes.Handle("/public/out", http.RedirectHandler("/secret", http.StatusFound))
	routes.Handle("/public/loop", http.RedirectHandler("/public/loop", http.StatusFound))
	routes.HandleFunc("/public/sized/{length}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", r.PathValue("length"))
		_, _ = w.Write(make([]byte, 1024))
	})
	source := httptest.NewServer(routes)
	defer source.Close()

	for path, want := range map[string]string{
		"/secret": "not on the portal's list", "/publication": "not on the portal's list", "/public/%2e%2e/secret": `without ".."`,
		"/public/mirrored": "redirects elsewhere", "/public/out": "redirects elsewhere", "/public/loop": "more than 5 times",
		"/public/gone": "answered 404", "/public/sized/2048": "cut short", "/public/sized/2000000": "larger than 1MiB",
	} {
		expectRefused(t, fetch(t, source.URL+"/public", source.URL+path), want)
	}
	named := strings.Replace(mirror.URL, "127.0.0.1", "localhost", 1)
	expectRefused(t, fetch(t, named, named), "not on the public internet")
	if reached.Load() != 0 {
		t.Fatal("an address that is not allowed was reached")
	}
	for sources, address := range map[string]string{source.URL + "/public/, " + mirror.URL: source.URL + "/public/mirrored", named + " 127.0.0.0/8 ::1/128": named} {
		if err := fetch(t, sources, address); err != nil {
			t.Errorf("%s under %s: %v", address, sources, err)
		}
	}
}

func TestTheFederationFileIsTrustedForItsOwnServerOnly(t *testing.T) {
	s := Sources{}.Trusting("https://localhost/disk")
	if s.Check("https://localhost/moved") != nil || s.checkConnection("localhost:443", "127.0.0.1:443") != nil {
		t.Error("its own server is refused")
	}
	expectRefused(t, s.Check("https://localhost:8443/disk"), "not on the portal's list")
	expectRefused(t, s.Check("http://localhost:443/disk"), "not on the portal's list")
}
