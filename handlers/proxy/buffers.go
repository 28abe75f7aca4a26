package proxy

import (
	"io"
	"sync"
)

const (
	bodyBuffer = 128 << 10
	// messageBuffer is small, since a WebSocket keeps two for as long as its tab is open.
	messageBuffer = 4 << 10
)

// buffers spares each answer one of its own.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if kept, ok := b.pool.Get().(*[bodyBuffer]byte); ok {
		return kept[:]
	}
	return make([]byte, bodyBuffer)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bodyBuffer]byte)(buffer)) }

// webSocket is the application's end of one. It copies for itself, to choose the buffers.
type webSocket struct{ io.ReadWriteCloser }

func (s webSocket) WriteTo(w io.Writer) (int64, error)  { return copyMessages(w, s.ReadWriteCloser) }
func (s webSocket) ReadFrom(r io.Reader) (int64, error) { return copyMessages(s.ReadWriteCloser, r) }

// copyMessages hides the methods by which either side would copy in its own way.
func copyMessages(w io.Writer, r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, messageBuffer))
}

// bulk is a long body of known length. TLS gives 16 KiB at a time, and gathering those saves most of the writes.
type bulk struct{ io.ReadCloser }

func (b bulk) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = b.ReadCloser.Read(p[n:])
		n += more
	}
	return n, err
}
