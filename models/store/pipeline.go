package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// maxJoined bounds the rows of one insert, and so the statements that a connection keeps prepared.
const maxJoined = 16

// sendPipelined sends statements to PostgreSQL in one round trip.
func sendPipelined(ctx context.Context, conn *sql.Conn, statements []statement) error {
	type form struct {
		sql  string
		rows int
	}
	var batch pgx.Batch
	texts := map[form]string{}
	groupByTable(statements)
	for len(statements) > 0 {
		f, args := form{statements[0].sql, 1}, statements[0].args
		joinable := statements[0].kind == newBooking || statements[0].kind == newRow
		// Rows that follow each other into one table go as one statement.
		for joinable && f.rows < min(maxJoined, len(statements)) && statements[f.rows].sql == f.sql {
			args = append(args, statements[f.rows].args...)
			f.rows++
		}
		if texts[f] == "" {
			_, row, _ := strings.Cut(f.sql, "VALUES ")
			texts[f] = withNumberedParameters(f.sql + strings.Repeat(", "+row, f.rows-1))
		}
		batch.Queue(texts[f], args...)
		statements = statements[f.rows:]
	}
	return conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

// groupByTable sorts each run of new rows, in place. Starting a statement costs PostgreSQL more than one more row in it does.
// Rows that the same statement inserts keep their order.
func groupByTable(statements []statement) {
	for len(statements) > 0 {
		end := slices.IndexFunc(statements, func(st statement) bool { return st.kind == inTurn })
		if end < 0 {
			end = len(statements)
		}
		slices.SortStableFunc(statements[:end], func(a, b statement) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.sql, b.sql)) })
		statements = statements[min(end+1, len(statements)):]
	}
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
