package store

import (
	"cmp"
	"context"
	"database/sql"
	"sync"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// transaction is what a Store keeps while it writes.
type transaction struct {
	conn *sql.Conn
	// gathered are the writes that have yet to be sent, and failure is the first that the database refused.
	gathered []statement
	failure  error
	// sending is for those that have been sent ahead. Nothing else may use the connection, or look at failure, until it is done.
	sending sync.WaitGroup
	// once has the keys of those that are not to be repeated.
	once []string
	// texts has the digests of the long texts that are known to be stored.
	texts    map[string]bool
	lastText struct {
		text    models.BookingText
		encoded encodedText
	}
	// statements counts all that were asked for, reads included.
	statements int
	// posted is how the ledger's new entries move the balances, and unsent is what of that the contracts' rows lack.
	posted, unsent models.Balances
	changedTerms   bool
	// outages and maintenance are what it has read of those.
	outages     during[models.Outage]
	maintenance during[models.Maintenance]
	// numbers is nil until the calendar's row has been locked.
	numbers *numbers
}

// Transaction commits what write does, or none of it. Every write goes through
// one, and it must use only the store that it is given.
func (s *Store) Transaction(ctx context.Context, write func(tx *Store) error) error {
	if s.turn != nil {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := s.writing(ctx, func(tx *Store) error {
		if err := tx.Check(ctx); err != nil {
			return err
		}
		return write(tx)
	})
	s.commits.Add(1)
	if err == nil {
		MarkMet(ctx)
	}
	return err
}

// writing keeps hold of the connection itself, which pipelines and COPY need and a transaction does not show.
func (s *Store) writing(ctx context.Context, write func(tx *Store) error) error {
	return s.with(ctx).Connection(func(db *gorm.DB) error {
		state := &transaction{conn: db.Statement.ConnPool.(*sql.Conn), texts: map[string]bool{}}
		return s.transact(db, func(tx *Store) error {
			tx.tx = state
			defer state.sending.Wait()
			if err := write(tx); err != nil {
				state.sending.Wait()
				return cmp.Or(state.failure, err)
			}
			return tx.Flush(ctx)
		})
	})
}

// Statements counts the reads and writes that the transaction has been asked for.
func (s *Store) Statements() int { return s.tx.statements }

// Commits rises whenever this process may have changed anything.
func (s *Store) Commits() int64 { return s.commits.Load() }
