package sessions

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const counting = `
sites: [{name: lab, driver: local, hosts: [{names: l1, cores: 8, memory: 8GiB}]}]
applications:
  - name: count
    worker: {run: 'seq 30000; mkdir out && wc -c <data.txt >out/size; ln -s / out/root'}
`

// files calls the API as someone, with any bytes and headers.
func (p portal) files(who, method, path, body string, headers ...string) apptest.Reply {
	p.Helper()
	return apptest.NewVisitor(p.T, p.Address).Ask(method, p.Address+"/api/v1"+path, body, append(headers, "Authorization", "Bearer "+p.Token(who+"@example.org"))...)
}

func (p portal) names(folder string) (names []string) {
	p.Helper()
	var list struct{ Items []struct{ Name string } }
	p.call("member", http.MethodGet, folder, "", http.StatusOK, &list)
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func numbers(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintln(&lines, i+1)
	}
	return lines.String()
}

// tryFolder uses one that is not there yet, in every way.
func (p portal) tryFolder(folder string) {
	names := []string{" spaced  name ", "-rf", "100%25 $(x) *?#", "<b>.html", "line\nbreak", "é"}
	for _, name := range names {
		address := folder + "/deep/" + url.PathEscape(name)
		p.expect(p.files("member", http.MethodPut, address, "first"), http.StatusCreated, "")
		p.expect(p.files("member", http.MethodPut, address, "second", "If-None-Match", "*"), http.StatusPreconditionFailed, "already there")
		p.expect(p.files("member", http.MethodPut, address, "third", "If-Match", `"a"`), http.StatusPreconditionFailed, "no ETag")
		p.expect(p.files("member", http.MethodGet, address, ""), http.StatusOK, "first")
		p.expect(p.files("member", http.MethodPut, address, name), http.StatusOK, "")
		reply := p.files("member", http.MethodGet, address, "")
		if reply.Text != name || !strings.HasPrefix(reply.Header.Get("Content-Disposition"), "attachment") || reply.Header.Get("Content-Type") != "application/octet-stream" {
			p.Error(reply)
		}
	}
	large := numbers(600_000)
	p.expect(p.files("member", http.MethodPut, folder+"/large", large), http.StatusCreated, "")
	p.expect(p.files("member", http.MethodPut, folder+"/empty", ""), http.StatusCreated, "")
	p.expect(p.files("member", http.MethodGet, folder+"/large", "", "Range", "bytes=-7"), http.StatusPartialContent, "600000\n")

	// Neither a new file nor a replacement that is cut short leaves anything.
	for _, name := range []string{"large", "cut"} {
		conn := must.Get(new(net.Dialer).DialContext(p.Context(), "tcp", strings.TrimPrefix(p.Address, "http://")))
		must.Get(fmt.Fprintf(conn, "PUT /api/v1%s/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 9000000\r\n\r\n%s", folder, name, p.Token("member@example.org"), large[:100_000]))
		must.OK(p.T, conn.(*net.TCPConn).CloseWrite())
		expectIn(p.T, string(must.Get(io.ReadAll(conn))), "cut short")
		_ = conn.Close()
	}
	if got := p.names(folder); !slices.Equal(got, []string{"deep", "empty", "large"}) || p.files("member", http.MethodGet, folder+"/large", "").Text != large {
		p.Errorf("the folder has %q", got)
	}
	if got := p.names(folder + "/deep/"); !slices.Equal(got, names) {
		p.Errorf("the folder has %q", got)
	}

	tarred := untar(p.T, p.files("member", http.MethodGet, folder+"?archive=tar", "").Text)
	zipped := p.files("member", http.MethodGet, folder+"?archive=zip", "").Text
	if len(tarred) != 9 || tarred["large"] != large || tarred["deep/line\nbreak"] != "line\nbreak" || len(must.Get(zip.NewReader(strings.NewReader(zipped), int64(len(zipped)))).File) != 9 {
		p.Errorf("the archive has %d entries", len(tarred))
	}

	p.expect(p.files("member", http.MethodPut, folder+"/deep", "x"), http.StatusConflict, "is a folder")
	p.expect(p.files("member", http.MethodPut, folder+"/large/below", "x"), http.StatusConflict, "where the folder")
	p.expect(p.files("member", http.MethodGet, folder+"/missing", ""), http.StatusNotFound, "")
	p.expect(p.files("member", http.MethodGet, folder+"/%2e%2e/x", ""), http.StatusUnprocessableEntity, "no .. in it")
	p.expect(p.files("member", http.MethodDelete, folder, ""), http.StatusNoContent, "")
	p.expect(p.files("member", http.MethodGet, folder, ""), http.StatusNotFound, "")
}

