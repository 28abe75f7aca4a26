// Package store has Berth's queries and migrations, for SQLite and PostgreSQL
// alike. It knows no rules: who may do what, and what fits, is for the services.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/berth-portal/berth/models"
)

const (
	maxConnections = 16
	// lockTimeout bounds the wait for a lock, and how long a stalled process can hold one.
	lockTimeout = 30 * time.Second
	// batchSize is the most rows written by one statement. It keeps a statement
	// far below both databases' limits on parameters.
	batchSize = 100
)

// Store is a database, or one transaction on it.
type Store struct {
	db *gorm.DB
	// turn queues this process's writers on SQLite, whose own way of waiting is to sleep and retry.
	turn chan struct{}
	// preamble begins each transaction behind a pooler, where no setting outlasts one.
	preamble string
	// key is nil until UseKeyFile has been called.
	key *key
	// These write the tables that grow with every booking.
	bookingRows, holdRows, verdictRows *rowWriter
	// stamps and bearers are nil in a transaction.
	stamps  *coalescer[struct{}, Stamp]
	bearers *coalescer[string, *Bearer]
	// commits counts the transactions that this process has written.
	commits atomic.Int64
	// tx is nil outside a transaction that writes.
	tx *transaction
}

// open connects, and gives the store once upgrade has brought its schema up to date.
func (s *Store) open(ctx context.Context, dialector gorm.Dialector, upgrade func(*Store, context.Context) error) (*Store, error) {
	db, err := gorm.Open(dialector, &gorm.Config{
		TranslateError:         true,
		SkipDefaultTransaction: true,
		CreateBatchSize:        batchSize,
		Logger:                 logger.Discard,
	})
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	s.db, s.stamps, s.bearers = db, new(coalescer[struct{}, Stamp]), new(coalescer[string, *Bearer])
	if s.bookingRows, err = newRowWriter(db, &models.Booking{}, newBooking, "owner_id", "community_id", "contract_id"); err != nil {
		return nil, err
	}
	if s.verdictRows, err = newRowWriter(db, &models.Verdict{}, newRow); err != nil {
		return nil, err
	}
	if s.holdRows, err = newRowWriter(db, &models.Hold{}, newRow); err != nil {
		return nil, err
	}
	if err := upgrade(s, ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the database: %w", err), pool.Close())
	}
	return s, nil
}

// Close ends the connections.
func (s *Store) Close() error {
	pool, err := s.db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.with(ctx).Exec("SELECT 1").Error }

// TryWriting reports whether the database can commit, which one that is full or a read-only copy cannot.
func (s *Store) TryWriting(ctx context.Context) error {
	return s.Transaction(ctx, func(tx *Store) error { return tx.with(ctx).Exec("UPDATE forecasts SET at = at").Error })
}

// View lets read see the database as it was at one instant, and blocks no writer.
func (s *Store) View(ctx context.Context, read func(tx *Store) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if s.isPostgres() {
		options.Isolation = sql.LevelRepeatableRead
	}
	return s.transact(s.with(ctx), read, options)
}

func (s *Store) transact(db *gorm.DB, use func(tx *Store) error, options ...*sql.TxOptions) error {
	return db.Transaction(func(db *gorm.DB) error {
		if s.preamble != "" {
			if err := db.Exec(s.preamble).Error; err != nil {
				return err
			}
		}
		return use(&Store{db: db, key: s.key, bookingRows: s.bookingRows, holdRows: s.holdRows, verdictRows: s.verdictRows})
	}, options...)
}

func (s *Store) isPostgres() bool { return s.db.Name() == "postgres" }

// with starts a query, which sees all that the transaction has written. One in a transaction that writes cannot be cancelled,
// since others may share that. Nor can any on SQLite, where watching the context costs more than most statements do.
func (s *Store) with(ctx context.Context) *gorm.DB {
	s = s.in(ctx)
	if s.tx != nil {
		s.tx.statements++
		_ = s.Flush(ctx) // The transaction keeps the error, and ends with it.
	}
	if s.tx != nil || !s.isPostgres() {
		ctx = context.WithoutCancel(ctx)
	}
	return s.db.WithContext(ctx)
}

// one gives the query's only row, or models.ErrNotFound.
func one[T any](query *gorm.DB) (*T, error) {
	var row T
	err := query.Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, models.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return &row, nil
}

// all gives the query's rows.
func all[T any](query *gorm.DB) ([]T, error) {
	var rows []T
	err := query.Find(&rows).Error
	return rows, err
}
