package sheet_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

func tableOf(columns []string, rows ...[]any) *sheet.Table {
	return &sheet.Table{Columns: columns, Rows: func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}}
}

func written(write func(io.Writer) error) string {
	var file strings.Builder
	must.Do(write(&file))
	return file.String()
}

func TestARowThatCannotBeReadFailsTheFile(t *testing.T) {
	table := sheet.Table{Columns: []string{"name"}, Rows: func(yield func([]any, error) bool) { yield(nil, io.ErrUnexpectedEOF) }}
	if err := table.WritePlain(io.Discard); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	table := tableOf([]string{"name", "amount"},
		[]any{"=1+1", -3},
		[]any{"+49", -models.Credit / 2},
		[]any{" -5", -0.25},
		[]any{models.State("@home"), "a, \"b\""},
		[]any{"'=quoted", "it's a-b"},
	)
	want := "name,amount\n'=1+1,-3\n'+49,-0.5\n' -5,-0.25\n'@home,\"a, \"\"b\"\"\"\n''=quoted,it's a-b\n"
	if got := written(table.WritePlain); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestSpreadsheetsAreToldTheEncoding(t *testing.T) {
	table := tableOf([]string{"name"}, []any{"Zürich"})
	if got := written(table.WriteForSpreadsheets); got != "\uFEFFname\r\nZürich\r\n" {
		t.Errorf("got %q", got)
	}
}
