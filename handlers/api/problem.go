package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/models"
)

const (
	problemType = "application/problem+json"
	// maxFaults keeps the answer to a senseless request short.
	maxFaults = 50

	needToken = "send a token as Authorization: Bearer TOKEN; if yours has expired or was revoked, make another on your profile page"
)

// problem is an RFC 9457 problem document.
type problem struct {
	Type   string  `json:"type"`
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail"`
	Errors []fault `json:"errors,omitzero" nullable:"false" doc:"With 422: each wrong field."`

	Shortages    []shortage   `json:"shortages,omitzero"    nullable:"false" doc:"With 409: what is short, when and by how much."`
	Occurrences  []occurrence `json:"occurrences,omitempty" nullable:"false" doc:"With 409 for a series: each, with its clash."`
	Alternatives []offer      `json:"alternatives,omitzero" nullable:"false" doc:"With 409: the same request at other times or, for a change, the times that would work."`
	Adjustments  []offer      `json:"adjustments,omitzero"  nullable:"false" doc:"With 409: what would work if the request gave something up."`
}

type fault struct {
	Field   string `json:"field" example:"parts[0].hosts" doc:"Empty for the request as a whole."`
	Message string `json:"message"`
}

type shortage struct {
	What   string     `json:"what" example:"hosts at north"`
	Needed string     `json:"needed"`
	Free   string     `json:"free"`
	Start  *time.Time `json:"start,omitempty" doc:"Left out for credits."`
	End    *time.Time `json:"end,omitempty"`
	Limit  string     `json:"limit,omitempty" doc:"The limit that is in the way, and who set it."`
	Frees  *time.Time `json:"frees,omitempty" doc:"When that limit stops being in the way."`
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func newProblem(status int, detail string) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// problemOf shows an error's own text only where it was written for the caller.
func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		return invalidProblem(invalid)
	}
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return refusedRequest(refusal)
	}
	if known, ok := errors.AsType[*echo.HTTPError](err); ok {
		return statusProblem(known.Code, fmt.Sprint(known.Message))
	}
	switch {
	case errors.As(err, new(models.Conflict)):
		return newProblem(http.StatusConflict, err.Error())
	case errors.Is(err, models.ErrBusy):
		return newProblem(http.StatusTooManyRequests, err.Error())
	case errors.Is(err, models.ErrUnauthenticated):
		return newProblem(http.StatusUnauthorized, needToken)
	case errors.Is(err, models.ErrForbidden):
		return newProblem(http.StatusForbidden, err.Error())
	case errors.Is(err, models.ErrNotFound):
		return newProblem(http.StatusNotFound, "there is no such thing, or it belongs to another community")
	}
	return statusProblem(http.StatusInternalServerError, "")
}

// statusProblem words the errors that the router and its middleware give as a bare status.
func statusProblem(status int, detail string) *problem {
	switch status {
	case http.StatusNotFound:
		detail = "there is no such route; see " + prefix + "/openapi.json"
	case http.StatusMethodNotAllowed:
		detail = "this route takes only the methods in the Allow header"
	case http.StatusRequestEntityTooLarge:
		detail = fmt.Sprintf("send a body of at most %s", models.Bytes(maxBody))
	case http.StatusInternalServerError:
		detail = "the fault is Berth's, and is in its log; try again, with the same Idempotency-Key if you were booking"
	}
	return newProblem(status, detail)
}

func invalidProblem(invalid models.Invalid) *problem {
	invalid = invalid[:min(len(invalid), maxFaults)]
	p := newProblem(http.StatusUnprocessableEntity, invalid.Error())
	p.Errors = each(invalid, func(e *models.FieldError) fault { return fault(*e) })
	return p
}

func refused(refusal *models.Refusal) *problem {
	p := newProblem(http.StatusConflict, refusal.Error())
	p.Shortages = each(refusal.Shortages, func(s *models.Shortage) shortage {
		return shortage{s.What, s.Needed, s.Free, instant(s.Start), instant(s.End), s.Limit, instant(s.Frees)}
	})
	p.Alternatives, p.Adjustments, p.Occurrences = []offer{}, []offer{}, each(refusal.Occurrences, occurrenceOf)
	return p
}

// refusedRequest keeps apart the offers that give something up, so that a script can take any alternative unread.
func refusedRequest(refusal *models.Refusal) *problem {
	p := refused(refusal)
	for _, o := range each(refusal.Alternatives, offerOf) {
		if o.Differs == "" {
			p.Alternatives = append(p.Alternatives, o)
		} else {
			p.Adjustments = append(p.Adjustments, o)
		}
	}
	return p
}

// refusedChange gives no requests, since they would make a second booking.
func refusedChange(refusal *models.Refusal) *problem {
	p := refused(refusal)
	p.Alternatives = each(refusal.Alternatives, slotOf)
	return p
}

// asProblem gives huma's own errors the same shape as the services'.
func asProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if unreadableAsInvalid(model.Status) != http.StatusUnprocessableEntity {
		return statusProblem(model.Status, model.Detail), nil
	}
	var invalid models.Invalid
	for _, e := range model.Errors[:min(len(model.Errors), maxFaults)] {
		if field, message := reword(e); invalid.For(field) == "" {
			invalid.Add(field, "%s", message)
		}
	}
	if invalid == nil {
		invalid.Add("", "%s", model.Detail)
	}
	return invalidProblem(invalid), nil
}

func reword(e *huma.ErrorDetail) (field, message string) {
	_, field, _ = strings.Cut(e.Location, ".") // It starts with "body", "query" or the like.
	var missing string
	if _, err := fmt.Sscanf(e.Message, validation.MsgExpectedRequiredProperty, &missing); err == nil {
		return strings.TrimPrefix(field+"."+missing, "."), "this field is required"
	}
	if e.Message == validation.MsgUnexpectedProperty {
		return field, "there is no such field; see " + prefix + "/openapi.json"
	}
	return field, e.Message
}

// WriteError answers for an error that arose outside an operation, such as an
// unknown route or too many requests.
func WriteError(err error, c echo.Context) {
	p := problemOf(err)
	c.Response().Header().Set(echo.HeaderContentType, problemType)
	_ = c.JSON(p.Status, p) // It fails only if the caller has gone.
}
