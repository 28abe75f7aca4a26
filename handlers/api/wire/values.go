package wire

import (
	"cmp"
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
)

// Each converts a list, and never gives nil, which would be sent as null.
func Each[From, To any](from []From, convert func(*From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(&from[i])
	}
	return to
}

// Instant is nil for a time that is not set, or never comes.
func Instant(t models.Time) *time.Time {
	if t == 0 || t == models.Forever {
		return nil
	}
	return new(t.UTC())
}

// TimeOf keeps the first second of 1970 from reading as no time at all.
func TimeOf(t time.Time) models.Time { return cmp.Or(models.TimeOf(t), -1) }

// CreditsText leaves out an amount that is not set.
func CreditsText(credits *models.Credits) *string {
	if credits == nil {
		return nil
	}
	return new(credits.String())
}

// TextOf leaves out an amount that is not set.
func TextOf[T interface {
	comparable
	fmt.Stringer
}](amount T) string {
	if amount == *new(T) {
		return ""
	}
	return amount.String()
}

// addressOf names a person as a request can: by address, or by number if they have none.
func addressOf(p *models.Person) string {
	if p.Email == "" {
		return p.ID.String()
	}
	return p.Email
}

// Window is the time within which a flexible booking or a workflow must lie.
type Window struct {
	Earliest  time.Time `json:"earliest"`
	LatestEnd time.Time `json:"latest_end"`
}

func windowOf(span models.Span) *Window {
	if span == (models.Span{}) {
		return nil
	}
	return &Window{span.Start.UTC(), span.End.UTC()}
}

// List is the answer of a route that needs no paging.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
}

func (w *Window) model() models.Span {
	if w == nil {
		return models.Span{}
	}
	return models.Span{Start: TimeOf(w.Earliest), End: TimeOf(w.LatestEnd)}
}

// OrZero reads a field that may be left out.
func OrZero[T any](field *T) (value T) {
	if field == nil {
		return value
	}
	return *field
}

// OrNil leaves a field out if its value is zero.
func OrNil[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func parse[T any](invalid *models.Invalid, field, text string, parser func(string) (T, error)) T {
	value, err := parser(text)
	if err != nil {
		invalid.Add(field, "%s", err)
	}
	return value
}

func parseUnlessEmpty[T any](invalid *models.Invalid, field, text string, parser func(string) (T, error)) (value T) {
	if text == "" {
		return value
	}
	return parse(invalid, field, text, parser)
}

func parseGiven[T any](invalid *models.Invalid, field string, text *string, parser func(string) (T, error)) *T {
	if text == nil {
		return nil
	}
	return new(parse(invalid, field, *text, parser))
}

// TimeOrNone is TimeOf for a field that may be left out.
func TimeOrNone(t time.Time) models.Time {
	if t.IsZero() {
		return 0
	}
	return TimeOf(t)
}
