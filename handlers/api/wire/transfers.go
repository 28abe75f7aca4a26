package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Move is a dataset that an offer would fetch.
type Move struct {
	Dataset   string    `json:"dataset"`
	From      string    `json:"from"`
	To        string    `json:"to"`
	Bytes     int64     `json:"bytes"`
	Link      string    `json:"link"`
	Bandwidth string    `json:"bandwidth" doc:"How much of the link it holds, from its start to its end."`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
}

func moveOf(m *models.Move) Move {
	return Move{m.Dataset, m.From, m.To, int64(m.Size), m.Link, m.Bandwidth.String(), m.Start.UTC(), m.End.UTC()}
}

// Supply is how far one of a booking's datasets is from a site.
type Supply struct {
	Dataset  string `json:"dataset"`
	Site     string `json:"site"`
	Path     string `json:"path" doc:"Where the site's hosts find it."`
	State    string `json:"state" enum:"replica,planned,waiting,moving,verifying,held"`
	Bytes    int64  `json:"bytes"`
	Moved    int64  `json:"moved" doc:"The bytes of a staged copy that have arrived."`
	Transfer *Move  `json:"transfer,omitempty" doc:"Its hold on a link, until it has arrived."`
	Erase    bool   `json:"erase,omitempty"`
	Error    string `json:"error,omitempty" doc:"Why the last try failed."`
}

// SupplyOf gives the state of one dataset at one site.
func SupplyOf(s *display.DatasetDelivery) Supply {
	converted := Supply{Dataset: s.Dataset.Name, Site: s.Site.Name, Path: s.Dataset.PathAt(s.Site), State: s.State(), Bytes: int64(s.Dataset.Size), Erase: s.Erase}
	if s.Copy != nil {
		converted.Moved, converted.Error = int64(s.Copy.Moved), s.Copy.Error
	}
	if s.Move != nil {
		converted.Transfer = new(moveOf(s.Move))
	}
	return converted
}
