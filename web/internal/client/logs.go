package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/berth-portal/berth/handlers/api/wire"
)

const followEvery = 500 * time.Millisecond

type logsCommand struct {
	bookingArgument
	Follow bool `short:"f" help:"Go on printing until the booking is over."`
	Part   *int `placeholder:"N" help:"Which part's, from 0. Default: the first in which anything runs."`
	Rank   int  `placeholder:"N" help:"Which process of the part. Default: 0."`
}

func (c *logsCommand) Run(ctx context.Context) error {
	return common{}.onBooking(ctx, c.bookingArgument, func(s *session, path string) error {
		path += fmt.Sprint("/log?rank=", c.Rank)
		if c.Part != nil {
			path += fmt.Sprint("&part=", *c.Part)
		}
		log := &logReader{session: s, path: path, follow: c.Follow}
		for {
			over, err := log.next(ctx)
			if !c.Follow || over || err != nil && !isUnreachable(err) {
				return err
			}
			if !pause(ctx, followEvery) {
				return ctx.Err()
			}
		}
	})
}

// logReader prints a log piece by piece.
type logReader struct {
	*session
	path   string
	follow bool
	// name tells the log from that of a later attempt, and printed counts its bytes.
	name    string
	printed int64
}

// next prints what is new, and reports whether no more will come.
func (l *logReader) next(ctx context.Context) (over bool, _ error) {
	header := http.Header{}
	if l.printed > 0 {
		// A range that begins at the end would be an error, so the last byte is read again.
		header.Set("Range", fmt.Sprintf("bytes=%d-", l.printed-1))
		header.Set("If-Range", l.name)
	}
	response, err := l.download(ctx, l.path, header)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	over = response.Header.Get(wire.LogOver) == "true"
	switch onlyEnd := response.Header.Get(wire.LogOnlyEnd) == "true"; {
	case onlyEnd && l.follow && !over:
		return false, nil
	case onlyEnd:
		l.notes.line("The site does not have the whole log. This is its end.")
	case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		l.printed = 0 // It has been cut back.
		return false, nil
	case response.StatusCode == http.StatusPartialContent:
		if _, err := io.CopyN(io.Discard, response.Body, 1); err != nil {
			return false, brokenOff(err)
		}
	default:
		l.name, l.printed = response.Header.Get("ETag"), 0
	}
	n, err := printLog(response.Body)
	l.printed += n
	return over && err == nil, err
}

// printLog gives a file or a pipe the very bytes. A terminal gets nothing that could steer it.
func printLog(log io.Reader) (int64, error) {
	var out io.Writer = os.Stdout
	if term.IsTerminal(int(os.Stdout.Fd())) {
		harmless := transform.NewWriter(out, runes.Map(func(r rune) rune {
			if steers(r) && !strings.ContainsRune("\n\t\r", r) {
				return unicode.ReplacementChar
			}
			return r
		}))
		defer func() { _ = harmless.Close() }()
		out = harmless
	}
	n, err := io.Copy(out, log)
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return n, brokenOff(err)
	}
	return n, err
}

func brokenOff(err error) error { return fail(exitUnreachable, "the transfer was broken off: %s", err) }
