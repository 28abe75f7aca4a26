package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/handlers/internal/stream"
)

// maxKept is the longest answer that is kept in memory between making its ETag and sending it.
const maxKept = 1 << 20

// streamed is an answer that writes its own JSON.
type streamed struct{ Body func(huma.Context) }

// streams describes the answer of an operation whose output is streamed.
func streams[Body any](r router) func(*huma.Operation) {
	return func(op *huma.Operation) {
		schema := r.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")
		op.Responses["200"] = &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{echo.MIMEApplicationJSON: {Schema: schema}}}
	}
}

// stream answers with what write gives. The ETag must come first, so a long answer is written twice: for that, and to be sent.
func (a API) stream(ctx context.Context, write func(io.Writer) error) (*streamed, error) {
	digest, kept := sha256.New(), &shortAnswer{}
	if err := stream.Make(ctx, io.MultiWriter(digest, kept), write); err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {echo.MIMEApplicationJSON}, "Etag": {fmt.Sprintf(`"%.12x"`, digest.Sum(nil))}}
	return &streamed{func(c huma.Context) {
		w := c.BodyWriter().(http.ResponseWriter)
		if !kept.tooLong {
			maps.Copy(w.Header(), header)
			_, _ = kept.body.WriteTo(w) // A reader who has gone cannot be told.
			return
		}
		err := stream.Send(ctx, w, header, write)
		if err == nil || errors.Is(err, context.Canceled) {
			return
		}
		a.Log.ErrorContext(ctx, "request failed", "method", c.Method(), "route", prefix+c.Operation().Path, "error", err)
		if !errors.Is(err, stream.ErrBrokenOff) {
			failure := problemOf(err)
			w.Header().Set("Content-Type", wire.ProblemType)
			w.WriteHeader(failure.Status)
			_ = json.NewEncoder(w).Encode(failure)
		}
	}}, nil
}

// shortAnswer keeps what is written to it, unless that is more than maxKept.
type shortAnswer struct {
	body    bytes.Buffer
	tooLong bool
}

func (s *shortAnswer) Write(piece []byte) (int, error) {
	if s.tooLong || s.body.Len()+len(piece) > maxKept {
		*s = shortAnswer{tooLong: true}
		return len(piece), nil
	}
	return s.body.Write(piece)
}
