package sheet_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

var columns = []sheet.Column{
	{Name: "name", Required: true, Also: []string{"host"}},
	{Name: "cpu_speed", Kind: sheet.Number, Required: true},
	{Name: "memory", Kind: sheet.Quantity},
	{Name: "bought", Kind: sheet.Date},
}

func cellsOf(content string) ([]sheet.Cells, error) {
	file, err := sheet.Read(strings.NewReader(content), columns)
	if err != nil {
		return nil, err
	}
	var all []sheet.Cells
	for _, row := range file.Rows {
		all = append(all, row.Cells)
	}
	return all, file.Err()
}

type rows = [][]any

// workbook has the sheets Sheet1, Sheet2 and so on.
func workbook(sheets ...rows) string {
	book := excelize.NewFile()
	for i, content := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		must.Get(book.NewSheet(name))
		for j, row := range content {
			must.Get(0, book.SetSheetRow(name, fmt.Sprint("A", j+1), &row))
		}
	}
	return must.Get(book.WriteToBuffer()).String()
}

func TestAFileAsSpreadsheetsSaveItReadsLikeTheCleanOne(t *testing.T) {
	const clean = "name,cpu_speed,memory\nZoë,1.5,16GiB\nn2,2,32GiB\n"
	want := []sheet.Cells{{"name": "Zoë", "cpu_speed": "1.5", "memory": "16GiB"}, {"name": "n2", "cpu_speed": "2", "memory": "32GiB"}}
	tabs := strings.ReplaceAll(clean, ",", "\t")
	table := rows{{"Hosts"}, {}, {nil, "Name", "CPU speed", "Memory"}, {nil, "Zoë", 1.5, "16GiB"}, {}, {nil, "n2", 2, "32GiB", "a remark"}}
	for name, content := range map[string]string{
		"clean":                  clean,
		"byte-order mark":        "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac line ends":      strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":                   tabs,
		"UTF-16":                 must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)),
		"semicolons":             "sep=;\nname;cpu_speed;memory\nZoë;1,5;16GiB\nn2;2,00;32GiB",
		"title rows":             "The 19\" rack, as of May\n,,\n\n" + clean,
		"a title in Latin-1":     "\xDCbersicht\n" + clean,
		"case, order and spaces": " MEMORY , CPU Speed,Host \n16GiB ,1.50, \"Zoë\"\n32GiB,2.0,\u00A0n2\n",
		"empty rows and columns": ",name,cpu_speed,memory,\n0,Zoë,1.5,16GiB,\n\n,,,,\n1,n2,2,32GiB,,\n",
		"a unit in the heading":  "name,cpu_speed,Memory (GiB)\nZoë,1.5,16\nn2,2,32GiB\n",
		"joined files":           "name,cpu_speed,memory\nZoë,1.5,16GiB\nname,cpu_speed,memory\nn2,2,32GiB\n",
		"other columns":          "host,name,cpu_speed,memory,notes\na,Zoë,1.5,16GiB,\"two\nlines\"\nb,n2,2,32GiB,caf\xE9\n",
		"workbook":               workbook(table),
		"workbook with a cover":  workbook(rows{{"Read me"}}, table),
	} {
		if got, err := cellsOf(content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestAWorkbooksDatesAreNotCountsOfDays(t *testing.T) {
	got, err := cellsOf(workbook(rows{{"name", "cpu_speed", "bought"}, {"n1", 1.125, time.Date(2027, 3, 22, 9, 10, 0, 0, time.UTC)}}))
	if want := (sheet.Cells{"name": "n1", "cpu_speed": "1.125", "bought": "2027-03-22 09:10:00"}); err != nil || !maps.Equal(got[0], want) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestNumbersAndDatesInAnyLocaleThatHaveOneReading(t *testing.T) {
	for cells, want := range map[string]string{
		"1,500.25;30/09/2027":         "1500.25 2027-09-30 00:00:00",
		"1.500,125;9/30/2027 2:05 PM": "1500.125 2027-09-30 14:05:00",
		"1.500.000;03.04.2027 09:00":  "1500000 2027-04-03 09:00:00",
		"1\u00A0500,50;4/4/2027":      "1500.5 2027-04-04 00:00:00",
		"1,50025E+03;3 May 2027":      "1500.25 2027-05-03 00:00:00",
		"0,125;2027-03-22T09:00:00Z":  "0.125 2027-03-22T09:00:00Z",
		"1,50,0;46000":                "1,50,0 46000",
	} {
		if got, err := cellsOf("name;cpu_speed;bought\na;" + cells); err != nil || got[0]["cpu_speed"]+" "+got[0]["bought"] != want {
			t.Errorf("%s: %v, %v", cells, got, err)
		}
	}
}

func TestACellThatIsMergedDownCountsForEachRow(t *testing.T) {
	book := must.Get(excelize.OpenReader(strings.NewReader(workbook(rows{{"Read me"}}, rows{{"name", "cpu_speed", "memory"}, {"a", 1, "8GiB"}, {"b", 1}, {"c", 1}}))))
	must.Get(0, book.MergeCell("Sheet2", "C2", "C3"))
	must.Get(0, book.MergeCell("Sheet1", "C2", "C4"))
	got, err := cellsOf(must.Get(book.WriteToBuffer()).String())
	if err != nil || got[0]["memory"] != "8GiB" || got[1]["memory"] != "8GiB" || got[2]["memory"] != "" {
		t.Errorf("%v, %v", got, err)
	}
}

func archive(part string, size models.Bytes) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	must.Get(must.Get(w.Create(part)).Write(make([]byte, size)))
	must.Get(0, w.Close())
	return file.String()
}

func TestWhatIsDoubtfulOrTooLargeIsRefusedWithItsCause(t *testing.T) {
	table := rows{{"name", "cpu_speed"}, {"n1", 1}}
	for want, content := range map[string]string{
		"the file is empty":                             "\uFEFF\r\n",
		"no header in the first 50 rows":                "n1,2\n",
		"row 2 has no column for cpu_speed":             "Hosts\nname;speed\nn1;2\n",
		"more than one column for name":                 "name,cpu_speed,Name\n",
		`row 2, name: "Zo�" cannot be used: it has byt`: "name,cpu_speed\nZo\xEB,1\n",
		"not text in UTF-8":                             "n\x00a\x00m\x00e\x00",
		"row 2, cpu_speed: \"1.500\" cannot be used":    "name;cpu_speed\nn1;1.500\n",
		"could mark thousands or decimals":              "name,cpu_speed\nn1,\"1,500\"\n",
		"row 4: it has more cells than the header":      "name,cpu_speed,memory\n\"two\nlines\",1,1GiB\n\nn1,1,1,5GiB\n",
		"row 2: a double quote":                         "name,cpu_speed,notes\nn1,1,\"open\nn2,1,\n",
		`row 3, cpu_speed: "1,500"`:                     workbook(rows{{"name", "cpu_speed"}, {}, {"n1", "1,500"}}),
		`"Sheet1" and "Sheet2" both have the columns`:   workbook(table, table),
		"the error of a formula":                        "name,cpu_speed\n#REF!,1",
		"either way round":                              "name,cpu_speed,bought\na,1,03/04/2027",
		"old .xls":                                      "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1",
		"it is damaged":                                 workbook(table)[:900],
		"not an .xlsx workbook":                         archive("content.xml", 10),
		"unpacks to more than 64MiB":                    archive("xl/sharedStrings.xml", 64*models.MiB+1),
		"larger than 16MiB":                             strings.Repeat("\n", int(sheet.MaxSize)+1),
		"more than 100000 rows":                         "name,cpu_speed\n" + strings.Repeat("n,\n", 100_001),
		"row 2 has more than 1000 co":                   "name,cpu_speed\n" + strings.Repeat(",", 1000),
	} {
		if _, err := cellsOf(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	for _, seed := range []string{"=1+1", "'=1", "''@", "'plain", "-", "a;b\tc", "say \"hi\",\nthen go", "\t=1", " '+"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !models.IsText(text) || strings.ContainsAny(text, "#\r\uFFFD\uFEFF\u200B") {
			t.Skip("such text is refused, or tidied")
		}
		got, err := cellsOf(written(tableOf([]string{"name", "cpu_speed"}, []any{text, 1}).WriteForSpreadsheets))
		if err != nil || len(got) != 1 || strings.TrimSpace(got[0]["name"]) != strings.TrimSpace(text) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}

func FuzzRowsAreInOrderAndTheirCellsAreText(f *testing.F) {
	for _, seed := range []string{"name,cpu_speed\na,1\n\"b\nc\",2\n\"d", "\xFF\xFEn\x00", "x\nname;cpu_speed;memory [GB]\na;1,5;2", workbook(rows{{"name", "cpu_speed", "bought"}, {"a", 1, 46000}})} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := sheet.Read(bytes.NewReader(content), columns)
		if err != nil {
			return
		}
		last := 1
		for _, row := range file.Rows {
			if row.Number <= last || !row.Wrong() && (row.Cells == nil || !models.IsText(row.Cells["name"])) {
				t.Fatalf("after row %d comes %+v", last, row)
			}
			last = row.Number
		}
	})
}
