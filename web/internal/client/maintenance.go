package client

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

type maintenanceCommands struct {
	List   listMaintenanceCommand   `cmd:"" default:"withargs" help:"List what is planned or under way."`
	Plan   planMaintenanceCommand   `cmd:"" help:"Take hosts, a site or some of a pool out of use."`
	Cancel cancelMaintenanceCommand `cmd:"" help:"Call some off, or end it now."`
}

type listMaintenanceCommand struct{ common }

func (c *listMaintenanceCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error { return showItems(ctx, s, "/maintenance", s.showMaintenance) })
}

func (s *session) showMaintenance(planned []wire.MaintenanceAnswer) {
	rows := [][]string{{"ID", "WHEN", "WHERE", "WHAT", "REASON"}}
	for _, m := range planned {
		what := cmp.Or(m.Hosts, "all")
		if m.Amount > 0 {
			what = strconv.Itoa(m.Amount)
		}
		rows = append(rows, []string{cmp.Or(m.ID, "-"), s.span(m.Start, wire.OrZero(m.End)), cmp.Or(m.Pool, m.Site), what, m.Reason})
	}
	s.out.table(rows)
	for _, m := range planned {
		var f facts
		impact := wire.OrZero(m.Impact)
		f.add("Given other hosts", strings.Join(impact.Reseated, " "))
		f.add("Moved", strings.Join(impact.Moved, " "))
		f.add("Stranded", strings.Join(impact.Stranded, " "))
		s.out.table(f)
	}
}

type planMaintenanceCommand struct {
	Site     string `placeholder:"NAME" predictor:"sites" xor:"where" required:"" help:"All of a site, unless you name hosts."`
	Hosts    string `placeholder:"LIST" help:"Such as n[01-04]."`
	Pool     string `placeholder:"NAME" predictor:"pools" xor:"where" required:"" help:"In place of a site."`
	Amount   int    `placeholder:"N" help:"Of the pool. Default: all."`
	Start    string `placeholder:"TIME" required:"" help:"Such as now, or \"tue 08:00\"."`
	End      string `placeholder:"TIME" required:""`
	Reason   string `placeholder:"TEXT" required:"" help:"Everyone can read it."`
	KeepOpen bool   `help:"Leave the nodes to a Slurm cluster's own users."`
	DryRun   bool   `help:"Only say what would happen."`
	common
}

func (c *planMaintenanceCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		start, end, err := s.readSpan(flag{"--start", c.Start}, flag{"--end", c.End})
		if err != nil {
			return err
		}
		asked := wire.MaintenanceRequest{
			MaintenanceTarget: wire.MaintenanceTarget{Site: c.Site, Hosts: c.Hosts, Pool: c.Pool, Amount: c.Amount},
			Start:             start, End: end, Reason: c.Reason, CloseAtCluster: new(!c.KeepOpen),
		}
		return showOne(ctx, s, call{method: http.MethodPost, path: "/maintenance?dry_run=" + strconv.FormatBool(c.DryRun), body: asked, once: true}, s.showMaintenance)
	})
}

type cancelMaintenanceCommand struct {
	ID int `arg:"" predictor:"maintenance" help:"Its id."`
	common
}

func (c *cancelMaintenanceCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(s *session) error {
		id := models.ID(c.ID).String()
		return s.remove(ctx, "/maintenance/"+id, "Maintenance "+id+" is called off, or has ended.")
	})
}
