package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// MaintenanceTarget is what maintenance closes.
type MaintenanceTarget struct {
	Site   string `json:"site,omitempty"   doc:"Give this or a pool."`
	Hosts  string `json:"hosts,omitempty"  doc:"A host list. Without it, all of the site is closed, with its pools." example:"n[01-04]"`
	Pool   string `json:"pool,omitempty"`
	Amount int    `json:"amount,omitempty" doc:"Without it, all of the pool is closed." minimum:"1"`
}

// MaintenanceRequest plans maintenance.
type MaintenanceRequest struct {
	MaintenanceTarget
	Start          time.Time `json:"start"                      doc:"One that has passed means now."`
	End            time.Time `json:"end"`
	Reason         string    `json:"reason"                     doc:"Everyone who is signed in can read it."`
	CloseAtCluster *bool     `json:"close_at_cluster,omitempty" doc:"Keeps a Slurm cluster's own users off the hosts too. It is true unless you say otherwise."`
}

// MaintenanceAnswer is maintenance, past or to come.
type MaintenanceAnswer struct {
	ID string `json:"id,omitempty" doc:"A dry run has none."`
	MaintenanceTarget
	Start          time.Time          `json:"start"`
	End            *time.Time         `json:"end"                       doc:"It is null while Berth keeps a host closed that is down or drained."`
	Reason         string             `json:"reason"`
	CloseAtCluster bool               `json:"close_at_cluster"          doc:"It is false wherever Berth makes no reservations."`
	Reservation    string             `json:"reservation,omitempty"     doc:"Its name at the cluster, once that has closed the nodes."`
	ClusterProblem string             `json:"cluster_problem,omitempty" doc:"Why the cluster is not as it should be."`
	Impact         *MaintenanceImpact `json:"impact,omitempty"          doc:"Only in the answer to a change."`
}

// MaintenanceImpact has the ids of the bookings that were in the way of maintenance.
type MaintenanceImpact struct {
	Reseated []string `json:"reseated" nullable:"false" doc:"They have other hosts, at the same time and price."`
	Moved    []string `json:"moved"    nullable:"false" doc:"They are placed anew, at no higher price."`
	Stranded []string `json:"stranded" nullable:"false" doc:"They have begun, or have nowhere to go."`
}

// MaintenanceImpactOf gives what maintenance did, or would do.
func MaintenanceImpactOf(impact display.MaintenanceImpact) *MaintenanceImpact {
	return &MaintenanceImpact{
		Reseated: Each(impact.Reseated, func(b *models.Booking) string { return b.ID.String() }),
		Moved:    Each(impact.Moved, func(b *models.Relocation) string { return b.ID.String() }),
		Stranded: Each(impact.Stranded, func(b *models.Stranded) string { return b.ID.String() }),
	}
}

// Version leaves out how far the cluster has got.
func (m MaintenanceAnswer) Version() any {
	return []any{m.ID, m.MaintenanceTarget, m.Start, m.End, m.Reason, m.CloseAtCluster}
}
