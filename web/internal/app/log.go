package app

import (
	"context"
	"io"
	"log/slog"

	"github.com/berth-portal/berth/handlers"
)

// NewLog writes lines of key=value, or of JSON. Whatever is logged for a request bears its id.
func NewLog(out io.Writer, level slog.Level, json bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if json {
		return slog.New(withRequestID{slog.NewJSONHandler(out, options)})
	}
	return slog.New(withRequestID{slog.NewTextHandler(out, options)})
}

type withRequestID struct{ slog.Handler }

func (h withRequestID) Handle(ctx context.Context, record slog.Record) error {
	if id := handlers.RequestID(ctx); id != "" {
		record = record.Clone()
		record.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h withRequestID) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withRequestID{h.Handler.WithAttrs(attrs)}
}

func (h withRequestID) WithGroup(name string) slog.Handler {
	return withRequestID{h.Handler.WithGroup(name)}
}
