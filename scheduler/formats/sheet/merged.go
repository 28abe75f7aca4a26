package sheet

import (
	"encoding/xml"
	"path"
	"regexp"

	"github.com/xuri/excelize/v2"
)

// merges gives each row the value of a cell that is merged down over it, as a reader sees it. A workbook has it only in the first.
type merges struct {
	// from has them by their first row, and latest by their column.
	from   map[int][]merge
	latest map[int]merge
}

type merge struct {
	column, lastRow int
	value           string
}

var mergedRange = regexp.MustCompile(`mergeCell\s+ref="([A-Z]+\d+):([A-Z]+\d+)"`)

// mergesOf reads the sheet's XML itself, since the library would build every cell in memory to answer.
func mergesOf(book *excelize.File, name string) merges {
	m := merges{map[int][]merge{}, map[int]merge{}}
	for _, match := range mergedRange.FindAllSubmatch(sheetXML(book, name), -1) {
		column, first, err := excelize.CellNameToCoordinates(string(match[1]))
		if _, last, _ := excelize.CellNameToCoordinates(string(match[2])); err == nil && last > first && column <= maxColumns {
			m.from[first] = append(m.from[first], merge{column: column - 1, lastRow: last})
		}
	}
	return m
}

func sheetXML(book *excelize.File, name string) []byte {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}
	var index struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	_ = xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &index) // Without it the library finds no sheet either.
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		if sheet.Name != name {
			continue
		}
		for _, entry := range index.Relationship {
			if entry.ID == sheet.ID {
				return part("xl/worksheets/" + path.Base(entry.Target))
			}
		}
	}
	return nil
}

// fill must be given the rows in order.
func (m merges) fill(number int, cells []string) []string {
	if len(cells) == 0 {
		return nil
	}
	for _, begun := range m.from[number] {
		if begun.column < len(cells) {
			begun.value = cells[begun.column]
			m.latest[begun.column] = begun
		}
	}
	for column, above := range m.latest {
		if number <= above.lastRow {
			cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
			cells[column] = above.value
		}
	}
	return cells
}
