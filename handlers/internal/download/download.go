// Package download sends members' files, for pages and the API alike. They are always attachments,
// since whatever a browser showed would have the portal's origin.
package download

import (
	"bufio"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/handlers/internal/stream"
	"github.com/berth-portal/berth/scheduler/features/files"
)

// silence is how long a reader may take nothing. A large file may take hours in all.
const silence = time.Minute

// File sends one, or the range of it that is asked for.
func File(w http.ResponseWriter, r *http.Request, item *files.Item) {
	attach(w.Header(), item.Name, "application/octet-stream")
	http.ServeContent(patient{w}, r, "", item.Modified, item.Content)
}

// Log says in headers how complete it is. It has no date, since it may grow within a second.
func Log(w http.ResponseWriter, r *http.Request, log *files.Log) {
	attach(w.Header(), log.Name, "text/plain; charset=utf-8")
	w.Header().Set(wire.LogOnlyEnd, strconv.FormatBool(log.OnlyEnd))
	if log.Identity != "" {
		w.Header().Set("ETag", strconv.Quote(log.Identity))
	}
	w.Header().Set(wire.LogOver, strconv.FormatBool(log.Over))
	r.Header.Del("If-None-Match") // The tag says which log it is, for If-Range, and not how far that has got.
	http.ServeContent(patient{w}, r, "", time.Time{}, log.Content)
}

// Archive sends a folder as a tar file, or else as a zip file. It gives an error only while that can still be the answer.
// After that it breaks the connection off, so that a part cannot be taken for the whole.
func Archive(w http.ResponseWriter, item *files.Item, format string) error {
	write, name, kind := item.WriteZip, item.Name+".zip", "application/zip"
	if format == "tar" {
		write, name, kind = item.WriteTar, item.Name+".tar", "application/x-tar"
	}
	body := &lateHeaders{to: patient{w}, set: func() { attach(w.Header(), name, kind) }}
	pieces := bufio.NewWriterSize(body, 256<<10)
	err := write(pieces)
	if err == nil {
		err = pieces.Flush()
	}
	if err != nil && body.begun {
		stream.BreakOff(w)
		return nil
	}
	return err
}

func attach(header http.Header, name, kind string) {
	header.Set("Content-Type", kind)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": strings.ToValidUTF8(name, "_")}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
	// nginx would otherwise take all of it onto its own disk.
	header.Set("X-Accel-Buffering", "no")
}

// patient moves the server's deadline on with each piece.
type patient struct{ http.ResponseWriter }

func (p patient) Write(piece []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(silence)) // A connection without deadlines needs none moved.
	return p.ResponseWriter.Write(piece)
}

type lateHeaders struct {
	to    io.Writer
	set   func()
	begun bool
}

func (l *lateHeaders) Write(piece []byte) (int, error) {
	if !l.begun {
		l.begun = true
		l.set()
	}
	return l.to.Write(piece)
}
