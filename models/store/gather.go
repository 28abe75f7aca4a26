package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

type statement struct {
	sql  string
	args []any
}

// write makes a change that gives no result. In a transaction it is only gathered, and is sent with
// the others before the next query or the commit, so it is the transaction that fails if it is refused.
// Each ? takes one plain value.
func (s *Store) write(ctx context.Context, sql string, args ...any) error {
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
	s.tx.gathered = append(s.tx.gathered, statement{sql, values})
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
	if tx.failure != nil || len(statements) == 0 {
		return tx.failure
	}
	if s.isPostgres() {
		tx.failure = sendPipelined(context.WithoutCancel(ctx), tx.conn, statements)
	} else {
		tx.failure = sendEach(context.WithoutCancel(ctx), s.db.Statement.ConnPool, statements)
	}
	return tx.failure
}

func sendEach(ctx context.Context, tx gorm.ConnPool, statements []statement) error {
	for _, st := range statements {
		if _, err := tx.ExecContext(ctx, st.sql, st.args...); err != nil {
			return err
		}
	}
	return nil
}

func sendPipelined(ctx context.Context, conn *sql.Conn, statements []statement) error {
	var batch pgx.Batch
	texts := map[string]string{}
	for _, st := range statements {
		if texts[st.sql] == "" {
			texts[st.sql] = withNumberedParameters(st.sql)
		}
		batch.Queue(texts[st.sql], st.args...)
	}
	return conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

// withNumberedParameters writes each ? as PostgreSQL does: $1, $2.
func withNumberedParameters(sql string) string {
	var text strings.Builder
	for i, piece := range strings.Split(sql, "?") {
		if i > 0 {
			text.WriteString("$" + strconv.Itoa(i))
		}
		text.WriteString(piece)
	}
	return text.String()
}
