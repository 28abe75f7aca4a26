// Package stream sends answers that are too large to hold in memory, piece by
// piece. It knows nothing of what is in them.
package stream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"runtime"
	"time"
)

const (
	pieceSize = 64 << 10
	// patience is how long in all a reader may keep an answer waiting. The time that it takes to make is not theirs.
	patience = time.Minute
)

// ErrBrokenOff marks a failure of which the reader could not be told, since their answer had begun.
var ErrBrokenOff = errors.New("the answer was broken off")

// making has a place for each answer whose next piece is being made. The cores and the memory are the
// process's, so all servers share it: however many are reading, most of both are left for other requests.
var making = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2))

// Send answers 200 with some headers and all that write gives. Since a write can wait for the reader for long, write
// must have no query or transaction open when it makes one. If it fails within the first piece, nothing has been
// sent. If it fails later, the connection is broken off, so that what was sent cannot be taken for the whole.
func Send(ctx context.Context, w http.ResponseWriter, header http.Header, write func(io.Writer) error) error {
	answer := &answer{w: w, header: header}
	err := Make(ctx, answer, write)
	switch {
	case answer.gone:
		return nil
	case err == nil:
		answer.begin() // It may be empty.
	case answer.begun:
		BreakOff(w)
		return fmt.Errorf("%w: %w", ErrBrokenOff, err)
	}
	return err
}

// Make passes on all that write gives, in pieces. It takes turns with the other answers to make each piece.
func Make(ctx context.Context, to io.Writer, write func(io.Writer) error) error {
	t := &turn{ctx: ctx, to: to}
	defer t.leave()
	if err := t.take(); err != nil {
		return err
	}
	pieces := bufio.NewWriterSize(t, pieceSize)
	if err := write(pieces); err != nil {
		return err
	}
	t.last = true
	return pieces.Flush()
}

// InTurn does the work that comes before an answer's first piece, taking turns as for a piece.
func InTurn(ctx context.Context, work func() error) error {
	return Make(ctx, io.Discard, func(io.Writer) error { return work() })
}

// turn gives up its place while a piece is passed on, so that a slow reader holds up nobody else.
type turn struct {
	ctx        context.Context //nolint:containedctx // Write cannot be given one.
	to         io.Writer
	held, last bool
}

func (t *turn) Write(piece []byte) (int, error) {
	t.leave()
	n, err := t.to.Write(piece)
	if err != nil || t.last {
		return n, err
	}
	return n, t.take()
}

func (t *turn) take() error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	select {
	case making <- struct{}{}:
		t.held = true
		return nil
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}

func (t *turn) leave() {
	if t.held {
		t.held = false
		<-making
	}
}

// answer sends its headers with the first piece, since until then an error can be the answer.
type answer struct {
	w           http.ResponseWriter
	header      http.Header
	begun, gone bool
	waited      time.Duration
}

func (a *answer) begin() {
	if !a.begun {
		a.begun = true
		maps.Copy(a.w.Header(), a.header)
		a.w.WriteHeader(http.StatusOK)
	}
}

func (a *answer) Write(piece []byte) (int, error) {
	a.begin()
	began := time.Now()
	_ = http.NewResponseController(a.w).SetWriteDeadline(began.Add(patience - a.waited)) // A connection without deadlines needs none moved.
	n, err := a.w.Write(piece)
	a.waited, a.gone = a.waited+time.Since(began), err != nil
	return n, err
}

// BreakOff resets the connection. Merely closing it is how an answer ends in HTTP/1.0, which proxies still speak.
func BreakOff(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
