package apptest

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/demo/notepad"
)

// EchoApplication is a template for the demo's local site. The test binary is its program, so its TestMain must call ServeEchoIfAsked.
const EchoApplication = `
  - name: echo
    together: true
    parameters: [{name: mode}, {name: publish}]
    master:
      run: exec "$BERTH_PROGRAM" serve-echo
      ready: '[[ $(<"$BERTH_LOG") =~ port\ ([0-9]+) ]] && echo "port=${BASH_REMATCH[1]} $BERTH_PARAM_PUBLISH"'
    links: [{name: echo, path: /start}]
`

// ServeEchoIfAsked makes the test binary an application that does whatever a request tells it to, as a hostile one might.
func ServeEchoIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != "serve-echo" {
		return
	}
	listener := must.Get(notepad.ListenAsLink(context.Background()))
	if os.Getenv("BERTH_PARAM_MODE") == "unguarded" {
		certificate := must.Get(tls.LoadX509KeyPair(os.Getenv("BERTH_DIR")+"/certificate.pem", os.Getenv("BERTH_DIR")+"/key.pem"))
		listener = must.Get(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}
	fmt.Println("port", listener.Addr().(*net.TCPAddr).Port)
	panic(http.Serve(listener, EchoHandler()))
}

// EchoHandler answers /socket with the same messages, /bytes?n= with so many, /page with HTML, and all else with the request's headers.
// /asked counts the requests for /socket and /secret. Any parameter whose name begins with a capital becomes a header of the answer.
func EchoHandler() http.Handler {
	zeros, asked := bytes.Repeat([]byte{'0'}, 1<<20), new(atomic.Int64)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, values := range r.URL.Query() {
			if name[0] <= 'Z' {
				w.Header()[name] = values
			}
		}
		switch r.URL.Path {
		case "/socket":
			asked.Add(1)
			echoMessages(w, r)
		case "/bytes":
			n, _ := strconv.Atoi(r.URL.Query().Get("n"))
			w.Header().Set("Content-Length", strconv.Itoa(n))
			for ; n > 0; n -= len(zeros) {
				_, _ = w.Write(zeros[:min(n, len(zeros))])
			}
		case "/page", "/start":
			_, _ = io.WriteString(w, `<!DOCTYPE html><title>Echo</title><link rel="icon" href="data:,"><h1>Echo</h1>`)
		case "/secret":
			asked.Add(1)
		case "/asked":
			_, _ = fmt.Fprint(w, asked.Load())
		default:
			r.Header.Set("Host", r.Host)
			_ = json.NewEncoder(w).Encode(r.Header)
		}
	})
}

func echoMessages(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	for err == nil {
		var kind websocket.MessageType
		var message []byte
		if kind, message, err = conn.Read(r.Context()); err == nil {
			err = conn.Write(r.Context(), kind, message)
		}
	}
}
