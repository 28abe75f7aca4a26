package store

import (
	"context"
	"database/sql/driver"
	"slices"

	"gorm.io/gorm"
)

// sentAhead is how many writes are sent while the transaction goes on, so that the database and Berth work at the same time.
const sentAhead = 500

type statement struct {
	sql  string
	args []any
	kind writeKind
}

// writeKind says how freely a write may be reordered, so that the rows of one table can be sent together.
type writeKind int

const (
	// inTurn is sent after all that came before it, and before all that follow.
	inTurn writeKind = iota
	// newBooking inserts one, and goes ahead of the rows around it, which may refer to it.
	newBooking
	// newRow inserts one row, whose values end the statement. It rests on no gathered write but a booking.
	newRow
	// loneRow is a newRow that must have a statement to itself.
	loneRow
)

// write makes a change that gives no result. In a transaction it is only gathered, and is sent with
// the others before the next query or the commit, so it is the transaction that fails if it is refused.
// Each ? takes one plain value.
func (s *Store) write(ctx context.Context, sql string, args ...any) error {
	return s.gather(ctx, inTurn, sql, args...)
}

func (s *Store) gather(ctx context.Context, kind writeKind, sql string, args ...any) error {
	s = s.in(ctx)
	if s.tx == nil {
		return s.with(ctx).Exec(sql, args...).Error
	}
	// The values are taken now, since what they come from may change before they are sent.
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return err
		}
		values[i] = value
	}
	s.tx.statements++
	s.tx.gathered = append(s.tx.gathered, statement{sql, values, kind})
	if len(s.tx.gathered) >= sentAhead {
		s.sendAhead(ctx)
	}
	return nil
}

// writeOnce is write for what need not be done twice, such as waking a duty for each of many bookings.
// It is left out if a write with the same key has yet to be sent.
func (s *Store) writeOnce(ctx context.Context, key, sql string, args ...any) error {
	if s.tx != nil {
		if slices.Contains(s.tx.once, key) {
			return nil
		}
		s.tx.once = append(s.tx.once, key)
	}
	return s.write(ctx, sql, args...)
}

// Flush sends the writes that a transaction has gathered. On PostgreSQL that is one round trip.
func (s *Store) Flush(ctx context.Context) error {
	tx := s.tx
	statements := slices.Concat(tx.gathered, tx.takeBalances(), tx.numbers.take())
	tx.gathered, tx.once = nil, nil
	tx.sending.Wait()
	s.send(ctx, statements)
	return tx.failure
}

func (s *Store) sendAhead(ctx context.Context) {
	statements := s.tx.gathered
	s.tx.gathered = nil
	s.tx.sending.Wait()
	s.tx.sending.Go(func() { s.send(ctx, statements) })
}

func (s *Store) send(ctx context.Context, statements []statement) {
	switch tx := s.tx; {
	case tx.failure != nil || len(statements) == 0:
	case s.isPostgres():
		tx.failure = sendPipelined(context.WithoutCancel(ctx), tx.conn, statements)
	default:
		tx.failure = sendEach(context.WithoutCancel(ctx), s.db.Statement.ConnPool, statements)
	}
}

func sendEach(ctx context.Context, tx gorm.ConnPool, statements []statement) error {
	for _, st := range statements {
		if _, err := tx.ExecContext(ctx, st.sql, st.args...); err != nil {
			return err
		}
	}
	return nil
}
