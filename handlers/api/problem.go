package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

const (
	// maxFaults keeps the answer to a senseless request short.
	maxFaults = 50

	needToken = "send a token as Authorization: Bearer TOKEN; if yours has expired or was revoked, make another on your profile page"
)

func newProblem(status int, detail string) *wire.Problem {
	return &wire.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// problemOf shows an error's own text only where it was written for the caller.
func problemOf(err error) *wire.Problem {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return refusedRequest(refusal)
	}
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		return invalidProblem(invalid)
	}
	if known, ok := errors.AsType[*echo.HTTPError](err); ok {
		return statusProblem(known.Code, fmt.Sprint(known.Message))
	}
	switch {
	case errors.As(err, new(models.Conflict)):
		return newProblem(http.StatusConflict, err.Error())
	case errors.As(err, new(models.NoAnswer)):
		return newProblem(http.StatusServiceUnavailable, err.Error())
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
func statusProblem(status int, detail string) *wire.Problem {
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

func invalidProblem(invalid models.Invalid) *wire.Problem {
	invalid = invalid[:min(len(invalid), maxFaults)]
	p := newProblem(http.StatusUnprocessableEntity, invalid.Error())
	p.Errors = wire.Each(invalid, func(e *models.FieldError) wire.Fault { return wire.Fault(*e) })
	return p
}

func refused(refusal *models.Refusal) *wire.Problem {
	p := newProblem(http.StatusConflict, refusal.Error())
	if refusal.Never != nil {
		p = invalidProblem(refusal.Never)
	}
	p.Shortages = wire.Each(refusal.Shortages, wire.ShortageOf)
	p.Alternatives, p.Adjustments, p.Occurrences = []wire.Offer{}, []wire.Offer{}, wire.Each(refusal.Occurrences, wire.OccurrenceOf)
	return p
}

// refusedRequest keeps apart the offers that give something up, so that a script can take any alternative unread.
func refusedRequest(refusal *models.Refusal) *wire.Problem {
	p := refused(refusal)
	for _, o := range wire.Each(refusal.Alternatives, wire.OfferOf) {
		if o.Differs == "" {
			p.Alternatives = append(p.Alternatives, o)
		} else {
			p.Adjustments = append(p.Adjustments, o)
		}
	}
	return p
}

// refusedChange gives no requests, since they would make a second booking.
func refusedChange(refusal *models.Refusal) *wire.Problem {
	p := refused(refusal)
	p.Alternatives = wire.Each(refusal.Alternatives, wire.OfferWithoutRequest)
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
	c.Response().Header().Set(echo.HeaderContentType, wire.ProblemType)
	_ = c.JSON(p.Status, p) // It fails only if the caller has gone.
}
