package handlers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/views"
)

const (
	// twinWait is how long a repeat waits for the first request's answer, looking every twinPoll.
	twinWait = 10 * time.Second
	twinPoll = 25 * time.Millisecond
)

// Once makes every form act once. A form that is sent again, with the same content, gets the first answer again.
type Once struct {
	Receipts *guard.Receipts
	Log      *slog.Logger
}

// Mount adds it to every route.
func (o Once) Mount(e *echo.Echo) {
	e.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if c.Request().Method != http.MethodPost || isAPI(c) {
				return next(c)
			}
			return o.post(c, next)
		}
	})
}

func (o Once) post(c echo.Context, next echo.HandlerFunc) error {
	ctx, actor := caller(c)
	values, err := postedValues(c)
	if err != nil {
		return err
	}
	key := values.Get(page.KeyField)
	if key == "" { // It comes from no page, such as a mail program's unsubscribe.
		return next(c)
	}
	if page.KeyMade(key).Add(guard.ReceiptsKept) < views.ViewerOf(ctx).Now {
		return models.Conflictf("this form was opened more than %d days ago; open its page again", guard.ReceiptsKept/models.Day)
	}
	request := fmt.Sprintln(actor.ID, c.Request().URL.RequestURI(), values.Encode())
	var own *recordedAnswer
	earlier, err := o.Receipts.Once(ctx, request, func(ctx context.Context) []byte {
		own = record(ctx, c, next)
		encoded, _ := json.Marshal(own) // Numbers, strings and bytes always can be.
		return encoded
	})
	switch {
	case earlier != nil && err == nil:
		return o.answerRepeat(c, request, earlier)
	case own == nil:
		return err
	case err != nil && ctx.Err() == nil:
		o.Log.ErrorContext(ctx, "a form's receipt could not be completed", "route", c.Path(), "error", err)
	}
	return own.send(c)
}

func (o Once) answerRepeat(c echo.Context, request string, earlier *guard.Earlier) (err error) {
	r := c.Request()
	_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength) // A browser shows no answer until it has sent all.
	for deadline := time.Now().Add(twinWait); earlier.Answering && time.Now().Before(deadline); {
		time.Sleep(twinPoll)
		if earlier, err = o.Receipts.Find(r.Context(), request); err != nil {
			return err
		}
	}
	if earlier.Answer == nil {
		return page.Render(c, http.StatusConflict, views.ErrorPage("That is already done",
			"This form took effect on "+views.TimeText(r.Context(), earlier.At)+", so it was not carried out again."))
	}
	var first recordedAnswer
	if err := json.Unmarshal(earlier.Answer, &first); err != nil {
		return err
	}
	return first.send(c)
}

// postedValues gives a form's fields, and leaves them for its handler to read as well.
func postedValues(c echo.Context) (url.Values, error) {
	r := c.Request()
	if !isUpload(c) {
		return form.Posted(c)
	}
	// An upload may be too large to hold, and its sender may have no right to it. Only its beginning is read here.
	var read bytes.Buffer
	body := r.Body
	r.Body = readCloser{io.MultiReader(&read, body), body}
	beginning := r.Clone(r.Context())
	beginning.Body = io.NopCloser(io.TeeReader(io.LimitReader(body, uploadBeginning), &read))
	if !strings.HasPrefix(r.Header.Get(echo.HeaderContentType), echo.MIMEMultipartForm) {
		text, err := io.ReadAll(beginning.Body)
		values, _ := url.ParseQuery(string(text)) // Its last field may be cut short.
		return values, err
	}
	values, file, _ := readUpload(beginning) // The handler meets the same error, and explains it.
	if file != nil {
		values.Add(file.FormName(), file.FileName())
	}
	return values, nil
}

// uploadBeginning has room for all the fields that may come before a file.
const uploadBeginning = 1 << 20

type readCloser struct {
	io.Reader
	io.Closer
}

// recordedAnswer is a response that is held back, since a twin's may have to be sent in its place.
type recordedAnswer struct {
	Status  int
	Headers http.Header
	Body    []byte
}

func record(ctx context.Context, c echo.Context, next echo.HandlerFunc) *recordedAnswer {
	request, response := c.Request(), c.Response()
	defer c.SetResponse(response)
	defer c.SetRequest(request)
	answer := &recordedAnswer{Status: http.StatusOK, Headers: http.Header{}}
	c.SetRequest(request.WithContext(ctx))
	c.SetResponse(echo.NewResponse(answer, c.Echo()))
	if err := next(c); err != nil {
		c.Error(err)
	}
	return answer
}

func (a *recordedAnswer) Header() http.Header    { return a.Headers }
func (a *recordedAnswer) WriteHeader(status int) { a.Status = status }

func (a *recordedAnswer) Write(p []byte) (int, error) {
	a.Body = append(a.Body, p...)
	return len(p), nil
}

func (a *recordedAnswer) send(c echo.Context) error {
	header := c.Response().Header()
	for name, values := range a.Headers {
		header[name] = append(header[name], values...)
	}
	c.Response().WriteHeader(a.Status)
	if len(a.Body) == 0 {
		return nil
	}
	_, err := c.Response().Write(a.Body)
	return err
}
