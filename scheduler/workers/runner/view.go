package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// freshFor is how long a visit may wait for its turn before it reads its booking and the calendar again.
const freshFor = time.Second

// view is the calendar at one moment. The visits that were read or recorded together share one, so that their next round makes no query.
type view struct {
	*plan.Snapshot
	takenAt time.Time

	lock sync.Mutex
	// lingering has the holds of bookings that are still underway, by the time that they end by.
	lingering map[models.Time][]models.Hold
	// occupied has their hosts, by that time and the start of the hold that waits for them.
	occupied map[[2]models.Time]models.HostSet
}

func (r *Runner) look(ctx context.Context) (*view, error) {
	snapshot, err := r.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return &view{
		Snapshot: snapshot, takenAt: r.Clock.Now(),
		lingering: map[models.Time][]models.Hold{}, occupied: map[[2]models.Time]models.HostSet{},
	}, nil
}

// occupiedAt gives the hosts that should have been left by a hold's start, and still have a booking that is over by a time.
func (v *view) occupiedAt(ctx context.Context, st *store.Store, start, by models.Time) (hosts models.HostSet, err error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	key := [2]models.Time{by, start}
	if hosts, known := v.occupied[key]; known {
		return hosts, nil
	}
	lingering, known := v.lingering[by]
	if !known {
		if lingering, err = st.LingeringHolds(ctx, by); err != nil {
			return nil, err
		}
	}
	var ids []models.ID
	for _, h := range lingering {
		if h.End <= start {
			ids = slices.AppendSeq(ids, h.Hosts.All())
		}
	}
	v.lingering[by], v.occupied[key] = lingering, models.HostsOf(ids...)
	return v.occupied[key], nil
}
