package demo

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

// bookSeries books the lead's weekly class.
func (s seeder) bookSeries(ctx context.Context) error {
	return s.book(ctx, "lead", models.Request{
		Name: "CFD course", Start: models.TimeOf(s.day(3).Add(10 * time.Hour)), Duration: 2 * models.Hour, Parts: []models.Part{hosts("north", 3)},
		Repeat: &models.Repeat{Rule: "FREQ=WEEKLY;COUNT=4", TimeZone: "Europe/Berlin", SkipClashes: true, Alike: true},
	}, false)
}

// joinWaitingList has the member want the wind tunnel when the lead has it, at an hour when it is open on every day of the week.
func (s seeder) joinWaitingList(ctx context.Context) error {
	req := models.Request{Name: "Balance calibration", Start: models.TimeOf(s.day(9).Add(18 * time.Hour)), Duration: models.Hour, Pools: map[string]int{"wind-tunnel": 1}}
	if err := s.book(ctx, "lead", req, false); err != nil {
		return err
	}
	member, err := s.actor(ctx, "member")
	if err == nil {
		req.Name = "Flap test"
		_, err = s.Waitlist.Wait(ctx, member, models.Wait{Request: req, Automatic: true})
	}
	return err
}

// bookWorkflow books a study against a deadline: a sweep of simulations, and the measurement that checks them.
func (s seeder) bookWorkflow(ctx context.Context) error {
	member, err := s.actor(ctx, "member")
	if err != nil {
		return err
	}
	req := models.WorkflowRequest{Name: "Flap study", Window: models.Span{Start: models.TimeOf(s.day(2)), End: models.TimeOf(s.day(daysAhead))}}
	add := func(item models.WorkflowItem, length models.Seconds, hosts int, pools map[string]int) {
		r := models.Request{Duration: length, Pools: pools}
		if hosts > 0 {
			r.Parts = []models.Part{{Site: "north", Hosts: hosts}}
		}
		req.Items, req.Requests = append(req.Items, item), append(req.Requests, r)
	}
	add(models.WorkflowItem{Name: "Mesh"}, models.Hour, 1, nil)
	add(models.WorkflowItem{Name: "Flap angle", Runs: 6, After: []string{"Mesh"}}, 3*models.Hour, 2, map[string]int{"solver": 1})
	add(models.WorkflowItem{Name: "Tunnel check", After: []string{"Mesh"}}, 2*models.Hour, 0, map[string]int{"wind-tunnel": 1})
	add(models.WorkflowItem{Name: "Compare", After: []string{"Flap angle", "Tunnel check"}}, models.Hour, 1, nil)
	add(models.WorkflowItem{Name: "Archive", AfterAny: []string{"Mesh", "Compare"}}, 30*models.Minute, 1, nil)
	_, err = s.Workflows.BookWorkflow(ctx, member, req, "")
	return err
}
