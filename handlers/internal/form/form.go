// Package form reads what people type into models' types, and gathers a message
// for each field that it cannot read. What a value may be is for the services.
package form

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// Reader reads one form. An empty field reads as zero, and so does a wrong one.
// Its Form is what to render again.
type Reader struct {
	views.Form
	zone      *time.Location
	previewed url.Values
}

// New reads values whose local times are in that zone.
func New(values url.Values, zone *time.Location) *Reader {
	own := url.Values{}
	maps.Copy(own, values)
	return &Reader{Form: views.Form{Values: own, Notes: map[string]string{}}, zone: zone}
}

// Read reads a request's form and query, in the viewer's zone.
func Read(c echo.Context) (*Reader, error) {
	values, err := Posted(c)
	if err != nil {
		return nil, err
	}
	r := New(values, views.ViewerOf(c.Request().Context()).Zone)
	r.Values.Del(page.KeyField)
	r.Was, r.previewed = r.takeValues(views.WasField), r.takeValues(views.PreviewedField)
	return r, nil
}

// Posted gives a request's form and query as they were sent.
func Posted(c echo.Context) (url.Values, error) {
	values, err := c.FormParams()
	if err != nil && !errors.Is(err, echo.ErrStatusRequestEntityTooLarge) {
		return nil, echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	return values, err
}

// takeValues takes out a hidden field that holds a whole form's values. It gives nil if there is none.
func (r *Reader) takeValues(name string) url.Values {
	if !r.Values.Has(name) {
		return nil
	}
	values, _ := url.ParseQuery(r.Values.Get(name)) // What cannot be read counts as out of date.
	r.Values.Del(name)
	return values
}

// Zone is the one in which it reads local times.
func (r *Reader) Zone() *time.Location { return r.zone }

// Err is models.Invalid if any field was wrong.
func (r *Reader) Err() error { return r.Invalid.Err() }

// Rejected reports whether err is about the input. If so, its messages join the form's.
func (r *Reader) Rejected(err error) bool {
	if conflict, ok := errors.AsType[models.Conflict](err); ok {
		r.Invalid.Add("", "%s", conflict)
		return true
	}
	invalid, ok := errors.AsType[models.Invalid](err)
	for _, problem := range invalid {
		if r.Invalid.For(problem.Field) != problem.Message {
			r.Invalid = append(r.Invalid, problem)
		}
	}
	return ok
}

// Require reports each of the fields that is empty.
func (r *Reader) Require(names ...string) {
	for _, name := range names {
		if strings.TrimSpace(r.Values.Get(name)) == "" {
			r.Invalid.Add(name, "fill in this field")
		}
	}
}

// Text reads a field without the space around it.
func (r *Reader) Text(name string) string {
	text := strings.TrimSpace(r.Values.Get(name))
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		r.Values.Set(name, strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), ""))
		r.Invalid.Add(name, "some characters were not text, and have been removed")
		return ""
	}
	return text
}

// Lines reads a text area, whose line ends a browser sends as CRLF.
func (r *Reader) Lines(name string) string {
	text := strings.ReplaceAll(r.Text(name), "\r\n", "\n")
	if text == "" {
		return ""
	}
	return text + "\n"
}

// Checked reads a checkbox.
func (r *Reader) Checked(name string) bool { return r.Values.Get(name) != "" }

// Tick gives what a browser sends for a checkbox.
func Tick(ticked bool) []string {
	if ticked {
		return []string{"on"}
	}
	return nil
}

// Int reads a whole number.
func (r *Reader) Int(name string) int {
	return Parse(r, name, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if errors.Is(err, strconv.ErrRange) {
			return 0, errors.New("use a smaller number")
		}
		if err != nil {
			return 0, errors.New("write a whole number, such as 4")
		}
		return n, nil
	})
}

// Bytes reads a size with its unit.
func (r *Reader) Bytes(name string) models.Bytes { return Parse(r, name, models.ParseBytes) }

// Length reads a length of time as people write it.
func (r *Reader) Length(name string) models.Seconds { return Parse(r, name, models.ParseLength) }

// Credits reads an amount of credit, or gives nil.
func (r *Reader) Credits(name string) *models.Credits {
	return Parse(r, name, func(text string) (*models.Credits, error) {
		amount, err := models.ParseCredits(text)
		return &amount, err
	})
}

// Parse reads a field with a parser whose errors are written for people.
func Parse[T any](r *Reader, name string, parse func(string) (T, error)) T {
	var zero T
	text := r.Text(name)
	if text == "" {
		return zero
	}
	value, err := parse(text)
	if err != nil {
		r.Invalid.Add(name, "%s", err)
		return zero
	}
	return value
}
