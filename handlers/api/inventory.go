package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
)

type site struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Driver      string   `json:"driver"`
	TimeZone    string   `json:"time_zone"`
	Classes     []class  `json:"classes" nullable:"false" doc:"Its interchangeable hosts, the scarce ones last."`
	Outages     []outage `json:"outages,omitempty" nullable:"false" doc:"Those of the site, or of some of its hosts, that last."`
}

type outage struct {
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
	Hosts  []string  `json:"hosts,omitempty" nullable:"false" doc:"Left out if all is down."`
}

func outagesOf(inv *models.Inventory, outages []models.Outage) []outage {
	return wire.Each(outages, func(o *models.Outage) outage { return outage{o.Start.UTC(), o.Reason, inv.HostNames(o.Hosts)} })
}

type class struct {
	Name      string   `json:"name"`
	Hosts     int      `json:"hosts" doc:"How many there are, booked or not."`
	Cores     int      `json:"cores"`
	Memory    string   `json:"memory"`
	GPUs      int      `json:"gpus"`
	GPUModel  string   `json:"gpu_model,omitempty"`
	CPUModel  string   `json:"cpu_model,omitempty"`
	Labels    []string `json:"labels" nullable:"false"`
	Speed     float64  `json:"speed" doc:"A core's, where an ordinary one has 1."`
	Bandwidth string   `json:"bandwidth,omitempty"`
	Fabric    string   `json:"fabric,omitempty"`
	Subnet    string   `json:"subnet,omitempty"`
	NUMANodes int      `json:"numa_nodes"`
	Shards    int      `json:"shards,omitempty" doc:"Into how many parts Slurm divides each GPU."`
	Headroom  bool     `json:"headroom,omitempty" doc:"It is kept for short sessions."`
}

func classOf(c *models.Class) class {
	return class{
		c.Name, c.Hosts.Len(), c.Cores, c.Memory.String(), c.GPUs, c.GPUModel, c.CPUModel, append([]string{}, c.Labels...),
		c.CoreSpeed(), wire.TextOf(c.Bandwidth), c.Fabric, c.Subnet, max(1, c.NUMANodes), c.Node.Shards, c.Headroom,
	}
}

func (a API) listSites(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[site]], error) {
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	return replyList(inventory.OpenSites(), nil, func(s *models.Site) site {
		return site{s.Name, s.Description, string(s.Driver), s.TimeZone, wire.Each(inventory.ClassesAt(s.ID), classOf), outagesOf(inventory.Inventory, inventory.OutagesAt(s.ID))}
	})
}

type pool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Kind        string `json:"kind" enum:"licence,instrument,link"`
	Site        string `json:"site,omitempty" doc:"Left out for a pool of the whole federation."`
	Size        int    `json:"size" doc:"Seats, units or, for a link, Mb/s."`

	Unit          string        `json:"unit" enum:"seat,unit,Mb/s"`
	Between       []string      `json:"between,omitempty" doc:"The two sites that a link joins."`
	Expires       *time.Time    `json:"expires,omitempty" doc:"When the last booking must have ended."`
	ValidSites    []string      `json:"valid_sites,omitempty" doc:"The only sites whose hosts may be booked with it."`
	Entitled      []entitlement `json:"entitled,omitempty" doc:"The only communities that may book it."`
	Hours         string        `json:"hours,omitempty" doc:"Its opening hours, which must take in set-up and clear-down."`
	TimeZone      string        `json:"time_zone,omitempty" doc:"The zone of the hours, the grid and the closed days."`
	SetUp         string        `json:"set_up,omitempty" doc:"Held before each booking, and not charged."`
	ClearDown     string        `json:"clear_down,omitempty" doc:"Held after each booking, and not charged."`
	NeedsApproval bool          `json:"needs_approval" doc:"Whether each booking waits for an operator of its site."`
	Training      bool          `json:"training,omitempty" doc:"Whether only those who are recorded as trained may book it."`
	Contact       string        `json:"contact,omitempty" doc:"Whom to ask about it."`
	CheckInWithin string        `json:"check_in_within,omitempty" doc:"With no check-in so long after its start, a booking is released."`
	Shortest      string        `json:"shortest,omitempty" doc:"The least length of a booking."`
	Grid          string        `json:"grid,omitempty" doc:"The step between the starts that can be booked ahead, from midnight."`
	ClosedDays    []string      `json:"closed_days,omitempty" nullable:"false" doc:"Days, or ranges such as 2027-12-24..2027-12-31."`
	Questions     []question    `json:"questions,omitempty" nullable:"false" doc:"What a request gives in answers."`
	Seats         string        `json:"seats,omitempty" enum:"enforced,counted" doc:"Whether a licence's server keeps its seats for bookings."`
	Outages       []outage      `json:"outages,omitempty" nullable:"false" doc:"Given while it is down."`
}

type question struct {
	Key      string `json:"key"`
	Text     string `json:"text"`
	Optional bool   `json:"optional"`
}

type entitlement struct {
	Community string `json:"community"`
	Cap       int    `json:"cap,omitempty" doc:"The most that it may hold at once. Left out for no cap."`
}

func poolOf(inventory *display.InventoryStatus, p *models.Pool) pool {
	rules, written := p.Rules, pools.SpecOf(inventory.Inventory, p)
	converted := pool{
		Name: p.Name, Description: p.Description, Kind: string(p.Kind), Site: written.Site, Size: p.Size, Unit: p.Unit(), Between: p.Ends,
		ValidSites: rules.ValidSites, Hours: rules.Hours.Written(), TimeZone: cmp.Or(rules.Hours.TimeZone, rules.TimeZone),
		Training: rules.Training, Contact: rules.Contact, CheckInWithin: written.CheckInWithin, Shortest: written.Shortest, Grid: written.Grid, ClosedDays: written.ClosedDays,
		Questions: wire.Each(rules.Questions, func(q *models.PoolQuestion) question { return question{q.Key(), string(*q), q.IsOptional()} }),
		SetUp:     written.SetUp, ClearDown: written.ClearDown, NeedsApproval: rules.NeedsApproval,
		Outages: outagesOf(inventory.Inventory, inventory.OutagesOf(*p)),
	}
	if rules.Expires != 0 {
		converted.Expires = new(rules.Expires.UTC())
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Entitled)) {
		converted.Entitled = append(converted.Entitled, entitlement{name, rules.Entitled[name]})
	}
	if p.Kind == models.PoolLicence {
		converted.Seats = p.Server.Enforcement()
	}
	return converted
}

func (a API) listPools(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[pool]], error) {
	inventory, err := a.Sites.Status(ctx, actor)
	if err != nil {
		return nil, err
	}
	return replyList(inventory.Pools, nil, func(p *models.Pool) pool { return poolOf(inventory, p) })
}

type application struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Parameters  []models.Parameter `json:"parameters,omitempty" nullable:"false"`
}

func (a API) listApplications(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[application]], error) {
	applications, err := a.Sessions.Applications(ctx, actor)
	return replyList(applications, err, func(app *models.Application) application {
		return application{app.Name, app.Description, app.Recipe.Parameters}
	})
}
