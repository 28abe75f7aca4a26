package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type   string  `json:"type"`
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail"`
	Errors []Fault `json:"errors,omitzero" nullable:"false" doc:"With 422: each wrong field."`

	Shortages    []Shortage   `json:"shortages,omitzero"    nullable:"false" doc:"With 409: what is short, when and by how much."`
	Occurrences  []Occurrence `json:"occurrences,omitempty" nullable:"false" doc:"With 409 for a series: each, with its clash."`
	Alternatives []Offer      `json:"alternatives,omitzero" nullable:"false" doc:"With 409: the same request at other times or, for a change, the times that would work."`
	Adjustments  []Offer      `json:"adjustments,omitzero"  nullable:"false" doc:"With 409: what would work if the request gave something up."`
}

// Fault is one wrong field.
type Fault struct {
	Field   string `json:"field" example:"parts[0].hosts" doc:"Empty for the request as a whole."`
	Message string `json:"message"`
}

// Shortage is models.Shortage.
type Shortage struct {
	What   string     `json:"what" example:"hosts at north"`
	Needed string     `json:"needed"`
	Free   string     `json:"free"`
	Start  *time.Time `json:"start,omitempty" doc:"Left out for credits."`
	End    *time.Time `json:"end,omitempty"`
	Limit  string     `json:"limit,omitempty" doc:"The limit that is in the way, and who set it."`
	Frees  *time.Time `json:"frees,omitempty" doc:"When that limit stops being in the way."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus gives the status of the answer.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType gives the media type of the answer, whichever was asked for.
func (p *Problem) ContentType(string) string { return ProblemType }

// ShortageOf gives one reason of a refusal.
func ShortageOf(s *models.Shortage) Shortage {
	return Shortage{s.What, s.Needed, s.Free, Instant(s.Start), Instant(s.End), s.Limit, Instant(s.Frees)}
}
