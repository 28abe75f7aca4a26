package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
)

func jsonFormat() huma.Format {
	return huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
}

// unmarshal refuses what is not UTF-8, which the decoder would silently replace.
func unmarshal(body []byte, into any) error {
	if !utf8.Valid(body) {
		return errors.New("send the body in UTF-8")
	}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("this is not JSON: at byte %d, %w", syntax.Offset, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be the %s: write whole numbers in plain digits", wrong.Field, wrong.Value)
	}
	return err
}

// alwaysJSON reads every body as JSON, since curl's -d calls it a form, and
// gives a body that cannot be read the same status as any other invalid one.
func alwaysJSON(ctx huma.Context, next func(huma.Context)) { next(jsonContext{ctx}) }

// humaContext can be embedded, which huma.Context cannot: it has a method of its own name.
type humaContext = huma.Context

type jsonContext struct{ humaContext }

func (c jsonContext) Unwrap() huma.Context { return c.humaContext }

func (c jsonContext) Header(name string) string {
	if name == echo.HeaderContentType {
		return echo.MIMEApplicationJSON
	}
	return c.humaContext.Header(name)
}

// Param undoes the escapes that the router leaves in, such as the %40 with which most clients send an address.
func (c jsonContext) Param(name string) string {
	value := c.humaContext.Param(name)
	if c.URL().RawPath != "" {
		value, _ = url.PathUnescape(value) // The server has refused a path that cannot be.
	}
	return value
}

func (c jsonContext) SetStatus(status int) { c.humaContext.SetStatus(unreadableAsInvalid(status)) }

func unreadableAsInvalid(status int) int {
	if status == http.StatusBadRequest {
		return http.StatusUnprocessableEntity
	}
	return status
}
