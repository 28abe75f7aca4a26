package sheet_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	table := sheet.New("name", "amount")
	table.Add("=1+1", -3)
	table.Add("+49", -models.Credit/2)
	table.Add(" -5", -0.25)
	table.Add(models.State("@home"), "a, \"b\"")
	table.Add("'=quoted", "it's a-b")
	want := "name,amount\n'=1+1,-3\n'+49,-0.5\n' -5,-0.25\n'@home,\"a, \"\"b\"\"\"\n''=quoted,it's a-b\n"
	if got := string(table.Plain()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestSpreadsheetsAreToldTheEncoding(t *testing.T) {
	table := sheet.New("name")
	table.Add("Zürich")
	if got := string(table.ForSpreadsheets()); got != "\uFEFFname\r\nZürich\r\n" {
		t.Errorf("got %q", got)
	}
}
