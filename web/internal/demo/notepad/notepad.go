// Package notepad is the demo's application with a link, which needs nothing but this program. It runs inside a session, and knows nothing of the portal.
package notepad

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed notepad.html
var notepadPage string

const (
	notesFile = "notes.txt"
	maxNotes  = 1 << 20
)

// Serve edits one file of the folder that it runs in.
func Serve(ctx context.Context, out io.Writer) error {
	listener, err := ListenAsLink(ctx)
	if err != nil {
		return err
	}
	page := template.Must(template.New("notepad").Parse(notepadPage))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		notes, _ := os.ReadFile(notesFile) // There are none at first.
		_ = page.Execute(w, map[string]any{"Notes": string(notes), "Booking": os.Getenv("BERTH_BOOKING"), "Host": os.Getenv("BERTH_HOST"), "Saved": r.URL.Query().Has("saved")})
	})
	routes.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxNotes)
		err := r.ParseForm()
		if err == nil {
			err = os.WriteFile(notesFile, []byte(strings.ReplaceAll(r.PostForm.Get("notes"), "\r\n", "\n")), 0o600)
		}
		if err != nil {
			http.Error(w, "The notes were not saved: "+err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintln(out, "Saved", notesFile)
		http.Redirect(w, r, "/?saved", http.StatusSeeOther)
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_, _ = fmt.Fprintln(out, "Listening on port", listener.Addr().(*net.TCPAddr).Port)
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// ListenAsLink listens as every link of a session must: it shows the session's certificate, and admits only those who show it too.
func ListenAsLink(ctx context.Context) (net.Listener, error) {
	folder := os.Getenv("BERTH_DIR")
	certificate, err := tls.LoadX509KeyPair(filepath.Join(folder, "certificate.pem"), filepath.Join(folder, "key.pem"))
	if err != nil {
		return nil, fmt.Errorf("this runs only in a session: %w", err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate.Leaf)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", os.Getenv("BERTH_LISTEN_ADDRESS")+":0")
	if err != nil {
		return nil, err
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert}), nil
}
