package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
)

// versioned is an answer about something that the API can change. Its version leaves out
// what moves by itself, such as progress and forecasts, which would make every If-Match fail.
type versioned interface{ Version() any }

func (d dataset) Version() any { return []any{d.DatasetTerms, d.Replicas} }
func (i image) Version() any   { return i }

// whole is an answer in which nothing moves by itself.
type whole struct{ body any }

func (w whole) Version() any { return w.body }

func tagOf(body any) (string, error) {
	if v, ok := body.(versioned); ok {
		body = v.Version()
	}
	encoded, err := json.Marshal(body)
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf(`"%x"`, sum[:12]), err
}

// addETag tags every read, and every answer that gives a changed thing back.
func addETag(ctx huma.Context, status string, body any) (any, error) {
	_, isVersioned := body.(versioned)
	if !strings.HasPrefix(status, "2") || ctx.Method() != http.MethodGet && !isVersioned {
		return body, nil
	}
	tag, err := tagOf(body)
	ctx.SetHeader("ETag", tag)
	return body, err
}

// A subject is something that routes change, at its own path or below it.
type subject struct {
	path string
	// read gives nil for what a change would create.
	read func(ctx context.Context, actor models.Actor, parameter func(string) string) (versioned, error)
}

func (a API) subjects() []subject {
	type parameters = func(string) string
	joining := func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
		return versionOf(a.getJoining(ctx, actor, &communityInput{p("name")}))
	}
	return []subject{
		{"/bookings/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			b, err := a.Bookings.Get(ctx, actor, id(p("id")))
			return versionOf(reply(b, err, a.bookingOf))
		}},
		{"/workflows/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getWorkflow(ctx, actor, &bookingInput{p("id")}))
		}},
		{"/waiting-list/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getWait(ctx, actor, &bookingInput{p("id")}))
		}},
		{"/maintenance/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getMaintenance(ctx, actor, &bookingInput{p("id")}))
		}},
		{"/outages/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getOutage(ctx, actor, &bookingInput{p("id")}))
		}},
		{"/datasets/{name}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getDataset(ctx, actor, &datasetInput{p("name")}))
		}},
		{"/pools/{name}/trained", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.listTrained(ctx, actor, &poolInput{p("name")}))
		}},
		{"/fetches/{id}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getFetch(ctx, actor, &fetchInput{p("id")}))
		}},
		{"/images/{name}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return unlessAbsent(versionOf(a.getImage(ctx, actor, &imageInput{p("name")})))
		}},
		{"/communities/{name}/members/{email}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return unlessAbsent(versionOf(a.getMember(ctx, actor, &memberInput{p("name"), p("email")})))
		}},
		{"/communities/{name}/quotas/{who}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getQuota(ctx, actor, &quotaInput{p("name"), p("who")}))
		}},
		{"/communities/{name}/caps", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.listQuotas(ctx, actor, &communityInput{p("name")}))
		}},
		{"/communities/{name}/links", joining},
		{"/communities/{name}/requests", joining},
		{"/contracts/{name}/users", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getContractUsers(ctx, actor, &contractInput{p("name")}))
		}},
		{"/contracts/{name}/versions", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.listVersions(ctx, actor, &contractInput{p("name")}))
		}},
		{"/contracts/{name}", func(ctx context.Context, actor models.Actor, p parameters) (versioned, error) {
			return versionOf(a.getContract(ctx, actor, &contractInput{p("name")}))
		}},
	}
}

func unlessAbsent(found versioned, err error) (versioned, error) {
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	return found, err
}

func versionOf[T any](found *answer[T], err error) (versioned, error) {
	if err != nil {
		return nil, err
	}
	if v, is := any(found.Body).(versioned); is {
		return v, nil
	}
	return whole{found.Body}, nil
}

// preconditionKey leads to the check that a request's If-Match asks for.
type preconditionKey struct{}

type precondition func(context.Context, models.Actor) error

// acceptIfMatch lets an operation that changes a subject be made conditional.
func (r router) acceptIfMatch(op *huma.Operation) {
	i := slices.IndexFunc(r.subjects, func(s subject) bool { return strings.HasPrefix(op.Path, s.path) })
	if i < 0 || op.Method == http.MethodGet || isAboutFiles(op) {
		return
	}
	s := r.subjects[i]
	op.Parameters = append(op.Parameters, &huma.Param{
		Name: "If-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "The ETag that you had from reading what this changes. If that has changed since, nothing is done.",
	})
	op.Responses[strconv.Itoa(http.StatusPreconditionFailed)] = &huma.Response{Description: "It has changed since If-Match was read", Content: op.Responses["default"].Content}
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		var tags []string
		ctx.EachHeader(func(name, value string) {
			if name != "If-Match" {
				return
			}
			for tag := range strings.SplitSeq(value, ",") {
				tags = append(tags, strings.TrimSpace(tag))
			}
		})
		if tags != nil {
			ctx = huma.WithValue(ctx, preconditionKey{}, s.matches(ctx.Param, tags))
		}
		next(ctx)
	})
}

func (s subject) matches(parameter func(string) string, tags []string) precondition {
	return func(ctx context.Context, actor models.Actor) error {
		current, err := s.read(ctx, actor, parameter)
		if err != nil {
			return err
		}
		if current == nil {
			return newProblem(http.StatusPreconditionFailed, "there is no such thing for If-Match to match; leave the header out to make it")
		}
		tag, err := tagOf(current)
		if err != nil || slices.Contains(tags, tag) || slices.Contains(tags, "*") {
			return err
		}
		return newProblem(http.StatusPreconditionFailed, "this has changed since you read it, so nothing was done; read it again, and send its ETag as If-Match, with the quotation marks")
	}
}

// conditionally checks a request's If-Match at once, since a service may refuse before it
// begins a transaction, and gives a context that checks it again in that transaction.
func conditionally(ctx context.Context, actor models.Actor) (context.Context, error) {
	check, given := ctx.Value(preconditionKey{}).(precondition)
	if !given {
		return ctx, nil
	}
	return guard.Require(ctx, func(ctx context.Context) error { return check(ctx, actor) }), check(ctx, actor)
}

// describeETag says in the description of an operation with that output whether it gives an ETag.
func describeETag[Out any](op *huma.Operation) {
	body, _ := reflect.TypeFor[Out]().FieldByName("Body")
	if isAboutFiles(op) || op.Method != http.MethodGet && (body.Type == nil || !body.Type.Implements(reflect.TypeFor[versioned]())) {
		return
	}
	status := strconv.Itoa(op.DefaultStatus)
	op.Responses[status] = cmp.Or(op.Responses[status], &huma.Response{})
	op.Responses[status].Headers = map[string]*huma.Param{
		"ETag": {Description: "Changes when this does.", Schema: &huma.Schema{Type: huma.TypeString}},
	}
}

// isAboutFiles finds the operations that have no tags: files are at a site, where no transaction could make a check good.
func isAboutFiles(op *huma.Operation) bool { return strings.Contains(op.Path, "}/files") }
