package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Log is what one of a booking's processes has written. It must be closed.
type Log struct {
	*Item
	// Identity stays as the log grows, and differs for another attempt or run. It is empty unless the site has the log.
	Identity string
	// OnlyEnd says that the site does not have it, so that this is the end that Berth has kept.
	OnlyEnd bool
	// Over says that the booking had ended before it was opened, so that no more will come.
	Over bool
}

// Log opens that of a rank of a part. Without a part, it is that of the first where anything runs.
func (s *Service) Log(ctx context.Context, actor models.Actor, id models.ID, part *int, rank int) (*Log, error) {
	b, err := s.ownBooking(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	if !b.IsSession() {
		return nil, models.Conflict("this booking runs nothing, so it has no log")
	}
	processes, err := s.store.ProcessesOf(ctx, id)
	if err != nil {
		return nil, err
	}
	log := &Log{Item: &Item{Content: strings.NewReader(""), close: func() {}}, Over: b.State.Final()}
	i := slices.IndexFunc(processes, func(p models.Process) bool { return (part == nil || p.Part == *part) && p.Rank == rank })
	if i < 0 && len(processes) > 0 && b.State != models.Starting {
		return nil, models.ErrNotFound
	}
	if i >= 0 {
		if err := s.openLog(ctx, actor, b, processes[i], log); err != nil {
			return nil, err
		}
	}
	log.Name = "berth-" + id.String() + ".log"
	return log, nil
}

func (s *Service) openLog(ctx context.Context, actor models.Actor, b *models.Booking, p models.Process, log *Log) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	item, err := s.keptLog(ctx, actor, snapshot.Inventory.Site(b.RanAt(p.Part)), b, p)
	switch {
	case err == nil:
		log.Item, log.Identity = item, path.Base(b.LogPath(p.Part, p.Rank, p.Attempt))
	case errors.Is(err, models.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, models.ErrForbidden), errors.As(err, new(models.Conflict)):
		log.Content, log.OnlyEnd = strings.NewReader(p.Output), p.Output != ""
	default:
		return err
	}
	return nil
}

func (s *Service) keptLog(ctx context.Context, actor models.Actor, at *models.Site, b *models.Booking, p models.Process) (*Item, error) {
	if at == nil {
		return nil, models.ErrNotFound
	}
	if keeper, keeps := s.servers[at.Driver].(site.LogKeeper); keeps {
		file, err := keeper.OpenLog(b.UID, p)
		if err != nil {
			return nil, err
		}
		return &Item{Content: file, close: func() { _ = file.Close() }}, nil
	}
	member, err := s.memberAt(ctx, actor, at)
	if err != nil {
		return nil, err
	}
	item, err := s.open(ctx, location{site: at, member: member, path: b.LogPath(p.Part, p.Rank, p.Attempt)})
	if err == nil && item.Content == nil {
		item.Close()
		return nil, models.ErrNotFound
	}
	return item, err
}
