package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// narrowest is the least share of a link that a transfer makes do with.
const narrowest = 16

// Route is a way for a dataset to reach a site: a replica, and a link from there.
type Route struct {
	Source string
	Link   *models.Pool
	// Most is the Mb/s of the link that a transfer may hold.
	Most int
}

// Routes gives those to a site over the links that a community may use. A site with no transfer command has none.
func Routes(inv *models.Inventory, dataset *models.Dataset, to *models.Site, community string) (routes []Route) {
	for i := 0; i < len(inv.Pools) && to.Stages(); i++ {
		link := &inv.Pools[i]
		most, entitled := link.Rules.Entitled[community]
		if link.Size == 0 || !slices.Contains(link.Ends, to.Name) || len(link.Rules.Entitled) > 0 && !entitled {
			continue
		}
		if most == 0 || most > link.Size {
			most = link.Size
		}
		for _, end := range link.Ends {
			if end != to.Name && dataset.ReplicaAt(end) != nil {
				routes = append(routes, Route{end, link, most})
			}
		}
	}
	return routes
}

// quickest is how long some bytes take on the best of some routes, were it idle.
func quickest(routes []Route, size models.Bytes) models.Seconds {
	most := 0
	for _, r := range routes {
		most = max(most, r.Most)
	}
	return models.TimeToMove(size, models.Bandwidth(most))
}

// FirstTransfer gives the hold on a link with which a dataset reaches a site soonest, beginning at a time or later.
// It takes all of a link if it can, and otherwise what others leave, or waits for them.
func (s *Snapshot) FirstTransfer(routes []Route, dataset *models.Dataset, to *models.Site, from models.Time) (best models.Hold, found bool) {
	for _, r := range routes {
		amounts := []int{r.Most, min(r.Most, s.FreeInPool(*r.Link, models.SpanOf(from, quickest([]Route{r}, dataset.Size))))}
		for share := 2; share <= narrowest; share *= 2 {
			amounts = append(amounts, r.Most/share)
		}
		for _, amount := range amounts {
			if amount < max(1, r.Most/narrowest) {
				continue
			}
			length := models.TimeToMove(dataset.Size, models.Bandwidth(amount))
			if length > models.MaxDuration || found && from.Add(length) >= best.End {
				continue
			}
			if start := s.freeOnLink(r.Link, amount, from, length); start < models.Forever && (!found || start.Add(length) < best.End) {
				in := models.Input{
					CopyOf: models.CopyOf{Dataset: dataset.Name, SiteID: to.ID},
					Since:  start, Source: r.Source, Takes: length + to.TimeToVerify(dataset.Size),
				}
				best, found = models.Hold{Span: models.SpanOf(start, length), PoolID: r.Link.ID, Amount: amount, Inputs: []models.Input{in}}, true
			}
		}
	}
	return best, found
}

// freeOnLink is the first time from which a link is open, and has some bandwidth free, for a length.
func (s *Snapshot) freeOnLink(link *models.Pool, amount int, from models.Time, length models.Seconds) models.Time {
	for from < models.Forever {
		free := s.poolUse[link.ID].Earliest(from, length, link.Size-amount)
		if free >= models.Forever || link.Rules.Expires != 0 && free.Add(length) > link.Rules.Expires {
			break
		}
		from = link.Rules.Hours.Next(free, length)
		if from == free {
			return free
		}
	}
	return models.Forever
}
