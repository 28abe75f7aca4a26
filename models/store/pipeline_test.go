package store

import (
	"fmt"
	"testing"
)

func TestNewRowsAreGroupedByTableButPassNoOtherWrite(t *testing.T) {
	kinds := map[string]writeKind{"booking": newBooking, "hold": newRow, "event": newRow, "step": loneRow, "update": inTurn}
	var statements []statement
	for i, sql := range []string{"hold", "booking", "hold", "step", "event", "booking", "hold", "update", "update", "hold", "event", "booking"} {
		statements = append(statements, statement{sql, []any{i}, kinds[sql]})
	}
	groupByTable(statements)
	got := ""
	for _, st := range statements {
		got += fmt.Sprint(st.sql, st.args[0], " ")
	}
	if want := "booking1 booking5 event4 hold0 hold2 hold6 step3 update7 update8 booking11 event10 hold9 "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
