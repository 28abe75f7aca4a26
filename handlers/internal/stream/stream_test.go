package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models/must"
)

var errBroken = errors.New("the database has gone")

// serve sends so many bytes, and then ends with an error or none.
func serve(t *testing.T, size int, end error) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := Send(r.Context(), w, http.Header{"Content-Disposition": {"attachment"}}, func(file io.Writer) error {
			_, err := io.WriteString(file, strings.Repeat("x", size))
			return errors.Join(err, end)
		})
		if err != nil && size < pieceSize {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func get(t *testing.T, server *httptest.Server) (status int, disposition string, size int64, _ error) {
	response, err := server.Client().Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)))
	if err != nil {
		return 0, "", 0, err
	}
	defer func() { _ = response.Body.Close() }()
	size, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header.Get("Content-Disposition"), size, err
}

func TestAFileArrivesWhole(t *testing.T) {
	for _, want := range []int{0, 10, 3*pieceSize + 1} {
		status, disposition, size, err := get(t, serve(t, want, nil))
		if status != http.StatusOK || disposition != "attachment" || size != int64(want) || err != nil {
			t.Errorf("of %d bytes: %d, %q, %d bytes, %v", want, status, disposition, size, err)
		}
	}
}

func TestAnEarlyFailureLeavesTheAnswerToTheCaller(t *testing.T) {
	status, disposition, size, err := get(t, serve(t, 10, errBroken))
	if status != http.StatusInternalServerError || disposition != "" || size != 0 || err != nil {
		t.Errorf("%d, %q, %d bytes, %v", status, disposition, size, err)
	}
}

func TestALateFailureDoesNotLookLikeAWholeFile(t *testing.T) {
	server := serve(t, 3*pieceSize, errBroken)
	if _, _, size, err := get(t, server); err == nil {
		t.Errorf("HTTP/1.1 ended well after %d bytes", size)
	}
	conn := must.Get(new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String()))
	defer func() { _ = conn.Close() }()
	must.Get(fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n"))
	if size, err := io.Copy(io.Discard, conn); err == nil {
		t.Errorf("HTTP/1.0 ended well after %d bytes", size)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAPlaceIsHeldWhileAPieceIsMadeAndNotWhileItIsRead(t *testing.T) {
	var places []int
	reader := writerFunc(func(p []byte) (int, error) {
		places = append(places, len(making))
		return len(p), nil
	})
	must.OK(t, Make(t.Context(), reader, func(file io.Writer) error {
		places = append(places, len(making))
		_, err := file.Write(make([]byte, pieceSize+1))
		places = append(places, len(making))
		return err
	}))
	if got := fmt.Sprint(places, len(making)); got != "[1 0 1] 0" {
		t.Errorf("places taken: %s", got)
	}
}

func TestMakingStopsOnceTheReaderHasGone(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	reader := writerFunc(func(p []byte) (int, error) {
		hangUp()
		return len(p), nil
	})
	made := 0
	err := Make(ctx, reader, func(file io.Writer) (err error) {
		for ; err == nil && made < 100; made++ {
			_, err = file.Write(make([]byte, pieceSize+1))
		}
		return err
	})
	if !errors.Is(err, context.Canceled) || made != 1 || len(making) != 0 {
		t.Errorf("%v after %d pieces, with %d places taken", err, made, len(making))
	}
}

func TestAnAnswerThatWaitedPastTheServersDeadlineIsStillSent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must.Do(http.NewResponseController(w).SetWriteDeadline(time.Now().Add(-time.Hour)))
		must.Do(Send(r.Context(), w, nil, func(file io.Writer) error { return must.ErrorOf(file.Write(make([]byte, 2*pieceSize))) }))
	}))
	t.Cleanup(server.Close)
	if _, _, size, err := get(t, server); size != 2*pieceSize || err != nil {
		t.Errorf("%d bytes, %v", size, err)
	}
}
