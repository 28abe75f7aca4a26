package api

import (
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// RequestBody is a body of some wire type, with the model that it stands for.
// It is exported since huma takes the fields of no other embedded type.
type RequestBody[Wire interface {
	Model() (Model, models.Invalid)
}, Model any] struct {
	Body  Wire
	model Model
}

// Resolve runs even where the tags found faults, so that one answer names them all.
func (r *RequestBody[Wire, Model]) Resolve(huma.Context) (faults []error) {
	var invalid models.Invalid
	r.model, invalid = r.Body.Model()
	for _, fault := range invalid {
		faults = append(faults, &huma.ErrorDetail{Location: "body." + fault.Field, Message: fault.Message})
	}
	return faults
}

// poolAmounts describes wire.PoolAmounts.
type poolAmounts wire.PoolAmounts

// Schema bounds the values, which a tag cannot reach.
func (poolAmounts) Schema(huma.Registry) *huma.Schema {
	units := &huma.Schema{Type: huma.TypeInteger, Minimum: new(1.0), Maximum: new(float64(models.MaxAmount))}
	units.PrecomputeMessages()
	return &huma.Schema{Type: huma.TypeObject, MaxProperties: new(models.MaxPools), AdditionalProperties: units}
}

// DryRunQuery is for an operation whose page has a preview. It is exported for the same reason as RequestBody.
type DryRunQuery struct {
	DryRun bool `query:"dry_run" doc:"Answers 200 with what would happen, and changes nothing."`
}

func (q DryRunQuery) isDryRun() bool { return q.DryRun }

// refuseFalseDryRun keeps an operation that cannot be tried from doing what the caller only meant to try.
func (r router) refuseFalseDryRun(ctx huma.Context, next func(huma.Context)) {
	const name = "dry_run"
	op, address := ctx.Operation(), ctx.URL()
	if op.Method == http.MethodGet || op.Metadata[harmless] != nil || !address.Query().Has(name) ||
		slices.ContainsFunc(op.Parameters, func(p *huma.Param) bool { return p.Name == name }) {
		next(ctx)
		return
	}
	// It fails only if the caller has gone.
	_ = huma.WriteErr(r.API, ctx, http.StatusUnprocessableEntity, "", &huma.ErrorDetail{
		Location: "query." + name, Message: "this operation cannot be tried: leave this out to do it, or for a booking ask POST /offers",
	})
}

func (q DryRunQuery) statusOr(done int) int {
	if q.DryRun {
		return http.StatusOK
	}
	return done
}
