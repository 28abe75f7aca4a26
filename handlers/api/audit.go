package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type auditInput struct {
	Community string    `query:"community"`
	From      time.Time `query:"from"`
	Until     time.Time `query:"until"`
	Search    string    `query:"search" maxLength:"200" doc:"Words that a line must all have."`
	Limit     int       `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor    string    `query:"cursor" pattern:"^[0-9]{1,18}$" patternDescription:"the previous page's next"`
}

type auditLine struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	What    string    `json:"what"`
	Booking string    `json:"booking,omitempty" doc:"The id of the booking that it is about."`
}

type auditPage struct {
	Items []auditLine `json:"items" nullable:"false"`
	Next  string      `json:"next" doc:"The cursor of the next page; empty on the last."`
}

func (a API) listAudit(ctx context.Context, actor models.Actor, in *auditInput) (*answer[auditPage], error) {
	filter := models.LogFilter{During: models.Span{Start: wire.TimeOrNone(in.From), End: wire.TimeOrNone(in.Until)}, Before: id(in.Cursor)}
	if in.Community != "" {
		communities, err := a.Access.Communities(ctx, actor)
		if err != nil {
			return nil, err
		}
		named := models.Find(communities, func(c *models.Community) bool { return c.Name == in.Community })
		if named == nil {
			return nil, models.InvalidField("community", "name one that GET /communities lists")
		}
		filter.Communities = []models.ID{named.ID}
	}
	lines, err := a.Access.Log(ctx, actor, filter, models.Search{Text: in.Search, Take: in.Limit + 1})
	return reply(lines, err, func(lines []models.LogLine) (page auditPage) {
		if len(lines) > in.Limit {
			lines, page.Next = lines[:in.Limit], lines[in.Limit-1].ID.String()
		}
		page.Items = wire.Each(lines, func(l *models.LogLine) auditLine {
			return auditLine{l.ID.String(), l.At.UTC(), l.Who, l.What, wire.TextOf(l.BookingID)}
		})
		return page
	})
}