func untar(t *testing.T, archive string) map[string]string {
	files := map[string]string{}
	for entries := tar.NewReader(strings.NewReader(archive)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must.OK(t, err)
		files[header.Name] = header.Linkname + string(must.Get(io.ReadAll(entries)))
	}
}

func TestALocalSiteShowsOnlyARunsOwnFolder(t *testing.T) {
	t.Parallel()
	p := start(t, counting)
	p.tryFolder("/sites/lab/files/berth-runs/inputs/trial")
	const input = "berth-runs/inputs/a/data.txt"
	request := now(`"application": "count", "parts": [{"instances": 1}], "inputs": ["` + input + `"]`)
	expectIn(t, p.call("member", http.MethodPost, "/bookings", request, http.StatusUnprocessableEntity, nil), "there is no")
	p.expect(p.files("member", http.MethodPut, "/sites/lab/files/"+input, "12345"), http.StatusCreated, "")
	p.expect(p.files("colleague", http.MethodGet, "/sites/lab/files/"+input, ""), http.StatusNotFound, "")
	b := p.awaitState(p.book(request), "done")

	run := "/bookings/" + b.ID
	p.expect(p.files("member", http.MethodGet, run+"/files/out/size", ""), http.StatusOK, "5")
	if log := p.files("member", http.MethodGet, run+"/log", ""); log.Text != numbers(30000) || log.Header.Get("Berth-Over") != "true" {
		t.Errorf("the log has %d bytes: %v", len(log.Text), log.Header)
	}
	for _, path := range []string{"/sites/lab/files", "/sites/lab/files/", "/sites/lab/files/berth-runs", run + "/files/out/root", run + "/files/out/root/tmp"} {
		p.expect(p.files("member", http.MethodGet, path, ""), http.StatusForbidden, "")
	}
	p.call("member", http.MethodGet, run+"/files", "", http.StatusOK, nil)
	for _, who := range []string{"colleague", "lead"} {
		for _, path := range []string{"/files", "/files/out/size", "/log"} {
			p.expect(p.files(who, http.MethodGet, run+path, ""), http.StatusForbidden, "owner's alone")
		}
	}
	if got := untar(t, p.files("member", http.MethodGet, run+"/files?archive=tar", "").Text); len(got) != 4 || got["out/root"] != "/" {
		t.Errorf("the archive has %v", got)
	}
}

func TestARunThatFailsWhileStartingKeepsItsWholeLog(t *testing.T) {
	t.Parallel()
	p := start(t, counting+`  - {name: stumble, worker: {run: 'seq 30000; exit 1', ready: "false"}}`)
	b := p.awaitState(p.book(now(`"application": "stumble", "parts": [{"instances": 1}]`)), "failed")
	if log := p.files("member", http.MethodGet, "/bookings/"+b.ID+"/log", ""); log.Text != numbers(30000) {
		t.Errorf("the log has %d bytes: %v", len(log.Text), log.Header)
	}
}

func TestInputsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	p := start(t, counting)
	for inputs, want := range map[string]string{
		`"/etc/passwd"`: "no / before it", `"a/../../b"`: "no .. in it", `"."`: "name a file", `"a/x", "b/x"`: "two are named",
		strings.Repeat(`"x", `, 100) + `"y"`: "at most 100", `"elsewhere"`: "one account for everyone",
	} {
		expectIn(t, p.call("member", http.MethodPost, "/bookings", now(`"application": "count", "parts": [{"instances": 1}], "inputs": [`+inputs+`]`), http.StatusUnprocessableEntity, nil), want)
	}
}
