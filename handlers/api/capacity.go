package api

import (
	"context"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

type capacityInput struct {
	From  time.Time `query:"from" required:"true"`
	Until time.Time `query:"until" required:"true" doc:"At most six weeks later."`
	Step  string    `query:"step" default:"1h" doc:"It must divide the time into at most 200."`
	Site  string    `query:"site"`
	Class string    `query:"class"`
	Pool  string    `query:"pool"`
	Page  int       `query:"page" minimum:"1" default:"1"`
}

type capacity struct {
	Start time.Time     `json:"start" doc:"That of the first step. Those that have passed are left out."`
	Step  string        `json:"step"`
	Items []capacityRow `json:"items" nullable:"false"`
	Pages int           `json:"pages"`
}

type capacityRow struct {
	Site  string `json:"site,omitempty"`
	Class string `json:"class,omitempty" doc:"A row is a class of hosts, or a pool."`
	Pool  string `json:"pool,omitempty"`
	Size  int    `json:"size"`
	Free  []int  `json:"free" nullable:"false" doc:"The least that is free during each step: whole hosts, or units of the pool."`
}

func (a API) getCapacity(ctx context.Context, actor models.Actor, in *capacityInput) (*answer[capacity], error) {
	step, err := models.ParseSeconds(in.Step)
	if err != nil {
		return nil, models.InvalidField("step", "%v", err)
	}
	filter := display.AgendaFilter{During: models.Span{Start: wire.TimeOf(in.From), End: wire.TimeOf(in.Until)}, Site: in.Site, Class: in.Class, Pool: in.Pool, Page: in.Page - 1}
	found, err := a.Agenda.Capacity(ctx, actor, filter, step)
	return reply(found, err, func(c *display.Capacity) capacity {
		rows := make([]capacityRow, len(c.Rows))
		for i, row := range c.Rows {
			rows[i] = capacityRow{wire.OrZero(row.Site).Name, wire.OrZero(row.Class).Name, wire.OrZero(row.Pool).Name, row.Size(), append([]int{}, c.Free[i]...)}
		}
		return capacity{c.Start.UTC(), c.Step.String(), rows, c.Pages}
	})
}
