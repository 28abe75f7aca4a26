package api

import (
	"net/http"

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

func (q DryRunQuery) statusOr(done int) int {
	if q.DryRun {
		return http.StatusOK
	}
	return done
}
