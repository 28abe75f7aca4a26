package apptest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/berth-portal/berth/models/must"
)

// Visitor is a program with cookies that follows links into sessions. Every name leads to one portal.
type Visitor struct {
	*http.Client
	// Portal is the address that it connects to, and may be changed.
	Portal string
	// Origin is that of the last link that it opened.
	Origin string

	t testing.TB
}

// NewVisitor has no cookies yet.
func NewVisitor(t testing.TB, portal string) *Visitor {
	v := &Visitor{Portal: portal, t: t}
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(v.Portal, "http://"))
	}}
	t.Cleanup(transport.CloseIdleConnections)
	v.Client = &http.Client{Transport: transport, Jar: must.Get(cookiejar.New(nil))}
	return v
}

// Reply is an answer that has been read.
type Reply struct {
	Status int
	Header http.Header
	Text   string
}

// Ask takes a whole address, or a path at the origin. Headers come in pairs.
func (v *Visitor) Ask(method, address, body string, headers ...string) Reply {
	v.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.Origin + address
	}
	r := must.Get(http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	answer, err := v.Do(r)
	must.OK(v.t, err)
	defer func() { _ = answer.Body.Close() }()
	return Reply{answer.StatusCode, answer.Header, string(must.Get(io.ReadAll(answer.Body)))}
}

// Open follows a ticket.
func (v *Visitor) Open(ticket string) Reply {
	v.t.Helper()
	address := must.Get(url.Parse(ticket))
	v.Origin = address.Scheme + "://" + address.Host
	return v.Ask(http.MethodGet, ticket, "")
}

// Socket opens a WebSocket as the origin's own page would.
func (v *Visitor) Socket(path string) *websocket.Conn {
	v.t.Helper()
	conn, _, err := websocket.Dial(v.t.Context(), v.Origin+path, &websocket.DialOptions{HTTPClient: v.Client, HTTPHeader: http.Header{"Origin": {v.Origin}}}) //nolint:bodyclose // It has none.
	must.OK(v.t, err)
	v.t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// Kernel is one of a JupyterLab's.
type Kernel struct {
	conn *websocket.Conn
	t    testing.TB
}

// StartKernel is for a visitor who has opened a notebook.
func (v *Visitor) StartKernel() Kernel {
	v.t.Helper()
	var made struct{ ID string }
	if reply := v.Ask(http.MethodPost, "/api/kernels", "{}"); json.Unmarshal([]byte(reply.Text), &made) != nil || made.ID == "" {
		v.t.Fatal(reply)
	}
	return Kernel{v.Socket("/api/kernels/" + made.ID + "/channels"), v.t}
}

// Send runs a cell, and does not wait for it.
func (k Kernel) Send(cell string) {
	must.OK(k.t, wsjson.Write(k.t.Context(), k.conn, map[string]any{
		"channel": "shell", "parent_header": struct{}{}, "metadata": struct{}{}, "content": map[string]any{"code": cell, "silent": false},
		"header": map[string]string{"msg_id": fmt.Sprint(time.Now().UnixNano()), "msg_type": "execute_request", "session": "test", "username": "", "version": "5.3"},
	}))
}

// Run gives the first line that a cell prints.
func (k Kernel) Run(cell string) string {
	k.t.Helper()
	k.Send(cell)
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	defer cancel()
	for printed := ""; ; {
		var message struct {
			Content struct{ Text, Ename, Evalue string }
		}
		must.OK(k.t, wsjson.Read(ctx, k.conn, &message))
		if c := message.Content; c.Ename != "" {
			k.t.Fatalf("%s: %s", c.Ename, c.Evalue)
		}
		if printed += message.Content.Text; strings.HasSuffix(printed, "\n") {
			return strings.TrimSpace(printed)
		}
	}
}
